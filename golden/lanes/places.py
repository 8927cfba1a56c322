"""Says which sample, layer and neuron a probe of the lane core shows in a cycle."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gateprop.golden.bench.activity import Phase
from gateprop.golden.bench.tracer import Batch, Place
from gateprop.golden.lanes.schedule import Schedule, Step


class _Run(NamedTuple):
    sample: int
    step: Step
    first_neuron: int
    slots: range

    def place(self, neuron: int | None = None, frac: int = 0) -> Place:
        phase = Phase(self.step.phase).name.lower()
        return Place(self.sample, phase, self.step.layer, neuron, frac)


def place_of(schedule: Schedule, batches: Iterable[Batch], cycle: int, net: str) -> Place:
    """The work that `net` shows in `cycle`, or failing that, what the sequencer is doing."""
    begun = [run for run in _runs(schedule, batches) if run.slots.start <= cycle]
    for run in begun:
        if place := _in_run(schedule, run, cycle, net):
            return place
    if not begun:
        return Place()
    return begun[-1].place() if cycle in begun[-1].slots else Place(begun[-1].sample)


def _runs(schedule: Schedule, batches: Iterable[Batch]) -> Iterator[_Run]:
    steps, core = schedule.steps, schedule.core
    for first_sample, frames, plan, _ in batches:
        for n, starts in enumerate(plan.step_starts.tolist()):
            count = len(steps) if frames.learning[n] else len(core.network.layers)
            for step, start in zip(steps[:count], starts, strict=False):
                clocks = step.run_clocks(plan.first_rows[n] if step.layer == 0 else step.rows)
                for group in range(step.groups):
                    slots = range(start + group * clocks, start + (group + 1) * clocks)
                    yield _Run(first_sample + n, step, group * core.lanes, slots)


def _in_run(schedule: Schedule, run: _Run, cycle: int, net: str) -> Place | None:
    core, latencies, phase = schedule.core, schedule.latencies, run.step.phase
    stages = core.network.stages
    stage = stages[run.step.layer]
    neurons = range(run.first_neuron, min(run.first_neuron + core.lanes, stage.neurons))

    if in_lane := re.fullmatch(r"lane(\d+)_(\w+)", net):
        lane, probe = int(in_lane[1]), in_lane[2]
        latency, frac = latencies.write, stage.weight.frac * (probe == "write_data")
        if probe == "accumulator":
            factor = stage.delta if phase == Phase.BACKWARD else stage.input
            latency, frac = latencies.accumulator, stage.weight.frac + factor.frac
        neuron = neurons[lane] if lane < len(neurons) else None
        return run.place(neuron, frac) if cycle - lane - latency in run.slots else None

    is_output, is_delta = net.startswith("activation_"), net.startswith("delta_")
    is_value = net.endswith("_output")
    if phase == Phase.FORWARD and (is_output or (is_delta and stage is stages[-1])):
        lane = cycle - run.slots[-1] - (latencies.output if is_output else latencies.output_delta)
        if 0 <= lane < len(neurons):
            fmt = stage.output if is_output else stage.delta
            place = run.place(neurons[lane], fmt.frac * is_value)
            return place if is_output else place._replace(phase="backward")
    if phase == Phase.BACKWARD and is_delta and neurons.stop == stage.neurons:
        below, neuron = stages[stage.index - 1], cycle - latencies.hidden_delta - run.slots.start
        if 0 <= neuron < below.neurons:
            return run.place(neuron, below.delta.frac * is_value)._replace(layer=below.index)
    return None
