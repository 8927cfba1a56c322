"""CPU time of `export`, and of `make` in its folder.

python -m benchmarks.export
"""

import os
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial

import numpy as np

import gateprop
from gateprop.bundle.buses import BUSES

SHAPES = [(4, 8, 3), (64, 32, 10), (784, 64, 10)]


def cpu_seconds(work: Callable[[], object]) -> float:
    """Of this process and of the programs that it runs."""
    before = sum(os.times()[:4])
    work()
    return sum(os.times()[:4]) - before


def small_model(inputs: int, hidden: int, classes: int) -> gateprop.Model:
    rows = np.random.default_rng(0).random((100, inputs)), np.arange(100) % classes
    return gateprop.train(rows, hidden=hidden, epochs=1, compare_float=False).model


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        gateprop.export(small_model(2, 2, 2), folder)  # Loads the compiled kernels.
        make = partial(subprocess.run, ["make"], cwd=folder, check=True, capture_output=True)
        print("| Network, 8 lanes | Bus | `export`, s | `make`, s |\n|---|---|---|---|")
        for shape in SHAPES:
            model = small_model(*shape)
            for bus in BUSES:
                exporting = cpu_seconds(partial(gateprop.export, model, folder, bus=bus))
                row = f"| {model.network} | {bus} | {exporting:.1f} | {cpu_seconds(make):.1f} |"
                print(row, flush=True)


if __name__ == "__main__":
    main()
