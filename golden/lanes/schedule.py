"""The order and the spacing of a core's work.

The sequencer issues one slot a clock. A slot travels down the lanes, reaching lane k after k
more clocks, and each lane applies it to its own neuron. A run is the slots of one group of
neurons, one for each row of their weights. A pass is the runs of one phase of one layer.

Each pass waits a fixed pause, worked out here from the latencies. The only other wait is for the
verdict, in a core that can skip a sample's learning.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from gateprop.golden.bench.activity import Phase
from gateprop.golden.lanes.config import LaneConfig
from gateprop.golden.lanes.latencies import Latencies, Units, slot_latencies, unit_latencies
from gateprop.golden.network.layers import Stage

SAMPLES_IN_FLIGHT = 2  # Frames that the core buffers, and also results that it queues.


class LayerPass(NamedTuple):
    phase: int
    layer: int  # Its place in `Network.matrices`.
    from_sample: bool  # Its inputs are the network's.
    groups: int
    rows: int  # Slots of a run that do work. Those of a sample's inputs may be fewer.
    min_rows: int  # A shorter run is padded to this, so that runs never share a bus.
    stride: int = 1  # Clocks a row.
    pause: int = 0  # Idle clocks before the pass, beyond the sequencer's own.

    def run_clocks(self, sample_rows: int) -> int:
        """For a sample with that many rows to visit, the bias included."""
        return self.stride * max(sample_rows if self.from_sample else self.rows, self.min_rows)


@dataclass(frozen=True)
class Schedule:
    core: LaneConfig

    @cached_property
    def units(self) -> Units:
        return unit_latencies(self.core)

    @cached_property
    def latencies(self) -> Latencies:
        return slot_latencies(self.units, self.core.lanes)

    @property
    def forward_passes(self) -> int:
        return len(self.core.network.matrices)

    @cached_property
    def passes(self) -> tuple[LayerPass, ...]:
        """Every layer forward. Then each that learns, from the last: backward and update.

        A linear path's passes fill the waits before and after the last layer's.
        """
        network = self.core.network
        *hidden, last = network.stages
        linear = network.matrices[len(network.stages) :]
        passes: list[LayerPass] = []
        order = [*hidden, *linear, last]
        for place, stage in enumerate(order):
            passes.append(self._forward(stage, order[place - 1], passes))
        if self.core.learning:
            for stage in (last, *linear, *reversed(hidden[network.frozen :])):
                passes += self._learning(stage, passes)
        return tuple(passes)

    @property
    def last_answer(self) -> int:
        """Clocks from the last forward slot until the last answer."""
        return self.latencies.answer + self.core.last_group_size(self.core.network.stages[-1]) - 1

    @cached_property
    def early_pause(self) -> int | None:
        """The pause in place of a wait for the verdict, once an error has left the dead zone.

        That can be known by the last forward slot only if the last layer has several groups. It is
        `None` if a core never goes on early.
        """
        core, count = self.core, self.forward_passes
        if not core.has_verdict or core.keeps_score or not core.skip_zeros:
            return None
        forward, first = self.passes[count - 1 : count + 1]
        pause = self._pause(self._wait_after_forward(forward, first))
        return pause if forward.groups > 1 and pause < self.last_answer else None

    def forward_clocks(self, nonzero_inputs: int | None = None) -> int:
        """From a sample's start until its last forward slot."""
        return self._clocks(self.passes[: self.forward_passes], self._sample_rows(nonzero_inputs))

    def sample_clocks(self, *, learning: bool, nonzero_inputs: int | None = None) -> int:
        """Clocks that the sequencer spends on a sample. Slow streams can only add to them.

        A sample that learns is taken to have its targets in its frame, to wait for any verdict,
        and to teach.
        """
        clocks = 1 + self.forward_clocks(nonzero_inputs)
        if self.core.shows_score or (learning and self.core.has_verdict):
            clocks += self.last_answer + self.units.error + self.units.gate
        if learning:
            rows = self._sample_rows(nonzero_inputs)
            clocks += self._clocks(self.passes[self.forward_passes :], rows) + self.latencies.settle
        return clocks

    def _sample_rows(self, nonzero_inputs: int | None) -> int:
        skips = self.core.leaves_out_zeros and nonzero_inputs is not None
        return 1 + (nonzero_inputs or 0 if skips else self.core.network.inputs)

    def _clocks(self, passes: tuple[LayerPass, ...] | list[LayerPass], sample_rows: int) -> int:
        """From the event before `passes` until their last slot."""
        idle = self.units.sequencer - 1
        return sum(idle + p.pause + p.groups * p.run_clocks(sample_rows) for p in passes)

    @property
    def _fewest_rows(self) -> int:
        """Of any sample. Pauses must be long enough for it."""
        return 1 + self.core.network.inputs * self.core.has_delay_line

    def _pause(self, clocks_until_first_slot: int) -> int:
        return max(0, clocks_until_first_slot - self.units.sequencer)

    def _pass(self, phase: Phase, stage: Stage, min_rows: int) -> LayerPass:
        from_sample = stage.index in (0, len(self.core.network.layers))
        rows = stage.fan_in if phase == Phase.BACKWARD else stage.rows
        stride = 2 if phase == Phase.UPDATE and self.core.single_port else 1
        groups = self.core.groups(stage)
        return LayerPass(phase, stage.index, from_sample, groups, rows, min_rows, stride)

    def _forward(self, stage: Stage, previous: Stage, earlier: list[LayerPass]) -> LayerPass:
        """`previous` has the forward pass before this one: for layer 0, the last sample's last."""
        core = self.core
        # Sums leave one a clock, so the run before must have drained when this one ends.
        min_rows = core.lanes if core.groups(stage) > 1 else core.last_group_size(previous)
        forward = self._pass(Phase.FORWARD, stage, min_rows)
        if forward.from_sample:
            return forward
        # The bias and the earlier groups' outputs come first, and hide the last group's latency.
        below = core.network.stages[stage.index - 1]
        head_start = 1 + below.neurons - core.last_group_size(below)
        head_start += self._clocks(earlier[below.index + 1 :], self._fewest_rows)
        return forward._replace(pause=self._pause(self.latencies.output + 1 - head_start))

    def _learning(self, stage: Stage, earlier: list[LayerPass]) -> list[LayerPass]:
        core = self.core
        # Deltas reach the lanes one a clock, from the start of each run.
        min_rows = min(core.lanes, stage.neurons)
        passes = [self._pass(Phase.UPDATE, stage, min_rows)]
        if stage in core.passing_back:
            spacing = self.units.back_sum_spacing if core.groups(stage) > 1 else 0
            passes.insert(0, self._pass(Phase.BACKWARD, stage, max(min_rows, spacing)))

        wait = 0
        if earlier[-1].phase == Phase.FORWARD and core.has_verdict:
            wait = self._delta_lead - self.units.gate - (core.network.outputs - 1)
        elif earlier[-1].phase == Phase.FORWARD:
            wait = self._wait_after_forward(earlier[-1], passes[0])
        elif stage is not core.network.linear_stage:
            wait = self._wait_for_hidden_deltas(earlier)
        if core.single_port and earlier[-1].phase == Phase.UPDATE:
            wait = max(wait, self.latencies.settle)
        return [passes[0]._replace(pause=self._pause(wait)), *passes[1:]]

    @property
    def _delta_lead(self) -> int:
        """From lane 0's error until the first slot of a run that needs its delta."""
        return self.units.delta + 1 - self.units.delta_read

    def _wait_after_forward(self, forward: LayerPass, first: LayerPass) -> int:
        """From the last forward slot until the first slot that needs an output's delta."""
        rows = self._fewest_rows
        head_start = (forward.groups - 1) * min(forward.run_clocks(rows), first.run_clocks(rows))
        return self.latencies.answer + self.units.error + self._delta_lead - head_start

    def _wait_for_hidden_deltas(self, earlier: list[LayerPass]) -> int:
        """The first is on its way since the first slot of the latest backward run."""
        rows = self._fewest_rows
        latest = max(n for n, each in enumerate(earlier) if each.phase == Phase.BACKWARD)
        head_start = (
            earlier[latest].run_clocks(rows) - 1 + self._clocks(earlier[latest + 1 :], rows)
        )
        return self.latencies.hidden_delta + 1 - self.units.delta_read - head_start
