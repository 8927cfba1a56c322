"""Whether a perceptron's classes overlap, so that its plain rule can never converge."""

import numpy as np

from gateprop.data import Examples

_MOST_ROWS = 20_000
_MOST_WORK = 500_000_000  # Rows times outputs times inputs squared: about two seconds.
_ROUNDING = 1e-9


def classes_overlap(rows: Examples) -> bool:
    """Whether, for some output, no line has "yes" on one side and "no" on the other.

    A large table is judged by an even spread of its rows, so `False` proves nothing. One
    that is too wide for a telling spread is taken to overlap.
    """
    affordable = _MOST_WORK // (rows.outputs * rows.inputs.shape[1] ** 2)
    # Some line separates almost any two rows an input, and seldom many more (Cover, 1965).
    if affordable <= 2 * rows.inputs.shape[1] < len(rows):
        return True
    spread = rows.take(slice(None, None, -(-len(rows) // min(max(affordable, 1), _MOST_ROWS))))
    points = np.insert(spread.inputs.astype(np.float64), 0, 1, axis=1)
    classes = spread.class_indices
    answers = (
        spread.targets[:, output] > 0 if classes is None else classes == output
        for output in range(rows.outputs)
    )
    return any(_surround_origin(points.T * np.where(yes, 1, -1)) for yes in answers)


def _surround_origin(points: np.ndarray) -> bool:
    """Whether some weighted mean of the columns is zero. If not, a line passes them all by."""
    from scipy.optimize import nnls  # Only a perceptron waits for it to load.

    with_total = np.insert(points, 0, 1, axis=0)
    try:
        return bool(nnls(with_total, np.arange(len(with_total)) == 0)[1] < _ROUNDING)
    except RuntimeError:  # It ran out of iterations.
        return False
