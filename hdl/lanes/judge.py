"""Says what the last layer's outputs stand for, and whether their targets agree."""

from amaranth.hdl import Array, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.lanes.config import LaneConfig
from gateprop.golden.lanes.schedule import SAMPLES_IN_FLIGHT
from gateprop.hdl.lanes import links
from gateprop.hdl.lanes.activation_unit import ActivationUnit
from gateprop.hdl.lib.clocked import delay, named, register
from gateprop.hdl.lib.interfaces import assign, delayed
from gateprop.hdl.lib.output_error import clearance, means_yes
from gateprop.hdl.lib.selection import is_less
from gateprop.hdl.signal.slicer import Slicer

# Clocks after a sum: it is in a register; its target has come; its class and mistake are known.
_HELD, _LOOKED_UP, _CLASSIFIED = 1, links.LOOKUP_LATENCY, links.LOOKUP_LATENCY + 2


class Judge(wiring.Component):
    """Twin of golden `winning_class`, `nearest_level` and `is_mistake`.

    frame, progress  in   what is known of a sample is noted as it starts
    sums             in   the last layer's
    outputs          in   the activation unit's, which follow their sums by its latency
    target           out  looks up each sum's target
    answer           out  `latency` clocks after the sum
    """

    def __init__(self, core: LaneConfig) -> None:
        self._core, self._network = core, core.network
        self.latency = ActivationUnit.latency + Slicer.latency * bool(core.network.levels)
        super().__init__(
            {
                "frame": In(links.frame(core)),
                "progress": In(links.progress()),
                "sums": In(links.sums(core.network.sum_bits(core.network.stages[-1]))),
                "outputs": In(links.outputs(core)),
                "target": Out(links.target_lookup(core)),
                "answer": Out(links.answer(core)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        network, sums, answer, index = self._network, self.sums, self.answer, self.target.index
        last = named(m, index == network.outputs - 1, "is_last")
        with m.If(sums.valid):
            m.d.sync += index.eq(Mux(last, 0, index + 1))
        notes = self._notes(m, sums.valid & last)
        m.d.comb += self.target.enable.eq(sums.valid & notes["has_targets"])

        held = delayed(m, _HELD, "held", valid=sums.valid, total=sums.total, index=index)
        winner, missed = self._classify(m, held.valid, held.total, held.index)
        due = delayed(m, self.latency, "due", last=last, **notes)
        output = self.outputs.value[: len(answer.output)].as_signed()
        m.d.comb += assign(
            answer,
            valid=delay(m, held.valid, self.latency - _HELD, "valid", reset=True),
            index=delay(m, held.index, self.latency - _HELD, "index"),
            last=due.last,
            output=delay(m, output, self.latency - ActivationUnit.latency, "output"),
            cleared=delay(m, clearance(network, held.total), self.latency - _HELD, "cleared"),
            has_targets=due.has_targets,
            target=delay(m, self.target.value, self.latency - _LOOKED_UP, "target"),
            malformed=due.malformed,
            winner=delay(m, winner, self.latency - _CLASSIFIED, "winner"),
        )
        if network.levels:
            place = delay(m, held.index, ActivationUnit.latency - _HELD, "place")
            missed = self._slice(m, output, place)
        else:
            missed = delay(m, missed, self.latency - _CLASSIFIED, "missed")
        m.d.comb += answer.mistake.eq(due.marked & missed)
        return m

    def _notes(self, m: Module, sample_ends: Value) -> dict[str, Value]:
        """Of the sample whose sums are arriving. The sequencer may be on the next one by then."""
        frame = self.frame
        in_frame = frame.learning & ~frame.late & ~frame.decided
        facts = {
            "malformed": frame.malformed,
            "has_targets": ~frame.malformed if self._core.shows_score else frame.learning,
            "marked": Const(0) if self._network.reconstruct else in_frame,  # It can be a mistake.
        }
        newest = Signal(range(SAMPLES_IN_FLIGHT))
        oldest = Signal(range(SAMPLES_IN_FLIGHT))
        m.d.sync += [newest.eq(newest + self.progress.start), oldest.eq(oldest + sample_ends)]
        notes = {}
        for name, fact in facts.items():
            kept = Array(Signal(name=f"sample{n}_{name}") for n in range(SAMPLES_IN_FLIGHT))
            with m.If(self.progress.start):
                m.d.sync += kept[newest].eq(fact)
            notes[name] = Value.cast(kept[oldest])
        return notes

    def _classify(self, m: Module, valid: Value, total: Value, index: Value) -> tuple[Value, Value]:
        """The winner of the outputs so far, and whether the targets so far ask for another."""
        target, wait = self.target.value, _CLASSIFIED - _LOOKED_UP
        if self._network.outputs == 1:
            fires = register(m, ~total[-1], "fires")
            missed = delay(m, fires != means_yes(self._network, target), wait, "other_class")
            return delay(m, fires, wait, "leader"), missed

        looked_up = delayed(m, _LOOKED_UP - _HELD, "looked_up", valid=valid, index=index)
        first = delay(m, self.target.index == 0, _LOOKED_UP, "is_first")
        leads = _leads(m, total, looked_up.valid, first)
        leader = Signal.like(index, name="leader")
        leaders_target = Signal.like(target, name="leaders_target")
        top_target = Signal.like(target, name="top_target")
        with m.If(leads):
            m.d.sync += [leader.eq(looked_up.index), leaders_target.eq(target)]
        with m.If(looked_up.valid & (first | is_less(top_target, target))):
            m.d.sync += top_target.eq(target)
        missed = register(m, is_less(leaders_target, top_target), "other_class")
        return delay(m, leader, wait - 1, "leader"), missed

    def _slice(self, m: Module, output: Value, place: Value) -> Value:
        """Gives the answer its level. Returns whether any so far has not been its target."""
        answer = self.answer
        m.submodules.slicer = slicer = Slicer(self._network, range(self._network.outputs))
        m.d.comb += assign(slicer, output=output, place=place)
        m.d.comb += assign(answer, level=slicer.level, symbol=slicer.symbol)
        missed_earlier = Signal()
        missed = missed_earlier | (slicer.level != answer.target)
        with m.If(answer.valid):
            m.d.sync += missed_earlier.eq(missed & ~answer.last)
        return missed


def _leads(m: Module, total: Value, valid: Value, first: Value) -> Value:
    """Whether a sum is the largest so far. That, `valid` and `first` follow `total` by a clock.

    Comparing a sum with the best and replacing the best would be too slow for one clock. So each
    sum is also compared with the one before it, in case that is just becoming the best. Both are
    kept inverted, which makes each comparison a plain adder.
    """
    not_previous = register(m, ~total, "not_previous")
    not_best = Signal.like(not_previous, name="not_best")
    beats_previous = register(m, ~(total + not_previous)[-1], "beats_previous")
    beats_best = register(m, ~(total + not_best)[-1], "beats_best")
    previous_led = Signal()
    leads = named(m, valid & (first | Mux(previous_led, beats_previous, beats_best)), "leads")
    m.d.sync += previous_led.eq(leads)
    with m.If(leads):
        m.d.sync += not_best.eq(not_previous)
    return leads
