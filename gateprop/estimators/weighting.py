"""`sample_weight`. A row of weight 2.4 is presented three times an epoch, at 0.8 of the rate.

One step at 2.4 times the rate could overshoot, and boosting makes weights of hundreds.
"""

from typing import Any, NamedTuple

import numpy as np

from gateprop.errors import InputError

_LARGEST_MEAN_COUNT = 10
_LARGEST_WEIGHT = 10_000


class Batch(NamedTuple):
    inputs: Any  # An array or a DataFrame.
    targets: np.ndarray
    rate_shares: np.ndarray | None = None  # None if every row has the whole rate.


def weighted(inputs: Any, targets: np.ndarray, sample_weight: Any, *, relative: bool) -> Batch:
    """`relative` weights are scaled to a mean of 1, unless they look like counts of repeats."""
    if sample_weight is None:
        return Batch(inputs, targets)
    weights = _checked(sample_weight, len(targets))
    if len(inputs) != len(targets):
        raise InputError(f"there are {len(inputs):,} rows of inputs but {len(targets):,} targets")
    mean = weights[weights > 0].mean()
    if relative and ((weights % 1).any() or mean > _LARGEST_MEAN_COUNT):
        weights = np.round(weights / mean, 9)  # So that equal weights become exactly 1.
    elif weights.max() > _LARGEST_WEIGHT and not relative:
        raise InputError(f"in partial_fit a sample_weight is at most {_LARGEST_WEIGHT:,}")
    repeats = np.ceil(weights).astype(np.int64)
    rows = np.repeat(np.arange(len(weights)), repeats)
    shares = weights[rows] / repeats[rows]
    repeated = getattr(inputs, "iloc", inputs)[rows]
    return Batch(repeated, targets[rows], None if (shares == 1).all() else shares)


def _checked(sample_weight: Any, rows: int) -> np.ndarray:
    try:
        weights = np.asarray(sample_weight, np.float64)
    except (TypeError, ValueError):
        raise InputError("sample_weight must hold numbers") from None
    if weights.shape not in ((), (rows,)):
        raise InputError(f"sample_weight needs the shape ({rows},), not {weights.shape}")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError("a sample_weight cannot be negative, missing or infinite")
    if not weights.any():
        raise InputError("sample_weight must contain at least one non-zero number")
    return np.broadcast_to(weights, rows)
