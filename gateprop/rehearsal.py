"""Trial runs on small tables, which settle what no formula can. They see only training rows."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gateprop.data import Examples
from gateprop.defaults.table_facts import SHORT_TABLE
from gateprop.golden.learning.epochs import fit, reaches_goal, rows_right
from gateprop.golden.learning.plan import Plan
from gateprop.golden.learning.row_order import epoch_order
from gateprop.golden.network.learner import FixedLearner, Pass
from gateprop.model import Model
from gateprop.training_rows import TrainingRows
from gateprop.verdict import guessing_error

_GENTLER, _BOLDER = 1 / 8, 3  # Times the usual rate.
_FOLDS = 3
_ROWS_TO_VALIDATE = range(30, SHORT_TABLE + 1)
_MOST_STARTS = 16
_MOST_WORK = 400_000_000  # Samples times weights, over all the trials: about a second.


def affordable_runs(model: Model, rows: Examples) -> int:
    work = model.plan.epochs * len(rows) * model.network.weight_count
    return min(_MOST_WORK // work, _MOST_STARTS)


def best_start(starts: Iterable[Model], rows: Examples) -> int:
    """Which is the first to reach its goal, or else comes nearest. Some end in a local minimum."""
    errors = []
    for index, model in enumerate(starts):
        last = _trained(model, rows)[1]
        if reaches_goal(last, model.plan):
            return index
        errors.append(last.error)
    return int(np.argmin(errors))


def best_rate(model: Model, at_rate: Callable[[float], Model], rows: Examples) -> float | None:
    """A rate that does clearly better than the model's on rows that it did not learn from.

    Short noisy tables overfit at the usual rate, and some hard ones are not learned in time.
    """
    plan = model.plan
    if len(rows) not in _ROWS_TO_VALIDATE or affordable_runs(model, rows) < 2 * _FOLDS:
        return None
    gentler, bolder = (float(f"{plan.rate * factor:.2g}") for factor in (_GENTLER, _BOLDER))
    # A quarter of the epochs at four times the gentler rate go as far, and take less time.
    brief = Plan(rate=4 * gentler, decay=4 * plan.decay, epochs=plan.epochs // 4)
    gentle = _cross_validated(replace(model, plan=brief), rows)
    # A small error leaves little to gain. Near a guess's, no rate has begun to learn.
    if not 0.2 < gentle.errors.mean() / max(guessing_error(model, rows), 1e-12) < 0.98:
        return None
    usual = _cross_validated(model, rows)
    if gentle.beats(usual):
        return gentler
    is_hard = model.encoding.has_classes and usual.beats(gentle)
    return bolder if is_hard and _cross_validated(at_rate(bolder), rows).beats(usual) else None


class _Trial(NamedTuple):
    errors: np.ndarray  # Each row's, squared.
    mistakes: int
    caution: float  # How many standard errors a gain must pass.

    def beats(self, other: "_Trial") -> bool:
        """By more than chance would, and with no more rows in the wrong class."""
        gains = other.errors - self.errors
        clearly = gains.mean() > self.caution * gains.std() / np.sqrt(len(gains))
        return bool(clearly and self.mistakes <= other.mistakes)


def _cross_validated(model: Model, rows: Examples) -> _Trial:
    """Each row is answered by a network that learned only from the other folds."""
    folds = epoch_order(0, 0, len(rows)) % _FOLDS
    sums, outputs = np.empty((2, len(rows), rows.outputs))
    for held in (folds == fold for fold in range(_FOLDS)):
        sums[held], outputs[held] = _trained(model, rows.take(~held))[0].predict(rows.inputs[held])
    errors = np.square(outputs - model.targets_for(rows.targets)).sum(axis=1)
    if not model.encoding.has_classes:
        # A few large errors swell the standard error of a quantity, and would hide real gains.
        return _Trial(errors, 0, caution=0.5)
    right = rows_right(sums, rows.targets, one_hot=rows.class_indices is not None)
    return _Trial(errors, int(np.count_nonzero(~right)), caution=1)


def _trained(model: Model, rows: Examples) -> tuple[FixedLearner, Pass]:
    learner = FixedLearner(model.network, model.state)
    done = fit(learner, TrainingRows(model, rows, learner), model.plan, model.state.seed)
    return learner, done.history[-1]
