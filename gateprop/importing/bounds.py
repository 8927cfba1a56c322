"""How large each layer's outputs can get, for any inputs within a range.

Each value is followed as a centre plus multiples of unknowns that lie between -1 and 1: one for
each input, and one for each neuron whose activation bends. Unknowns that two neurons share can
cancel in the next sum, so these bounds grow far more slowly with depth than plain intervals do.
"""

import numpy as np

from gateprop.importing.original import Dense, Original

_MOST_MULTIPLES = 1 << 24  # Past this many, the shared unknowns are forgotten, to save memory.


def output_bounds(original: Original, low: np.ndarray, high: np.ndarray) -> list[float]:
    """For each layer, a magnitude that no output passes while the unscaled inputs keep in range."""
    low, high = np.sort(original.input_scaling.apply(np.array([low, high])), axis=0)
    centre, own, shared = (low + high) / 2, (high - low) / 2, np.zeros((0, len(low)))
    bounds = []
    for layer in original.layers:
        matrix = layer.weights[1:]
        if len(shared) * matrix.shape[1] > _MOST_MULTIPLES:
            own, shared = own + np.abs(shared).sum(axis=0), shared[:0]
        shared = np.vstack([shared @ matrix, own[:, None] * matrix])
        centre, radius = layer.sums(centre), np.abs(shared).sum(axis=0)
        middle, reach = layer.sums((low + high) / 2), (high - low) / 2 @ np.abs(matrix)
        least = np.maximum(centre - radius, middle - reach)
        most = np.minimum(centre + radius, middle + reach)

        slope, below, above = _enclosing_lines(layer, least, most)
        centre, own = slope * centre + (below + above) / 2, (above - below) / 2
        shared *= slope
        low, high = layer.activate(least), layer.activate(most)  # No activation ever falls.
        bounds.append(float(np.abs([low, high]).max()))
    return bounds


def _enclosing_lines(layer: Dense, least: np.ndarray, most: np.ndarray) -> tuple[np.ndarray, ...]:
    """The slope and the two intercepts of parallel lines that hold each activation between them."""
    slope = np.zeros(len(least))
    if layer.is_scalable:
        rise = layer.activate(most) - layer.activate(least)
        np.divide(rise, most - least, out=slope, where=most > least)
    sums = np.array([least, most, np.clip(0, least, most)])  # Such a layer bends only at 0.
    gaps = layer.activate(sums) - slope * sums
    return slope, gaps.min(axis=0), gaps.max(axis=0)
