"""A UART: a start bit, eight data bits from the lowest, and a stop bit."""

from amaranth.hdl import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from gateprop.hdl.lib.clocked import countdown
from gateprop.hdl.link.protocol import BITS_A_BYTE


class UartReceiver(wiring.Component):
    """Samples each bit in its middle. A byte without its stop bit is dropped."""

    def __init__(self, bit_clocks: int) -> None:
        self._bit_clocks = bit_clocks
        super().__init__({"rx": In(1, init=1), "o": Out(stream.Signature(8, always_ready=True))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        line = Signal(init=1)
        before = Signal(init=1)
        m.submodules.synchronizer = FFSynchronizer(self.rx, line, init=1)
        m.d.sync += [before.eq(line), self.o.valid.eq(0)]

        timer = countdown(self._bit_clocks, "timer")
        middle = timer[-1]
        m.d.sync += timer.eq(timer - 1)
        with m.If(middle):
            m.d.sync += timer.eq(self._bit_clocks - 2)

        # A marker goes ahead of the data bits, and says when all eight are in.
        bits = Signal(9, reset_less=True)
        m.d.comb += self.o.payload.eq(bits[1:])
        with m.FSM():
            with m.State("IDLE"):
                m.d.sync += timer.eq(self._bit_clocks // 2 - 2)
                with m.If(before & ~line):
                    m.next = "START"
            with m.State("START"), m.If(middle):
                m.d.sync += bits.eq(1 << 8)
                with m.If(line):
                    m.next = "IDLE"
                with m.Else():
                    m.next = "DATA"
            with m.State("DATA"), m.If(middle):
                with m.If(bits[0]):
                    m.d.sync += self.o.valid.eq(line)
                    m.next = "IDLE"
                with m.Else():
                    m.d.sync += bits.eq(Cat(bits[1:], line))
        return m


class UartTransmitter(wiring.Component):
    """Bytes that are offered in time follow each other without a gap."""

    def __init__(self, bit_clocks: int) -> None:
        self._bit_clocks = bit_clocks
        super().__init__({"i": In(stream.Signature(8)), "tx": Out(1, init=1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        timer = countdown(self._bit_clocks, "timer")
        bits_left = countdown(BITS_A_BYTE, "bits_left")
        bits = Signal(8, reset_less=True)
        m.d.comb += self.i.ready.eq(timer[-1] & bits_left[-1])
        with m.If(~timer[-1]):
            m.d.sync += timer.eq(timer - 1)
        with m.Elif(~bits_left[-1]):
            m.d.sync += [timer.eq(self._bit_clocks - 2), bits_left.eq(bits_left - 1)]
            m.d.sync += Cat(self.tx, bits).eq(Cat(bits, 1))
        with m.Elif(self.i.valid):
            m.d.sync += [timer.eq(self._bit_clocks - 2), bits_left.eq(BITS_A_BYTE - 2)]
            m.d.sync += Cat(self.tx, bits).eq(Cat(0, self.i.payload))
        return m
