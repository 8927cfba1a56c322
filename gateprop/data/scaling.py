"""Chooses each input's offset and scale, so that input = (value - offset) * scale."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

_PICTURE_COLUMNS = 16  # The fewest that can make a picture.
_PICTURE_ZEROS = 0.25  # The least share of zeros that is worth keeping for the hardware to skip.
_DEVIATION = 0.5  # That of a balanced column of 0 and 1, so that all kinds of input weigh alike.


@dataclass(frozen=True, eq=False)
class Profile:
    """The training rows before scaling, one column an input. One-hot inputs are 0 or 1."""

    low: np.ndarray  # Over all training rows.
    high: np.ndarray
    sample: np.ndarray  # All training rows or an even spread of them; float64, gaps filled.

    @cached_property
    def two_valued(self) -> np.ndarray:
        at_an_end = (self.sample == self.low) | (self.sample == self.high)
        return at_an_end.all(axis=0) & (self.low < self.high)


def fit_scaling(profile: Profile, *, bipolar: bool) -> tuple[np.ndarray, np.ndarray]:
    """The offsets and the scales."""
    low, high, two_valued = profile.low, profile.high, profile.two_valued
    if is_picture(profile):
        return np.zeros_like(low), np.full_like(low, 1 / high.max())
    offset, scale = standardise(profile.sample, high - low)
    # A shift of under half a deviation gains nothing, and would cost a sparse column its zeros.
    offset = np.where((np.abs(offset) * scale < 0.5) & (low < high), 0, offset)
    span = np.where(two_valued, high - low, 1)
    offset = np.where(two_valued, (low + high) / 2 if bipolar else low, offset)
    scale = np.where(two_valued, (2 if bipolar else 1) / span, _DEVIATION * scale)
    return offset, scale


def standardise(sample: np.ndarray, span: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Offsets and scales for mean 0 and deviation 1. A constant column is only shifted."""
    varies = np.ptp(sample, axis=0) > 0
    spread = np.where(varies, sample.std(axis=0), span)
    return np.where(varies, sample.mean(axis=0), sample[0]), 1 / np.where(spread > 0, spread, 1)


def is_picture(profile: Profile) -> bool:
    """Many columns that start at zero, often are zero, and mostly reach the same maximum."""
    two_valued = profile.two_valued
    graded = (profile.low < profile.high) & ~two_valued
    if graded.sum() < max(_PICTURE_COLUMNS, two_valued.sum()) or profile.low.min() < 0:
        return False
    share_one_range = np.median(profile.high[graded]) >= 0.75 * profile.high.max()
    return bool(share_one_range and np.mean(profile.sample == 0) >= _PICTURE_ZEROS)
