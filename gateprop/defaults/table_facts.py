"""The few facts about a table from which the defaults follow."""

from dataclasses import dataclass

import numpy as np

from gateprop.data import Examples
from gateprop.defaults.line_fit import LineFit
from gateprop.defaults.separability import classes_overlap
from gateprop.golden.learning.turning import Turning

SHORT_TABLE = 1000  # Training rows, at most.


@dataclass(frozen=True, kw_only=True)
class TableFacts:
    """Of the training rows alone."""

    rows: int
    inputs: int
    outputs: int
    input_peak: float  # The largest magnitude of any scaled input.
    input_energy: float  # The mean over rows of the summed squared inputs.
    peak_energy: float  # The largest such sum.
    target_peak: float
    regression: bool
    truth_table: bool  # See `states_logic_function`.
    measured: bool  # Some input lies outside 0 to 1, where pixels and categories stay.
    overlapping: bool  # No line separates the classes. It is tested only where that matters.
    likeness: float = 1.0  # See `update_delay.likeness`. It is measured only where that matters.
    reconstruction: bool = False
    windowed: bool = False  # The inputs are windows of signals.
    line: LineFit | None = None  # Where a linear path may be wanted.
    turning: Turning | None = None  # If the rows stay true when their phase is turned.

    @classmethod
    def of(cls, rows: Examples, *, regression: bool, test_overlap: bool) -> "TableFacts":
        inputs, truth_table = rows.inputs, states_logic_function(rows)
        lowest, highest = float(inputs.min()), float(inputs.max())
        # Whole sixteenths add up exactly in any order, so every machine finds the same defaults.
        blocks = np.array_split(inputs, inputs.size // (1 << 18) + 1)
        coarse = (np.rint(16 * block).astype(np.float64) for block in blocks)
        energies = np.concatenate([np.einsum("ij,ij->i", block, block) for block in coarse]) / 256
        return cls(
            rows=len(inputs),
            inputs=inputs.shape[1],
            outputs=rows.outputs,
            input_peak=max(highest, -lowest),
            input_energy=float(energies.mean()),
            peak_energy=float(energies.max()),
            target_peak=float(np.abs(rows.targets).max()) if regression else 1.0,
            regression=regression,
            truth_table=truth_table,
            measured=not (truth_table or 0 <= lowest <= highest <= 1),
            overlapping=test_overlap and not truth_table and classes_overlap(rows),
        )


def states_logic_function(rows: Examples) -> bool:
    """Whether the rows are a truth table, perhaps with repeats, or at least half of one.

    Such rows have no noise to overfit, so they are learned until every one is right.
    """
    combinations = 2 ** rows.inputs.shape[1]
    if 2 * len(rows) < combinations:
        return False
    low, high = (rows.inputs == end for end in (rows.inputs.min(axis=0), rows.inputs.max(axis=0)))
    if not (low ^ high).all():
        return False
    codes = high @ (1 << np.arange(high.shape[1]))
    _, first_seen, combination = np.unique(codes, return_index=True, return_inverse=True)
    consistent = np.array_equal(rows.stored_targets, rows.stored_targets[first_seen[combination]])
    return consistent and 2 * len(first_seen) >= combinations
