"""What lies between a core's ports and its network: offset and shift of codes, and a delay line."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gateprop.errors import InputError
from gateprop.golden.numbers.formats import Format

MAX_CODE_BITS = 32
MAX_CODE_SHIFT = 30


@dataclass(frozen=True)
class Scaling:
    """A code stands for the word `(code - offset) / 2**shift`, rounded and then saturated."""

    offset: int
    shift: int


@dataclass(frozen=True, kw_only=True)
class FrontEnd:
    taps: int = 1  # The network sees this many of the latest samples.
    code_bits: int = 0  # Of the signed codes that the ports carry. 0 if they carry words.
    inputs: tuple[Scaling, ...] = ()  # For each signal, if the ports carry codes.
    targets: tuple[Scaling, ...] = ()  # For each output, if targets are codes too.

    def __post_init__(self) -> None:
        if self.taps < 1:
            raise InputError(f"a delay line has at least 1 tap, not {self.taps}")
        if not (2 <= self.code_bits <= MAX_CODE_BITS if self.inputs else not self.code_bits):
            raise InputError(f"codes have 2 to {MAX_CODE_BITS} bits, and each signal a scaling")
        for scaling in self.inputs + self.targets:
            offset_fits = self.code_bits and abs(scaling.offset) < 1 << (self.code_bits - 1)
            if not offset_fits or abs(scaling.shift) > MAX_CODE_SHIFT:
                raise InputError(f"{scaling} does not suit codes of {self.code_bits} bits")


def to_words(
    values: np.ndarray, scalings: Sequence[Scaling], fmt: Format
) -> tuple[np.ndarray, np.ndarray]:
    """The words for rows of port values, and which of them saturated.

    `scalings` has an entry for each column, or none if the values are words already.
    """
    exact = np.asarray(values, np.int64)
    if scalings:
        offsets, shifts = np.array([(each.offset, each.shift) for each in scalings]).T
        left, right = np.maximum(-shifts, 0), np.maximum(shifts, 0)
        exact = (((exact - offsets) << left) + ((1 << right) >> 1)) >> right
    words = np.clip(exact, fmt.lowest, fmt.highest)
    return words, words != exact


def windows(samples: np.ndarray, taps: int, earlier: np.ndarray | None = None) -> np.ndarray:
    """For each row of `samples`, the last `taps` rows side by side, the oldest first.

    `earlier` holds the `taps - 1` rows before the first, and is zero by default. The result is a
    read-only view of one copy of the rows, so a long delay line takes no more memory.
    """
    signals = samples.shape[1]
    if earlier is None:
        earlier = np.zeros((taps - 1, signals), samples.dtype)
    if not len(samples):
        return np.zeros((0, taps * signals), samples.dtype)
    flat = np.concatenate([earlier, samples]).ravel()
    return sliding_window_view(flat, taps * signals)[::signals]
