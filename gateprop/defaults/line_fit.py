"""The best linear filter, by least squares: where a linear path starts, and what it leaves over."""

from dataclasses import dataclass

import numpy as np

MOST_INPUTS = 2048  # The work grows with the cube of this.
_MOST_VALUES = 1 << 23
_GRID = 1 << 14  # Products of such steps add up exactly, so every machine finds the same line.


@dataclass(frozen=True, eq=False)
class LineFit:
    weights: np.ndarray  # (1 + inputs, outputs), with the biases in row 0.
    residual: float  # The root mean square of what it leaves of the targets.


def fit_line(inputs: np.ndarray, targets: np.ndarray, *, bias: bool = True) -> LineFit:
    """With more than `MOST_INPUTS`, the line is zero, and descent has to find it."""
    count = inputs.shape[1]
    stride = -(-inputs.size // _MOST_VALUES)
    wanted = _on_grid(targets[::stride])
    if count > MOST_INPUTS:
        return LineFit(np.zeros((1 + count, targets.shape[1])), float(np.sqrt(np.mean(wanted**2))))
    given = np.insert(_on_grid(inputs[::stride]), 0, bias, axis=1)
    rows = len(given)
    gram, moments = given.T @ given / rows, given.T @ wanted / rows

    def fit(ridge: float) -> LineFit:
        weights = np.linalg.solve(gram + ridge * np.eye(1 + count), moments)
        # With few rows, a line also fits their noise.
        spare_rows = max(rows - count - 1, 1)
        squared = np.square(wanted - given @ weights).mean() * rows / spare_rows
        return LineFit(weights, float(f"{np.sqrt(squared):.6g}"))

    # Neighbouring taps of an oversampled signal are nearly equal. Left free, the line would set
    # huge weights against each other to fit the noise, and descent could never undo that.
    least = _GRID**-2.0
    return fit(fit(least).residual ** 2 * (0.01 + 4 / rows) + least)


def _on_grid(values: np.ndarray) -> np.ndarray:
    return np.rint(values.astype(np.float64) * _GRID) / _GRID
