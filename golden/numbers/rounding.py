"""Rounding and saturation of raw integers. Every narrowing in gateprop is one of these."""

import numpy as np

from gateprop.golden.jit import kernel
from gateprop.golden.numbers.vectors import where


@kernel
def round_shift(value: int, shift: int) -> int:
    """`value / 2**shift` to the nearest integer; ties go up. A negative shift is exact."""
    if shift <= 0:
        return value << -shift
    return (value + (1 << (shift - 1))) >> shift


@kernel
def floor_shift(value: int, shift: int) -> int:
    """`value / 2**shift`, rounded down. A negative shift is exact."""
    return value >> shift if shift >= 0 else value << -shift


@kernel
def saturate(value: int, highest: int) -> int:
    """`value`, held within the two's complement range that ends at `highest`."""
    return min(max(value, ~highest), highest)


@kernel
def power_of_two(value: int) -> int:
    """The signed power of two nearest to `value`; ties go away from zero. Zero stays zero."""
    size = below = _with_sign(value, value)
    for shift in (1, 2, 4, 8, 16, 32):
        below |= below >> shift
    leading = below - (below >> 1)
    return _with_sign(leading + where(size & (leading >> 1), leading, 0), value)


@kernel
def _with_sign(value: int, other: int) -> int:
    """`value`, negated if `other` is negative."""
    return where(other < 0, 0 - value, value)


@kernel
def times(a: int, b: int, shift: int, powers_of_two: bool) -> int:
    """`a * b / 2**shift`, rounded.

    With `powers_of_two`, each factor is first rounded to one, so that hardware only adds their
    exponents. A result below the last place is then zero, whatever its sign.
    """
    if not powers_of_two:
        return round_shift(a * b, shift)
    product = power_of_two(a) * power_of_two(b)
    return _with_sign(floor_shift(_with_sign(product, product), shift), product)


@kernel
def round_reals(real: np.ndarray, one: float, highest: float, raw: np.ndarray) -> tuple[int, int]:
    """Fill `raw` with the words nearest to `real`. Returns how many saturated, and were NaN."""
    saturated = undefined = 0
    for i in range(len(real)):
        nearest = np.floor(np.float64(real[i]) * one + 0.5)
        held = min(highest, max(-highest - 1, nearest))
        saturated += held != nearest
        undefined += nearest != nearest
        raw[i] = np.int32(held)
    return saturated, undefined
