"""Passes over the training rows: when they stop, and which weights are kept."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from gateprop.golden.learning.plan import Plan
from gateprop.golden.learning.row_order import epoch_orders
from gateprop.golden.network.learner import Pass
from gateprop.golden.network.shape import Network
from gateprop.golden.network.state import Weights


class Learner(Protocol):
    """`FixedLearner` or `FloatLearner`."""

    network: Network

    @property
    def weights(self) -> Weights: ...

    def learn(
        self, inputs: np.ndarray, targets: np.ndarray, order: np.ndarray, rate: float | np.ndarray
    ) -> Pass: ...

    def settle(self) -> None: ...

    def infer(
        self, inputs: np.ndarray, weights: Weights | None = None
    ) -> tuple[np.ndarray, np.ndarray]: ...


class Block(NamedTuple):
    """Rows in a learner's own numbers."""

    inputs: np.ndarray
    targets: np.ndarray
    order: np.ndarray
    rate_shares: float | np.ndarray = 1.0  # How much of the rate each row learns at.


class Rows(Protocol):
    """Training rows, which may have too many targets to hold at once."""

    one_hot: bool  # Whether exactly one of each row's several targets says "yes".

    def __len__(self) -> int: ...

    def blocks(self, order: np.ndarray, epoch: int) -> Iterable[Block]: ...


@dataclass(frozen=True, eq=False)
class Fit:
    history: tuple[Pass, ...]  # With the epochs of earlier runs.
    weights: Weights  # To predict with: the latest, or a perceptron's best.


def fit(
    learner: Learner,
    rows: Rows,
    plan: Plan,
    seed: int,
    *,
    epochs: int | None = None,
    earlier: Fit | None = None,
    first_epoch: int | None = None,
    before_epoch: Callable[[int], None] | None = None,
) -> Fit:
    """Learn for `epochs` more epochs, or else as the plan says.

    They are numbered from `first_epoch`, or else on from those in `earlier`.
    A perceptron always stops after a pass without a correction, since nothing changes after it.
    """
    history = list(earlier.history) if earlier else []
    pocket = None
    if learner.network.is_perceptron:
        pocket = _Pocket(learner, rows, earlier.weights if earlier else learner.weights)
    first = len(history) if first_epoch is None else first_epoch
    numbers = range(first, first + (plan.epochs if epochs is None else epochs))
    orders = epoch_orders(seed, numbers, len(rows), learner.network.front_end.taps)
    for epoch, order in zip(numbers, orders, strict=True):
        if before_epoch:
            before_epoch(epoch)
        history.append(latest := _learn_once(learner, rows, order, epoch, plan.rate_at(epoch)))
        if pocket and not latest.corrections:
            return Fit(tuple(history), learner.weights)
        if pocket:
            pocket.offer(learner.weights)
        elif epochs is None and reaches_goal(latest, plan):
            break
    return Fit(tuple(history), pocket.weights if pocket else learner.weights)


def reaches_goal(epoch: Pass, plan: Plan) -> bool:
    return not epoch.mistakes and epoch.error <= plan.goal


def _learn_once(learner: Learner, rows: Rows, order: np.ndarray, epoch: int, rate: float) -> Pass:
    mistakes, corrections, error = 0, 0, 0.0
    for block in rows.blocks(order, epoch):
        done = learner.learn(block.inputs, block.targets, block.order, rate * block.rate_shares)
        mistakes, corrections = mistakes + done.mistakes, corrections + done.corrections
        error += done.error * (len(block.order) / len(order))
    learner.settle()
    return Pass(mistakes, corrections, error)


class _Pocket:
    """The weights that have got the most rows right at the end of a pass; the later on a tie."""

    def __init__(self, learner: Learner, rows: Rows, weights: Weights) -> None:
        self._learner, self._rows, self._order = learner, rows, np.arange(len(rows))
        self.weights, self._right = weights, -1.0
        self.offer(weights)

    def offer(self, weights: Weights) -> None:
        right = 0.0
        for block in self._rows.blocks(self._order, 0):
            sums, _ = self._learner.infer(block.inputs, weights)
            each = rows_right(sums, block.targets, one_hot=self._rows.one_hot)
            right += float((each * block.rate_shares).sum())
        if right >= self._right:
            self.weights, self._right = weights, right


def rows_right(sums: np.ndarray, targets: np.ndarray, *, one_hot: bool) -> np.ndarray:
    """Per row: the winning class is the target's, or without `one_hot`, every output is right."""
    if one_hot:
        return sums.argmax(axis=1) == targets.argmax(axis=1)
    return ((sums >= 0) == (targets > 0)).all(axis=1)
