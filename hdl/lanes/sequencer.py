"""Walks through the schedule's steps for each sample, and issues one slot a clock."""

from collections.abc import Callable

from amaranth.hdl import Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.lanes.config import CoreConfig
from gateprop.golden.lanes.schedule import Phase, Schedule, Step
from gateprop.golden.numbers.formats import index_bits
from gateprop.hdl.lanes.intake import frame_layout
from gateprop.hdl.lanes.slot import layer_bits
from gateprop.hdl.lib.clocked import countdown
from gateprop.hdl.lib.selection import or_zero, select


def hidden_neurons(core: CoreConfig) -> int:
    return sum(core.network.shape[1:-1])


def issue_layout(core: CoreConfig) -> data.StructLayout:
    """A slot before its input has been fetched."""
    network = core.network
    return data.StructLayout(
        {
            "phase": 2,
            "layer": layer_bits(core),
            "live": 1,  # Not padding.
            "first": 1,  # Of a run.
            "last": 1,
            "first_group": 1,
            "last_group": 1,
            "bias": 1,
            "from_sample": 1,  # The input is the sample's entry `source`,
            "from_hidden": 1,  # or hidden neuron `source`'s output.
            "source": index_bits(max(network.inputs, hidden_neurons(core))),
            "row": index_bits(max(network.shape[:-1]) + 1),  # Unless `from_sample`.
            "first_address": core.bank_address_bits,
            "last_lane": index_bits(core.lanes),
            "first_delta": index_bits(sum(network.shape[1:])),
        }
    )


class Sequencer(wiring.Component):
    """`start` is allowed while `idle`; the first slot follows two clocks later.

    `frame` must hold from `start` until `done`, which comes with the sample's last slot.
    """

    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        core = schedule.core
        super().__init__(
            {
                "idle": Out(1),
                "start": In(1),
                "frame": In(frame_layout(core)),
                "done": Out(1),
                "learned": Out(1),  # With `done`, if the sample was learned from.
                "issue": Out(issue_layout(core)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        core, steps = self._schedule.core, self._schedule.steps
        stages, issue = core.network.stages, self.issue
        step = Signal(index_bits(len(steps)))

        def of_step(value: Callable[[Step], int], ahead: int = 0) -> Value:
            return select(step, [int(value(s)) for s in steps[ahead:] + steps[:ahead]])

        def first_row(s: Step) -> int:
            return int(s.phase == Phase.BACKWARD)  # The bias passes nothing back.

        def first_source(s: Step) -> int:
            """Hidden outputs are stored in order. Counting begins at the bias, one before them."""
            return sum(core.network.shape[1 : s.layer]) - 1 + first_row(s)

        def first_delta(s: Step) -> int:
            """Deltas are stored in the order that they are found: last layer first."""
            return sum(stage.neurons for stage in stages[s.layer + 1 :])

        between_samples = Signal(init=1)
        waiting = Signal()
        running = Signal()
        settle = self._schedule.latencies.settle
        pause = countdown(max(settle, *(s.pause for s in steps)), "pause")
        rows_left = countdown(max(s.rows for s in steps), "rows_left")
        padding_left = countdown(max(s.min_rows for s in steps), "padding_left")
        groups_left = countdown(max(s.groups for s in steps), "groups_left")
        # The frame, as it was at `start`. `entries` is ready to count down from.
        entries = countdown(core.network.inputs, "entries")
        learning = Signal()
        # Constants of the step, registered so that no path decodes them.
        phase = Signal(2)
        final_step = Signal()
        halved = Signal()
        # With a stride of 2, a row's second clock is idle.
        second_half = Signal()
        live = Signal()
        first = Signal()
        bias = Signal()
        held = Signal(issue_layout(core), reset_less=True)

        row_ends = ~halved | second_half if core.single_port else 1
        run_ends = running & row_ends & rows_left[-1] & padding_left[-1]
        step_ends = run_ends & groups_left[-1]
        begin_step = waiting & pause[-1]
        is_live = running & live & ~second_half
        last_lane = of_step(lambda s: core.last_group_size(stages[s.layer]) - 1)

        m.d.comb += [
            self.idle.eq(between_samples & pause[-1]),
            self.done.eq(step_ends & final_step),
            self.learned.eq(self.done & learning),
            issue.eq(held),
            issue.phase.eq(or_zero(running, phase)),
            issue.live.eq(is_live),
            issue.first.eq(running & first),
            issue.last.eq(run_ends),
            issue.last_group.eq(groups_left[-1]),
            issue.last_lane.eq(Mux(groups_left[-1], last_lane, core.lanes - 1)),
            issue.bias.eq(running & bias),
            issue.from_sample.eq(is_live & ~bias & held.from_sample),
            issue.from_hidden.eq(is_live & ~bias & held.from_hidden),
        ]

        with m.If(~pause[-1]):
            m.d.sync += pause.eq(pause - 1)
        with m.If(between_samples):
            m.d.sync += [entries.eq(self.frame.entries - 1), learning.eq(self.frame.learning)]
        with m.If(self.start):
            m.d.sync += [between_samples.eq(0), waiting.eq(1)]

        m.d.sync += [first.eq(0), bias.eq(0)]
        if core.single_port:
            m.d.sync += second_half.eq(running & ~row_ends)
        with m.If(running & row_ends):
            m.d.sync += [held.row.eq(held.row + 1), held.source.eq(held.source + 1)]
            m.d.sync += live.eq(~rows_left[-1])
            with m.If(~rows_left[-1]):
                m.d.sync += rows_left.eq(rows_left - 1)
            with m.If(~padding_left[-1]):
                m.d.sync += padding_left.eq(padding_left - 1)

        with m.If(run_ends):
            m.d.sync += [
                groups_left.eq(groups_left - 1),
                held.first_group.eq(0),
                held.first_address.eq(held.first_address + of_step(lambda s: stages[s.layer].rows)),
                held.first_delta.eq(held.first_delta + core.lanes),
            ]
        with m.If(waiting):
            last_forward = of_step(lambda s: s is steps[len(stages) - 1])
            m.d.sync += [
                phase.eq(of_step(lambda s: s.phase)),
                final_step.eq((step == len(steps) - 1) | (last_forward & ~learning)),
                halved.eq(of_step(lambda s: s.stride == 2)),
                groups_left.eq(of_step(lambda s: s.groups - 2)),
                held.layer.eq(of_step(lambda s: s.layer)),
                held.from_sample.eq(of_step(lambda s: s.layer == 0)),
                held.from_hidden.eq(of_step(lambda s: s.layer > 0)),
                held.first_group.eq(1),
                held.first_address.eq(of_step(lambda s: core.bank_starts[s.layer])),
                held.first_delta.eq(of_step(first_delta)),
            ]
        with m.If(waiting | run_ends):
            rows = Mux(of_step(lambda s: s.layer == 0), entries, of_step(lambda s: s.rows - 2))
            m.d.sync += [
                live.eq(1),
                first.eq(1),
                bias.eq(of_step(lambda s: not first_row(s))),
                rows_left.eq(rows),
                padding_left.eq(of_step(lambda s: s.min_rows - 2)),
                held.row.eq(of_step(first_row)),
                held.source.eq(of_step(first_source)),
            ]

        with m.If(begin_step):
            m.d.sync += [waiting.eq(0), running.eq(1)]
        with m.If(step_ends):
            m.d.sync += running.eq(0)
            with m.If(final_step):
                m.d.sync += [between_samples.eq(1), step.eq(0)]
                m.d.sync += pause.eq(Mux(learning, settle - 1, -1))
            with m.Else():
                m.d.sync += [waiting.eq(1), step.eq(step + 1)]
                m.d.sync += pause.eq(of_step(lambda s: s.pause - 1, ahead=1))
        return m
