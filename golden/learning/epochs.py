"""Passes over the data: their order, the rate's decay, when to stop, and the pocket rule."""

import enum
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

from gateprop.errors import InputError
from gateprop.golden.network.shape import Network
from gateprop.golden.network.state import Weights

if TYPE_CHECKING:
    from gateprop.golden.network.learner import Pass

MAX_EPOCHS = 1_000_000
_FEWEST_TO_JUDGE = 4  # Epochs.
_FEWEST_TO_OSCILLATE = 50
_KEYS_AT_ONCE = 1024  # A truth table's epochs take less time than a call to NumPy.


class Learner(Protocol):
    """`FixedLearner` or `FloatLearner`."""

    network: Network

    @property
    def weights(self) -> Weights: ...

    def learn(
        self, inputs: np.ndarray, targets: np.ndarray, order: np.ndarray, rate: float
    ) -> "Pass": ...

    def settle(self) -> None: ...

    def infer(
        self, inputs: np.ndarray, weights: Weights | None = None
    ) -> tuple[np.ndarray, np.ndarray]: ...


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Nothing here depends on how training is cut into runs, so a resumed one goes on exactly."""

    rate: float
    decay: float = 0.0  # Epoch e, counted from 0, learns at `rate / (1 + decay * e)`.
    epochs: int  # How many to run, unless told otherwise or `goal` is reached.
    goal: float = 0.0  # An epoch with no mistake and at most this error ends training.

    def __post_init__(self) -> None:
        if not 0 < self.rate < math.inf:
            raise InputError(f"the rate must be above 0, not {self.rate}")
        if not (0 <= self.decay < math.inf and 0 <= self.goal < math.inf):
            raise InputError("the rate's decay and the error's goal cannot be negative")
        check_epochs(self.epochs)

    def rate_at(self, epoch: int) -> float:
        return self.rate / (1 + self.decay * epoch)


class Outcome(enum.Enum):
    """How training ended, and what to tell the user."""

    CONVERGED = "converged"
    OSCILLATING = (
        "did not converge: the weights oscillate, as when no line separates the classes, "
        "so the best were kept"
    )
    SATURATED = "did not converge: the weights saturated; use more weight bits or a lower rate"
    STALLED = "did not converge: descent stalled; try another seed, rate or more hidden units"
    DIVERGED = "did not converge: the error is above a guess's; try another rate or wider formats"
    UNFINISHED = "did not converge: the error has not levelled off yet; try more epochs"


def check_epochs(epochs: int) -> None:
    if not 0 <= epochs <= MAX_EPOCHS:
        raise InputError(f"epochs must lie between 0 and {MAX_EPOCHS:,}, not {epochs}")


def epoch_order(seed: int, epoch: int, rows: int) -> np.ndarray:
    return next(epoch_orders(seed, range(epoch, epoch + 1), rows))


def epoch_orders(seed: int, epochs: range, rows: int) -> Iterator[np.ndarray]:
    """The rows sorted by a hash (SplitMix64's), so that no library's generator can change it."""
    at_once = _KEYS_AT_ONCE // (rows + 1) + 1
    for first in range(0, len(epochs), at_once):
        numbers = np.array(epochs[first : first + at_once], np.uint64) + np.uint64(seed << 32)
        keys = _mix(numbers)[:, None] + np.arange(rows, dtype=np.uint64)
        yield from np.argsort(_mix(keys))


def _mix(words: np.ndarray) -> np.ndarray:
    words = (words + 1) * 0x9E3779B97F4A7C15
    words = (words ^ (words >> 30)) * 0xBF58476D1CE4E5B9
    words = (words ^ (words >> 27)) * 0x94D049BB133111EB
    return words ^ (words >> 31)


@dataclass(frozen=True, eq=False)
class Fit:
    history: tuple["Pass", ...]  # With the epochs of earlier runs.
    weights: Weights  # To predict with: the latest, or a perceptron's best.


def fit(
    learner: Learner,
    inputs: np.ndarray,
    targets: np.ndarray,
    plan: Plan,
    seed: int,
    *,
    epochs: int | None = None,
    earlier: Fit | None = None,
    before_epoch: Callable[[int], None] | None = None,
) -> Fit:
    """Learn for `epochs` more epochs, or else as the plan says.

    A perceptron always stops after a pass without a correction, since nothing changes after it.
    """
    history = list(earlier.history) if earlier else []
    pocket = None
    if learner.network.is_perceptron:
        pocket = _Pocket(learner, inputs, targets, earlier.weights if earlier else learner.weights)
    count = plan.epochs if epochs is None else epochs
    check_epochs(count)
    numbers = range(len(history), len(history) + count)
    for epoch, order in zip(numbers, epoch_orders(seed, numbers, len(inputs)), strict=True):
        if before_epoch:
            before_epoch(epoch)
        history.append(latest := learner.learn(inputs, targets, order, plan.rate_at(epoch)))
        learner.settle()
        if pocket and not latest.corrections:
            return Fit(tuple(history), learner.weights)
        if pocket:
            pocket.offer(learner.weights)
        elif epochs is None and not latest.mistakes and latest.error <= plan.goal:
            break
    return Fit(tuple(history), pocket.weights if pocket else learner.weights)


class _Pocket:
    """The weights that have got the most rows right at the end of a pass; the later on a tie."""

    def __init__(
        self, learner: Learner, inputs: np.ndarray, targets: np.ndarray, weights: Weights
    ) -> None:
        self._learner, self._inputs, self._targets = learner, inputs, targets
        self._one_hot = targets.shape[1] > 1 and bool(((targets > 0).sum(axis=1) == 1).all())
        self.weights, self._right = weights, -1
        self.offer(weights)

    def offer(self, weights: Weights) -> None:
        sums, _ = self._learner.infer(self._inputs, weights)
        right = int(rows_right(sums, self._targets, one_hot=self._one_hot).sum())
        if right >= self._right:
            self.weights, self._right = weights, right


def rows_right(sums: np.ndarray, targets: np.ndarray, *, one_hot: bool) -> np.ndarray:
    """Per row: the winning class is the target's, or without `one_hot`, every output is right."""
    if one_hot:
        return sums.argmax(axis=1) == targets.argmax(axis=1)
    return ((sums >= 0) == (targets > 0)).all(axis=1)


def judge(
    network: Network,
    history: Sequence["Pass"],
    plan: Plan,
    *,
    guessing_error: float,
    must_be_exact: bool,
    all_right: bool,
    weights_saturated: bool,
) -> Outcome:
    """`guessing_error` is the error of always answering with the mean target."""
    if not history:
        return Outcome.UNFINISHED
    if network.is_perceptron:
        return _judge_perceptron(history, plan, weights_saturated)
    if must_be_exact and all_right:
        return Outcome.CONVERGED
    if len(history) < _FEWEST_TO_JUDGE:
        return Outcome.UNFINISHED

    before, latest = _last_quarters([epoch.error for epoch in history])
    falling = before - latest > 0.03 * max(guessing_error, latest)
    far_off = not latest <= 1.5 * guessing_error + plan.goal  # Written so as to catch NaN.
    if far_off and not (falling and len(history) < plan.epochs):
        return Outcome.DIVERGED
    if falling:
        return Outcome.UNFINISHED
    # Real data has noise, so its error levels off above zero; but below a guess's.
    if not must_be_exact and latest <= 0.95 * guessing_error:
        return Outcome.CONVERGED
    # Descent often starts on a plateau, so a short run has not shown that it is stuck.
    return Outcome.STALLED if len(history) >= plan.epochs / 4 else Outcome.UNFINISHED


def _judge_perceptron(history: Sequence["Pass"], plan: Plan, weights_saturated: bool) -> Outcome:
    if not history[-1].corrections:
        return Outcome.CONVERGED
    if weights_saturated:
        return Outcome.SATURATED
    if len(history) < max(min(plan.epochs, _FEWEST_TO_OSCILLATE), _FEWEST_TO_JUDGE):
        return Outcome.UNFINISHED
    before, latest = _last_quarters([epoch.corrections for epoch in history])
    return Outcome.UNFINISHED if latest < 0.75 * before else Outcome.OSCILLATING


def _last_quarters(values: Sequence[float]) -> tuple[float, float]:
    """The means of the last quarter but one, and of the last."""
    quarter = len(values) // 4
    return float(np.mean(values[-2 * quarter : -quarter])), float(np.mean(values[-quarter:]))
