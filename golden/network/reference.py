"""The float64 reference: the same learning rules with no rounding, saturation or table."""

import math

import numpy as np

from gateprop.golden.jit import kernel
from gateprop.golden.network import fixed
from gateprop.golden.network.learner import Pass, check_rows
from gateprop.golden.network.packing import LINEAR, RELU, SIGMOID, SIGN, TANH, pack
from gateprop.golden.network.shape import Network
from gateprop.golden.network.state import Weights, flatten, unflatten

_BLOCK_ROWS = 4096


class FloatLearner:
    """Like `FixedLearner`, for real `weights`. It uses only the shape and rules of `network`."""

    def __init__(self, network: Network, weights: Weights) -> None:
        self.network = network
        self._layers, _, nodes = pack(network)
        self._weights = flatten(weights, np.float64)
        self._nodes = np.zeros((3, nodes))  # Values, sums and deltas.
        self._nodes[0, self._layers["inputs_at"]] = network.bias
        self._live_rows = np.zeros(nodes, np.int64)

    @property
    def weights(self) -> Weights:
        """A copy."""
        return unflatten(self.network, self._weights.copy())

    def learn(
        self, inputs: np.ndarray, targets: np.ndarray, order: np.ndarray, rate: float
    ) -> Pass:
        check_rows(self.network, inputs, targets, order)
        state = (self._layers, self._weights, self._nodes, self._live_rows)
        margin = self.network.real_margin
        mistakes, corrections, error = _learn(*state, inputs, targets, order, rate, margin)
        return Pass(int(mistakes), int(corrections), error / max(len(order), 1))

    def infer(
        self, inputs: np.ndarray, weights: Weights | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The last layer's sums and outputs, with the present weights or with `weights`."""
        check_rows(self.network, inputs)
        weights = weights or self.weights
        sums, outputs = np.empty((2, len(inputs), self.network.outputs))
        for first in range(0, len(inputs), _BLOCK_ROWS):
            rows = slice(first, first + _BLOCK_ROWS)
            values = inputs[rows].astype(np.float64)
            for matrix, layer in zip(weights, self._layers, strict=True):
                totals = values @ matrix[1:] + matrix[0] * self.network.bias
                values = np.empty_like(totals)
                _activate(totals.ravel(), layer.activation, values.ravel())
            sums[rows], outputs[rows] = totals, values
        return sums, outputs

    predict = infer


@kernel
def _activate(sums: np.ndarray, activation: int, outputs: np.ndarray) -> None:
    for j in range(len(sums)):
        z = sums[j]
        if activation <= SIGN:
            outputs[j] = 1.0 if z >= 0 else -1.0 if activation == SIGN else 0.0
        elif activation == SIGMOID:
            outputs[j] = 1 / (1 + math.exp(min(-z, 700.0)))
        elif activation == TANH:
            outputs[j] = math.tanh(z)
        else:
            outputs[j] = max(z, 0.0) if activation == RELU else z


@kernel
def _slope(output: float, activation: int) -> float:
    if activation == SIGMOID:
        return output * (1 - output)
    if activation == TANH:
        return 1 - output * output
    return 1.0 if activation == LINEAR or (activation == RELU and output > 0) else 0.0


@kernel
def _forward(
    layer: np.record, weights: np.ndarray, nodes: np.ndarray, live_rows: np.ndarray
) -> None:
    values, sums = nodes[0], nodes[1, layer.outputs_at : layer.outputs_at + layer.neurons]
    for j in range(len(sums)):
        sums[j] = 0
    for i in range(fixed.find_live_rows(values, layer, live_rows)):
        row = live_rows[layer.inputs_at + i]
        value, matrix_row = values[layer.inputs_at + row], weights[fixed.row_at(layer, row) :]
        for j in range(len(sums)):
            sums[j] += value * matrix_row[j]
    _activate(sums, layer.activation, values[layer.outputs_at :])


@kernel
def _output_deltas(
    layer: np.record, nodes: np.ndarray, targets: np.ndarray, rate: float, margin: float
) -> float:
    """Returns the squared error."""
    low, squared_error = layer.low / layer.one, 0.0
    for j in range(layer.neurons):
        node = layer.outputs_at + j
        output = nodes[0, node]
        if layer.activation <= SIGN:
            threshold = margin if 2 * targets[j] > low + 1 else -margin
            output = 1.0 if nodes[1, node] >= threshold else low
        error = targets[j] - output
        nodes[2, node] = rate * error * (_slope(output, layer.activation) if layer.has_slope else 1)
        squared_error += error * error
    return squared_error


@kernel
def _pass_back(below: np.record, layer: np.record, weights: np.ndarray, nodes: np.ndarray) -> None:
    deltas = nodes[2, layer.outputs_at :]
    for i in range(below.neurons):
        matrix_row, node = weights[fixed.row_at(layer, 1 + i) :], below.outputs_at + i
        total = 0.0
        for j in range(layer.neurons):
            total += matrix_row[j] * deltas[j]
        nodes[2, node] = total * _slope(nodes[0, node], below.activation)


@kernel
def _update(
    layer: np.record, weights: np.ndarray, nodes: np.ndarray, live_rows: np.ndarray
) -> None:
    deltas = nodes[2, layer.outputs_at : layer.outputs_at + layer.neurons]
    for i in range(fixed.find_live_rows(nodes[0], layer, live_rows)):
        row = live_rows[layer.inputs_at + i]
        value, matrix_row = nodes[0, layer.inputs_at + row], weights[fixed.row_at(layer, row) :]
        for j in range(len(deltas)):
            matrix_row[j] += value * deltas[j]


@kernel
def _learn(
    layers: np.ndarray,
    weights: np.ndarray,
    nodes: np.ndarray,
    live_rows: np.ndarray,
    inputs: np.ndarray,
    targets: np.ndarray,
    order: np.ndarray,
    rate: float,
    margin: float,
) -> tuple[int, int, float]:
    last = layers[-1]
    mistakes = corrections = 0
    total_error = 0.0
    for n in order:
        for i in range(inputs.shape[1]):
            nodes[0, 1 + i] = inputs[n, i]
        for index in range(len(layers)):
            _forward(layers[index], weights, nodes, live_rows)
        middle = (last.low + last.one) / (2 * last.one)
        mistakes += fixed.is_mistake(nodes[1, last.outputs_at :], targets[n], last.neurons, middle)
        error = _output_deltas(last, nodes, targets[n], rate, margin)
        if error == 0:
            continue
        corrections += 1
        total_error += error
        for index in range(len(layers) - 1, -1, -1):
            if index > 0:
                _pass_back(layers[index - 1], layers[index], weights, nodes)
            _update(layers[index], weights, nodes, live_rows)
    return mistakes, corrections, total_error
