"""Places and routes the designs in docs/synthesis.md with the `yowasp` tools."""

import argparse
import functools
import os
from collections.abc import Callable
from dataclasses import dataclass
from importlib import metadata
from typing import Any

import gateprop
from gateprop.api.synth import Synthesis
from gateprop.fpga.tools import find_yowasp, tool_variable
from gateprop.training import Training

TOOLS = ("yosys", "nextpnr-ecp5", "nextpnr-ice40")
SEEDS = 3
COLUMNS = (
    *("Design", "Device", "Lanes", "LUT4", "FF", "DSP", "RAM"),
    *("MHz (by seed)", "Cycles", "Samples/s", "Against its targets"),
)


@dataclass(frozen=True)
class Target:
    unit: str
    measure: Callable[[Synthesis], float]
    limit: float
    at_most: bool = False

    def verdict(self, result: Synthesis) -> str:
        value = self.measure(result)
        met = value <= self.limit if self.at_most else value >= self.limit
        sign = ("≤" if met else ">") if self.at_most else ("≥" if met else "<")
        return f"{'' if met else '**missed:** '}{value:,.0f} {sign} {self.limit:,g} {self.unit}"


mhz = functools.partial(Target, "MHz", lambda r: r.fmax_mhz or 0)
luts = functools.partial(Target, "LUT4", lambda r: r.used.lut4, at_most=True)
per_dsp = functools.partial(
    Target, "samples/s per DSP", lambda r: (r.train_samples_per_second or 0) / r.core.multipliers
)


@dataclass(frozen=True)
class Design:
    data: str
    hidden: tuple[int, ...]
    device: str
    lanes: int
    targets: tuple[Target, ...]


DESIGNS = {
    "digits": Design("digits", (32,), "ecp5-25k", 16, (mhz(100), luts(4800))),
    "digits-up5k": Design("digits", (32,), "up5k", 4, (mhz(36),)),
    "iris": Design("iris", (8,), "ecp5-25k", 4, (per_dsp(100_000), luts(2500))),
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
        *(f"{count:,}" for count in (design.lanes, used.lut4, used.ff, used.dsp, used.ram)),
        f"{result.fmax_mhz:.1f} ({by_seed})",
        f"{result.train_cycles:,.1f}",
        f"{result.train_samples_per_second:,.0f}",
        "; ".join(target.verdict(result) for target in design.targets),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=DESIGNS, default=list(DESIGNS))
    names = parser.parse_args().only
    print(", ".join(f"yowasp-{tool} {metadata.version(f'yowasp-{tool}')}" for tool in TOOLS))
    print("\n| " + " | ".join(COLUMNS) + " |\n|---|---" + "|---:" * (len(COLUMNS) - 3) + "|---|")
    for name in names:
        print("| " + " | ".join(row(DESIGNS[name])) + " |", flush=True)


if __name__ == "__main__":
    main()
