"""Where answered samples wait for their targets, so that lessons keep the samples' order."""

from amaranth.hdl import Cat, Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In, Out

from gateprop.golden.pipelined.config import PipelinedConfig
from gateprop.golden.pipelined.schedule import WORD_LATENCY
from gateprop.hdl.lib.clocked import delay
from gateprop.hdl.pipelined.admission import has_waited
from gateprop.hdl.pipelined.intake import to_words
from gateprop.hdl.pipelined.output_deltas import lesson_signature
from gateprop.hdl.pipelined.relay import later
from gateprop.hdl.pipelined.saturation_count import tally
from gateprop.hdl.pipelined.waiting_room import add_waiting_room
from gateprop.hdl.pipelined.wires import assign


class LateTargets(wiring.Component):
    """Holds answered samples, in order, until their targets have come.

    It passes a lesson on once in `interval` clocks at most, and after `latency` clocks at least.

    early      in   a sample that is to be learned from
    is_late    in   with it: its targets are yet to come
    valid, ready, data, skip   the core's `target_` stream
    complete   out  the same sample with its targets, or else `skipped`
    saturated  out  as `tally` gives it from that clock: how many late targets had to be held
    """

    latency = 2 + WORD_LATENCY  # Through the FIFO, and then a late target's scaler.

    def __init__(self, core: PipelinedConfig) -> None:
        self._core, count = core, core.network.outputs
        super().__init__(
            {
                "early": In(lesson_signature(core)),
                "is_late": In(1),
                "valid": In(1),
                "ready": Out(1),
                "data": In(signed(core.target_bits)).array(count),
                "skip": In(1),
                "complete": Out(lesson_signature(core)),
                "saturated": Out(range(count + 1)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        core, network, count = self._core, self._core.network, self._core.network.outputs
        early, complete = self.early, self.complete
        leaves = Signal(name="leaves")
        tail = [self.is_late, early.rate, *early.answer.outputs, *early.answer.cleared]
        tail += early.answer.targets
        fifo = SyncFIFOBuffered(width=len(Cat(tail)), depth=core.waiting_updates + 2)
        is_waiting, head = add_waiting_room(m, "answered", fifo, early.valid, tail, leaves)
        can_leave = is_waiting & has_waited(m, leaves, core.interval, "interval")
        m.d.comb += self.ready.eq(can_leave & head[0])
        m.d.comb += leaves.eq(can_leave & (self.valid | ~head[0]))

        clocks = WORD_LATENCY
        is_late, rate, *rest = (delay(m, v, clocks, f"waited{n}") for n, v in enumerate(head))
        scalings, output = network.front_end.targets, network.layers[-1].output
        words, held = to_words(m, self.data, scalings, output, "target")
        skipped = is_late & delay(m, self.skip, clocks, "skip")
        targets = [Mux(is_late, *pair) for pair in zip(words, rest[2 * count :], strict=True)]
        m.d.comb += [
            complete.valid.eq(later(m, leaves, clocks, "left")),
            complete.skipped.eq(skipped),
            complete.rate.eq(rate),
            *assign([complete.answer.outputs, complete.answer.cleared], rest[: 2 * count]),
            *assign(complete.answer.targets, targets),
        ]
        if scalings:
            counts = complete.valid & is_late & ~skipped
            tally(m, held, counts, counts, self.saturated)
        return m
