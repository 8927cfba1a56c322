"""The rows that a report looks at: few enough that its cost does not grow with the data."""

import numpy as np

from gateprop.data import Examples
from gateprop.golden.learning.row_order import epoch_order
from gateprop.golden.network.reference import FloatLearner
from gateprop.training import Training

_MULTIPLIES = 2_000_000_000  # For one pass of inference.
_FEWEST_ROWS, _MOST_ROWS = 200, 10_000


def sample(rows: Examples, count: int) -> Examples:
    """At most `count` rows, the same on every call. Shuffled, since files are often sorted."""
    if len(rows) <= count:
        return rows
    return rows.take(np.sort(epoch_order(0, 0, len(rows))[:count]))


def judged_rows(training: Training) -> Examples:
    """The test rows, or the training rows if there are none; of very many, a sample."""
    dataset = training.dataset
    affordable = _MULTIPLIES // training.model.network.weight_count
    count = min(max(affordable, _FEWEST_ROWS), _MOST_ROWS)
    return sample(dataset.test if len(dataset.test) else dataset.train, count)


def describe_rows(training: Training, rows: Examples) -> str:
    dataset = training.dataset
    if dataset.truth_table:
        kind, total = "rows of the truth table", len(dataset.train)
    elif len(dataset.test):
        kind, total = "test rows", len(dataset.test)
    else:
        kind, total = "training rows", len(dataset.train)
    return f"the {total:,} {kind}" if len(rows) == total else f"{len(rows):,} of the {kind}"


def float_twin(training: Training) -> FloatLearner:
    """The network that was trained beside the model, in float."""
    if training.float_fit is None:
        raise ValueError("a report needs training with compare_float=True")
    return FloatLearner(training.model.network, training.float_fit.weights)
