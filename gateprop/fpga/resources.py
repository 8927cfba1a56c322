"""Amounts of the things that an FPGA is made of."""

from dataclasses import astuple, dataclass


@dataclass(frozen=True)
class Resources:
    lut4: int = 0  # Carry chains and LUT RAM too. On iCE40, logic cells: a LUT4 and a flip-flop.
    ff: int = 0
    dsp: int = 0
    ram: int = 0
    spram: int = 0

    def __add__(self, other: "Resources") -> "Resources":
        return Resources(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    def __mul__(self, count: int) -> "Resources":
        return Resources(*(amount * count for amount in astuple(self)))


RESOURCE_NAMES = {
    "lut4": "LUT4s",
    "ff": "flip-flops",
    "dsp": "DSPs",
    "ram": "block RAMs",
    "spram": "SPRAMs",
}
