"""Rounding and saturation of raw integers. Every narrowing in gateprop is one of these."""

import numpy as np

from gateprop.golden.jit import kernel


@kernel
def round_shift(value: int, shift: int) -> int:
    """`value / 2**shift` to the nearest integer; ties go up. A negative shift is exact."""
    if shift <= 0:
        return value << -shift
    return (value + (1 << (shift - 1))) >> shift


@kernel
def saturate(value: int, highest: int) -> int:
    """`value`, held within the two's complement range that ends at `highest`."""
    return min(max(value, np.invert(highest)), highest)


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
