"""The three loops over a weight matrix, in which nearly all the time goes, tuned by hand.

Each docstring gives the plain formula. The loops leave out rows whose input is zero, and work in
the narrowest type that is exact, so that the processor handles many weights at once.
"""

import numpy as np

from gateprop.golden.jit import kernel
from gateprop.golden.network import neuron
from gateprop.golden.network.workspace import Workspace
from gateprop.golden.numbers.rounding import saturate


@kernel
def row_at(layer: np.record, row: int) -> int:
    """Where a row of a layer's matrix starts in the flat weights."""
    return layer.weights_at + row * layer.neurons


@kernel
def find_live_rows(values: np.ndarray, layer: np.record, live_rows: np.ndarray) -> int:
    """List the rows whose input is not zero, with no branch to mispredict. Returns their number."""
    inputs, live = values[layer.inputs_at :], live_rows[layer.inputs_at :]
    count = 0
    for row in range(layer.rows):
        live[np.uint64(count)] = row
        count += inputs[row] != 0
    return count


@kernel
def weigh(work: Workspace, index: int, sums: np.ndarray) -> None:
    """`sums[j] = sum(w[row][j] * x[row] for row in rows)`, for the matrix `index`."""
    layer = work.matrices[index]
    if layer.neurons == 1:
        sums[0] = _weigh_one_neuron(work, layer)
        return
    count = work.live_counts[index] = find_live_rows(work.values, layer, work.live_rows)
    rows = work.live_rows[layer.inputs_at : layer.inputs_at + count]
    values, matrix = work.values[layer.inputs_at :], work.weights[layer.weights_at :]
    partial_sums = work.scratch[: layer.neurons]
    for j in range(len(sums)):
        sums[j] = 0
    for first in range(0, count, layer.narrow_rows):
        _weigh_rows(values, matrix, rows[first : first + layer.narrow_rows], partial_sums)
        for j in range(len(sums)):
            sums[j] += partial_sums[j]


@kernel
def _weigh_one_neuron(work: Workspace, layer: np.record) -> np.int64:
    """A lone neuron's weights lie side by side, so the loop runs over the rows."""
    inputs, weights = work.values[layer.inputs_at :], work.weights[layer.weights_at :]
    total = np.int64(0)
    for row in range(layer.rows):
        total += np.int64(inputs[row]) * weights[row]
    return total


@kernel
def _weigh_rows(inputs: np.ndarray, matrix: np.ndarray, rows: np.ndarray, sums: np.ndarray) -> None:
    """The sums over `rows`, four at once to spare loads and stores."""
    odd_rows, width = len(rows) % 4, np.uint64(len(sums))
    for j in range(width):
        sums[j] = 0
    for row in rows[:odd_rows]:
        x = inputs[row]
        for j in range(width):
            sums[j] += np.multiply(x, matrix[row * width + j])
    for i in range(odd_rows, len(rows), 4):
        four = rows[i:]
        a, b, c, d = four[0], four[1], four[2], four[3]
        xa, xb, xc, xd = inputs[a], inputs[b], inputs[c], inputs[d]
        for j in range(width):
            wa, wb = matrix[a * width + j], matrix[b * width + j]
            wc, wd = matrix[c * width + j], matrix[d * width + j]
            first = np.add(np.multiply(xa, wa), np.multiply(xb, wb))
            sums[j] += np.add(first, np.add(np.multiply(xc, wc), np.multiply(xd, wd)))


@kernel
def pass_back(work: Workspace, layer: np.record, sums: np.ndarray) -> None:
    """`sums[i] = sum(w[1 + i][j] * delta[j] for j in neurons)`.

    It takes two rows at once, since an output layer's rows are too short to pay for a loop each.
    """
    matrix = work.weights[row_at(layer, 1) :]
    deltas = work.deltas[layer.deltas_at : layer.deltas_at + layer.neurons]
    for i in range(0, len(sums), 2):
        k = min(i + 1, len(sums) - 1)
        at_i, at_k = np.uint64(i * len(deltas)), np.uint64(k * len(deltas))
        sum_i = sum_k = np.int64(0)
        for j in range(len(deltas)):
            sum_i += np.int64(matrix[at_i + np.uint64(j)]) * deltas[j]
            sum_k += np.int64(matrix[at_k + np.uint64(j)]) * deltas[j]
        sums[np.uint64(i)], sums[np.uint64(k)] = sum_i, sum_k


@kernel
def move_weights(work: Workspace, index: int, key: int) -> int:
    """`w[row][j] = saturate(moved_weight(w[row][j], delta[j], x, rounding_offset(row)))`.

    `x` is the row's input, less any dropped bits.     Returns how many weights saturated.
    """
    layer, narrow = work.matrices[index], work.deltas.dtype.type
    if layer.neurons == 1:
        return _move_one_neuron(work, index, key)
    deltas = work.deltas[layer.deltas_at : layer.deltas_at + layer.neurons]
    rows = work.live_rows[layer.inputs_at : layer.inputs_at + work.live_counts[index]]
    inputs, matrix = work.values[layer.inputs_at :], work.weights[layer.weights_at :]
    shift, highest = narrow(layer.update_shift), narrow(layer.weight_highest)
    # In a loop of their own, the hashes of several rows are worked out at once.
    for i in range(len(rows)):
        work.scratch[i] = neuron.rounding_offset(key, index, np.int64(rows[i]), layer)
    saturated = 0
    for i in range(len(rows)):
        value, offset = narrow(inputs[rows[i]] & layer.value_mask), work.scratch[i]
        first = rows[i] * np.uint64(len(deltas))
        in_row = np.int32(0)
        for j in range(len(deltas)):
            at = first + np.uint64(j)
            exact = neuron.moved_weight(narrow(matrix[at]), deltas[j], value, offset, shift)
            matrix[at] = weight = saturate(exact, highest)
            in_row = np.add(in_row, np.int32(weight != exact))
        saturated += int(in_row)
    return saturated


@kernel
def _move_one_neuron(work: Workspace, index: int, key: int) -> int:
    layer, narrow = work.matrices[index], work.deltas.dtype.type
    inputs, weights = work.values[layer.inputs_at :], work.weights[layer.weights_at :]
    shift, highest = narrow(layer.update_shift), narrow(layer.weight_highest)
    delta, saturated = work.deltas[layer.deltas_at], 0
    for row in range(layer.rows):
        offset = narrow(neuron.rounding_offset(key, index, row, layer))
        value = narrow(inputs[row] & layer.value_mask)
        exact = neuron.moved_weight(narrow(weights[row]), delta, value, offset, shift)
        weights[row] = weight = saturate(exact, highest)
        saturated += weight != exact
    return saturated
