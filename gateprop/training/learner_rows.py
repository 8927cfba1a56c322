"""A table's training rows as the numbers that a learner takes."""

from collections.abc import Iterable

import numpy as np

from gateprop.data import Examples
from gateprop.data.examples import row_blocks
from gateprop.golden.learning.epochs import Block
from gateprop.golden.network.learner import FixedLearner
from gateprop.model import Model


class TrainingRows:
    """Raw words for the fixed-point `learner`; without one, real numbers for the float one.

    `rate_shares` has each row's share of the rate.
    """

    def __init__(
        self,
        model: Model,
        rows: Examples,
        learner: FixedLearner | None = None,
        rate_shares: np.ndarray | None = None,
    ) -> None:
        self._model, self._rows, self._learner, self._shares = model, rows, learner, rate_shares
        self._inputs = learner.encode_inputs(rows.inputs) if learner else rows.inputs
        fits_at_once = len(row_blocks(len(rows), rows.outputs)) <= 1
        self._all_targets = self._targets(rows) if fits_at_once else None
        self.one_hot = model.encoding.task == "classify" and rows.outputs > 1

    def __len__(self) -> int:
        return len(self._inputs)

    def blocks(self, order: np.ndarray, epoch: int) -> Iterable[Block]:
        if self._all_targets is not None:
            shares = 1.0 if self._shares is None else self._shares
            rows = self._model.in_epoch(self._inputs, self._all_targets, epoch)
            return [Block(*rows, order, shares)]
        parts = row_blocks(len(order), self._rows.outputs)
        return (self._block(order[part], epoch) for part in parts)

    def _block(self, chosen: np.ndarray, epoch: int) -> Block:
        shares = 1.0 if self._shares is None else self._shares[chosen]
        targets = self._targets(self._rows.take(chosen))
        rows = self._model.in_epoch(self._inputs[chosen], targets, epoch)
        return Block(*rows, np.arange(len(chosen)), shares)

    def _targets(self, rows: Examples) -> np.ndarray:
        real = self._model.targets_for(rows.targets)
        return self._learner.encode_targets(real) if self._learner else real
