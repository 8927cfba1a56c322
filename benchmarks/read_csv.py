"""Time and memory to read, split and encode a large CSV, beside polars' bare read of it.

    python -m benchmarks.read_csv [--rows 1000000] [--mnist FOLDER]

Each figure is the best of several fresh processes, with imports done before the clock starts.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl

from gateprop.data import load_dataset, load_inputs

COLUMNS = 50
REPEATS = 3


def write_table(path: Path, rows: int, *, mixed: bool) -> None:
    """49 columns of numbers and a label; if `mixed`, with five text columns and 1% gaps."""
    rng = np.random.default_rng(0)
    words = pl.Series(["north", "south", "east", "west"])
    columns = {}
    for index in range(COLUMNS - 1):
        cells = pl.Series(rng.normal(size=rows).round(4))
        if mixed and index < 5:
            cells = words.gather(rng.integers(len(words), size=rows))
        if mixed:
            cells = cells.scatter(np.flatnonzero(rng.random(rows) < 0.01), None)
        columns[f"x{index}"] = cells
    columns["label"] = words.gather(rng.integers(len(words), size=rows))
    pl.DataFrame(columns).write_csv(path)


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def timed(read: Callable[[Path], object], path: Path) -> tuple[float, ...]:
    """Seconds, CPU seconds of all threads, and megabytes."""
    before, start, cpu = peak_megabytes(), time.perf_counter(), time.process_time()
    read(path)
    return time.perf_counter() - start, time.process_time() - cpu, peak_megabytes() - before


def in_fresh_process(work: Callable, *args: object, **options: object) -> tuple[float, ...]:
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["gateprop.data.text", "sklearn.model_selection"])
    with ProcessPoolExecutor(1, context) as pool:
        return pool.submit(work, *args, **options).result()


def compare(path: Path) -> str:
    runs = [
        [in_fresh_process(timed, read, path) for read in (pl.read_csv, load_dataset)]
        for _ in range(REPEATS)
    ]
    (bare, bare_cpu, bare_memory), (ours, cpu, memory) = np.min(runs, axis=0)
    return (
        f"polars {bare:.2f} s, {bare_memory:.0f} MB; gateprop {ours:.2f} s, {memory:.0f} MB; "
        f"ratio {ours / bare:.2f}, in CPU time {cpu / bare_cpu:.2f}"
    )


def array_rows_per_second(rows: int, columns: int) -> float:
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(rows, columns))
    encoding = load_dataset((inputs[:1000], np.arange(1000) % 2)).encoding
    runs = [timed(lambda _: load_inputs(inputs, encoding), Path()) for _ in range(REPEATS)]
    return rows / min(runs)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--mnist", type=Path, help="a folder of MNIST's IDX files")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for mixed in (False, True):
            for rows in (options.rows // 10, options.rows):
                in_fresh_process(write_table, path, rows, mixed=mixed)
                print(f"{'mixed' if mixed else 'numbers':8}{rows:>10,} rows: {compare(path)}")
    if options.mnist:
        seconds, *_ = min(
            in_fresh_process(timed, load_dataset, options.mnist) for _ in range(REPEATS)
        )
        print(f"MNIST: {seconds:.2f} s")
    for columns in (4, 64):
        speed = array_rows_per_second(options.rows, columns)
        print(f"arrays of {columns} columns: {speed / 1e6:.1f} million rows/s")


if __name__ == "__main__":
    main()
