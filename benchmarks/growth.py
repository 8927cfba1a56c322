"""Whether elaboration, export and the simulator's build grow faster than the design."""

import os
import resource
import tempfile
from collections.abc import Callable

import numpy as np

import gateprop
from gateprop.bundle.contents import bundle_files
from gateprop.sim.drivers.cxxrtl import CxxrtlDriver, core_netlist

DESIGNS = {
    "usual": (64, [32], 8),
    "ten times the weights": (256, [90], 8),
    "a hundred times the weights": (784, [300], 8),
    "ten times the lanes and weights": (256, [90], 80),
    "ten times the layers": (64, [32] * 19, 8),
}


def cpu_seconds(work: Callable[..., object], *arguments: object) -> float:
    def used() -> float:
        whose = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
        return sum(sum(resource.getrusage(who)[:2]) for who in whose)

    before = used()
    work(*arguments)
    return used() - before


def main() -> None:
    print("| Design | Weights | Lanes | Elaborate | Export | Build the simulator |")
    print("|---|---|---|---|---|---|")
    for name, (inputs, hidden, lanes) in DESIGNS.items():
        rows = (np.random.default_rng(0).random((100, inputs)), np.arange(100) % 10)
        model = gateprop.train(rows, hidden=hidden, epochs=1).model
        core = model.core(lanes)
        if name == "usual":
            bundle_files(model, core)  # Loads the kernels.
        seconds = [cpu_seconds(core_netlist, core), cpu_seconds(bundle_files, model, core)]
        with tempfile.TemporaryDirectory() as os.environ["GATEPROP_CACHE"]:
            seconds.append(cpu_seconds(CxxrtlDriver.for_core, core))
        figures = " | ".join(f"{each:.1f} s" for each in seconds)
        print(f"| {name} | {model.network.weight_count:,} | {lanes} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
