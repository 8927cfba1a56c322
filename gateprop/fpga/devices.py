"""The FPGAs that gateprop knows, and what each has room for."""

from dataclasses import astuple, dataclass
from typing import NamedTuple

from gateprop.errors import InputError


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


class RamShape(NamedTuple):
    depth: int
    width: int
    byte: int  # Bits that share a write enable.


@dataclass(frozen=True, kw_only=True)
class Family:
    name: str  # As in `synth_NAME` and `nextpnr-NAME`.
    dsp_bits: int  # Of each factor.
    ram_shapes: tuple[RamShape, ...]  # Of a block RAM, the shallowest first.
    ram_price: int  # Yosys's, in bits of memory made from flip-flops.
    goal_mhz: int  # What the placer aims for: about the most that the core reaches.


ICE40 = Family(
    name="ice40",
    dsp_bits=16,
    ram_shapes=(RamShape(256, 16, 1), *(RamShape(4096 // bits, bits, bits) for bits in (8, 4, 2))),
    ram_price=64,
    goal_mhz=45,
)
ECP5 = Family(
    name="ecp5",
    dsp_bits=18,
    ram_shapes=(
        *(RamShape(18432 // bits, bits, 9) for bits in (36, 18, 9)),
        *(RamShape(16384 // bits, bits, bits) for bits in (4, 2, 1)),
    ),
    ram_price=128,
    goal_mhz=125,
)
SPRAM_SHAPE = RamShape(16384, 16, 4)
LUT_RAM_SHAPE = RamShape(16, 4, 4)


@dataclass(frozen=True, kw_only=True)
class Device:
    name: str
    family: Family
    capacity: Resources
    part: tuple[str, ...]  # As nextpnr's arguments.


DEVICES = {
    device.name: device
    for device in (
        Device(
            name="up5k",
            family=ICE40,
            capacity=Resources(lut4=5280, ff=5280, dsp=8, ram=30, spram=4),
            part=("--up5k", "--package", "sg48"),
        ),
        Device(
            name="ecp5-25k",
            family=ECP5,
            capacity=Resources(lut4=24288, ff=24288, dsp=28, ram=56),
            part=("--25k", "--package", "CABGA381", "--speed", "6"),
        ),
        Device(
            name="ecp5-85k",
            family=ECP5,
            capacity=Resources(lut4=83640, ff=83640, dsp=156, ram=208),
            part=("--85k", "--package", "CABGA381", "--speed", "6"),
        ),
    )
}


def find_device(name: str) -> Device:
    if name.lower() not in DEVICES:
        raise InputError(f"the device is one of {', '.join(DEVICES)}, not {name!r}")
    return DEVICES[name.lower()]
