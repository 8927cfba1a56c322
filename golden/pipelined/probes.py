"""The nets inside the pipelined core that lockstep compares, and what each shows on which clock."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gateprop.golden.bench.activity import Phase
from gateprop.golden.bench.nets import UNSPECIFIED, Net
from gateprop.golden.network.packing import pack
from gateprop.golden.network.shape import Network
from gateprop.golden.pipelined.fold import UNUSED
from gateprop.golden.pipelined.schedule import Schedule

# The work that each kind of probe belongs to. The last three are flags: the matrix is at it.
PHASES = {
    "cell": Phase.UPDATE,
    "sum": Phase.FORWARD,
    "output": Phase.FORWARD,
    "delta": Phase.BACKWARD,
    "forward": Phase.FORWARD,
    "backward": Phase.BACKWARD,
    "update": Phase.UPDATE,
}


class Probe(NamedTuple):
    """A net, and the values that it shows for each sample."""

    net: Net
    kind: str  # One of `PHASES`.
    matrix: int
    frac: int
    clocks: np.ndarray  # Of a pass, or in the backward phase of a lesson.
    neurons: np.ndarray  # For each of `clocks`.
    places: np.ndarray  # Likewise: where the workspace has the weight, or else the node.


def matrix_name(network: Network, index: int) -> str:
    return f"layer{index}" if index < len(network.layers) else "linear_path"


def list_probes(schedule: Schedule) -> Iterator[Probe]:
    for index in range(len(schedule.folds)):
        yield from _flags(schedule, index)
        yield from _values(schedule, index)


def _flags(schedule: Schedule, index: int) -> Iterator[Probe]:
    fold, starts = schedule.folds[index], {"forward": schedule.forward[index].start}
    if index in schedule.learners:
        starts |= {"backward": schedule.backward[index].start, "update": starts["forward"]}
    slots = np.arange(fold.slots)
    neurons = slots // fold.turns * fold.columns
    for kind, start in starts.items():
        net = Net(f"{matrix_name(schedule.network, index)}_{kind}", 1, phase=PHASES[kind])
        yield Probe(net, kind, index, 0, start + slots, neurons, 0 * slots)


def _values(schedule: Schedule, index: int) -> Iterator[Probe]:
    network, fold, at = schedule.network, schedule.folds[index], schedule.forward[index]
    stage, record = fold.stage, pack(network).matrices[index]

    def net(kind: str, number: int, width: int) -> Net:
        return Net(f"{matrix_name(network, index)}_{kind}{number}", width, True, UNSPECIFIED)

    entries = np.arange(stage.rows * stage.neurons).reshape(stage.rows, stage.neurons)
    for cell, held in enumerate(fold.by_cell(entries, UNUSED).reshape(fold.cells, fold.slots)):
        slots = np.flatnonzero(held != UNUSED)
        shown = at.weights + slots, held[slots] % stage.neurons, record.weights_at + held[slots]
        yield Probe(net("cell", cell, stage.weight.width), "cell", index, stage.weight.frac, *shown)

    for column, neurons in enumerate(fold.neurons.T):
        groups = np.flatnonzero(neurons != UNUSED)
        shown = at.sums + groups * fold.turns, neurons[groups], record.outputs_at + neurons[groups]
        total = net("sum", column, network.sum_bits(stage))
        yield Probe(total, "sum", index, stage.sum_frac, *shown)

    each_neuron = [("output", stage.output, at.outputs)] if index <= schedule.last else []
    if each_neuron and index in schedule.learners:
        each_neuron.append(("delta", stage.delta, schedule.backward[index].deltas))
    for kind, fmt, clock in each_neuron:
        for neuron in range(stage.neurons):
            once = np.array([[clock], [neuron], [record.outputs_at + neuron]])
            yield Probe(net(kind, neuron, fmt.width), kind, index, fmt.frac, *once)
