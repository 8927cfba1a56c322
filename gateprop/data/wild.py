"""Finds wild cells, such as a 9999 for "no reading" or a slipped decimal point.

One of them would set its column's scale and squeeze all the other cells into one value.
"""

import math

import numpy as np

REACH = 5  # A cell is far if a gap this many times as wide as all the rest cuts it off from them.
_FEWEST_CELLS = 10
_MOST_FAR = 0.1  # A larger share of far cells is a part of the data, unless they are all alike.
_FEW = 6  # Rows. So few cannot be learned from.
_OUTCOME_BINS = 5

Bounds = tuple[float, float]


def tame_bounds(cells: np.ndarray) -> Bounds | None:
    """The bounds outside which cells are far, if any are. A long tail without a gap is not far."""
    cells = cells[~np.isnan(cells)].astype(np.float64)
    if len(cells) <= _FEWEST_CELLS:
        return None
    middle = np.quantile(cells, 0.5, method="lower")
    others = cells[cells != middle]  # A column that is mostly zero shows its spread in the rest.
    if len(others) < _FEWEST_CELLS:
        return None
    quartiles = np.quantile(others, [0.25, 0.75], method="nearest")
    low, high = min(quartiles[0], middle), max(quartiles[1], middle)
    while True:
        bounds = float(low - REACH * (high - low)), float(high + REACH * (high - low))
        far = beyond(cells, bounds)
        if not far.any():
            return None
        near = cells[~far]
        if (near.min(), near.max()) == (low, high):
            return bounds if far.mean() <= _MOST_FAR or _all_alike(cells[far]) else None
        low, high = near.min(), near.max()


def beyond(cells: np.ndarray, bounds: Bounds) -> np.ndarray:
    return (cells < np.float64(bounds[0])) | (cells > np.float64(bounds[1]))


def input_bounds(cells: np.ndarray, rows: np.ndarray, outcomes: np.ndarray) -> Bounds | None:
    """Far cells are wild, unless they vary and go with the target, as a fault's spikes do."""
    bounds = tame_bounds(cells)
    if bounds is None:
        return None
    far = beyond(cells, bounds)
    measured = not _all_alike(cells[far]) and tells_outcome(far[rows], outcomes[rows])
    return None if measured else bounds


def far_targets(cells: np.ndarray) -> tuple[np.ndarray, bool]:
    """The far rows, and whether they are wild: few, or a code that stands for "unknown"."""
    bounds = tame_bounds(cells)
    rows = np.flatnonzero(beyond(cells, bounds) if bounds else ())
    is_code = len(rows) <= _MOST_FAR * len(cells) and _all_alike(cells[rows])
    return rows, len(rows) <= max(_FEW, len(cells) // 100) or is_code


def binned(target: np.ndarray) -> np.ndarray:
    """A quantity as a few outcomes of equal frequency."""
    edges = np.nanquantile(target, np.arange(1, _OUTCOME_BINS) / _OUTCOME_BINS)
    return np.searchsorted(edges, target)


def tells_outcome(marked: np.ndarray, outcomes: np.ndarray) -> bool:
    """Whether the `marked` rows have other outcomes than the rest, well beyond chance.

    This is a G-test, which chance passes less than once in a thousand times.
    """
    if np.count_nonzero(marked) < 3:
        return False
    totals = np.bincount(outcomes)
    inside = np.bincount(outcomes[marked], minlength=len(totals))
    seen = np.array([inside, totals - inside])
    expected = np.outer(seen.sum(axis=1), totals) / len(outcomes)
    statistic = 2 * np.sum(seen[seen > 0] * np.log(seen[seen > 0] / expected[seen > 0]))
    freedom = np.count_nonzero(totals) - 1
    return bool(statistic > freedom + 4 * math.sqrt(2 * freedom) + 5)


def _all_alike(cells: np.ndarray) -> bool:
    return bool((cells == cells[:1]).all())
