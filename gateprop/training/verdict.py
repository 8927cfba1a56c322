"""How a run of training ended: whether it converged and, if not, why. See docs/training.md."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gateprop.data import Examples
from gateprop.defaults.rate_and_epochs import RATE_FALL
from gateprop.defaults.table_facts import states_logic_function
from gateprop.golden.network.learner import Pass
from gateprop.golden.network.state import Weights
from gateprop.model import Model
from gateprop.scoring import score

_FEWEST_TO_JUDGE = 4  # Epochs.
_FEWEST_TO_OSCILLATE = 50

# Errors, as shares of a guess's.
_NEGLIGIBLE = 0.02
_NO_CHANGE = 0.04
_SMALL = 0.1
_NEAR_A_GUESS = 0.9
_DIVERGED = 1.5


class Outcome(enum.Enum):
    """How training ended, and what to tell the user."""

    CONVERGED = "converged"
    OSCILLATING = (
        "did not converge: the weights oscillate, as when no line separates the classes, "
        "so the best were kept"
    )
    SATURATED = "did not converge: the weights saturated; use more weight bits or a lower rate"
    FROZEN = "did not converge: the deltas round to zero, so learning froze; use more delta bits"
    STUCK = (
        "did not converge: a layer's weights no longer move; "
        "try more weight bits, dither, a smaller dead zone or another rate"
    )
    DECAYED = "did not converge: the rate decayed away first; use a smaller decay"
    STALLED = (
        "did not converge: descent stalled; try more epochs, more hidden units, or another seed"
    )
    DIVERGED = "did not converge: the error is above a guess's; try another rate or wider formats"
    DELAYED = (
        "did not converge: the rate is too high for the update delay, though it works with none; "
        "use a lower rate, or a shorter delay"
    )
    UNFINISHED = "did not converge: the error has not levelled off yet; try more epochs"


@dataclass(frozen=True, eq=False, kw_only=True)
class Run:
    """What there is to judge."""

    model: Model  # As the run left it.
    rows: Examples  # What it learned from.
    first_epoch: int
    before_last_epoch: Weights
    weights_saturated: bool


def judge(run: Run) -> Outcome:
    model = run.model
    if run.first_epoch == len(model.history):
        return Outcome.UNFINISHED
    if model.network.is_perceptron:
        return _judge_perceptron(run)
    exact = model.encoding.has_classes and states_logic_function(run.rows)
    if exact and getattr(score(model.encoding, run.rows, model.evaluate), "accuracy", 0) == 1:
        return Outcome.CONVERGED

    guess = guessing_error(model, run.rows)
    if not guess:  # All the targets are alike, as in a batch of one row.
        return Outcome.UNFINISHED
    errors = np.array([epoch.error for epoch in model.history])
    if not exact and errors[-1] <= _NEGLIGIBLE * guess and len(errors) >= _FEWEST_TO_JUDGE:
        return Outcome.CONVERGED
    # Earlier epochs count only if this run took up where they left off, as on the same rows.
    first = run.first_epoch
    if first and abs(errors[first] - errors[first - 1]) <= _NO_CHANGE * guess:
        first = 0
    if len(errors) - first < _FEWEST_TO_JUDGE:
        return Outcome.UNFINISHED
    # A rate that is far too high also ends with no weight moving, but at the ends of the range.
    blew_up = run.weights_saturated and errors[-1] > _DIVERGED * guess
    return (None if blew_up else _obstacle(run)) or _judge_curve(model, errors, first, guess, exact)


def does_far_better(trial: Sequence[Pass], run: Run) -> bool:
    """Whether a short `trial` beat a guess and the whole `run`, with half its error so far."""
    if not trial:
        return False
    history, guess = run.model.history, guessing_error(run.model, run.rows)
    then, in_the_end = history[run.first_epoch + len(trial) - 1].error, history[-1].error
    return trial[-1].error < min(guess, then / 2, in_the_end)


def _obstacle(run: Run) -> Outcome | None:
    """Whatever in the number formats keeps the network from learning, though it has errors left."""
    model, network = run.model, run.model.network
    last_rate = model.plan.rate_at(len(model.history) - 1)
    # Half of a delta's last place rounds to zero, and a delta is the rate times the error.
    largest_lost_error = 0.5 / network.layers[-1].delta.one / last_rate
    if largest_lost_error > 0.25:
        return Outcome.DECAYED if _has_decayed_away(model) else Outcome.FROZEN
    layers = zip(network.matrices, run.before_last_epoch, model.state.weights, strict=True)
    if any(stage.learns and np.array_equal(before, after) for stage, before, after in layers):
        return Outcome.STUCK
    return None


def _judge_curve(
    model: Model, errors: np.ndarray, first: int, guess: float, exact: bool
) -> Outcome:
    """From the errors of the epochs from `first` on."""
    plan, epochs = model.plan, len(errors) - first
    rates = [plan.rate_at(epoch) for epoch in range(first, len(errors))]
    before, latest = _last_quarters(errors[first:], rates)
    # A slow descent gains little in a quarter, but much of all that it has gained.
    gained = (errors[first] if first else guess) - latest
    least_gain = np.clip(0.2 * gained, 0.01 * guess, _NO_CHANGE * max(guess, latest))
    falling = before - latest > least_gain

    far_off = not latest <= _DIVERGED * guess + plan.goal  # Written so as to catch NaN.
    if far_off and not (falling and epochs < plan.epochs):
        return Outcome.DIVERGED
    if not falling and latest > _SMALL * guess and _share_at_range_ends(model) > 0.1:
        return Outcome.SATURATED
    # Real data has noise, so its error levels off above zero; but below a guess's.
    if not (falling or exact) and max(latest, errors[-1]) <= _NEAR_A_GUESS * guess:
        return Outcome.CONVERGED
    if _has_decayed_away(model):
        return Outcome.DECAYED
    # Descent often starts on a plateau, so a short run has not shown that it is stuck.
    if falling or epochs < plan.epochs / 4:
        return Outcome.UNFINISHED
    return Outcome.STALLED


def _judge_perceptron(run: Run) -> Outcome:
    corrections = [epoch.corrections for epoch in run.model.history[run.first_epoch :]]
    if not corrections[-1]:
        return Outcome.CONVERGED
    if run.weights_saturated:
        return Outcome.SATURATED
    if len(corrections) < max(min(run.model.plan.epochs, _FEWEST_TO_OSCILLATE), _FEWEST_TO_JUDGE):
        return Outcome.UNFINISHED
    before, latest = _last_quarters(np.array(corrections), [1.0] * len(corrections))
    return Outcome.UNFINISHED if latest < 0.75 * before else Outcome.OSCILLATING


def guessing_error(model: Model, rows: Examples) -> float:
    """The squared error of always answering with the mean target."""
    if rows.class_indices is None:
        return float(model.targets_for(rows.targets).var(axis=0).sum())
    shares = np.bincount(rows.class_indices) / len(rows)
    no, yes = model.targets_for(np.array([0.0, 1.0]))
    return float((yes - no) ** 2 * (shares * (1 - shares)).sum())


def _has_decayed_away(model: Model) -> bool:
    """Whether a given decay left under half of the rate that the usual one would."""
    plan = model.plan
    last_rate = plan.rate_at(len(model.history) - 1)
    return not plan.decay_epochs and last_rate < plan.rate / (1 + RATE_FALL) / 2


def _share_at_range_ends(model: Model) -> float:
    """The largest share, in any layer, of weights within 2% of the end of their range."""
    layers = zip(model.network.matrices, model.state.weights, strict=True)
    return max(float(np.mean(abs(raw) >= 0.98 * stage.weight.highest)) for stage, raw in layers)


def _last_quarters(values: np.ndarray, rates: Sequence[float]) -> tuple[float, float]:
    """The means of the last quarter but one, and of the last. Each has an epoch or more.

    Epochs count by their rate: a curve that is flat only since the rate fell has not levelled off.
    """
    done = (np.cumsum(rates) - np.divide(rates, 2)) / sum(rates)  # Halfway through each epoch.
    last = min(int(np.searchsorted(done, 0.75, "right")), len(values) - 1)
    before = min(int(np.searchsorted(done, 0.5, "right")), last - 1)
    return float(values[before:last].mean()), float(values[last:].mean())
