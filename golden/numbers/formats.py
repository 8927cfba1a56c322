"""Fixed-point number formats."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from gateprop.errors import InputError
from gateprop.golden.numbers.rounding import round_reals

MIN_WIDTH = 2
MAX_WIDTH = 32
MAX_FRAC = 48


def signed_bits(magnitude: int) -> int:
    """Width of the narrowest two's complement word that holds both -magnitude and +magnitude."""
    return magnitude.bit_length() + 1


def signed_digits(raw: np.ndarray) -> np.ndarray:
    """The fewest powers of two that make each integer, when each is added or taken away."""
    size = np.abs(raw).astype(np.int64)
    return np.bitwise_count(size ^ (3 * size))


def index_bits(count: int) -> int:
    """Width of a word that tells `count` things apart; at least one bit."""
    return max(1, (count - 1).bit_length())


def tree_latency(count: int) -> int:
    """Clocks that hardware takes to combine `count` values: one for up to 4, two for up to 16."""
    return ((count - 1).bit_length() + 1) // 2


@dataclass(frozen=True)
class Format:
    """A two's complement word whose raw value r stands for r / 2**frac."""

    width: int
    frac: int

    def __post_init__(self) -> None:
        if not MIN_WIDTH <= self.width <= MAX_WIDTH:
            raise InputError(f"a word has {MIN_WIDTH} to {MAX_WIDTH} bits, not {self.width}")
        if not 0 <= self.frac <= MAX_FRAC:
            raise InputError(f"a word has 0 to {MAX_FRAC} fractional bits, not {self.frac}")

    def __str__(self) -> str:
        return f"{self.width} bits, {self.frac} fractional"

    @classmethod
    def holding(cls, magnitude: float, width: int) -> "Format":
        """The finest format of `width` bits whose range passes +-`magnitude`, if there is one."""
        whole_bits = math.frexp(magnitude)[1]
        return cls(width, min(max(width - 1 - whole_bits, 0), MAX_FRAC))

    @property
    def one(self) -> int:
        return 1 << self.frac

    @property
    def lowest(self) -> int:
        return -(1 << (self.width - 1))

    @property
    def highest(self) -> int:
        return (1 << (self.width - 1)) - 1

    def quantize(self, real: ArrayLike) -> np.ndarray:
        """Raw values nearest to `real`: ties go up, and the range's ends catch the rest."""
        return quantize(real, self)[0]

    def real(self, raw: ArrayLike) -> np.ndarray:
        return np.asarray(raw) * 2.0**-self.frac


def quantize(real: ArrayLike, fmt: Format, dtype: DTypeLike = np.int64) -> tuple[np.ndarray, int]:
    """The raw values nearest to `real`, and how many of them saturated."""
    values = np.asarray(real)
    if values.dtype != np.float32:
        values = values.astype(np.float64, copy=False)
    raw = np.empty(values.shape, dtype)
    saturated, undefined = round_reals(
        values.ravel(), float(fmt.one), float(fmt.highest), raw.ravel()
    )
    if undefined:
        raise InputError("NaN has no fixed-point value")
    return raw, int(saturated)
