"""Finds each output's error, wherever its target comes from."""

from types import SimpleNamespace

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.lanes.config import LaneConfig
from gateprop.hdl.lanes import links
from gateprop.hdl.lib.clocked import delay, named, register
from gateprop.hdl.lib.interfaces import assign, delayed
from gateprop.hdl.lib.output_error import output_error
from gateprop.hdl.lib.ram import add_ram

_FIELDS = ("last", "output", "cleared", "target")  # What an error is made from.


class ErrorUnit(wiring.Component):
    """A target from the frame, or a nearest level, meets its answer as that passes.

    Late targets, and a winning class, may be known only after the last answer. For those the
    answers are kept. They are replayed, one a clock, as soon as the last is in and the late
    targets are complete.

    frame          in   the sample's. One that has targets holds it until its errors are known
    answer         in   from the judge
    late_complete  in   its late targets are all there
    late_skipped   in   with `late_complete`: they were skipped
    late           out  looks them up
    errors         out  `latency` clocks after an answer, or `replay_latency` after its replay
    """

    latency = 1
    replay_latency = links.LOOKUP_LATENCY + latency

    def __init__(self, core: LaneConfig) -> None:
        self._core, self._network = core, core.network
        super().__init__(
            {
                "frame": In(links.frame(core)),
                "answer": In(links.answer(core)),
                "late_complete": In(1),
                "late_skipped": In(1),
                "late": Out(links.target_lookup(core)),
                "errors": Out(links.output_errors(core)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        answer, frame = self.answer, self.frame
        valid = answer.valid & answer.has_targets
        source = {name: getattr(answer, name) for name in _FIELDS}
        if self._core.has_target_stream:
            waits = frame.late if self._network.levels else frame.late | frame.decided
            if self._network.levels:
                source["target"] = Mux(frame.decided, answer.level, answer.target)
            replay = self._replay(m, valid & waits & answer.last)
            m.d.sync += self.errors.abandoned.eq(replay.valid & replay.skip)
            valid = (valid & ~waits) | (replay.valid & ~replay.skip)
            source = {k: Mux(waits, getattr(replay, k), v) for k, v in source.items()}

        m.d.sync += assign(
            self.errors,
            valid=valid,
            learning=valid & frame.learning if self._core.shows_score else valid,
            last=source["last"],
            error=output_error(
                self._network, source["output"], source["cleared"], source["target"]
            ),
            output=source["output"],
        )
        with m.If(valid):
            m.d.sync += self.errors.rate.eq(frame.rate)
        return m

    def _replay(self, m: Module, all_answered: Value) -> SimpleNamespace:
        """The kept answers with their targets, a clock before their errors are due."""
        late, index = self.frame.late, self.late.index
        answered = Signal()
        moves = named(m, answered & (~late | self.late_complete), "replaying")
        skip, last = late & self.late_skipped, index == self._network.outputs - 1
        with m.If(all_answered):
            m.d.sync += answered.eq(1)
        with m.If(moves):
            m.d.sync += index.eq(index + 1)
            with m.If(last | skip):
                m.d.sync += [answered.eq(0), index.eq(0)]
        m.d.comb += self.late.enable.eq(moves)

        replay = delayed(m, links.LOOKUP_LATENCY, "replay", valid=moves, last=last, skip=skip)
        replay.output, replay.cleared = self._kept_answer(m, moves, index)
        replay.target = self.late.value
        if not self._network.levels:
            replay.target = Mux(late, replay.target, self._class_target(m, all_answered, index))
        return replay

    def _kept_answer(self, m: Module, wanted: Value, index: Value) -> tuple[Value, Value]:
        """Looks up an output, and its clearance of any margin."""
        answer, width = self.answer, len(self.answer.output)
        word = Cat(answer.output, answer.cleared) if self._network.margin else answer.output
        read, write = add_ram(m, "answers", len(word), self._network.outputs)
        m.d.comb += assign(write, en=answer.valid, addr=answer.index, data=word)
        m.d.comb += assign(read, en=wanted, addr=index)
        output = register(m, read.data[:width].as_signed(), "replay_output")
        return output, register(m, read.data[width:], "replay_cleared", answer.cleared.shape())

    def _class_target(self, m: Module, all_answered: Value, index: Value) -> Value:
        """Twin of golden `decide` without levels, as a lookup. A lone output stands for class 1."""
        winner = Signal.like(self.answer.winner, name="winner", reset_less=True)
        with m.If(all_answered):
            m.d.sync += winner.eq(self.answer.winner)
        won = winner == (index if self._network.outputs > 1 else 1)
        layer = self._network.layers[-1]
        yes, no = layer.output.one, layer.activation.low * layer.output.one
        return Mux(delay(m, won, links.LOOKUP_LATENCY, "won"), yes, no)
