"""Puts the board design on an amaranth-boards platform: its clock, reset, UART and LEDs."""

from dataclasses import dataclass
from typing import Any

from amaranth.hdl import (
    ClockDomain,
    ClockSignal,
    Elaboratable,
    Instance,
    Module,
    ResetSignal,
    Signal,
)
from amaranth.lib import io
from amaranth.lib.cdc import FFSynchronizer

DESIGN_MODULE = "gateprop_board"
PLL_MODULE = "gateprop_pll"

# An iCE40's block RAM reads zeros for its first 3 us. 2**10 clocks outlast that at any speed.
_RESET_BITS = 10


@dataclass(frozen=True, kw_only=True)
class Pins:
    """Which of a platform's resources to use, besides its default clock and its first UART."""

    activity_led: int = 0
    mistake_led: int = 1
    pll_owns_clock_pad: bool = False  # iCE40 only: the clock comes in on the PLL's own pin.
    held_high: tuple[tuple[str, str], ...] = ()  # Each a resource and one of its signals.


class BoardTop(Elaboratable):
    """Joins two Verilog modules: the design, and a PLL whose clock ports are `pll_ports`."""

    def __init__(self, pins: Pins, pll_ports: tuple[str, str]) -> None:
        self._pins, self._pll_ports = pins, pll_ports

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pins = self._pins

        def buffered(direction: str, port: io.PortLike) -> Signal:
            buffer = io.Buffer(direction, port)
            m.submodules += buffer
            return getattr(buffer, direction)

        m.domains.sync = ClockDomain()
        m.domains.startup = ClockDomain(reset_less=True)
        oscillator = platform.request(platform.default_clk, dir="-")
        reference = oscillator.io if pins.pll_owns_clock_pad else buffered("i", oscillator)
        locked = Signal()
        m.submodules.pll = Instance(
            PLL_MODULE,
            ("i", self._pll_ports[0], reference),
            ("o", self._pll_ports[1], ClockSignal()),
            ("o", "locked", locked),
        )

        steady = Signal()
        steady_for = Signal(_RESET_BITS + 1)
        m.submodules.lock = FFSynchronizer(locked, steady, o_domain="startup")
        m.d.comb += [ClockSignal("startup").eq(ClockSignal()), ResetSignal().eq(~steady_for[-1])]
        with m.If(~steady):
            m.d.startup += steady_for.eq(0)
        with m.Elif(~steady_for[-1]):
            m.d.startup += steady_for.eq(steady_for + 1)

        uart = platform.request("uart", 0, dir="-")
        m.submodules.design = Instance(
            DESIGN_MODULE,
            i_clk=ClockSignal(),
            i_rst=ResetSignal(),
            i_rx=buffered("i", uart.rx),
            o_tx=buffered("o", uart.tx),
            o_activity=buffered("o", platform.request("led", pins.activity_led, dir="-")),
            o_mistake=buffered("o", platform.request("led", pins.mistake_led, dir="-")),
        )
        held = {name: platform.request(name, dir="-") for name in dict(pins.held_high)}
        for resource, signal in pins.held_high:
            m.d.comb += buffered("o", getattr(held[resource], signal)).eq(1)
        return m
