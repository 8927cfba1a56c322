"""Lockstep on each simulator, beside a plain Verilator testbench: digits, 64-32-10, 8 lanes.

Building and starting are left out. The testbench needs `make`.
"""

import functools
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

import gateprop
from gateprop.data import load_dataset
from gateprop.golden.network.learner import raw_rate
from gateprop.progress import silent
from gateprop.sim.drivers.by_name import start_driver
from gateprop.sim.drivers.verilog_simulators import find_verilator
from gateprop.sim.lockstep.compare import compile_kernels
from gateprop.training import raw_examples
from gateprop.verification import check, training_samples

SAMPLES = {"cxxrtl": 20_000, "verilator": 20_000, "icarus": 40, "amaranth": 8}
PLAIN, PLAIN_CLOCKS = "a plain Verilator testbench", 8_000_000
ROUNDS = 3  # The runs take turns, and each one's best counts.


class Speed(NamedTuple):
    cycles: int
    seconds: float
    cpu_seconds: float  # With those of the simulators' processes.


def timed(run: Callable[[], int]) -> Speed:
    began, cpu_before = time.perf_counter(), sum(os.times()[:4])
    cycles = run()
    return Speed(cycles, time.perf_counter() - began, sum(os.times()[:4]) - cpu_before)


def plain_testbench(model: gateprop.Model, frames: np.ndarray, folder: Path) -> Callable[[], int]:
    gateprop.export(model, folder, lanes=8)
    mask = (1 << model.core(8).value_bits) - 1
    (frames & mask).astype("<u2").tofile(folder / "beats")
    testbench = str(Path(__file__).with_name("plain_testbench.cc").resolve())
    build = [find_verilator(), "--cc", "--exe", "-O3", "-Wno-fatal", "gateprop_core.v", testbench]
    make = ["make", "-C", "obj_dir", "-f", "Vgateprop_core.mk", "OPT_FAST=-O2", "OPT_GLOBAL=-O2"]
    make += ["CXX=c++", "LINK=c++", "AR=ar", f"PYTHON3={sys.executable}"]
    for command in (build, make):
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    given = ("beats", frames.shape[1], raw_rate(model.network, model.rate), PLAIN_CLOCKS)

    def run() -> int:
        results = subprocess.check_output(["obj_dir/Vgateprop_core", *map(str, given)], cwd=folder)
        assert int(results) > PLAIN_CLOCKS // 1000
        return PLAIN_CLOCKS

    return run


def main(simulators: list[str]) -> None:
    dataset = load_dataset("digits")
    model = gateprop.train(dataset, hidden=[32], epochs=1).model
    core, state, examples = model.core(8), model.state, raw_examples(model, dataset.train)
    openers = {name: start_driver(name, core, state) for name in simulators}

    def checked(simulator: str, jobs: int | None) -> int:
        samples = SAMPLES[simulator]
        script = training_samples(model, *examples, 1, range(samples))
        options = {"samples": samples, "like": examples[0], "jobs": jobs, "progress": silent}
        result = check(openers[simulator], core, state, script, **options)
        assert result.passed, result.mismatches[0]
        return result.cycles

    with tempfile.TemporaryDirectory() as folder:
        runs = {PLAIN: plain_testbench(model, np.hstack(examples), Path(folder))}
        compile_kernels(core, state)
        for name, opener in openers.items():
            runs[f"`{name}`, one core"] = functools.partial(checked, name, 1)
            if SAMPLES[name] > 1000:
                opener().close()  # Waits for the build.
                runs[f"`{name}`, all cores"] = functools.partial(checked, name, None)
        rounds = [{name: timed(run) for name, run in runs.items()} for _ in range(ROUNDS)]

    print("| | Cycles a second | Against the testbench | Cycles a CPU second | Against it |")
    print("|---|---:|---:|---:|---:|")
    best = {
        name: np.max([np.divide(r[name].cycles, r[name][1:]) for r in rounds], 0) for name in runs
    }
    for name, (wall, cpu) in best.items():
        ratios = best[name] / best[PLAIN]
        print(f"| {name} | {wall:,.0f} | {ratios[0]:.3g} | {cpu:,.0f} | {ratios[1]:.3g} |")
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"\nPeak memory: {megabytes:.0f} MB. Load average: {os.getloadavg()[0]:.1f}.")


if __name__ == "__main__":
    main(sys.argv[1:] or list(SAMPLES))
