"""All of a board's logic, from the UART's pins to the LEDs. It names no device.

rx -> UartReceiver -> FrameReceiver -> Commands -> FrameSender -> UartTransmitter -> tx
                                         |  ^
                                         v  |
                                         Core
"""

from amaranth.hdl import Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.hdl.build_core import build_core
from gateprop.hdl.link.commands import Commands
from gateprop.hdl.link.framing import FrameReceiver, FrameSender
from gateprop.hdl.link.protocol import LinkConfig
from gateprop.hdl.link.uart import UartReceiver, UartTransmitter

BLINK_BITS = 19  # An LED stays lit for 2**19 to 2**20 clocks: 17 to 35 ms at 30 MHz.


class BoardDesign(wiring.Component):
    """It starts without weights, so one bitstream serves every model of its network."""

    def __init__(self, link: LinkConfig) -> None:
        self._link = link
        super().__init__(
            {"rx": In(1, init=1), "tx": Out(1, init=1), "activity": Out(1), "mistake": Out(1)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        link = self._link
        m.submodules.core = core = build_core(link.core)
        m.submodules.receiver = receiver = UartReceiver(link.bit_clocks)
        m.submodules.requests = requests = FrameReceiver(link.buffer_depth)
        m.submodules.commands = commands = Commands(link, core.signature)
        m.submodules.replies = replies = FrameSender()
        m.submodules.transmitter = transmitter = UartTransmitter(link.bit_clocks)
        wiring.connect(m, receiver.o, requests.i)
        wiring.connect(m, requests.o, commands.i)
        wiring.connect(m, commands.core, core)
        wiring.connect(m, commands.o, replies.i)
        wiring.connect(m, replies.o, transmitter.i)
        m.d.comb += [receiver.rx.eq(self.rx), self.tx.eq(transmitter.tx)]

        timer = Signal(BLINK_BITS + 1)
        m.d.sync += timer.eq(timer[:-1] + 1)
        m.d.comb += self.activity.eq(_stretched(m, commands.accepted, timer[-1], "active"))
        m.d.comb += self.mistake.eq(_stretched(m, commands.mistaken, timer[-1], "mistaken"))
        return m


def _stretched(m: Module, pulse: Value, tick: Value, name: str) -> Value:
    """High from a `pulse` until the second `tick` after it."""
    lit = Signal(2, name=name)
    with m.If(pulse):
        m.d.sync += lit.eq(0b11)
    with m.Elif(tick):
        m.d.sync += lit.eq(lit >> 1)
    return lit[0]
