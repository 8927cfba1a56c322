"""Find how many bits are needed: to learn some data, or to keep a trained network's answers.

With DATA alone, it trains in many formats and confirms the narrowest that stays close to float.
With a NETWORK first, it narrows each layer for the smallest unrolled design.

  gateprop sweep digits --hidden 32 -o sweep
  gateprop sweep iris --weight-bits 4,6,8 --rounding dither --max-loss 1
  gateprop sweep net.onnx rows.csv -o narrow.safetensors
"""

import argparse
from typing import TYPE_CHECKING

from gateprop.cli import arguments
from gateprop.cli.console import Console, Reply, labelled
from gateprop.cli.findings import Rows, format_rows, training_rows, verification_rows
from gateprop.errors import InputError
from gateprop.options import CoreOptions, TrainOptions

if TYPE_CHECKING:
    from gateprop.api.sweep import Sweep
    from gateprop.sweeping.narrowest import Narrowed
    from gateprop.sweeping.trials import Point

_NETWORK_SUFFIXES = (".onnx", ".safetensors", ".keras")
_OWN = ("network", "seeds", "max_loss", "jobs", "dask", "epochs")
_LONGEST_BAR = 24


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "network", metavar="NETWORK", nargs="?", help="a model file, or a file that `import` takes"
    )
    arguments.add_data(parser)
    parser.add_argument(
        "-o",
        "--output",
        metavar="PATH",
        help="a folder for the figure and all that `run` writes; with a NETWORK, a model file",
    )
    add = parser.add_argument_group("sweep", argument_default=arguments.ABSENT).add_argument
    add("--weight-bits", metavar="N,N", type=_widths, help="default: 4,5,6,7,8,10,12,16")
    add("--activation-frac", metavar="N,N", type=_widths, help="fractional bits (default: 4,6,8)")
    add("--rounding", metavar="R,R", type=_words, help="default: dither,nearest,truncate")
    add("--delta-bits", metavar="N", type=int, help="width of a delta (default: 16)")
    add("--seeds", metavar="N", type=int, help="runs a format (default: 5; from 10,000 rows, 2)")
    add("--max-loss", metavar="P", type=float, help="points to accept (default: 0.5)")
    arguments.add_workers(parser)
    arguments.add_recipe(parser, formats=False)
    arguments.add_core(parser, inference_only=False)


def execute(args: argparse.Namespace, console: Console) -> Reply:
    console.progress("reading the data", 0, None)
    from gateprop.api.sweep import Sweep, sweep

    if args.network is None and args.data.lower().endswith(_NETWORK_SUFFIXES):
        raise InputError(f"{args.data} is a network: give the data after it")
    options = arguments.given(TrainOptions, args) | arguments.given(CoreOptions, args)
    options |= {
        name: value for name, value in vars(args).items() if name in _OWN and value is not None
    }
    found = sweep(args.data, args.output, progress=console.progress, **options)
    if not isinstance(found, Sweep):
        console.notes(found.notes)
        return Reply(found.summary(), labelled(_narrowed_rows(found, args.output)))
    console.notes(found.dataset.notes)
    rows = _verdict(found)
    if args.output:
        rows.append(("Wrote", f"{len(found.files)} files in {args.output}: see {found.files[0]}"))
    return Reply(found.summary(), [*_table(found), "", *labelled(rows)], int(not found.passed))


def _narrowed_rows(found: "Narrowed", output: str | None) -> Rows:
    verdict, rows = found.verdict, format_rows(found.model)
    zeros = ", ".join(f"{share:.0%}" for share in found.zero_shares)
    rows.append(("Zeros", f"{zeros} of each layer's weights"))
    rows.append(
        ("Cost", f"{found.cost:,} added bits when unrolled, down from {found.start_cost:,}")
    )
    rows.append(
        (
            "Loss",
            f"{verdict.loss:.2f} points on {verdict.rows:,} rows; {found.max_loss:g} are allowed",
        )
    )
    if verdict.after:
        rows.append(("Score", f"narrowed {verdict.after}, before {verdict.before}"))
    return [*rows, ("Wrote", output)] if output else rows


def _table(found: "Sweep") -> list[str]:
    """A row for each pair of widths, and a column for each rounding."""
    widths: dict[tuple[int, int], list[Point]] = {}
    for point in found.points:
        key = point.candidate.weight_bits, point.candidate.activation_frac
        widths.setdefault(key, []).append(point)
    first = next(iter(widths.values()))
    rows = "the truth table" if found.dataset.truth_table else "validation rows"
    lines = [
        f"Mean {found.measure} in % on {rows}, {found.seeds} seed{'s' * (found.seeds > 1)}; "
        f"* is within {found.max_loss:g} points of float's {100 * found.float_score:.2f}",
        "",
        "weight bits  activation frac  memory bits"
        + "".join(f"{point.candidate.rounding:>10} " for point in first)
        + " least loss, # = 0.5",
    ]
    for (bits, frac), points in widths.items():
        cells = "".join(
            f"{100 * p.score:>10.2f}{'*' if found.is_within(p) else ' '}" for p in points
        )
        bar = "#" * round(min(2 * min(map(found.loss, points)), _LONGEST_BAR))
        lines.append(f"{bits:>11}{frac:>17}{points[0].memory_bits:>13,}{cells} {bar}".rstrip())
    return lines


def _verdict(found: "Sweep") -> Rows:
    best, done = found.recommended, found.confirmation
    if best is None or done is None:
        closest = max(found.points, key=lambda point: point.score)
        loses = f"the closest, {closest.candidate}, loses {found.loss(closest):.2f} points"
        return [("Choice", f"no format is within {found.max_loss:g} points of float; {loses}")]
    score = f"{100 * best.score:.2f}% against float's {100 * found.float_score:.2f}%"
    return [
        ("Choice", str(best.candidate)),
        ("Validation", f"{score}, in {best.memory_bits:,} bits of memory"),
        *training_rows(done.training),
        *verification_rows(done.verification),
    ]


def _words(text: str) -> list[str]:
    return text.lower().replace(",", " ").split()


def _widths(text: str) -> list[int]:
    try:
        return [int(word) for word in _words(text)]
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a list of widths like 6,8,12") from None
