"""Fixes where the multipliers lie, before nextpnr places the rest around them.

Left to itself it scatters them, some across the chip from their registers. Names follow the flow
of data, so in the order of their names the multipliers fill a compact block, row after row.
"""

import json
import math
import re
from dataclasses import dataclass
from pathlib import Path

from gateprop.fpga.ecp5 import ECP5

_IN_A_BLOCK = (0, 1, 4, 5)  # Each multiplier's column from its block's first, and so its number.
_ROW_PITCH = 11  # The distance between rows, in multipliers along a row.


@dataclass(frozen=True)
class DspGrid:
    """Where an ECP5 has its blocks of four multipliers, in nextpnr's tiles."""

    rows: tuple[int, ...]
    columns: tuple[int, ...]

    def sites(self, count: int) -> list[str]:
        """About a square in the middle. Every other row runs backward, so neighbours stay near."""
        row = [(first + step, step) for first in self.columns for step in _IN_A_BLOCK]
        wanted = max(round(math.sqrt(count / _ROW_PITCH)), math.ceil(count / len(row)), 1)
        rows = self.rows[-wanted:]
        width = min(math.ceil(count / len(rows)), len(row))
        used = row[(len(row) - width) // 2 :][:width]
        return [f"X{x}/Y{y}/MULT18_{n}" for k, y in enumerate(rows) for x, n in used[:: (-1) ** k]]


def pin_multipliers(netlist: Path, grid: DspGrid | None) -> None:
    """Rewrites Yosys's `netlist`. With too many multipliers, nextpnr will say so."""
    if grid is None:
        return
    design = json.loads(netlist.read_bytes())
    cells = [cell for module in design["modules"].values() for cell in module["cells"].items()]
    found = {name: cell for name, cell in cells if cell["type"] == ECP5.cells["dsp"]}
    for name, site in zip(sorted(found, key=_natural), grid.sites(len(found)), strict=False):
        found[name]["attributes"]["BEL"] = site
    netlist.write_text(json.dumps(design))


def _natural(name: str) -> list[str | int]:
    return [int(part) if part.isdigit() else part for part in re.split(r"(\d+)", name)]
