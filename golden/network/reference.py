"""The float64 reference: the same learning rules with no rounding, saturation, table or delay."""

from typing import NamedTuple

import numpy as np

from gateprop.golden.jit import kernel
from gateprop.golden.network import answers
from gateprop.golden.network.activations import THRESHOLD, real_for_each, real_slope
from gateprop.golden.network.fixed import neurons
from gateprop.golden.network.learner import Pass, check_rows
from gateprop.golden.network.many_rows import ANSWER_ONLY, DECIDED_TARGETS
from gateprop.golden.network.matrix_loops import find_live_rows, row_at
from gateprop.golden.network.packing import pack
from gateprop.golden.network.shape import Network
from gateprop.golden.network.state import Weights, flatten, unflatten

_BLOCK_ROWS = 4096


class _Work(NamedTuple):
    """Like the bit-exact model's `Workspace`."""

    layers: np.ndarray
    matrices: np.ndarray
    levels: np.ndarray
    margin: float
    weights: np.ndarray
    values: np.ndarray
    sums: np.ndarray
    deltas: np.ndarray
    live_rows: np.ndarray


class FloatLearner:
    """Like `FixedLearner`, for real `weights`. It uses only the shape and rules of `network`."""

    def __init__(self, network: Network, weights: Weights) -> None:
        self.network = network
        matrices, _, nodes = pack(network)
        self._work = _Work(
            layers=matrices[: len(network.layers)],
            matrices=matrices,
            levels=network.layers[-1].output.real(network.level_words),
            margin=network.real_margin,
            weights=flatten(weights, np.float64),
            values=np.zeros(nodes),
            sums=np.zeros(nodes),
            deltas=np.zeros(nodes),
            live_rows=np.zeros(nodes, np.int64),
        )
        self._work.values[matrices["inputs_at"]] = network.bias

    @property
    def weights(self) -> Weights:
        """A copy."""
        return unflatten(self.network, self._work.weights.copy())

    def learn(
        self, inputs: np.ndarray, targets: np.ndarray, order: np.ndarray, rate: float | np.ndarray
    ) -> Pass:
        check_rows(self.network, inputs, targets, order, rate)
        rates = np.array(rate, np.float64, ndmin=1)
        mistakes, corrections, error = _learn(self._work, inputs, targets, order, rates)
        return Pass(int(mistakes), int(corrections), error / max(len(order), 1))

    def follow(
        self, inputs: np.ndarray, targets: np.ndarray, lessons: np.ndarray, rate: float
    ) -> tuple[np.ndarray, np.ndarray]:
        check_rows(self.network, inputs, targets, lessons=lessons)
        sums, outputs = np.empty((2, *targets.shape))
        _follow(self._work, inputs, targets.astype(np.float64), lessons, rate, sums, outputs)
        return sums, outputs

    def settle(self) -> None:
        """No update ever waits here."""

    def infer(
        self, inputs: np.ndarray, weights: Weights | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The last layer's sums and outputs, with the present weights or with `weights`."""
        check_rows(self.network, inputs)
        network, weights = self.network, weights or self.weights
        sums, outputs = np.empty((2, len(inputs), network.outputs))

        def weighed(values: np.ndarray, matrix: np.ndarray) -> np.ndarray:
            return values @ matrix[1:] + matrix[0] * network.bias

        for first in range(0, len(inputs), _BLOCK_ROWS):
            rows = slice(first, first + _BLOCK_ROWS)
            values = block = inputs[rows].astype(np.float64)
            for stage, layer in zip(network.stages, self._work.layers, strict=True):
                totals = weighed(values, weights[stage.index])
                if network.linear and stage is network.stages[-1]:
                    totals = totals / 2**stage.gain_shift + weighed(block, weights[-1])
                values = np.empty_like(totals)
                real_for_each(totals.ravel(), layer, False, values.ravel())
            sums[rows], outputs[rows] = totals, values
        return sums, outputs

    predict = infer


@kernel
def _add_weighed(work: _Work, layer: np.record, sums: np.ndarray) -> None:
    for i in range(find_live_rows(work.values, layer, work.live_rows)):
        row = work.live_rows[layer.inputs_at + i]
        value, matrix_row = work.values[layer.inputs_at + row], work.weights[row_at(layer, row) :]
        for j in range(len(sums)):
            sums[j] += value * matrix_row[j]


@kernel
def _forward(work: _Work, inputs: np.ndarray) -> None:
    for i in range(len(inputs)):
        work.values[1 + i] = inputs[i]
    for index in range(len(work.layers)):
        layer = work.layers[index]
        sums = work.sums[neurons(layer)]
        for j in range(len(sums)):
            sums[j] = 0
        _add_weighed(work, layer, sums)
        if index == len(work.layers) - 1 and len(work.matrices) > len(work.layers):
            for j in range(len(sums)):
                sums[j] /= 1 << layer.gain_shift
            _add_weighed(work, work.matrices[index + 1], sums)
        real_for_each(sums, layer, False, work.values[neurons(layer)])


@kernel
def _output_deltas(work: _Work, targets: np.ndarray, rate: float) -> tuple[bool, float]:
    """Returns whether the sample is to be learned from, and its squared error."""
    last = work.layers[-1]
    low, largest, squared_error = last.low / last.one, 0.0, 0.0
    for j in range(last.neurons):
        node = last.outputs_at + j
        output = work.values[node]
        if last.family == THRESHOLD:
            threshold = work.margin if 2 * targets[j] > low + 1 else -work.margin
            output = 1.0 if work.sums[node] >= threshold else low
        error = targets[j] - output
        slope = real_slope(output, last) if last.has_slope else 1.0
        work.deltas[node] = rate * error * slope * (1 << last.gain_shift)
        largest, squared_error = max(largest, abs(error)), squared_error + error * error
    is_fault = 0 < last.fault_score < squared_error * last.one * last.one
    return largest * last.one > last.dead_zone and not is_fault, squared_error


@kernel
def _backward_and_update(work: _Work) -> None:
    for index in range(len(work.layers) - 1, 0, -1):
        below, layer = work.layers[index - 1], work.layers[index]
        deltas = work.deltas[neurons(layer)]
        for i in range(below.neurons * below.learns):
            matrix_row, node = work.weights[row_at(layer, 1 + i) :], below.outputs_at + i
            total = 0.0
            for j in range(len(deltas)):
                total += matrix_row[j] * deltas[j]
            work.deltas[node] = total * real_slope(work.values[node], below)

    for layer in work.matrices:
        deltas = work.deltas[layer.deltas_at : layer.deltas_at + layer.neurons]
        share = 0.5**layer.rate_shift
        for i in range(find_live_rows(work.values, layer, work.live_rows) * layer.learns):
            row = work.live_rows[layer.inputs_at + i]
            value = work.values[layer.inputs_at + row] * share
            matrix_row = work.weights[row_at(layer, row) :]
            for j in range(len(deltas)):
                matrix_row[j] += value * deltas[j]


@kernel
def _learn(
    work: _Work, inputs: np.ndarray, targets: np.ndarray, order: np.ndarray, rates: np.ndarray
) -> tuple[int, int, float]:
    last = work.layers[-1]
    sums, outputs = work.sums[neurons(last)], work.values[neurons(last)]
    middle = (last.low + last.one) / (2 * last.one)
    mistakes = corrections = 0
    total_error = 0.0
    for row in order:
        _forward(work, inputs[row])
        mistakes += answers.is_mistake(sums, outputs, work.levels, middle, targets[row])
        wanted, error = _output_deltas(work, targets[row], rates[min(row, len(rates) - 1)])
        total_error += error
        if wanted:
            corrections += 1
            _backward_and_update(work)
    return mistakes, corrections, total_error


@kernel
def _follow(
    work: _Work,
    inputs: np.ndarray,
    targets: np.ndarray,
    lessons: np.ndarray,
    rate: float,
    sums: np.ndarray,
    outputs: np.ndarray,
) -> None:
    last = work.layers[-1]
    for row in range(len(inputs)):
        _forward(work, inputs[row])
        for j in range(last.neurons):
            sums[row, j] = work.sums[last.outputs_at + j]
            outputs[row, j] = work.values[last.outputs_at + j]
        if lessons[row] == DECIDED_TARGETS:
            low = last.low / last.one
            answers.decide(sums[row], outputs[row], work.levels, low, 1.0, targets[row])
        if lessons[row] != ANSWER_ONLY and _output_deltas(work, targets[row], rate)[0]:
            _backward_and_update(work)
