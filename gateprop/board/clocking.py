"""A board's clock: the PLL that makes it, and how it divides into the UART's bits."""

import re
from dataclasses import dataclass
from pathlib import Path

from gateprop.errors import InputError, ToolError
from gateprop.fpga.devices import ICE40, Family
from gateprop.fpga.tools import run_tool
from gateprop.hdl.board.top import PLL_MODULE

DEFAULT_BAUD = 3_000_000
SLOWEST_BAUD, FASTEST_BAUD = 9_600, 3_000_000
FEWEST_BIT_CLOCKS = 6
BAUD_TOLERANCE = 0.015  # The receiver bears twice this, which leaves as much to the other end.
PLL_FILE = f"{PLL_MODULE}.v"


@dataclass(frozen=True)
class Pll:
    mhz: float  # What it really makes.
    ports: tuple[str, str]  # Its clock's way in and way out.


def check_baud(baud: int) -> None:
    if not SLOWEST_BAUD <= baud <= FASTEST_BAUD:
        raise InputError(
            f"the baud rate lies in {SLOWEST_BAUD:,} to {FASTEST_BAUD:,}, not {baud:,}"
        )


def bit_clocks(mhz: float, baud: int) -> int | None:
    """The clocks in a bit, if a whole number of them comes near enough."""
    exact = mhz * 1e6 / baud
    clocks = round(exact)
    return (
        clocks
        if clocks >= FEWEST_BIT_CLOCKS and abs(exact / clocks - 1) <= BAUD_TOLERANCE
        else None
    )


def write_pll(family: Family, input_mhz: float, mhz: float, *, on_pad: bool, folder: Path) -> Pll:
    """The family's own calculator writes `PLL_FILE`, for the nearest clock that it can make."""
    arguments = ["-i", f"{input_mhz:g}", "-o", f"{mhz:g}", "-n", PLL_MODULE, "-f", PLL_FILE]
    if family is ICE40:
        tool, ports, said = "icepll", ("clock_in", "clock_out"), r"([\d.]+) MHz \(achieved\)"
        arguments += ["-m", "-p"] if on_pad else ["-m"]
    else:
        tool, ports, said = "ecppll", ("clkin", "clkout0"), r"clkout0 frequency: ([\d.]+) MHz"
    lines: list[str] = []
    run_tool(tool, arguments, folder, lines.append)
    if not (achieved := re.search(said, "\n".join(lines))):
        raise ToolError(f"{tool} cannot make {mhz:g} MHz from {input_mhz:g} MHz")
    return Pll(float(achieved[1]), ports)
