"""The FPGAs that gateprop knows, and what each has room for."""

from dataclasses import dataclass

from gateprop.errors import InputError
from gateprop.fpga.ecp5 import ECP5
from gateprop.fpga.family import Family
from gateprop.fpga.floorplan import DspGrid
from gateprop.fpga.ice40 import ICE40
from gateprop.fpga.resources import Resources


@dataclass(frozen=True, kw_only=True)
class Device:
    name: str
    family: Family
    capacity: Resources
    part: tuple[str, ...]  # As nextpnr's arguments.
    dsp_grid: DspGrid | None = None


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
            dsp_grid=DspGrid((13,), (4, 13, 22, 33, 42, 51, 60)),
        ),
        Device(
            name="ecp5-45k",
            family=ECP5,
            capacity=Resources(lut4=43848, ff=43848, dsp=72, ram=108),
            part=("--45k", "--package", "CABGA381", "--speed", "6"),
            dsp_grid=DspGrid((22, 46), (4, 13, 22, 31, 42, 51, 60, 69, 78)),
        ),
        Device(
            name="ecp5-85k",
            family=ECP5,
            capacity=Resources(lut4=83640, ff=83640, dsp=156, ram=208),
            part=("--85k", "--package", "CABGA381", "--speed", "6"),
            dsp_grid=DspGrid((10, 34, 58), (*range(4, 60, 9), *range(69, 120, 9))),
        ),
    )
}


def find_device(name: str) -> Device:
    if name.lower() not in DEVICES:
        raise InputError(f"the device is one of {', '.join(DEVICES)}, not {name!r}")
    return DEVICES[name.lower()]
