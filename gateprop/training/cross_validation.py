"""How a model would do, once trained, on rows that it has not learned from."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gateprop.data import Examples
from gateprop.golden.learning.epochs import Fit, fit, rows_right
from gateprop.golden.network.learner import FixedLearner, Pass
from gateprop.model import Model
from gateprop.training.learner_rows import TrainingRows


class Trial(NamedTuple):
    errors: np.ndarray  # Each held-out row's, squared.
    mistakes: int  # Rows given the wrong class.


def cross_validate(
    model: Model, rows: Examples, folds: Iterable[np.ndarray], epochs: int | None = None
) -> Trial:
    """Each fold marks the rows to hold out, while a copy of the model learns from the others."""
    errors, mistakes = [], 0
    for held in folds:
        learner = trained_copy(model, rows.take(~held), epochs)[0]
        for block in rows.take(held).blocks():
            sums, outputs = learner.predict(block.inputs)
            errors.append(np.square(outputs - model.targets_for(block.targets)).sum(axis=1))
            if model.encoding.has_classes:
                right = rows_right(sums, block.targets, one_hot=rows.class_indices is not None)
                mistakes += int(np.count_nonzero(~right))
    return Trial(np.concatenate(errors), mistakes)


def trained_copy(
    model: Model, rows: Examples, epochs: int | None = None
) -> tuple[FixedLearner, Pass]:
    """A learner that has gone on from the model, and its last epoch."""
    learner = FixedLearner(model.network, model.latest_state)
    earlier, learned = Fit(model.history, model.state.weights), TrainingRows(model, rows, learner)
    done = fit(learner, learned, model.plan, model.state.seed, epochs=epochs, earlier=earlier)
    return learner, done.history[-1]
