"""How far a rate must come down when updates land late. docs/cores.md gives the reasons."""

import numpy as np

# The share of an error that one update removes, at the default rates. For a class it is small,
# because a logistic output's slope is at most a quarter, and near zero once it is nearly right.
CLASS_STEP, QUANTITY_STEP = 0.025, 0.5
_MOST_IN_FLIGHT = 1.6  # Past about so many whole corrections of one error, a loop swings.
_SAMPLE_ROWS = 1000


def rate_for_delay(rate: float, delay: int, step: float) -> float:
    """A rate that removes `step` of an error with no delay, lowered for one of `delay` samples.

    While an update waits, the samples behind it see the same error and correct it again.
    """
    return rate / (1 + delay * step / _MOST_IN_FLIGHT)


def likeness(inputs: np.ndarray) -> float:
    """The share of the rows' energy, with the bias's, that lies along their commonest direction.

    At most that share of one row's correction is also a correction of the rows behind it.
    """
    sample = inputs[:: -(-len(inputs) // _SAMPLE_ROWS)].astype(np.float64)
    sample = np.insert(sample, 0, 1, axis=1)
    return round(float(np.linalg.norm(sample, 2) ** 2 / np.square(sample).sum()), 2)
