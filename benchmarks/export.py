"""CPU time of `export` and of `make` in its folder, and what stock Yosys makes of an export.

python -m benchmarks.export [make | yosys]
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import gateprop
from gateprop.bundle.buses import BUSES
from gateprop.fpga.tools import run_tool

SHAPES = [(4, 8, 3), (64, 32, 10), (784, 64, 10)]
# Each script stops once DSPs and RAMs are mapped. The starts of their cells' names follow.
SCRIPTS = {
    "synth_ice40 -dsp": ("SB_MAC16", "SB_RAM"),
    "synth_ecp5": ("MULT18", "DP16KD", "TRELLIS_DPR"),
    "synth_xilinx": ("DSP48", "RAM"),
    "synth_gowin": ("MULT", "DP", "SDP", "SP", "RAM16"),
}


def cpu_seconds(work: Callable[[], object]) -> float:
    """Of this process and of the programs that it runs."""
    before = sum(os.times()[:4])
    work()
    return sum(os.times()[:4]) - before


def small_model(inputs: int, hidden: int, classes: int) -> gateprop.Model:
    rows = np.random.default_rng(0).random((100, inputs)), np.arange(100) % classes
    return gateprop.train(rows, hidden=hidden, epochs=1, compare_float=False).model


def time_make() -> None:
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


def try_yosys() -> None:
    model = small_model(*SHAPES[-1])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def yosys(*commands: str) -> None:
            run_tool("yosys", ["-q", "-p", "; ".join(["read_verilog core.v", *commands])], folder)

        for hex_files in (False, True):
            gateprop.export(model, folder, module="core", hex_files=hex_files)
            print(f"Reading {model.network}, hex files {hex_files}: {cpu_seconds(yosys):.1f} s")
        print(f"It has {model.core().multipliers} multipliers.")
        for script, wanted in SCRIPTS.items():
            yosys(f"{script} -top core -run :map_ffram", "tee -o cells.json stat -json")
            cells = json.loads((folder / "cells.json").read_text())["design"]["num_cells_by_type"]
            found = (
                f"{n} {kind}" for kind, n in cells.items() if kind.startswith((*wanted, "$mul"))
            )
            print(f"| `{script}` | {', '.join(found)} |", flush=True)


if __name__ == "__main__":
    for part, measure in {"make": time_make, "yosys": try_yosys}.items():
        if sys.argv[1:] in ([], [part]):
            measure()
