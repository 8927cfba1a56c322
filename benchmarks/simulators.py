"""Lockstep's speed on each simulator, and its memory in a long run: digits, 64-32-10, 8 lanes."""

import contextlib
import os
import resource
import time
from pathlib import Path
from typing import Any

import numpy as np

import gateprop
from gateprop.data import load_dataset
from gateprop.golden.bench.actions import Load
from gateprop.sim.drivers.by_name import open_driver
from gateprop.sim.lockstep.compare import lockstep
from gateprop.training import raw_examples
from gateprop.verification import training_samples

SAMPLES = {"cxxrtl": 10_000, "verilator": 40, "icarus": 8, "amaranth": 8}
LONG_RUN_SAMPLES = 200_000


def cpu_seconds(driver: Any) -> float:
    """Of this process and, on Linux, of the driver's simulator."""
    if not hasattr(driver, "process"):
        return time.process_time()
    ticks = Path(f"/proc/{driver.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return time.process_time() + sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def main() -> None:
    dataset = load_dataset("digits")
    model = gateprop.train(dataset, hidden=[32], epochs=1).model
    core, state = model.core(lanes=8), model.state
    examples = raw_examples(model, dataset.train)

    def script(samples: int) -> Any:
        return training_samples(model, *examples, 1, range(samples))

    def checked(simulator: str, samples: int) -> tuple[int, float]:
        """Cycles, and the CPU time that they took. Building and starting are left out."""
        with contextlib.closing(open_driver(simulator, core, state)) as driver:
            began = cpu_seconds(driver)
            result = lockstep(driver, core, state, script(samples))
            assert result.passed, result.mismatches[0]
            return result.cycles, cpu_seconds(driver) - began

    def bare(samples: int) -> tuple[int, float]:
        """The compiled simulator alone, on the same stimulus."""
        cycles, seconds = 0, 0.0
        with contextlib.closing(open_driver("cxxrtl", core, state)) as driver:
            for chunk in core.tracer(state).trace([Load(state), *script(samples)]):
                began = time.process_time()
                cycles += len(driver.run(chunk.stimulus))
                seconds += time.process_time() - began
        return cycles, seconds

    def peak_megabytes() -> float:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024

    checked("cxxrtl", 100)  # Loads the kernels.
    runs = {"cxxrtl, no lockstep": bare(SAMPLES["cxxrtl"])}
    runs["cxxrtl"] = checked("cxxrtl", SAMPLES["cxxrtl"])
    short_peak = peak_megabytes()
    long_cycles, long_peak = checked("cxxrtl", LONG_RUN_SAMPLES)[0], peak_megabytes()
    runs |= {name: checked(name, count) for name, count in SAMPLES.items() if name not in runs}

    speeds = {name: np.divide(*run) for name, run in runs.items()}
    print("| Simulator | Cycles | Cycles a CPU second | Compiled lockstep's speed, as a multiple |")
    print("|---|---:|---:|---:|")
    for name, speed in speeds.items():
        print(f"| {name} | {runs[name][0]:,} | {speed:,.0f} | {speeds['cxxrtl'] / speed:,.2f} |")
    print(
        f"\nPeak memory: {short_peak:.0f} MB after {runs['cxxrtl'][0]:,} cycles, "
        f"{long_peak:.0f} MB after {long_cycles:,} more."
    )


if __name__ == "__main__":
    main()
