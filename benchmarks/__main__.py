"""Runs gateprop and its peers on the same work, and rewrites the table in docs/speed.md.

    python -m benchmarks MNIST_FOLDER [--only NAME ...]

The peers are installed into an environment of their own. alkaid needs Verilator on the PATH.
"""

import argparse
import compileall
import tempfile
from pathlib import Path

from benchmarks.comparisons import COMPARISONS, Bench, Row
from benchmarks.processes import ROOT
from gateprop.cache import cache_folder
from gateprop.files import write_files

PAGE = ROOT / "docs" / "speed.md"
HEADER = "| Work | gateprop | Peer | Result |\n|---|---|---|---|\n"


def rewrite_table(rows: list[Row]) -> None:
    """Replace the lines for these rows' work, and keep the others."""
    before, rest = PAGE.read_text().split(HEADER)
    table, after = ("\n" + rest).split("\n\n", 1)
    lines = {line.split(" | ")[0]: line for line in table.strip().splitlines()}
    lines |= {f"| {row.work}": f"| {' | '.join(row)} |" for row in rows}
    write_files({PAGE: before + HEADER + "\n".join(lines.values()) + "\n\n" + after})


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("mnist", type=Path, help="a folder of MNIST's IDX files")
    parser.add_argument("--only", nargs="+", choices=COMPARISONS, default=list(COMPARISONS))
    parser.add_argument("--peers", type=Path, default=cache_folder() / "peers", help="their folder")
    args = parser.parse_args()
    compileall.compile_dir(ROOT / "gateprop", quiet=1)  # As pip does for the peers.
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.mnist.resolve(), args.peers.resolve(), Path(scratch))
        for name in args.only:
            rows = COMPARISONS[name](bench)
            print(*(" | ".join(row) for row in rows), sep="\n")
            rewrite_table(rows)


main()
