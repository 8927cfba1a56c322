"""Places and routes the designs in docs/synthesis.md with the `yowasp` tools."""

import argparse
import os
from importlib import metadata
from typing import Any, NamedTuple

import gateprop
from gateprop.api.synth import Synthesis
from gateprop.fpga.tools import find_yowasp, tool_variable
from gateprop.training import Training

TOOLS = ("yosys", "nextpnr-ecp5", "nextpnr-ice40")
SEEDS = 3
COLUMNS = (
    "Design",
    "Device",
    "Core",
    "LUT4",
    "FF",
    "DSP",
    "RAM",
    "MHz (by seed)",
    "Cycles",
    "Samples/s",
)


class Design(NamedTuple):
    data: str
    hidden: tuple[int, ...]
    device: str
    lanes: int


DESIGNS = {
    "digits": Design("digits", (32,), "ecp5-25k", 16),
    "digits-up5k": Design("digits", (32,), "up5k", 4),
    "iris": Design("iris", (8,), "ecp5-25k", 4),
}


def routed(training: Training, device: str, **options: Any) -> Synthesis:
    os.environ.update({tool_variable(t): find_yowasp(t) or f"yowasp-{t}" for t in TOOLS})
    return gateprop.synth(training.model, device, data=training.dataset, **options)


def row(design: Design) -> list[str]:
    training = gateprop.train(design.data, hidden=design.hidden)
    result = routed(training, design.device, seeds=SEEDS, lanes=design.lanes)
    used, by_seed = (
        result.used,
        ", ".join(f"{placement.fmax_mhz:.1f}" for placement in result.placements),
    )
    return [
        f"{design.data} {result.core.network}",
        design.device,
        str(result.core),
        *(f"{count:,}" for count in (used.lut4, used.ff, used.dsp, used.ram)),
        f"{result.fmax_mhz:.1f} ({by_seed})",
        f"{result.train_cycles:,.1f}",
        f"{result.train_samples_per_second:,.0f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=DESIGNS, default=list(DESIGNS))
    names = parser.parse_args().only
    print(", ".join(f"yowasp-{tool} {metadata.version(f'yowasp-{tool}')}" for tool in TOOLS))
    print("\n| " + " | ".join(COLUMNS) + " |\n|---|---|---" + "|---:" * (len(COLUMNS) - 3) + "|")
    for name in names:
        print("| " + " | ".join(row(DESIGNS[name])) + " |", flush=True)


if __name__ == "__main__":
    main()
