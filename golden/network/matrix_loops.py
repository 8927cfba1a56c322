"""The three loops over a weight matrix, in which nearly all the time goes.

Each docstring gives the plain formula. The loops leave out rows whose input is zero. They take as
many neurons at once as are left, in the narrowest type that is exact: 32, 8, 2 or 1. A lone
neuron's weights lie side by side, so its loops take several rows at once instead.
"""

import numpy as np

from gateprop.golden.jit import kernel
from gateprop.golden.network import neuron
from gateprop.golden.network.workspace import Workspace
from gateprop.golden.numbers.rounding import saturate
from gateprop.golden.numbers.vectors import Ints, load, part, store, total, widened, width, zeros

MANY, FEW = 32, 8


@kernel
def row_at(layer: np.record, row: int) -> int:
    """Where a row of a layer's matrix starts in the flat weights."""
    return layer.weights_at + row * layer.neurons


@kernel
def find_live_rows(values: np.ndarray, layer: np.record, live_rows: np.ndarray) -> int:
    """List the rows whose input is not zero, with no branch to mispredict. Returns their number."""
    first, count = layer.inputs_at, 0
    for row in range(layer.rows):
        store(live_rows, first + count, row)
        count += load(values, first + row, 0) != 0
    return count


@kernel
def weigh(work: Workspace, layer: np.record) -> None:
    """`sums[j] = sum(w[row][j] * x[row] for row in rows)`."""
    narrow = work.values.dtype.type
    if layer.neurons == 1:
        odd_rows = layer.rows & (FEW - 1)
        first = _weigh_rows(work, layer, 0, odd_rows, 0)
        rest = _weigh_rows(work, layer, odd_rows, layer.rows, zeros(np.int64, FEW))
        store(work.sums, layer.outputs_at, first + rest)
        return
    count = find_live_rows(work.values, layer, work.live_rows)
    store(work.live_counts, layer.index, count)
    rows = part(work.live_rows, slice(layer.inputs_at, layer.inputs_at + count))
    done = _weigh_neurons(work, layer, rows, 0, zeros(narrow, MANY))
    done = _weigh_neurons(work, layer, rows, done, zeros(narrow, FEW))
    done = _weigh_neurons(work, layer, rows, done, zeros(narrow, 2))
    _weigh_neurons(work, layer, rows, done, 0)


@kernel
def _weigh_rows(work: Workspace, layer: np.record, row: int, end: int, like: Ints) -> int:
    sums = like
    while row < end:
        weights = load(work.weights, layer.weights_at + row, like)
        sums += weights * load(work.values, layer.inputs_at + row, like)
        row += width(like)
    return total(sums)


@kernel
def _weigh_neurons(work: Workspace, layer: np.record, rows: np.ndarray, j: int, like: Ints) -> int:
    """From neuron `j` on, as long as they fill `like`. Returns the first that is left."""
    while j + width(like) <= layer.neurons:
        sums, done = widened(like), 0
        while done < len(rows):
            partial_sums, end = like, min(done + layer.narrow_rows, len(rows))
            while done < end:
                row = load(rows, done, 0)
                weights = load(work.weights, row_at(layer, row) + j, like)
                partial_sums += weights * load(work.values, layer.inputs_at + row, 0)
                done += 1
            sums += widened(partial_sums)
        store(work.sums, layer.outputs_at + j, sums)
        j += width(like)
    return j


@kernel
def pass_back(work: Workspace, layer: np.record, i: int, like: Ints) -> Ints:
    """`sum(w[1 + i][j] * delta[j] for j in neurons)`, for as many inputs as `like` has."""
    weights, deltas, at = work.weights, work.deltas, layer.deltas_at
    if layer.neurons == 1:
        return load(weights, row_at(layer, 1 + i), like) * load(deltas, at, 0)
    for k in range(width(like)):
        first, sums, j = row_at(layer, 1 + i + k), zeros(np.int64, FEW), 0
        while j + width(sums) <= layer.neurons:
            sums += load(weights, first + j, sums) * load(deltas, at + j, sums)
            j += width(sums)
        error = total(sums)
        while j < layer.neurons:
            error += load(weights, first + j, 0) * load(deltas, at + j, 0)
            j += 1
        store(work.errors, layer.inputs_at + 1 + i + k, error)
    return load(work.errors, layer.inputs_at + 1 + i, like)


@kernel
def move_weights(work: Workspace, layer: np.record, key: int) -> int:
    """`w[row][j] = saturate(moved_weight(w[row][j], delta[j], x[row], rounding_offset(row)))`.

    Returns how many weights saturated.
    """
    narrow = work.values.dtype.type
    if layer.neurons == 1:
        odd_rows = layer.rows & (FEW - 1)
        saturated = _move_rows(work, layer, key, 0, odd_rows, 0)
        return saturated + _move_rows(work, layer, key, odd_rows, layer.rows, zeros(narrow, FEW))
    count = load(work.live_counts, layer.index, 0)
    rows = part(work.live_rows, slice(layer.inputs_at, layer.inputs_at + count))
    done, many = _move_neurons(work, layer, key, rows, 0, zeros(narrow, MANY))
    done, few = _move_neurons(work, layer, key, rows, done, zeros(narrow, FEW))
    done, pairs = _move_neurons(work, layer, key, rows, done, zeros(narrow, 2))
    return many + few + pairs + _move_neurons(work, layer, key, rows, done, 0)[1]


@kernel
def _move_rows(work: Workspace, layer: np.record, key: int, row: int, end: int, like: Ints) -> int:
    delta, saturated = load(work.deltas, layer.deltas_at, 0), like
    while row < end:
        values = load(work.values, layer.inputs_at + row, like)
        offsets = neuron.rounding_offset(key, load(work.mirrored_rows, row, like), layer)
        saturated += _move(work, layer, layer.weights_at + row, delta, values, offsets, like)
        row += width(like)
    return total(saturated)


@kernel
def _move_neurons(
    work: Workspace, layer: np.record, key: int, rows: np.ndarray, j: int, like: Ints
) -> tuple[int, int]:
    """Like `_weigh_neurons`. It also returns how many weights saturated."""
    count = 0
    while j + width(like) <= layer.neurons:
        deltas, saturated, done = load(work.deltas, layer.deltas_at + j, like), like, 0
        while done < len(rows):
            row = load(rows, done, 0)
            value = load(work.values, layer.inputs_at + row, 0)
            offset = neuron.rounding_offset(key, load(work.mirrored_rows, row, 0), layer)
            saturated += _move(work, layer, row_at(layer, row) + j, deltas, value, offset, like)
            done += 1
        count, j = count + total(saturated), j + width(like)
    return j, count


@kernel
def _move(
    work: Workspace, layer: np.record, at: int, delta: Ints, value: Ints, offset: Ints, like: Ints
) -> Ints:
    """Returns which of the weights saturated."""
    weights, value = load(work.weights, at, like), value & layer.value_mask
    exact = neuron.moved_weight(weights, delta, value, offset, layer.update_shift)
    held = saturate(exact, layer.weight_highest)
    store(work.weights, at, held)
    return held != exact
