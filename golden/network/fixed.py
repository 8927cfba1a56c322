"""The bit-exact model of one sample, as docs/arithmetic.md states it. It knows no core or clock.

Learning from a sample is `forward`, `find_errors`, `backward` and `update`, in that order.
"""

import numpy as np

from gateprop.golden.jit import kernel
from gateprop.golden.network import answers, neuron
from gateprop.golden.network.activations import activate
from gateprop.golden.network.matrix_loops import FEW, find_live_rows, move_weights, pass_back, weigh
from gateprop.golden.network.workspace import DELTA, NO_UPDATE, OUTPUT, WEIGHT, Workspace
from gateprop.golden.numbers.dither import step_key
from gateprop.golden.numbers.rounding import floor_shift, round_shift, saturate
from gateprop.golden.numbers.vectors import Ints, load, part, store, total, width, zeros

STEP_MASK = 0xFFFF_FFFF


@kernel
def neurons(layer: np.record) -> slice:
    """The part of an array of nodes that belongs to a layer's neurons."""
    return slice(layer.outputs_at, layer.outputs_at + layer.neurons)


@kernel
def forward(work: Workspace, inputs: np.ndarray) -> None:
    """Fill in every layer's sums and outputs."""
    for i in range(len(inputs)):
        store(work.values, 1 + i, inputs[i])
    for layer in work.layers:
        sums, outputs = part(work.sums, neurons(layer)), part(work.values, neurons(layer))
        weigh(work, layer)
        if layer.index == len(work.layers) - 1 and len(work.matrices) > len(work.layers):
            linear = work.matrices[len(work.layers)]
            weigh(work, linear)
            linear_sums = part(work.sums, neurons(linear))
            for j in range(len(sums)):
                sums[j] += floor_shift(linear_sums[j], layer.linear_shift)
        _count(work, layer, OUTPUT, activate_all(sums, layer, work.tables, outputs))


@kernel
def _count(work: Workspace, layer: np.record, kind: int, saturated: int) -> None:
    if saturated:
        work.saturations[layer.index, kind] += saturated


@kernel
def activate_all(
    sums: np.ndarray, layer: np.record, tables: np.ndarray, outputs: np.ndarray
) -> int:
    """Returns how many outputs saturated."""
    done, saturated = _activate(sums, layer, tables, outputs, 0, zeros(np.int64, FEW))
    return saturated + _activate(sums, layer, tables, outputs, done, 0)[1]


@kernel
def _activate(
    sums: np.ndarray, layer: np.record, tables: np.ndarray, outputs: np.ndarray, j: int, like: Ints
) -> tuple[int, int]:
    """From neuron `j` on, as long as they fill `like`. Returns the next, and the saturations."""
    saturated = 0
    while j + width(like) <= len(sums):
        exact = activate(load(sums, j, like), layer, tables)
        output = saturate(exact, layer.output_highest)
        store(outputs, j, output)
        saturated, j = saturated + total(output != exact), j + width(like)
    return j, saturated


@kernel
def is_mistake(work: Workspace, targets: np.ndarray) -> bool:
    last = work.layers[-1]
    sums, outputs = part(work.sums, neurons(last)), part(work.values, neurons(last))
    return answers.is_mistake(sums, outputs, work.levels, last.middle, targets)


@kernel
def decide(work: Workspace, targets: np.ndarray) -> None:
    """Fill `targets` with those that the network's own answer stands for."""
    last = work.layers[-1]
    sums, outputs = part(work.sums, neurons(last)), part(work.values, neurons(last))
    answers.decide(sums, outputs, work.levels, last.low, last.one, targets)


@kernel
def find_errors(work: Workspace, targets: np.ndarray) -> bool:
    """Fill in the outputs' errors. Returns whether the sample is to be learned from."""
    last = work.layers[-1]
    sums, outputs = part(work.sums, neurons(last)), part(work.values, neurons(last))
    errors = part(work.errors, neurons(last))
    largest = 0
    for j in range(len(errors)):
        errors[j] = neuron.output_error(sums[j], np.int64(outputs[j]), np.int64(targets[j]), last)
        largest = max(largest, abs(errors[j]))
    is_fault = last.fault_score > 0 and score(work) > last.fault_score
    return largest > last.dead_zone and not is_fault


@kernel
def score(work: Workspace) -> int:
    """The sum of the squared errors, of a network that reconstructs."""
    squares = 0
    for error in part(work.errors, neurons(work.layers[-1])):
        squares += error * error
    return squares


@kernel
def backward(work: Workspace, rate: int) -> None:
    """From the outputs' errors, fill in the deltas of every layer that learns."""
    last = len(work.layers) - 1
    for index in range(last, -1, -1):
        layer = work.layers[index]
        if not layer.learns:
            break
        if index == last:
            saturated = _find_output_deltas(work, layer, rate)
        else:
            above = work.layers[index + 1]
            done, saturated = _find_hidden_deltas(work, layer, above, 0, zeros(np.int64, FEW))
            saturated += _find_hidden_deltas(work, layer, above, done, 0)[1]
        _count(work, layer, DELTA, saturated)


@kernel
def _find_output_deltas(work: Workspace, layer: np.record, rate: int) -> int:
    errors, outputs = part(work.errors, neurons(layer)), part(work.values, neurons(layer))
    deltas, saturated = part(work.deltas, neurons(layer)), 0
    for j in range(len(deltas)):
        exact = neuron.output_delta(errors[j], np.int64(outputs[j]), rate, layer)
        deltas[j] = delta = neuron.held_delta(exact, layer)
        saturated += delta != exact
    return saturated


@kernel
def _find_hidden_deltas(
    work: Workspace, layer: np.record, above: np.record, j: int, like: Ints
) -> tuple[int, int]:
    """Like `_activate`."""
    saturated = 0
    while j + width(like) <= layer.neurons:
        exact, node = (
            round_shift(pass_back(work, above, j, like), layer.error_shift),
            layer.outputs_at + j,
        )
        error = neuron.held_delta(exact, layer)
        store(work.errors, node, exact)
        store(work.deltas, node, neuron.hidden_delta(error, load(work.values, node, like), layer))
        saturated, j = saturated + total(error != exact), j + width(like)
    return j, saturated


@kernel
def update(work: Workspace, key: int) -> None:
    """Move every weight by its delta times its input. `key` is the sample's `step_key`."""
    if key == NO_UPDATE:
        return
    for layer in work.matrices:
        if layer.learns:
            _count(work, layer, WEIGHT, move_weights(work, layer, key))


@kernel
def take_due_update(work: Workspace, key: int) -> int:
    """Queue this sample's update, and put in its place the one that lands now. Returns its key.

    Without an update delay, that is the sample's own.
    """
    delay = len(work.waiting)
    if not delay:
        return key
    oldest = work.waiting_keys[delay]
    values, deltas = work.waiting[oldest, 0], work.waiting[oldest, 1]
    due = work.waiting_keys[oldest]
    for node in range(len(values)):
        values[node], work.values[node] = work.values[node], values[node]
        deltas[node], work.deltas[node] = work.deltas[node], deltas[node]
    for index in range(len(work.matrices)):
        layer = work.matrices[index]
        work.values[layer.inputs_at] = layer.bias_input  # The ring starts out without them.
        work.live_counts[index] = find_live_rows(work.values, layer, work.live_rows)
    work.waiting_keys[oldest], work.waiting_keys[delay] = key, (oldest + 1) % delay
    return due


@kernel
def settle(work: Workspace) -> None:
    """Land every update that is still waiting."""
    for _ in range(len(work.waiting)):
        update(work, take_due_update(work, NO_UPDATE))


@kernel
def learn_from_errors(work: Workspace, wanted: bool, rate: int, seed: int, step: int) -> None:
    """All that follows `find_errors`, which said whether the sample is `wanted`."""
    key = NO_UPDATE
    if wanted:
        backward(work, rate)
        key = step_key(seed, step & STEP_MASK)
    update(work, take_due_update(work, key))
