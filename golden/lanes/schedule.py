"""The order and the spacing of a core's work.

The sequencer issues one slot a clock. A slot travels down the lanes, reaching lane k after k
more clocks, and each lane applies it to its own neuron. A run is the slots of one group of
neurons, one for each input row. A step is the runs of one phase of one layer.

There is no interlock: each step waits a fixed pause, worked out here from the latencies.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from gateprop.golden.bench.activity import Phase
from gateprop.golden.lanes.config import LaneConfig
from gateprop.golden.network.shape import Stage

FETCH_LATENCY = 3  # From a slot's issue until it reaches lane 0.
SUM_STAGE = 6  # From a slot reaching a lane until the accumulator shows its product.
GATHER_RADIX = 4  # Sums leave the lanes through a tree of gates this wide.
ACTIVATION_LATENCY = 5
BACK_SUM_LATENCY = 3  # From the last lane's accumulator until a hidden neuron's error is known.
PARTIAL_SUM_LATENCY = 4  # From reading one group's backward sum until the next group can.
DELTA_READ = 3  # From a run's first slot until the delta of lane 0's neuron is read.
RESULT_QUEUE_LATENCY = 2
FRAME_LATENCY = 2  # From a frame's last beat until the sequencer may start on it.
START_LATENCY = 2  # From a start, or a step's last slot, until the next slot.
SAMPLES_IN_FLIGHT = 2  # Frames that the core buffers, and also results that it queues.


class Step(NamedTuple):
    phase: int
    layer: int
    groups: int
    rows: int  # Slots of a run that do work. The first layer has fewer when inputs are zero.
    min_rows: int  # A shorter run is padded to this, so that runs never share a bus.
    stride: int  # Clocks a row.
    pause: int  # Idle clocks before the step, beyond `START_LATENCY`.

    def run_clocks(self, rows: int) -> int:
        return self.stride * max(rows, self.min_rows)


class Latencies(NamedTuple):
    """Clocks after a slot's issue, for lane 0. Lane k is k later, unless said otherwise."""

    accumulator: int
    write: int
    output: int  # After a forward run's last slot.
    output_delta: int  # The same.
    hidden_error: int  # After a backward slot of the last group, for all lanes together.
    hidden_delta: int  # The same.
    write_saturations: int  # For all lanes together.
    host_read: int  # After the request is taken.
    host_turnaround: int  # After a request, until a sample or a request of the other kind.
    settle: int  # After a learning sample's last slot, until its writes can be read.


@dataclass(frozen=True)
class Schedule:
    core: LaneConfig

    @property
    def write_stage(self) -> int:
        """From a slot reaching a lane until its write. Reads are in stage 1.

        A single port gets an odd distance, so that writes fall between alternate reads.
        """
        return 8 if self.core.single_port else 7

    @property
    def gather_latency(self) -> int:
        levels = 1
        while GATHER_RADIX**levels < self.core.lanes:
            levels += 1
        return levels

    @property
    def delta_latency(self) -> int:
        """From an error to its delta. Scaling a slope by the rate takes two more."""
        return 8 if self.core.network.output_has_slope else 6

    @cached_property
    def latencies(self) -> Latencies:
        accumulator = FETCH_LATENCY + SUM_STAGE
        output = accumulator + self.gather_latency + ACTIVATION_LATENCY
        chain_end = accumulator + self.core.lanes - 1
        return Latencies(
            accumulator=accumulator,
            write=FETCH_LATENCY + self.write_stage,
            output=output,
            output_delta=output + 1 + self.delta_latency,
            hidden_error=chain_end + BACK_SUM_LATENCY,
            hidden_delta=chain_end + BACK_SUM_LATENCY + self.delta_latency,
            write_saturations=chain_end + 3,
            host_read=chain_end + 1,
            host_turnaround=chain_end + 2,
            settle=self.write_stage - 1,
        )

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        """Every layer forward; then, to learn, each from the last: backward and update."""
        stages = self.core.network.stages
        steps = [self._forward(stage) for stage in stages]
        if self.core.learning:
            for stage in reversed(stages):
                steps += self._learning(stage, steps)
        return tuple(steps)

    def sample_clocks(self, *, learning: bool, nonzero_inputs: int | None = None) -> int:
        """Clocks that the sequencer spends on a sample. Slow streams can only add to them."""
        network = self.core.network
        first_rows = 1 + (network.inputs if nonzero_inputs is None else nonzero_inputs)
        clocks = 1 + self.latencies.settle * learning
        for step in self.steps if learning else self.steps[: len(network.layers)]:
            rows = first_rows if step.layer == 0 and self.core.skip_zeros else step.rows
            clocks += START_LATENCY - 1 + step.pause + step.groups * step.run_clocks(rows)
        return clocks

    def _forward(self, stage: Stage) -> Step:
        core = self.core
        before = core.network.stages[stage.index - 1]  # For layer 0: the last sample's last layer.
        groups = core.groups(stage)
        # Sums leave one a clock, so the run before must have drained when this one ends.
        min_rows = core.lanes if groups > 1 else core.last_group_size(before)
        pause = 0
        if stage.index > 0:
            # The bias and the earlier groups' outputs come first, and hide the last's latency.
            head_start = 1 + before.neurons - core.last_group_size(before)
            pause = _pause(self.latencies.output + 1 - head_start)
        return Step(Phase.FORWARD, stage.index, groups, stage.rows, min_rows, 1, pause)

    def _learning(self, stage: Stage, earlier: list[Step]) -> list[Step]:
        core = self.core
        groups = core.groups(stage)
        # Deltas reach the lanes one a clock, from the start of each run.
        min_rows = min(core.lanes, stage.neurons)
        stride = 2 if core.single_port else 1
        steps = [Step(Phase.UPDATE, stage.index, groups, stage.rows, min_rows, stride, 0)]
        if stage.index > 0:
            min_rows = max(min_rows, PARTIAL_SUM_LATENCY if groups > 1 else 0)
            steps.insert(0, Step(Phase.BACKWARD, stage.index, groups, stage.fan_in, min_rows, 1, 0))

        if earlier[-1].phase == Phase.FORWARD:
            head_start = (groups - 1) * min(_shortest_run(earlier[-1]), _shortest_run(steps[0]))
            wait = self.latencies.output_delta - head_start + 1 - DELTA_READ
        else:
            backward, update = earlier[-2:]
            head_start = _shortest_run(backward) + update.groups * _shortest_run(update)
            wait = self.latencies.hidden_delta - head_start + 1 - DELTA_READ
            if core.single_port:
                wait = max(wait, self.write_stage - 1)
        return [steps[0]._replace(pause=_pause(wait)), *steps[1:]]


def _shortest_run(step: Step) -> int:
    return step.run_clocks(1 if step.layer == 0 else step.rows)


def _pause(clocks_after_last_slot: int) -> int:
    return max(0, clocks_after_last_slot - START_LATENCY)
