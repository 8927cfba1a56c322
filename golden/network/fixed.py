"""The bit-exact model of one sample, as docs/arithmetic.md states it. It knows no core or clock.

Learning from a sample is `forward`, `find_errors`, `backward` and `update`, in that order.
"""

import numpy as np

from gateprop.golden.jit import kernel
from gateprop.golden.network import answers, neuron
from gateprop.golden.network.activations import activate
from gateprop.golden.network.matrix_loops import find_live_rows, move_weights, pass_back, weigh
from gateprop.golden.network.workspace import DELTA, NO_UPDATE, OUTPUT, WEIGHT, Workspace
from gateprop.golden.numbers.dither import step_key
from gateprop.golden.numbers.rounding import floor_shift, round_shift, saturate

STEP_MASK = 0xFFFF_FFFF


@kernel
def neurons(layer: np.record) -> slice:
    """The part of an array of nodes that belongs to a layer's neurons."""
    return slice(layer.outputs_at, layer.outputs_at + layer.neurons)


@kernel
def forward(work: Workspace, inputs: np.ndarray) -> None:
    """Fill in every layer's sums and outputs."""
    first_inputs = work.values[1:]
    for i in range(len(inputs)):
        first_inputs[i] = inputs[i]
    for index in range(len(work.layers)):
        layer = work.layers[index]
        sums, outputs = work.sums[neurons(layer)], work.values[neurons(layer)]
        weigh(work, index, sums)
        if index == len(work.layers) - 1 and len(work.matrices) > len(work.layers):
            linear_sums = work.sums[neurons(work.matrices[index + 1])]
            weigh(work, index + 1, linear_sums)
            for j in range(len(sums)):
                sums[j] += floor_shift(linear_sums[j], layer.linear_shift)
        work.saturations[index, OUTPUT] += activate_all(sums, layer, work.tables, outputs)


@kernel
def activate_all(
    sums: np.ndarray, layer: np.record, tables: np.ndarray, outputs: np.ndarray
) -> int:
    """Returns how many outputs saturated."""
    saturated = 0
    for j in range(len(sums)):
        exact = activate(np.int64(sums[j]), layer, tables)
        output = saturate(exact, layer.output_highest)
        outputs[j] = output
        saturated += output != exact
    return saturated


@kernel
def is_mistake(work: Workspace, targets: np.ndarray) -> bool:
    last = work.layers[-1]
    sums, outputs = work.sums[neurons(last)], work.values[neurons(last)]
    return answers.is_mistake(sums, outputs, work.levels, last.middle, targets)


@kernel
def decide(work: Workspace, targets: np.ndarray) -> None:
    """Fill `targets` with those that the network's own answer stands for."""
    last = work.layers[-1]
    sums, outputs = work.sums[neurons(last)], work.values[neurons(last)]
    answers.decide(sums, outputs, work.levels, last.low, last.one, targets)


@kernel
def find_errors(work: Workspace, targets: np.ndarray) -> bool:
    """Fill in the outputs' errors. Returns whether the sample is to be learned from."""
    last = work.layers[-1]
    sums, outputs = work.sums[neurons(last)], work.values[neurons(last)]
    errors = work.errors[neurons(last)]
    largest = 0
    for j in range(len(errors)):
        errors[j] = neuron.output_error(sums[j], np.int64(outputs[j]), np.int64(targets[j]), last)
        largest = max(largest, abs(errors[j]))
    is_fault = last.fault_score > 0 and score(work) > last.fault_score
    return largest > last.dead_zone and not is_fault


@kernel
def score(work: Workspace) -> int:
    """The sum of the squared errors, of a network that reconstructs."""
    total = 0
    for error in work.errors[neurons(work.layers[-1])]:
        total += error * error
    return total


@kernel
def backward(work: Workspace, rate: int) -> None:
    """From the outputs' errors, fill in the deltas of every layer that learns."""
    last = len(work.layers) - 1
    for index in range(last, -1, -1):
        layer = work.layers[index]
        if not layer.learns:
            break
        errors, outputs = work.errors[neurons(layer)], work.values[neurons(layer)]
        deltas = work.deltas[neurons(layer)]
        saturated = 0
        if index == last:
            for j in range(len(deltas)):
                exact = neuron.output_delta(errors[j], np.int64(outputs[j]), rate, layer)
                deltas[j] = delta = neuron.held_delta(exact, layer)
                saturated += delta != exact
        else:
            pass_back(work, work.layers[index + 1], errors)
            for j in range(len(deltas)):
                exact = errors[j] = round_shift(errors[j], layer.error_shift)
                error = neuron.held_delta(exact, layer)
                deltas[j] = neuron.hidden_delta(error, np.int64(outputs[j]), layer)
                saturated += error != exact
        work.saturations[index, DELTA] += saturated


@kernel
def update(work: Workspace, key: int) -> None:
    """Move every weight by its delta times its input. `key` is the sample's `step_key`."""
    if key == NO_UPDATE:
        return
    for index in range(len(work.matrices)):
        if work.matrices[index].learns:
            work.saturations[index, WEIGHT] += move_weights(work, index, key)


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
