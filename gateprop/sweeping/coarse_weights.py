"""Rounds a layer's weights to a coarse step, so that its sums change as little as they can.

Inputs are correlated, so what rounding one weight loses can largely be made up by the weights that
are still to be rounded: the method is Frantar and others' GPTQ. Among nearby values, one that takes
fewer adders is preferred, the more so the less its input and its neuron matter.
"""

import numpy as np
from scipy import linalg

from gateprop.golden.numbers.formats import MIN_WIDTH, Format, signed_bits, signed_digits

# Added to each input's variance, as shares of its own and of the mean: other rows are not
# correlated in quite the same way.
_OWN_DAMPING, _MEAN_DAMPING = 0.02, 0.01
_MULTIPLES = np.array([[1], [2], [4], [8]])
_BLOCK = 64  # Rows whose losses are passed on to the rest in one product.


class WeightRounder:
    def __init__(
        self,
        weights: np.ndarray,
        inputs: np.ndarray,
        sums: np.ndarray,
        reach: np.ndarray,
        *,
        bias: bool,
    ) -> None:
        """`weights` are real, with the biases in row 0. `inputs` are typical rows, with the errors
        of the layers before. The weights are first moved to give `sums` again, in spite of those.

        `reach` is the mean square of how much of each neuron's sum gets through to the outputs.
        """
        self._matrix, self._has_bias = weights[1:].copy(), bias
        self._mean, self._mean_sums = inputs.mean(axis=0) * bias, sums.mean(axis=0)
        centred = inputs - self._mean
        energy = np.square(centred).mean(axis=0)
        # The loudest go first. An input that never changes needs no weights: the bias stands in.
        self._order = np.argsort(-energy, kind="stable")[: np.count_nonzero(energy > 1e-20)]
        centred, energy = centred[:, self._order], energy[self._order]
        damping = _OWN_DAMPING * energy + _MEAN_DAMPING * energy.sum() / max(len(energy), 1)
        covariance = centred.T @ centred / len(inputs) + np.diag(damping)
        inverse, lost = linalg.inv(covariance), sums - inputs @ self._matrix
        self._matrix[self._order] += inverse @ (centred.T @ lost) / len(inputs)
        factor = linalg.cholesky(inverse)
        self._shares = factor / np.diag(factor)[:, None]  # Row i: who makes up for input i.
        harm = np.outer(np.diag(factor) ** -2, reach)  # Of a squared error that is left.
        self._harm = harm / (harm.mean() if harm.any() else 1)

    def rounded(self, frac: int, price: float) -> np.ndarray:
        """Raw weights with `frac` fractional bits. An adder is worth `price` squared steps."""
        waiting, raw = self._matrix[self._order] * 2.0**frac, np.zeros(self._matrix.shape)
        for first in range(0, len(waiting), _BLOCK):
            end = min(first + _BLOCK, len(waiting))
            for row in range(first, end):
                raw[self._order[row]] = _cheap_value(waiting[row], self._harm[row], price)
                waiting[row] -= raw[self._order[row]]  # From here on, what it lost.
                waiting[row + 1 : end] -= np.outer(self._shares[row, row + 1 : end], waiting[row])
            waiting[end:] -= self._shares[first:end, end:].T @ waiting[first:end]
        bias = self._mean_sums * 2.0**frac - self._mean @ raw
        return np.vstack([np.round(bias) * self._has_bias, raw]).astype(np.int64)


def _cheap_value(wanted: np.ndarray, harm: np.ndarray, price: float) -> np.ndarray:
    """Of 0 and the nearest multiples of 1, 2, 4 and 8, the best for its adders."""
    values = np.vstack([np.round(wanted / _MULTIPLES) * _MULTIPLES, np.zeros(len(wanted))])
    best = (harm * np.square(values - wanted) + price * signed_digits(values)).argmin(axis=0)
    return values[best, np.arange(len(wanted))]


def narrowest_format(raw: np.ndarray, frac: int) -> Format:
    return Format(max(signed_bits(int(np.maximum(raw, ~raw).max())), MIN_WIDTH), frac)
