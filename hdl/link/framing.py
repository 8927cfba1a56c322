"""Bytes to checked frames, and back."""

from amaranth.hdl import Module, Mux, ResetInserter, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.crc.catalog import CRC32_ISO_HDLC
from amaranth.lib.wiring import In, Out

from gateprop.hdl.lib.clocked import countdown, register
from gateprop.hdl.lib.ram import add_ram
from gateprop.hdl.link.protocol import CRC_BYTES, END, ESCAPE, ESCAPED_END, ESCAPED_ESCAPE

# A frame is its bytes, and then one more item that has `end` set and no byte.
_ITEM = data.StructLayout({"byte": 8, "end": 1})
FRAMES, ITEM_BITS = stream.Signature(_ITEM), _ITEM.size


class _Crc(wiring.Component):
    """CRC-32 a bit at a time, to save logic. A byte keeps it `busy` for 8 clocks."""

    def __init__(self) -> None:
        inputs = {"start": In(1), "valid": In(1), "byte": In(8)}
        super().__init__(inputs | {"busy": Out(1), "value": Out(32), "matches": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.crc = crc = CRC32_ISO_HDLC(data_width=1).create()
        bits = Signal(8, reset_less=True)
        bits_left = countdown(8, "bits_left")
        with m.If(self.valid):
            m.d.sync += [bits.eq(self.byte), bits_left.eq(7)]
        with m.Elif(self.busy):
            m.d.sync += [bits.eq(bits >> 1), bits_left.eq(bits_left - 1)]
        m.d.comb += [self.busy.eq(~bits_left[-1]), crc.valid.eq(self.busy), crc.data.eq(bits[0])]
        m.d.comb += [self.value.eq(crc.crc), self.matches.eq(crc.match_detected)]
        return ResetInserter(self.start)(m)  # As a reset, starting again costs no logic.


class FrameReceiver(wiring.Component):
    """Gathers each frame in a ring, and lets it out only if it fitted and its CRC is right.

    Bytes must come at least ten clocks apart. They leave at one every second clock.
    """

    def __init__(self, depth: int) -> None:
        self._depth = depth
        super().__init__({"i": In(stream.Signature(8, always_ready=True)), "o": Out(FRAMES)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.crc = crc = _Crc()
        read, write = add_ram(m, "ring", ITEM_BITS, self._depth)

        byte = Signal(8, reset_less=True)
        arrived = Signal()
        ended = Signal()
        escaped = Signal()
        m.d.sync += [arrived.eq(0), ended.eq(0)]
        with m.If(self.i.valid):
            is_end, is_escape = self.i.payload == END, self.i.payload == ESCAPE
            restored = Mux(self.i.payload == ESCAPED_END, END, ESCAPE)
            m.d.sync += [ended.eq(is_end), escaped.eq(is_escape), arrived.eq(~is_end & ~is_escape)]
            m.d.sync += byte.eq(Mux(escaped, restored, self.i.payload))
        m.d.comb += [crc.byte.eq(byte), crc.valid.eq(arrived), crc.start.eq(ended)]
        intact = register(m, crc.matches, "intact")

        # Whole frames lie from `tail` to `checked`, and the one that is arriving from there on.
        tail, checked, head = (
            Signal(range(self._depth), name=n) for n in ("tail", "checked", "head")
        )
        following = (head + 1)[: len(head)]
        full = register(m, following == tail, "full")
        overflowed = Signal()
        closing = Signal()
        m.d.comb += [
            write.en.eq(arrived | closing),
            write.addr.eq(head),
            write.data.eq(byte | closing << 8),
        ]
        m.d.sync += closing.eq(ended & intact & ~overflowed)
        with m.If(ended):
            m.d.sync += head.eq(Mux(intact & ~overflowed, head - CRC_BYTES, checked))
            m.d.sync += overflowed.eq(0)
        with m.Elif(closing):
            m.d.sync += [head.eq(following), checked.eq(following)]
        with m.Elif(arrived & full):
            m.d.sync += overflowed.eq(1)
        with m.Elif(arrived):
            m.d.sync += head.eq(following)

        waiting = register(m, tail != checked, "waiting")
        m.d.comb += [read.en.eq(waiting & ~self.o.valid), read.addr.eq(tail)]
        m.d.comb += self.o.payload.eq(read.data)
        with m.If(read.en):
            m.d.sync += [tail.eq(tail + 1), self.o.valid.eq(1)]
        with m.Elif(self.o.ready):
            m.d.sync += self.o.valid.eq(0)
        return m


class FrameSender(wiring.Component):
    """Escapes a frame's bytes, and puts its CRC and END after them."""

    def __init__(self) -> None:
        super().__init__({"i": In(FRAMES), "o": Out(stream.Signature(8))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.crc = crc = _Crc()
        byte = Signal(8, reset_less=True)
        crc_sent = Signal(range(CRC_BYTES + 1))
        m.d.comb += crc.byte.eq(byte)

        with m.FSM():
            with m.State("NEXT"), m.If(self.i.valid & ~crc.busy):
                with m.If(~self.i.p.end):
                    m.d.comb += self.i.ready.eq(1)
                    m.d.sync += byte.eq(self.i.p.byte)
                    m.next = "CHECK"
                with m.Elif(crc_sent != CRC_BYTES):
                    m.d.sync += byte.eq(crc.value.word_select(crc_sent[:-1], 8))
                    m.d.sync += crc_sent.eq(crc_sent + 1)
                    m.next = "CHECK"
                with m.Else():
                    m.d.comb += [self.i.ready.eq(1), crc.start.eq(1)]
                    m.d.sync += [byte.eq(END), crc_sent.eq(0)]
                    m.next = "SEND"
            with m.State("CHECK"):
                m.d.comb += crc.valid.eq(crc_sent == 0)
                with m.If(byte.matches(END, ESCAPE)):
                    m.d.sync += byte.eq(Mux(byte == END, ESCAPED_END, ESCAPED_ESCAPE))
                    m.next = "ESCAPE"
                with m.Else():
                    m.next = "SEND"
            with m.State("ESCAPE"):
                m.d.comb += [self.o.valid.eq(1), self.o.payload.eq(ESCAPE)]
                with m.If(self.o.ready):
                    m.next = "SEND"
            with m.State("SEND"):
                m.d.comb += [self.o.valid.eq(1), self.o.payload.eq(byte)]
                with m.If(self.o.ready):
                    m.next = "NEXT"
        return m
