"""The few facts about a table from which the defaults follow."""

from dataclasses import dataclass

import numpy as np

from gateprop.defaults.separability import classes_overlap


@dataclass(frozen=True, kw_only=True)
class Problem:
    """Of the training rows alone."""

    rows: int
    inputs: int
    outputs: int
    input_peak: float  # The largest magnitude of any scaled input.
    input_energy: float  # The mean over rows of the summed squared inputs.
    peak_energy: float  # The largest such sum.
    target_peak: float
    regression: bool
    truth_table: bool
    measured: bool  # Some input lies outside 0 to 1, where pixels and categories stay.
    overlapping: bool  # No line separates the classes. It is tested only where that matters.

    @classmethod
    def of(
        cls,
        inputs: np.ndarray,
        targets: np.ndarray,
        *,
        regression: bool,
        truth_table: bool,
        test_overlap: bool,
    ) -> "Problem":
        lowest, highest = float(inputs.min()), float(inputs.max())
        # Whole sixteenths add up exactly in any order, so every machine finds the same defaults.
        blocks = np.array_split(inputs, inputs.size // (1 << 18) + 1)
        coarse = (np.rint(16 * block).astype(np.float64) for block in blocks)
        energies = np.concatenate([np.einsum("ij,ij->i", block, block) for block in coarse]) / 256
        return cls(
            rows=len(inputs),
            inputs=inputs.shape[1],
            outputs=targets.shape[1],
            input_peak=max(highest, -lowest),
            input_energy=float(energies.mean()),
            peak_energy=float(energies.max()),
            target_peak=float(np.abs(targets).max()),
            regression=regression,
            truth_table=truth_table,
            measured=not (truth_table or 0 <= lowest <= highest <= 1),
            overlapping=test_overlap and not truth_table and classes_overlap(inputs, targets),
        )
