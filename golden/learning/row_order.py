"""The order in which an epoch presents the rows. It depends on the seed and the epoch alone."""

from collections.abc import Iterator

import numpy as np

_KEYS_AT_ONCE = 1024  # A truth table's epochs take less time than a call to NumPy.


def epoch_order(seed: int, epoch: int, rows: int, taps: int = 1) -> np.ndarray:
    return next(epoch_orders(seed, range(epoch, epoch + 1), rows, taps))


def epoch_orders(seed: int, epochs: range, rows: int, taps: int = 1) -> Iterator[np.ndarray]:
    """The rows sorted by a hash (SplitMix64's), so that no library's generator can change it.

    Windows stay together in stretches of `taps`, since after every jump in time a core must be
    sent enough samples to fill its delay line again. Longer ones repeat one error too often.
    """
    if rows == 1:
        yield from np.zeros((len(epochs), 1), np.int64)
        return
    stretches = np.arange(rows, dtype=np.uint64) // np.uint64(taps)
    at_once = _KEYS_AT_ONCE // (rows + 1) + 1
    for first in range(0, len(epochs), at_once):
        numbers = np.array(epochs[first : first + at_once], np.uint64) + np.uint64(seed << 32)
        keys = _mix(numbers)[:, None] + stretches
        yield from np.argsort(_mix(keys), stable=taps > 1)


def _mix(words: np.ndarray) -> np.ndarray:
    words = (words + 1) * 0x9E3779B97F4A7C15
    words = (words ^ (words >> 30)) * 0xBF58476D1CE4E5B9
    words = (words ^ (words >> 27)) * 0x94D049BB133111EB
    return words ^ (words >> 31)
