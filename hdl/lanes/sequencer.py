"""Walks through the schedule's passes for each sample, and issues one slot a clock."""

from collections.abc import Callable

from amaranth.hdl import Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.bench.activity import Phase
from gateprop.golden.lanes.schedule import LayerPass, Schedule
from gateprop.golden.numbers.formats import index_bits
from gateprop.hdl.lanes import links
from gateprop.hdl.lib.clocked import countdown, named
from gateprop.hdl.lib.interfaces import assign
from gateprop.hdl.lib.selection import or_zero, select


class Sequencer(wiring.Component):
    """A pass's first slot follows the event before it by `latency` clocks, and the pass's pause.

    That event is the sample's start, the last slot of the pass before, or the verdict.

    frame      in   the sample to work on
    may_start  in   nothing else holds a new sample back
    verdict    in   ends the wait that follows the forward passes, in a core that has one
    progress   out  how far the sample is
    issue      out  the slots
    """

    latency = 2

    def __init__(self, schedule: Schedule) -> None:
        self._schedule, self._core = schedule, schedule.core
        self._index = Signal(index_bits(len(schedule.passes)), name="pass_index")
        super().__init__(
            {
                "frame": In(links.frame(self._core)),
                "may_start": In(1),
                "verdict": In(links.verdict()),
                "progress": Out(links.progress()),
                "issue": Out(links.issue(self._core)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        preparing = Signal()  # The pause before a pass, in which its counters are loaded.
        running = Signal()
        muted = Signal()  # The sample teaches nothing, but must take its usual time.
        pass_ends = self._walk_pass(m, preparing, running, muted)
        self._walk_sample(m, preparing, running, muted, pass_ends)
        return m

    def _of_pass(self, value: Callable[[LayerPass], int], ahead: int = 0) -> Value:
        passes = self._schedule.passes
        return select(self._index, [int(value(p)) for p in passes[ahead:] + passes[:ahead]])

    def _walk_sample(
        self, m: Module, preparing: Signal, running: Signal, muted: Signal, pass_ends: Value
    ) -> None:
        core, schedule, progress, index = self._core, self._schedule, self.progress, self._index
        settle = schedule.latencies.settle
        pauses = [settle, schedule.early_pause or 0, *(p.pause for p in schedule.passes)]
        pause = countdown(max(pauses), "pause")
        between_samples = Signal(init=1)
        learning = Signal()
        final_pass = Signal()
        judged = Signal()  # A verdict follows this pass.

        with m.If(between_samples):
            m.d.sync += [learning.eq(self.frame.learning), muted.eq(0)]
        with m.If(preparing):
            last_forward = index == schedule.forward_passes - 1
            is_last = index == len(schedule.passes) - 1
            m.d.sync += final_pass.eq(is_last | (last_forward & ~learning))
            if core.has_verdict:
                has_errors = ~self.frame.malformed if core.shows_score else learning
                m.d.sync += judged.eq(last_forward & has_errors)

        moves_on, skips = pass_ends, Const(0)
        next_pause = self._of_pass(lambda p: p.pause - 1, ahead=1)
        if core.has_verdict:
            moves_on, skips = self._await_verdict(m, pass_ends, judged, muted)
        if schedule.early_pause is not None:
            next_pause = Mux(judged & running, schedule.early_pause - 1, next_pause)

        m.d.comb += assign(
            progress,
            idle=between_samples & pause[-1],
            start=progress.idle & self.frame.valid & self.may_start,
            done=(moves_on & final_pass) | skips,
            learned=progress.done & learning,
        )
        with m.If(~pause[-1]):
            m.d.sync += pause.eq(pause - 1)
        with m.If(progress.start):
            m.d.sync += [between_samples.eq(0), preparing.eq(1)]
        with m.If(named(m, preparing & pause[-1], "pass_begins")):
            m.d.sync += [preparing.eq(0), running.eq(1)]
        with m.If(pass_ends):
            m.d.sync += running.eq(0)
        with m.If(progress.done):
            m.d.sync += [between_samples.eq(1), index.eq(0)]
            m.d.sync += pause.eq(Mux(learning & ~skips, settle - 1, -1))
        with m.Elif(moves_on):
            m.d.sync += [preparing.eq(1), index.eq(index + 1)]
            m.d.sync += pause.eq(next_pause)

    def _await_verdict(
        self, m: Module, pass_ends: Value, judged: Value, muted: Signal
    ) -> tuple[Value, Value]:
        """Whether the sample goes on past a pass, and whether it skips all that are left."""
        verdict = self.verdict
        judging = Signal()
        must_wait = judged if self._schedule.early_pause is None else judged & ~verdict.learn
        with m.If(verdict.valid):
            m.d.sync += judging.eq(0)
        with m.If(pass_ends & must_wait):
            m.d.sync += judging.eq(1)

        moves_on = named(m, (pass_ends & ~must_wait) | (judging & verdict.valid), "moves_on")
        rejected = named(m, verdict.valid & ~verdict.learn, "rejected")
        if self._core.skip_zeros:
            return moves_on, rejected
        with m.If(rejected):
            m.d.sync += muted.eq(1)
        return moves_on, Const(0)

    def _walk_pass(self, m: Module, preparing: Value, running: Value, muted: Value) -> Value:
        """Counts off the groups of a pass. Returns whether this is its last slot."""
        core, of_pass, matrices = self._core, self._of_pass, self._core.network.matrices
        groups_left = countdown(max(p.groups for p in self._schedule.passes), "groups_left")
        # Constants of the pass are registered, so that no path decodes them.
        phase = Signal(2)
        layer, first_group, first_address, first_delta = (
            self._counter(m, name)
            for name in ("layer", "first_group", "first_address", "first_delta")
        )
        issuing = named(m, running & ~muted, "issuing")
        run_ends = self._walk_run(m, preparing, running, issuing)

        def deltas_before(p: LayerPass) -> int:
            """Deltas are stored as they are found, from the last layer back."""
            return sum(stage.neurons for stage in core.network.stages[p.layer + 1 :])

        with m.If(run_ends):
            m.d.sync += [
                groups_left.eq(groups_left - 1),
                first_group.eq(0),
                first_address.eq(first_address + of_pass(lambda p: matrices[p.layer].rows)),
                first_delta.eq(first_delta + core.lanes),
            ]
        with m.If(preparing):
            m.d.sync += [
                groups_left.eq(of_pass(lambda p: p.groups - 2)),
                phase.eq(of_pass(lambda p: p.phase)),
                layer.eq(of_pass(lambda p: p.layer)),
                first_group.eq(1),
                first_address.eq(of_pass(lambda p: core.bank_starts[p.layer])),
                first_delta.eq(of_pass(deltas_before)),
            ]

        last_lane = of_pass(lambda p: core.last_group_size(matrices[p.layer]) - 1)
        m.d.comb += assign(
            self.issue,
            phase=or_zero(issuing, phase),
            last_group=groups_left[-1],
            last_lane=Mux(groups_left[-1], last_lane, core.lanes - 1),
        )
        return named(m, run_ends & groups_left[-1], "pass_ends")

    def _walk_run(self, m: Module, preparing: Value, running: Value, issuing: Value) -> Value:
        """Counts off the rows of a run, and any padding. Returns whether this is its last slot."""
        core, of_pass, passes = self._core, self._of_pass, self._schedule.passes
        rows_left = countdown(max(p.rows for p in passes), "rows_left")
        padding_left = countdown(max(p.min_rows for p in passes), "padding_left")
        entries = countdown(core.network.inputs, "entries")  # The frame's, ready to count down.
        row, source = self._counter(m, "row"), self._counter(m, "source")
        live = Signal()
        first = Signal()
        bias = Signal()
        from_sample = Signal(reset_less=True)
        halved = Signal()  # The pass takes two clocks a row, of which the second is idle.
        second_half = Signal()

        def first_row(p: LayerPass) -> int:
            return int(p.phase == Phase.BACKWARD)  # The bias passes nothing back.

        def first_source(p: LayerPass) -> int:
            """Inputs are stored in order. The count begins at the bias, one before them."""
            earlier = 0 if p.from_sample else sum(core.network.shape[1 : p.layer])
            return earlier - 1 + first_row(p)

        row_ends = running & (~halved | second_half) if core.single_port else running
        run_ends = row_ends & rows_left[-1] & padding_left[-1]
        m.d.sync += [first.eq(0), bias.eq(0), second_half.eq(running & ~row_ends)]
        with m.If(self.progress.idle):
            m.d.sync += entries.eq(self.frame.entries - 1)
        with m.If(row_ends):
            m.d.sync += [row.eq(row + 1), source.eq(source + 1), live.eq(~rows_left[-1])]
            with m.If(~rows_left[-1]):
                m.d.sync += rows_left.eq(rows_left - 1)
            with m.If(~padding_left[-1]):
                m.d.sync += padding_left.eq(padding_left - 1)
        with m.If(preparing):
            m.d.sync += from_sample.eq(of_pass(lambda p: p.from_sample))
            m.d.sync += halved.eq(of_pass(lambda p: p.stride == 2))
        with m.If(named(m, preparing | run_ends, "run_begins")):
            rows = Mux(of_pass(lambda p: p.from_sample), entries, of_pass(lambda p: p.rows - 2))
            m.d.sync += [
                live.eq(1),
                first.eq(1),
                bias.eq(of_pass(lambda p: not first_row(p))),
                rows_left.eq(rows),
                padding_left.eq(of_pass(lambda p: p.min_rows - 2)),
                row.eq(of_pass(first_row)),
                source.eq(of_pass(first_source)),
            ]

        is_live = issuing & live & ~second_half if core.single_port else issuing & live
        m.d.comb += assign(
            self.issue,
            live=is_live,
            first=issuing & first,
            last=run_ends,
            bias=issuing & bias,
            from_sample=is_live & ~bias & from_sample,
            from_hidden=is_live & ~bias & ~from_sample,
        )
        return run_ends

    def _counter(self, m: Module, field: str) -> Signal:
        """A register that drives a field of `issue`."""
        port = getattr(self.issue, field)
        counter = Signal.like(port, name=field, reset_less=True)
        m.d.comb += port.eq(counter)
        return counter
