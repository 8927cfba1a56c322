"""Trial runs on the training rows, which settle what no formula can: the start, and the rate."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from gateprop.data import Examples
from gateprop.defaults.table_facts import SHORT_TABLE
from gateprop.golden.learning.epochs import reaches_goal
from gateprop.golden.learning.plan import Plan
from gateprop.golden.learning.row_order import epoch_order
from gateprop.model import Model
from gateprop.training.cross_validation import Trial, cross_validate, trained_copy
from gateprop.training.verdict import guessing_error

_GENTLER, _BOLDER = 1 / 8, 3  # Times the usual rate.
_FOLDS = 3
_ROWS_TO_VALIDATE = range(30, SHORT_TABLE + 1)
_MOST_STARTS = 16
_MOST_WORK = 400_000_000  # Samples times weights, over all the trials: about a second.

# For the rate of an imported network.
_IMPORT_FOLDS = 5  # Each is held out in turn, as far as the work allows.
_FEWEST_IMPORT_ROWS = 250
_MOST_IMPORT_WORK = 1 << 29  # To try one rate. Long runs care less about the rate.
_MOST_DOUBLINGS = 3
# Of the plan's rate, in any epoch. Past it a classifier can pass every trial and then fall apart.
_MOST_CLASS_FACTOR = 2
_CLEAR_GAIN = 0.98  # Of the error.


def affordable_runs(model: Model, rows: Examples) -> int:
    work = model.plan.epochs * len(rows) * model.network.weight_count
    return min(_MOST_WORK // work, _MOST_STARTS)


def best_start(starts: Iterable[Model], rows: Examples) -> int:
    """Which is the first to reach its goal, or else comes nearest. Some end in a local minimum."""
    errors = []
    for index, model in enumerate(starts):
        last = trained_copy(model, rows)[1]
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
    folds = [epoch_order(0, 0, len(rows)) % _FOLDS == fold for fold in range(_FOLDS)]
    gentle = cross_validate(replace(model, plan=brief), rows, folds)
    # A small error leaves little to gain. Near a guess's, no rate has begun to learn.
    if not 0.2 < gentle.errors.mean() / max(guessing_error(model, rows), 1e-12) < 0.98:
        return None
    usual = cross_validate(model, rows, folds)
    if _beats(gentle, usual, model):
        return gentler
    if not (model.encoding.has_classes and _beats(usual, gentle, model)):
        return None
    return bolder if _beats(cross_validate(at_rate(bolder), rows, folds), usual, model) else None


def _beats(trial: Trial, other: Trial, model: Model) -> bool:
    """By more than chance would, and with no more rows in the wrong class."""
    gains = other.errors - trial.errors
    # A few large errors swell the standard error of a quantity, and would hide real gains.
    standard_errors = 1 if model.encoding.has_classes else 0.5
    clearly = gains.mean() > standard_errors * gains.std() / np.sqrt(len(gains))
    return bool(clearly and trial.mistakes <= other.mistakes)


def plan_for_run(model: Model, rows: Examples, epochs: int) -> Plan:
    """For `epochs` more epochs. An import's rate is doubled, or halved, as long as that helps.

    The leverage puts it near the best. A large drift wants larger steps, and noise smaller ones.
    """
    plan = model.plan.ending_at(len(model.history) + epochs)
    work = epochs * len(rows) * model.network.weight_count
    if not (
        plan.follows_rows and len(rows) >= _FEWEST_IMPORT_ROWS and 0 < work <= _MOST_IMPORT_WORK
    ):
        return plan
    highest = float(model.network.rate.real(model.network.rate.highest))
    if model.encoding.has_classes:
        decayed = plan.rate / plan.rate_at(len(model.history))
        highest = min(highest, _MOST_CLASS_FACTOR * plan.rate * decayed)
    folds = np.random.RandomState(0).permutation(len(rows)) % _IMPORT_FOLDS

    @functools.cache
    def error(rate: float) -> float:
        if rate > highest:
            return np.inf
        held = [folds == fold for fold in range(min(_IMPORT_FOLDS, _MOST_IMPORT_WORK // work))]
        tried = replace(model, plan=replace(plan, rate=rate))
        return float(cross_validate(tried, rows, held, epochs).errors.sum())

    for factor in (2, 0.5):
        rate = plan.rate
        for _ in range(_MOST_DOUBLINGS):
            if error(factor * rate) >= _CLEAR_GAIN * error(rate):
                break
            rate *= factor
        if rate != plan.rate:
            return replace(plan, rate=rate)
    return plan
