"""The boards that gateprop knows, and the core that each gets."""

import contextlib
from dataclasses import dataclass
from typing import Unpack

from gateprop.errors import DoesNotFitError, InputError
from gateprop.fpga.devices import find_device
from gateprop.fpga.estimate import estimate
from gateprop.fpga.fit import Fitter, dense_clocks
from gateprop.fpga.resources import Resources
from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.choose_core import choose_core
from gateprop.golden.network.shape import Network
from gateprop.golden.network.state import Weights
from gateprop.hdl.board.top import Pins
from gateprop.hdl.inventory import Inventory, Memory
from gateprop.hdl.link.framing import ITEM_BITS
from gateprop.hdl.link.protocol import LinkConfig
from gateprop.options import CoreOptions

_LINK_LOGIC = Resources(lut4=900, ff=400)
_ADVISED = ("ulx3s-25f", "ulx3s-45f", "ulx3s")  # For a design that is too large for its board.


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
    "ulx3s-45f": _ulx3s(45, "ecp5-45k"),
    "ulx3s-25f": _ulx3s(25, "ecp5-25k"),
    "ulx3s-12f": _ulx3s(12, "ecp5-25k"),  # nextpnr gives a 12F all that a 25F has.
}


def find_board(board: Board | str) -> Board:
    if isinstance(board, Board):
        return board
    if board.lower() not in BOARDS:
        raise InputError(f"the board is one of {', '.join(BOARDS)}, not {board!r}")
    return BOARDS[board.lower()]


def board_fitter(network: Network, board: Board, weights: Weights = ()) -> Fitter:
    """It leaves room for the link, and its advice names other boards."""
    device = find_device(board.device)
    buffer = Memory(LinkConfig(choose_core(network), bit_clocks=1).buffer_depth, ITEM_BITS)
    link = _LINK_LOGIC + estimate(Inventory(memories=(buffer,)), device.family)
    others = {f"--board {name}": find_device(BOARDS[name].device) for name in _ADVISED}
    return Fitter(network, device, link, others, weights)


def board_core(
    network: Network, board: Board, weights: Weights = (), **options: Unpack[CoreOptions]
) -> Architecture:
    """If its size is left open: the usual one, or as near as fits. The wire is slower anyway."""
    fitter = board_fitter(network, board, weights)
    usual = choose_core(network, weights=weights, **options)
    fastest, size = fitter.fit(options), usual.size_option
    if dense_clocks(fastest) < dense_clocks(usual):
        with contextlib.suppress(DoesNotFitError):
            return fitter.fit({**options, size: usual.settings[size]})
    return fastest
