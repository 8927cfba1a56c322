"""Whether a loop that learns from live samples ended up following them."""

import enum

import numpy as np

from gateprop.adapting.running_error import FIXED, FROZEN, RunningError
from gateprop.scoring import decibels, powers

_FEWEST_TO_JUDGE = 20  # Rows.


class Health(enum.Enum):
    """How the recording's last part went, and what to tell the user."""

    TRACKING = "tracking"
    DIVERGED = "diverged: its steps overshoot, or it ends worse than if frozen; try a lower rate"
    LOCKED = (
        "locked onto wrong decisions: give it true targets for longer (--decide-after), "
        "or try another rate"
    )
    GATED = (
        "stopped learning: most rows at the end score as faults; "
        "if they are healthy, raise the rate or --fault-score"
    )


def judge_loop(errors: RunningError, part: range, *, deciding: bool) -> Health:
    """From the rows in `part`. With `deciding`, the loop was learning its own decisions there."""
    rows, fixed = errors.sums.total("rows", part), errors.of(FIXED, part)
    frozen = errors.of(FROZEN, part)
    if rows < _FEWEST_TO_JUDGE or fixed is None or frozen is None:
        return Health.TRACKING
    if errors.share("overshoots", part) > 0.1:  # Only saturation keeps it from running away.
        return Health.DIVERGED
    if errors.is_rate:
        guess = 1 - errors.decision_shares("target", part).max()
        chance = 3 / np.sqrt(rows)  # Few rows can be wrong by bad luck.
        if deciding and fixed > 0.4 * guess + chance * np.sqrt(guess + 1 / rows):
            return Health.LOCKED
        too_many = min(2 * frozen + 0.01, max(0.9 * guess, frozen)) + chance * np.sqrt(fixed)
        return Health.DIVERGED if fixed > too_many else Health.TRACKING
    if not errors.has_targets:
        return Health.LOCKED if _looks_locked(errors, part, fixed) else Health.TRACKING
    if fixed > min(frozen + 3, 1.5):
        return Health.DIVERGED
    gated = "faults" in errors.sums and errors.share("faults", part) > 0.5
    return Health.GATED if gated else Health.TRACKING


def _looks_locked(errors: RunningError, part: range, distance_db: float) -> bool:
    """With no targets to compare, two signs are left."""
    # A loop that teaches itself is content with always giving the same few answers.
    encoding = errors.model.encoding
    own, usual = (errors.decision_shares(whose, part) for whose in (FIXED, FROZEN))
    if encoding.signal and encoding.levels:
        usual = np.array(encoding.signal.level_shares)
    if own @ own > 1.6 * (usual @ usual):
        return True
    if not encoding.levels:
        return False
    # Or its outputs lie anywhere between the levels, as if spread evenly.
    even = np.square(np.diff(encoding.scaled_levels)).mean() / 12
    even_power = powers(encoding, np.full((1, encoding.outputs), np.sqrt(even)))[0]
    reference = errors.share(f"{FIXED} reference", part)
    return distance_db > decibels(0.75 * even_power, reference)
