"""How a weight matrix is shared out among cells, so that it takes at most `interval` clocks.

A cell holds some weights and one multiplier. Cells form a grid: a column works on one neuron, and
a line of cells on one input. The neurons are served in `groups`, a column each. For each group,
the inputs come in `turns`, a line each. One turn of one group is a slot, and takes a clock.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gateprop.golden.network.layers import Stage

UNUSED = -1


def share(count: int, turns: int) -> int:
    """How many units it takes to serve `count` things in `turns` clocks."""
    return -(-count // turns)


@dataclass(frozen=True)
class Fold:
    stage: Stage
    turns: int
    groups: int

    @classmethod
    def smallest(cls, stage: Stage, interval: int) -> "Fold":
        """The fewest multipliers; then the fewest cells, slots and columns."""
        folds = (
            cls(stage, turns, share(stage.neurons, share(stage.neurons, interval // turns)))
            for turns in range(1, min(interval, stage.rows) + 1)
        )
        return min(folds, key=lambda f: (f.multipliers, f.cells, f.slots, f.columns))

    @property
    def slots(self) -> int:
        return self.turns * self.groups

    @property
    def columns(self) -> int:
        return share(self.stage.neurons, self.groups)

    @property
    def input_lines(self) -> int:
        return share(self.stage.fan_in, self.turns)

    @property
    def has_bias_line(self) -> bool:
        """If the inputs leave no turn free, the bias has one more line. It needs no multipliers."""
        return self.input_lines * self.turns == self.stage.fan_in

    @property
    def lines(self) -> int:
        return self.input_lines + self.has_bias_line

    @property
    def cells(self) -> int:
        return self.lines * self.columns

    @property
    def multipliers(self) -> int:
        """Of the forward pass."""
        return self.input_lines * self.columns

    def back_terms(self, powers_of_two: bool) -> int:
        """What a line adds up in a slot of the backward pass.

        A product with a power of two brings a carry. With one group, the half that rounds the
        sum joins a carry or else is a term of its own.
        """
        return 2 * self.columns if powers_of_two else self.columns + (self.groups == 1)

    @cached_property
    def rows(self) -> np.ndarray:
        """The matrix's row for each turn and line, or `UNUSED`."""
        places = np.full(self.turns * self.input_lines + 1, UNUSED)
        places[: self.stage.rows] = np.roll(np.arange(self.stage.rows), -1)
        rows = places[:-1].reshape(self.turns, self.input_lines)
        if self.has_bias_line:
            return np.column_stack([rows, [0] + [UNUSED] * (self.turns - 1)])
        return rows

    @cached_property
    def neurons(self) -> np.ndarray:
        """The neuron for each group and column, or `UNUSED`."""
        neurons = np.arange(self.groups * self.columns).reshape(self.groups, self.columns)
        return np.where(neurons < self.stage.neurons, neurons, UNUSED)

    def by_cell(self, matrix: np.ndarray, unused: int = 0) -> np.ndarray:
        """The entries of `matrix`, by line, column and slot."""
        padded = np.pad(matrix, (0, 1), constant_values=unused)
        entries = padded[self.rows.T[:, None, None, :], self.neurons.T[None, :, :, None]]
        return entries.reshape(self.lines, self.columns, self.slots)
