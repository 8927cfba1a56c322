"""The boards that gateprop knows, and the core that each gets."""

import contextlib
import math
from dataclasses import dataclass, replace
from typing import Unpack

from gateprop.errors import InputError
from gateprop.fpga.devices import Device, find_device
from gateprop.fpga.fit import DoesNotFitError, fit
from gateprop.fpga.resources import Resources
from gateprop.golden.lanes.architecture import LaneArchitecture
from gateprop.hdl.board.top import Pins
from gateprop.hdl.link.frames import ITEM_BITS
from gateprop.hdl.link.protocol import LinkConfig
from gateprop.model import Model
from gateprop.options import CoreOptions

_LINK_LOGIC = Resources(lut4=900, ff=400)


@dataclass(frozen=True, kw_only=True)
class Board:
    platform: str  # A class of amaranth-boards, or any other, as "module:Class".
    device: str  # One that `gateprop synth` knows, with no more room than the board's.
    clocks_mhz: tuple[float, ...]  # From the fastest. The first that meets timing is used.
    pins: Pins = Pins()  # noqa: RUF009 (it is frozen)
    programmer: str  # The command that loads a bitstream, without the file.
    ftdi_baud: int | None = None  # The highest rate of its FTDI serial chip, if it has one.


def _ulx3s(size: int, device: str) -> Board:
    return Board(
        platform=f"amaranth_boards.ulx3s:ULX3S_{size}F_Platform",
        device=device,
        clocks_mhz=(60, 30),
        # The ESP32's gpio0 is pin L2 up to board version 3.0. From 3.1 on it is F1, which the
        # platform calls `en`. Either pin may be high on either version.
        pins=Pins(activity_led=2, mistake_led=0, held_high=(("esp32", "gpio0"), ("esp32", "en"))),
        programmer="openFPGALoader -b ulx3s",
        ftdi_baud=3_000_000,  # An FT231X.
    )


BOARDS = {
    "icebreaker": Board(
        platform="amaranth_boards.icebreaker:ICEBreakerPlatform",
        device="up5k",
        clocks_mhz=(30, 24, 18),
        pins=Pins(activity_led=1, mistake_led=0, pll_owns_clock_pad=True),
        programmer="iceprog",
        ftdi_baud=12_000_000,  # An FT2232H.
    ),
    "ulx3s": _ulx3s(85, "ecp5-85k"),
    "ulx3s-45f": _ulx3s(45, "ecp5-25k"),
    "ulx3s-25f": _ulx3s(25, "ecp5-25k"),
    "ulx3s-12f": _ulx3s(12, "ecp5-25k"),
}


def find_board(board: Board | str) -> Board:
    if isinstance(board, Board):
        return board
    if board.lower() not in BOARDS:
        raise InputError(f"the board is one of {', '.join(BOARDS)}, not {board!r}")
    return BOARDS[board.lower()]


def choose_core(model: Model, board: Board, **options: Unpack[CoreOptions]) -> LaneArchitecture:
    """Without `lanes`: the usual count, or as near as fits. More would wait for the wire."""
    core, device = model.core(**options), find_device(board.device)
    try:
        return _fitted(core, device, choose_lanes=options.get("lanes") is None)
    except DoesNotFitError as error:
        advice = str(error).replace("--device ecp5-25k", "--board ulx3s-25f")
        raise DoesNotFitError(advice.replace("--device ecp5-85k", "--board ulx3s")) from None


def _fitted(core: LaneArchitecture, device: Device, *, choose_lanes: bool) -> LaneArchitecture:
    beside = _link_resources(core, device)
    if not choose_lanes:
        return fit(core, device, choose_lanes=False, beside=beside)
    fastest = fit(core, device, choose_lanes=True, beside=beside)
    if fastest.lanes > core.lanes:
        with contextlib.suppress(DoesNotFitError):
            return fit(core, device, choose_lanes=False, beside=beside)
    return fastest


def _link_resources(core: LaneArchitecture, device: Device) -> Resources:
    """An estimate of all that stands beside the core."""
    depth = LinkConfig(core, bit_clocks=1).buffer_depth
    shapes = [ram.shape for ram in device.family.rams if ram.takes.ram]
    rams = min(math.ceil(depth / s.depth) * math.ceil(ITEM_BITS / s.width) for s in shapes)
    return replace(_LINK_LOGIC, ram=rams)
