"""The plan for one run of training. An import's rate is tried out first.

The leverage puts that rate near the best. What is left depends on the targets: a large drift wants
larger steps, and noise wants smaller ones.
"""

import functools
from dataclasses import replace

import numpy as np

from gateprop.data import Examples
from gateprop.golden.learning.epochs import Fit, fit
from gateprop.golden.learning.plan import Plan
from gateprop.golden.network.learner import FixedLearner
from gateprop.model import Model
from gateprop.training_rows import TrainingRows

_FOLDS = 5  # Each is held out in turn, as far as the work allows.
_FEWEST_ROWS = 250
_MOST_WORK = 1 << 29  # Samples times weights, to try one rate. Long runs care less about the rate.
_MOST_DOUBLINGS = 3
# Of the plan's rate, in any epoch. Past it a classifier can pass every trial and then fall apart.
_MOST_CLASS_FACTOR = 2
_CLEAR_GAIN = 0.98  # Of the error.


def plan_for_run(model: Model, rows: Examples, epochs: int) -> Plan:
    """For `epochs` more epochs. An import's rate is doubled, or halved, as long as that helps."""
    plan = model.plan.ending_at(len(model.history) + epochs)
    work = epochs * len(rows) * model.network.weight_count
    if not (plan.follows_rows and len(rows) >= _FEWEST_ROWS and 0 < work <= _MOST_WORK):
        return plan
    highest = float(model.network.rate.real(model.network.rate.highest))
    if model.encoding.has_classes:
        decayed = plan.rate / plan.rate_at(len(model.history))
        highest = min(highest, _MOST_CLASS_FACTOR * plan.rate * decayed)
    folds = np.random.RandomState(0).permutation(len(rows)) % _FOLDS

    @functools.cache
    def error(rate: float) -> float:
        if rate > highest:
            return np.inf
        return sum(
            _error_after(model, replace(plan, rate=rate), epochs, rows, folds == fold)
            for fold in range(min(_FOLDS, _MOST_WORK // work))
        )

    for factor in (2, 0.5):
        rate = plan.rate
        for _ in range(_MOST_DOUBLINGS):
            if error(factor * rate) >= _CLEAR_GAIN * error(rate):
                break
            rate *= factor
        if rate != plan.rate:
            return replace(plan, rate=rate)
    return plan


def _error_after(model: Model, plan: Plan, epochs: int, rows: Examples, held: np.ndarray) -> float:
    """The squared error on the rows `held` out, after learning from the others."""
    learner = FixedLearner(model.network, model.latest_state)
    learned = TrainingRows(model, rows.take(~held), learner)
    earlier = Fit(model.history, model.state.weights)
    fit(learner, learned, plan, model.state.seed, epochs=epochs, earlier=earlier)
    return sum(
        np.square(learner.predict(block.inputs)[1] - model.targets_for(block.targets)).sum()
        for block in rows.take(held).blocks()
    )
