"""The bit-exact model of learning. It knows nothing of lanes or clocks."""

from typing import NamedTuple

import numpy as np

from gateprop.golden.jit import kernel
from gateprop.golden.network import neuron
from gateprop.golden.network.packing import pack, product_type
from gateprop.golden.network.shape import Network
from gateprop.golden.numbers.dither import step_key
from gateprop.golden.numbers.rounding import round_shift, saturate

SATURATION_KINDS = ("output", "delta", "weight")
OUTPUT, DELTA, WEIGHT = range(len(SATURATION_KINDS))
STEP_MASK = 0xFFFF_FFFF


class Workspace(NamedTuple):
    """All that one sample touches. Arrays of nodes are laid out as `packing.Packed` says."""

    layers: np.ndarray
    tables: np.ndarray
    weights: np.ndarray
    values: np.ndarray  # Per node: an input, a bias input or an output.
    sums: np.ndarray  # Per node.
    errors: np.ndarray  # Per node, before saturation.
    deltas: np.ndarray  # Per node. Like `values`, in the type that products are worked out in.
    live_rows: np.ndarray  # Per layer, from `inputs_at`: the rows whose input is not zero.
    live_counts: np.ndarray
    scratch: np.ndarray  # Of that type too: for a layer's partial sums or rounding offsets.
    saturations: np.ndarray  # Per layer and kind.


def workspace(network: Network, weights: np.ndarray) -> Workspace:
    """A workspace that learns in the flat array `weights`."""
    layers, tables, nodes = pack(network)
    values, deltas, scratch = np.zeros((3, nodes), product_type(network))
    sums, errors = np.zeros((2, nodes), np.int64)
    live_rows = np.zeros(nodes, np.uint64)  # Unsigned indices need no test for being negative.
    values[layers["inputs_at"]] = layers["bias_input"]
    live_counts = np.zeros(len(layers), np.int64)
    saturations = np.zeros((len(layers), len(SATURATION_KINDS)), np.int64)
    return Workspace(
        *(layers, tables, weights, values, sums, errors, deltas),
        *(live_rows, live_counts, scratch, saturations),
    )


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
def row_at(layer: np.record, row: int) -> int:
    """Where a row of a layer's matrix starts in the flat weights."""
    return layer.weights_at + row * layer.neurons


@kernel
def forward(work: Workspace, inputs: np.ndarray) -> None:
    """Fill in every layer's sums and outputs."""
    first_inputs = work.values[1:]
    for i in range(len(inputs)):
        first_inputs[i] = inputs[i]
    for index in range(len(work.layers)):
        layer = work.layers[index]
        count = work.live_counts[index] = find_live_rows(work.values, layer, work.live_rows)
        rows = work.live_rows[layer.inputs_at : layer.inputs_at + count]
        sums = work.sums[layer.outputs_at : layer.outputs_at + layer.neurons]
        values, matrix = work.values[layer.inputs_at :], work.weights[layer.weights_at :]
        partial_sums = work.scratch[: layer.neurons]
        for j in range(len(sums)):
            sums[j] = 0
        for first in range(0, count, layer.narrow_rows):
            _weigh(values, matrix, rows[first : first + layer.narrow_rows], partial_sums)
            for j in range(len(sums)):
                sums[j] += partial_sums[j]
        outputs = work.values[layer.outputs_at :]
        work.saturations[index, OUTPUT] += activate_all(sums, layer, work.tables, outputs)


@kernel
def _weigh(inputs: np.ndarray, matrix: np.ndarray, rows: np.ndarray, sums: np.ndarray) -> None:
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
def activate_all(
    sums: np.ndarray, layer: np.record, tables: np.ndarray, outputs: np.ndarray
) -> int:
    """Returns how many outputs saturated."""
    saturated = 0
    for j in range(len(sums)):
        exact = neuron.activate(np.int64(sums[j]), layer, tables)
        output = saturate(exact, layer.output_highest)
        outputs[j] = output
        saturated += output != exact
    return saturated


@kernel
def finish_rows(
    products: np.ndarray,
    biases: np.ndarray,
    layer: np.record,
    tables: np.ndarray,
    sums: np.ndarray,
    outputs: np.ndarray,
) -> None:
    """The rest of a layer's forward pass, for rows whose matrix `products` are known."""
    for n in range(len(products)):
        row_products, row_sums = products[n], sums[n]
        for j in range(len(biases)):
            row_sums[j] = np.int64(row_products[j]) + biases[j]
        activate_all(row_sums, layer, tables, outputs[n])


@kernel
def backward(work: Workspace, targets: np.ndarray, rate: int) -> bool:
    """Fill in every layer's errors and deltas. Returns whether any output had an error."""
    last = len(work.layers) - 1
    layer = work.layers[last]
    erred = False
    for j in range(layer.neurons):
        node = layer.outputs_at + j
        output = np.int64(work.values[node])
        error = neuron.output_error(work.sums[node], output, np.int64(targets[j]), layer)
        exact = neuron.output_delta(error, output, rate, layer)
        work.errors[node] = error
        work.deltas[node] = saturate(exact, layer.delta_highest)
        work.saturations[last, DELTA] += work.deltas[node] != exact
        erred |= error != 0

    for index in range(last - 1, -1, -1):
        layer, above = work.layers[index], work.layers[index + 1]
        nodes = slice(layer.outputs_at, layer.outputs_at + layer.neurons)
        errors, outputs, deltas = work.errors[nodes], work.values[nodes], work.deltas[nodes]
        deltas_above = work.deltas[above.outputs_at : above.outputs_at + above.neurons]
        _sum_back(work.weights[row_at(above, 1) :], deltas_above, errors)
        saturated = 0
        for i in range(len(errors)):
            exact = errors[i] = round_shift(errors[i], layer.error_shift)
            error = saturate(exact, layer.delta_highest)
            saturated += error != exact
            deltas[i] = neuron.hidden_delta(error, np.int64(outputs[i]), layer)
        work.saturations[index, DELTA] += saturated
    return erred


@kernel
def _sum_back(matrix: np.ndarray, deltas: np.ndarray, sums: np.ndarray) -> None:
    """Two rows at once, since an output layer's rows are too short to pay for a loop each."""
    for i in range(0, len(sums), 2):
        k = min(i + 1, len(sums) - 1)
        at_i, at_k = np.uint64(i * len(deltas)), np.uint64(k * len(deltas))
        sum_i = sum_k = np.int64(0)
        for j in range(len(deltas)):
            sum_i += np.int64(matrix[at_i + np.uint64(j)]) * deltas[j]
            sum_k += np.int64(matrix[at_k + np.uint64(j)]) * deltas[j]
        sums[np.uint64(i)], sums[np.uint64(k)] = sum_i, sum_k


@kernel
def update(work: Workspace, key: int) -> None:
    """Move every weight by its delta times its input. `key` is the sample's `step_key`."""
    narrow = work.deltas.dtype.type
    for index in range(len(work.layers)):
        layer = work.layers[index]
        deltas = work.deltas[layer.outputs_at : layer.outputs_at + layer.neurons]
        rows = work.live_rows[layer.inputs_at : layer.inputs_at + work.live_counts[index]]
        inputs, matrix = work.values[layer.inputs_at :], work.weights[layer.weights_at :]
        shift, highest = narrow(layer.update_shift), narrow(layer.weight_highest)
        # In a loop of their own, the hashes of several rows are worked out at once.
        for i in range(len(rows)):
            work.scratch[i] = neuron.rounding_offset(key, index, np.int64(rows[i]), layer)
        saturated = 0
        for i in range(len(rows)):
            value, offset, first = (
                inputs[rows[i]],
                work.scratch[i],
                rows[i] * np.uint64(len(deltas)),
            )
            in_row = np.int32(0)
            for j in range(len(deltas)):
                at = first + np.uint64(j)
                exact = neuron.moved_weight(narrow(matrix[at]), deltas[j], value, offset, shift)
                matrix[at] = weight = saturate(exact, highest)
                in_row = np.add(in_row, np.int32(weight != exact))
            saturated += int(in_row)
        work.saturations[index, WEIGHT] += saturated


@kernel
def winning_class(sums: np.ndarray, outputs: int) -> int:
    """The first of the largest sums. A lone output stands for class 1 from zero up."""
    if outputs == 1:
        return int(sums[0] >= 0)
    winner = 0
    for j in range(1, outputs):
        winner = j if sums[j] > sums[winner] else winner
    return winner


@kernel
def is_mistake(sums: np.ndarray, targets: np.ndarray, outputs: int, middle: float) -> bool:
    """Whether the targets ask for another class. A lone target above `middle` asks for 1."""
    winner = winning_class(sums, outputs)
    if outputs == 1:
        return winner != (targets[0] > middle)
    return targets[winner] < targets[winning_class(targets, outputs)]


@kernel
def learn(
    work: Workspace,
    inputs: np.ndarray,
    targets: np.ndarray,
    order: np.ndarray,
    rate: int,
    seed: int,
    step: int,
) -> tuple[int, int, float]:
    """Learn from the rows in `order`: the mistakes, the rows with any error, the squared error."""
    layer = work.layers[-1]
    sums, errors = work.sums[layer.outputs_at :], work.errors[layer.outputs_at :]
    mistakes = corrections = 0
    squared_error = 0.0
    for n in range(len(order)):
        forward(work, inputs[order[n]])
        mistakes += is_mistake(sums, targets[order[n]], layer.neurons, layer.middle)
        if backward(work, targets[order[n]], rate):
            update(work, step_key(seed, (step + n) & STEP_MASK))
            corrections += 1
            for j in range(layer.neurons):
                squared_error += float(errors[j]) * float(errors[j])
    return mistakes, corrections, squared_error
