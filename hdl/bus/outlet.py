"""The ways out of a core: its results as 32-bit words, and its errors."""

from collections.abc import Mapping

from amaranth.hdl import Array, Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from gateprop.golden.numbers.formats import index_bits
from gateprop.hdl.bus.word_layout import SUMMARY, WORD_BITS, Part, WordLayout


def word_beats(words: int) -> stream.Signature:
    return stream.Signature(data.StructLayout({"words": words * WORD_BITS, "last": 1}))


class Outlet(wiring.Component):
    """Gives each result as words, with its trailer, to the bus's stream or to its registers."""

    def __init__(self, layout: WordLayout) -> None:
        self._layout = layout
        from_core = {n: In(net.width) for n, net in layout.ports.items() if n.startswith("result_")}
        super().__init__(
            from_core
            | {
                "result_ready": Out(1),
                "by_registers": In(1),
                "streamed": Out(word_beats(layout.stream_words)),
                "read": Out(stream.Signature(WORD_BITS)),
                # A result was delivered a clock ago, and what its summary said.
                "samples": Out(1),
                "mistakes": Out(1),
                "bad_frames": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        layout, streamed, read = self._layout, self.streamed, self.read
        shown = {name: getattr(self, name) for name in layout.ports if name.startswith("result_")}
        beat = [_word(part, shown) for part in layout.beat_words]
        place = Signal(range(len(beat) + 1 + len(layout.score_words)))

        # The core moves on after its last beat, so the trailer is kept from that.
        in_trailer, kept = Signal(), {}
        for net in dict.fromkeys([*layout.summary_ports, *(p.port for p in layout.score_words)]):
            kept[net.name] = Signal(net.width, name=f"kept_{net.name}", reset_less=True)
            with m.If(~in_trailer):
                m.d.sync += kept[net.name].eq(shown[net.name])
        words = Array([*beat, *self._trailer(kept)])
        word, valid, is_last, taken = Signal(WORD_BITS), Signal(), Signal(), Signal()
        m.d.comb += [
            word.eq(words[place]),
            valid.eq(in_trailer | self.result_valid),
            is_last.eq(place == len(words) - 1),
            read.valid.eq(valid & self.by_registers),
            read.payload.eq(word),
        ]

        ends_beat = place == len(beat) - 1
        if layout.streams_whole_results:
            m.d.comb += [
                streamed.valid.eq(self.result_valid & ~self.by_registers),
                streamed.payload.words.eq(Cat(*beat, *self._trailer(shown))),
                streamed.payload.last.eq(1),
                taken.eq(read.ready),
                self.result_ready.eq(Mux(self.by_registers, taken & ends_beat, streamed.ready)),
            ]
        else:
            m.d.comb += [
                streamed.valid.eq(valid & ~self.by_registers),
                streamed.payload.words.eq(word),
                streamed.payload.last.eq(is_last),
                taken.eq(Mux(self.by_registers, read.ready, streamed.ready)),
                self.result_ready.eq(taken & ends_beat),
            ]
        with m.If(valid & taken):
            starts_again = is_last | (ends_beat & ~self.result_last)
            m.d.sync += place.eq(Mux(starts_again, 0, place + 1))
            m.d.sync += in_trailer.eq(~starts_again & (in_trailer | ends_beat))

        delivered = Signal()
        streamed_last = streamed.valid & streamed.ready & streamed.payload.last
        m.d.comb += delivered.eq(streamed_last | (read.valid & read.ready & is_last))
        m.d.sync += self.samples.eq(delivered)
        # `kept` holds the delivered result's flags for one more clock, whichever way it left.
        m.d.comb += self.mistakes.eq(self.samples & kept["result_mistake"])
        m.d.comb += self.bad_frames.eq(self.samples & kept["result_error"])
        return m

    def _trailer(self, ports: Mapping[str, Value]) -> list[Value]:
        summary: Value = Const(0, WORD_BITS)
        for net in self._layout.summary_ports:
            summary |= ports[net.name].shift_left(SUMMARY[net.name])
        return [summary, *(_word(part, ports) for part in self._layout.score_words)]


class LatestErrors(wiring.Component):
    """Keeps the latest error of each output, for a register to read."""

    def __init__(self, layout: WordLayout) -> None:
        self._port, self._beats = layout.ports["error_data"], layout.core.result_beats
        super().__init__(
            {
                "error_valid": In(1),
                "error_data": In(self._port.width),
                "error_output": In(index_bits(layout.core.network.outputs)),
                "error": Out(signed(WORD_BITS)),  # Two clocks after `error_output`.
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        port = self._port
        m.submodules.errors = errors = Memory(shape=port.width, depth=max(self._beats, 2), init=())
        write, read = errors.write_port(), errors.read_port()
        beat = Signal(range(errors.depth))
        with m.If(self.error_valid):
            m.d.sync += beat.eq(Mux(beat == self._beats - 1, 0, beat + 1))
        m.d.comb += [
            write.en.eq(self.error_valid),
            write.addr.eq(beat),
            write.data.eq(self.error_data),
        ]

        place: Value = self.error_output
        if self._beats > 1:
            m.d.comb += read.addr.eq(place // port.values)
            place %= port.values
        m.d.sync += self.error.eq(read.data.word_select(place, port.value_bits).as_signed())
        return m


def extended(value: Value, *, is_signed: bool) -> Value:
    """As a word of 32 bits."""
    return Cat(value, (value[-1] if is_signed else Const(0)).replicate(WORD_BITS))[:WORD_BITS]


def _word(part: Part, ports: Mapping[str, Value]) -> Value:
    return extended(
        ports[part.port.name][part.first_bit :][: part.bits], is_signed=part.port.signed
    )
