"""The way into one of a core's input streams, from a bus's own stream or from its registers."""

from amaranth.hdl import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.bench.nets import Net
from gateprop.hdl.bus.word_layout import WORD_BITS
from gateprop.hdl.lib.rounding import saturate

# `flag` is a sample's `last`, or a late target's `skip`. It ends a beat early.
WRITTEN = stream.Signature(data.StructLayout({"value": signed(WORD_BITS), "flag": 1}))


def beats(bits: int, values: int) -> stream.Signature:
    slots = data.ArrayLayout(signed(bits), values)
    return stream.Signature(data.StructLayout({"values": slots, "flag": 1}))


class Inlet(wiring.Component):
    """Makes beats for the core. A value too wide for its port saturates, and is counted.

    Written values are gathered into a beat, whose last write ends when the core has taken it.
    """

    def __init__(self, port: Net, slot_bits: int) -> None:
        self._port = port
        super().__init__(
            {
                "by_registers": In(1),
                "streamed": In(beats(slot_bits, port.values)),
                "written": In(WRITTEN),
                "to_core": Out(beats(port.value_bits, port.values)),
                "saturations": Out(range(port.values + 1)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        streamed, to_core, bits = self.streamed, self.to_core, self._port.value_bits
        gathered_valid, gathered, written_saturates = self._gather(m)
        narrowed = [saturate(slot, bits) for slot in streamed.payload.values]
        m.d.comb += [
            streamed.ready.eq(to_core.ready & ~self.by_registers),
            to_core.valid.eq(Mux(self.by_registers, gathered_valid, streamed.valid)),
            to_core.payload.flag.eq(
                Mux(self.by_registers, self.written.payload.flag, streamed.payload.flag)
            ),
        ]
        for slot, written, (value, _) in zip(
            to_core.payload.values, gathered, narrowed, strict=True
        ):
            m.d.comb += slot.eq(Mux(self.by_registers, written, value))

        saturated = Signal(len(narrowed))
        taken = streamed.valid & streamed.ready
        m.d.sync += saturated.eq(Cat(taken & hit for _, hit in narrowed) | written_saturates)
        m.d.comb += self.saturations.eq(sum(saturated))
        return m

    def _gather(self, m: Module) -> tuple[Value, list[Signal], Value]:
        """Whether a beat is on offer, its values, and whether a value passed and saturated."""
        written, count, bits = self.written, self._port.values, self._port.value_bits
        slots = [Signal(signed(bits), name=f"slot{at}") for at in range(count)]
        value, saturates = saturate(written.payload.value, bits)
        place, is_stored, ends_beat = Signal(range(count)), Signal(), Signal()
        m.d.comb += ends_beat.eq(written.payload.flag | (place == count - 1))
        m.d.comb += written.ready.eq(is_stored & (~ends_beat | self.to_core.ready))
        m.d.sync += is_stored.eq(written.valid & ~written.ready)
        for at, slot in enumerate(slots):
            with m.If(written.valid & (place == at)):
                m.d.sync += slot.eq(value)

        passed = written.valid & written.ready
        with m.If(passed & ends_beat):
            m.d.sync += [place.eq(0), *(slot.eq(0) for slot in slots[1:])]
        with m.Elif(passed):
            m.d.sync += place.eq(place + 1)
        return written.valid & is_stored & ends_beat, slots, passed & saturates
