"""What nextpnr made of a design, read from its report."""

import re
from dataclasses import dataclass

from gateprop.fpga.family import Family, Json
from gateprop.fpga.harness import INSTANCE
from gateprop.fpga.resources import Resources

_ADDED_BY_TOOLS = re.compile(r"_(?:TRELLIS|SB|MULT18|LUT4|CCU2C)|\.(?![a-z])|[\[$]")


@dataclass(frozen=True)
class CriticalPath:
    start: str
    end: str
    logic_ns: float  # With clock-to-output and setup times.
    routing_ns: float


@dataclass(frozen=True, kw_only=True)
class Placement:
    """One run of place and route. Timing is `None` if nextpnr could not see every path."""

    seed: int
    used: Resources
    fmax_mhz: float | None
    critical_path: CriticalPath | None


def read_placement(seed: int, family: Family, report: Json, routed: Json) -> Placement:
    """`routed` is the netlist that nextpnr wrote, or empty if the family does not need it."""
    cells = {kind: count["used"] for kind, count in report["utilization"].items()}
    used = family.count(cells, routed)
    if not family.times_every_path(routed):
        return Placement(seed=seed, used=used, fmax_mhz=None, critical_path=None)

    def name_in_verilog(cell: str) -> str:
        name = family.register_name(cell, routed).removeprefix(f"{INSTANCE}.")
        return _ADDED_BY_TOOLS.split(name)[0]

    clock, timing = min(report["fmax"].items(), key=lambda item: item[1]["achieved"])
    edge = f"posedge {clock}"
    steps = next(p["path"] for p in report["critical_paths"] if p["from"] == p["to"] == edge)
    wires = [step for step in steps if step["type"] == "routing"]
    routing = sum(step["delay"] for step in wires)
    start, end = wires[0]["from"]["cell"], wires[-1]["to"]["cell"]
    path = CriticalPath(
        start=name_in_verilog(start),
        end=name_in_verilog(end),
        logic_ns=round(sum(step["delay"] for step in steps) - routing, 2),
        routing_ns=round(routing, 2),
    )
    return Placement(
        seed=seed, used=used, fmax_mhz=round(timing["achieved"], 2), critical_path=path
    )
