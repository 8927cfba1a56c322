"""The forward pass for many rows at once, a layer at a time. Its sums are those of `fixed`."""

import numpy as np

from gateprop.golden.jit import kernel
from gateprop.golden.network import many_rows
from gateprop.golden.network.layers import Stage
from gateprop.golden.network.packing import pack, word_type
from gateprop.golden.network.shape import Network
from gateprop.golden.network.state import Weights
from gateprop.golden.numbers.vectors import load, pair_products, total, width, zeros

_WORDS = 32
_BLOCK_VALUES = 1 << 17  # In the cache still, and long enough that threads seldom wait for Python.
_FEWEST_BLOCK_ROWS = 256  # On fewer, BLAS gains nothing from a second core.


class BatchForward:
    def __init__(self, network: Network, weights: Weights) -> None:
        self._network = network
        self._records, self._tables, _ = pack(network)
        self._matrices = [
            _Matrix(network, stage, raw)
            for stage, raw in zip(network.matrices, weights, strict=True)
        ]
        self._biases = [
            raw[0] * bias for raw, bias in zip(weights, self._records["bias_input"], strict=True)
        ]

    def answer(self, inputs: np.ndarray, sums: np.ndarray, outputs: np.ndarray) -> None:
        """Fill in the last layer's `sums` and `outputs` for each row."""
        network, last = self._network, len(self._network.layers) - 1
        block = max(_BLOCK_VALUES // max(network.shape), _FEWEST_BLOCK_ROWS)
        for first in range(0, len(inputs), block):
            values = rows = inputs[first : first + block]
            for index in range(last + 1):
                totals = self._matrices[index].times(values)
                if network.linear and index == last:
                    linear = self._matrices[-1].times(rows) + self._biases[-1]
                    shift = network.linear_shift
                    totals += linear >> shift if shift >= 0 else linear << -shift
                values = np.empty(totals.shape, inputs.dtype)
                layer = self._records[index]
                many_rows.finish_rows(totals, self._biases[index], layer, self._tables, values)
            sums[first : first + block], outputs[first : first + block] = totals, values


class _Matrix:
    """A layer's weights without the bias, in the fastest type whose sums are exact."""

    def __init__(self, network: Network, stage: Stage, raw: np.ndarray) -> None:
        largest_sum = stage.input_peak * int(np.abs(raw[1:], dtype=np.int64).sum(axis=0).max())
        self._is_narrow = word_type(network) is np.int16 and largest_sum < 1 << 31
        if self._is_narrow:
            self._weights = _in_whole_vectors(raw[1:].T)
        else:  # Integers of up to 53 bits are exact in float64, in which BLAS multiplies fast.
            self._weights = raw[1:].astype(np.float64 if largest_sum < 1 << 53 else np.int64)

    def times(self, values: np.ndarray) -> np.ndarray:
        if not self._is_narrow:
            return (values.astype(self._weights.dtype) @ self._weights).astype(np.int64)
        sums = np.empty((len(values), len(self._weights)), np.int64)
        _multiply_narrow(_in_whole_vectors(values), self._weights, sums)
        return sums


def _in_whole_vectors(rows: np.ndarray) -> np.ndarray:
    filled = np.zeros((len(rows), rows.shape[1] + -rows.shape[1] % _WORDS), np.int16)
    filled[:, : rows.shape[1]] = rows
    return filled


@kernel
def _multiply_narrow(values: np.ndarray, neurons: np.ndarray, sums: np.ndarray) -> None:
    """`sums[n, j] = sum(values[n] * neurons[j])`, in 32 bits.

    The rows of both are filled up with zeros to whole vectors. It takes two rows and four
    neurons at once, to spare loads. At an odd end the last repeats.
    """
    last_row, last_neuron, words = len(values) - 1, len(neurons) - 1, zeros(np.int16, _WORDS)
    for m in range(0, len(values), 2):
        n = min(m + 1, last_row)
        for a in range(0, len(neurons), 4):
            b, c, d = min(a + 1, last_neuron), min(a + 2, last_neuron), min(a + 3, last_neuron)
            ma = mb = mc = md = na = nb = nc = nd = pair_products(words, words)
            for i in range(0, values.shape[1], width(words)):
                x, y = load(values[m], i, words), load(values[n], i, words)
                wa, wb = load(neurons[a], i, words), load(neurons[b], i, words)
                wc, wd = load(neurons[c], i, words), load(neurons[d], i, words)
                ma, na = ma + pair_products(x, wa), na + pair_products(y, wa)
                mb, nb = mb + pair_products(x, wb), nb + pair_products(y, wb)
                mc, nc = mc + pair_products(x, wc), nc + pair_products(y, wc)
                md, nd = md + pair_products(x, wd), nd + pair_products(y, wd)
            sums[m, a], sums[n, a] = total(ma), total(na)
            sums[m, b], sums[n, b] = total(mb), total(nb)
            sums[m, c], sums[n, c] = total(mc), total(nc)
            sums[m, d], sums[n, d] = total(md), total(nd)
