"""Says which sample, layer and neuron a probe of the lane core shows in a cycle."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from gateprop.golden.bench.activity import Phase
from gateprop.golden.bench.tracer import Batch, Place
from gateprop.golden.lanes.schedule import LayerPass, Schedule


class _Run(NamedTuple):
    sample: int
    within: LayerPass
    first_neuron: int
    slots: range

    def place(self, neuron: int | None = None, frac: int = 0) -> Place:
        phase = Phase(self.within.phase).name.lower()
        return Place(self.sample, phase, self.within.layer, neuron, frac)


def place_of(schedule: Schedule, batches: Iterable[Batch], cycle: int, net: str) -> Place:
    """The work that `net` shows in `cycle`, or failing that, what the sequencer is doing."""
    batches = list(batches)
    if place := _of_error(schedule, batches, cycle, net):
        return place
    begun = [run for run in _runs(schedule, batches) if run.slots.start <= cycle]
    for run in begun:
        if place := _in_run(schedule, run, cycle, net):
            return place
    if not begun:
        return Place()
    return begun[-1].place() if cycle in begun[-1].slots else Place(begun[-1].sample)


def _of_error(schedule: Schedule, batches: list[Batch], cycle: int, net: str) -> Place | None:
    """An output's error or delta. Its clock may depend on when its target came."""
    last = schedule.core.network.stages[-1]
    if net.startswith("delta_"):
        cycle -= schedule.units.delta
    elif not net.startswith("error_"):
        return None
    frac = {"delta_output": last.delta.frac, "error_data": last.output.frac}.get(net, 0)
    for first_sample, frames, _, _ in batches:
        shown = (frames.error_shown == cycle) & (frames.learning & ~frames.skipped)[:, None]
        for n, neuron in np.argwhere(shown).tolist():
            return Place(first_sample + n, "backward", last.index, neuron, frac)
    return None


def _runs(schedule: Schedule, batches: list[Batch]) -> Iterator[_Run]:
    for first_sample, _, plan, _ in batches:
        for n, first_slots in enumerate(plan.first_slots.tolist()):
            passes = schedule.passes[: None if plan.taught[n] else schedule.forward_passes]
            for each, start in zip(passes, first_slots, strict=False):
                clocks = each.run_clocks(plan.sample_rows[n])
                for group in range(each.groups):
                    slots = range(start + group * clocks, start + (group + 1) * clocks)
                    yield _Run(first_sample + n, each, group * schedule.core.lanes, slots)


def _in_run(schedule: Schedule, run: _Run, cycle: int, net: str) -> Place | None:
    core, latencies, phase = schedule.core, schedule.latencies, run.within.phase
    stages = core.network.matrices
    stage = stages[run.within.layer]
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
    if phase == Phase.FORWARD and is_output and stage is not core.network.linear_stage:
        lane = cycle - run.slots[-1] - latencies.output
        if 0 <= lane < len(neurons):
            return run.place(neurons[lane], stage.output.frac * is_value)
    if phase == Phase.BACKWARD and is_delta and neurons.stop == stage.neurons:
        below, neuron = stages[stage.index - 1], cycle - latencies.hidden_delta - run.slots.start
        if 0 <= neuron < below.neurons:
            return run.place(neuron, below.delta.frac * is_value)._replace(layer=below.index)
    return None
