"""Says where in the computation a differing value belongs."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from gateprop.golden.bench import signals
from gateprop.golden.lanes.schedule import Phase, Step
from gateprop.golden.lanes.tracer import Tracer


class Place(NamedTuple):
    """Layers, neurons and samples count from 0. `None` where it does not apply."""

    sample: int | None = None
    phase: str = "idle"
    layer: int | None = None
    neuron: int | None = None
    frac: int = 0  # Of the value.


@dataclass(frozen=True)
class Mismatch:
    cycle: int
    signal: str
    sample: int | None
    phase: str
    layer: int | None
    neuron: int | None
    expected_raw: int | None  # `None`: any value but X would have done.
    observed_raw: int | None  # `None`: X or Z.
    expected_real: float | None
    observed_real: float | None

    def __str__(self) -> str:
        def shown(raw: int | None, real: float | None, otherwise: str) -> str:
            return otherwise if raw is None else f"{raw} ({real:.8g})"

        fields = ("cycle", "sample", "phase", "layer", "neuron")
        place = ", ".join(f"{f} {v}" for f in fields if (v := getattr(self, f)) is not None)
        observed = shown(self.observed_raw, self.observed_real, "X")
        expected = shown(self.expected_raw, self.expected_real, "a known value")
        return f"{place}: {self.signal} is {observed}, expected {expected}"


def describe(tracer: Tracer, cycle: int, column: int, expected: int, observed: int) -> Mismatch:
    net = signals.traced_nets(tracer.core)[column]
    sample, phase, layer, neuron, frac = _locate(tracer, cycle, column)
    wanted = None if expected == signals.UNSPECIFIED else net.value(expected)
    seen = None if observed == signals.UNKNOWN else net.value(observed)
    wanted_real, seen_real = (None if raw is None else raw / 2**frac for raw in (wanted, seen))
    return Mismatch(
        cycle, net.name, sample, phase, layer, neuron, wanted, seen, wanted_real, seen_real
    )


class _Run(NamedTuple):
    sample: int
    step: Step
    first_neuron: int
    slots: range

    def place(self, neuron: int | None = None, frac: int = 0) -> Place:
        return Place(
            self.sample, Phase(self.step.phase).name.lower(), self.step.layer, neuron, frac
        )


def _runs(tracer: Tracer) -> Iterator[_Run]:
    steps, core = tracer.schedule.steps, tracer.core
    for first_sample, frames in tracer.recent:
        for n, starts in enumerate(frames.step_starts.tolist()):
            count = len(steps) if frames.learning[n] else len(core.network.layers)
            for step, start in zip(steps[:count], starts, strict=False):
                clocks = step.run_clocks(frames.first_rows[n] if step.layer == 0 else step.rows)
                for group in range(step.groups):
                    slots = range(start + group * clocks, start + (group + 1) * clocks)
                    yield _Run(first_sample + n, step, group * core.lanes, slots)


def _locate(tracer: Tracer, cycle: int, column: int) -> Place:
    """The work that `column` shows in `cycle`, or failing that, what the sequencer is doing."""
    if column in (signals.HOST_READY, signals.HOST_RVALID, signals.HOST_RDATA):
        return Place(phase="host")
    if signals.RESULT_VALID <= column <= signals.RESULT_ERROR:
        place = _in_results(tracer, cycle, column)
    else:
        place = next(filter(None, (_in_run(tracer, r, cycle, column) for r in _runs(tracer))), None)
    begun = [run for run in _runs(tracer) if run.slots.start <= cycle]
    if place or not begun:
        return place or Place()
    return begun[-1].place() if cycle in begun[-1].slots else Place(begun[-1].sample)


def _in_results(tracer: Tracer, cycle: int, column: int) -> Place | None:
    last = tracer.core.network.stages[-1]
    frac = last.output.frac if column == signals.RESULT_DATA else 0
    for first_sample, frames in tracer.recent:
        showing = (frames.result_offered <= cycle) & (cycle <= frames.result_taken)
        for n, neuron in zip(*showing.nonzero(), strict=True):
            return Place(first_sample + int(n), "result", last.index, int(neuron), frac)
    return None


def _in_run(tracer: Tracer, run: _Run, cycle: int, column: int) -> Place | None:
    core, latencies, phase = tracer.core, tracer.schedule.latencies, run.step.phase
    stages = core.network.stages
    stage = stages[run.step.layer]
    neurons = range(run.first_neuron, min(run.first_neuron + core.lanes, stage.neurons))

    if column >= signals.FIRST_LANE:
        lane, signal = divmod(column - signals.FIRST_LANE, signals.LANE_COLUMNS)
        latency, frac = latencies.write, stage.weight.frac * (signal == signals.WRITE_DATA)
        if signal == signals.ACCUMULATOR:
            factor = stage.delta if phase == Phase.BACKWARD else stage.input
            latency, frac = latencies.accumulator, stage.weight.frac + factor.frac
        neuron = neurons[lane] if lane < len(neurons) else None
        return run.place(neuron, frac) if cycle - lane - latency in run.slots else None

    is_output = column in (signals.ACTIVATION_VALID, signals.ACTIVATION_OUTPUT)
    is_delta = column in (signals.DELTA_VALID, signals.DELTA_OUTPUT)
    is_value = column in (signals.ACTIVATION_OUTPUT, signals.DELTA_OUTPUT)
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
