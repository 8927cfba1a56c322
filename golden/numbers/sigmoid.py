"""The logistic function as a symmetric bipartite table: two look-ups and one addition.

The tables hold the tail, `1 / (1 + exp(|z|))`. The top bits of |z| pick a coarse value. Its
topmost and lowest bits together pick a correction: the local slope times the offset from the
middle of the coarse interval. The correction is odd in that offset, so only half is stored.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np

from gateprop.golden.jit import kernel
from gateprop.golden.numbers.rounding import floor_shift
from gateprop.golden.numbers.vectors import look_up

GUARD_BITS = 3


@dataclass(frozen=True, eq=False)
class SigmoidTable:
    """Tables for results of `frac` fractional bits, each within one step of the true value."""

    frac: int
    index_bits: int  # Of |z|, which is cut to `frac - 1` fractional bits. Past them the tail is 0.
    offset_bits: int  # The low bits of the index, which the coarse table does not see.
    segment_bits: int  # The high bits of the index, over which the slope counts as constant.
    coarse: np.ndarray
    fine: np.ndarray

    @property
    def bits(self) -> int:
        """The size of both tables."""
        tables = (self.coarse, self.fine)
        return sum(len(table) * int(table.max()).bit_length() for table in tables)

    @functools.cached_property
    def tails(self) -> np.ndarray:
        """What the two tables give for every index, and then the 0 that larger sums get."""
        index, half_bits = np.arange(1 << self.index_bits), self.offset_bits - 1
        mirror = -((index >> half_bits) & 1)
        segment = index >> (self.index_bits - self.segment_bits)
        offset = (index ^ mirror) & ((1 << half_bits) - 1)
        correction = self.fine[(segment << half_bits) | offset] ^ mirror
        return np.append((self.coarse[index >> self.offset_bits] + correction) >> GUARD_BITS, 0)


@functools.cache
def sigmoid_table(frac: int) -> SigmoidTable:
    whole_bits = max(2, math.ceil(math.log2((frac + 0.5) * math.log(2))))
    index_bits = whole_bits + frac - 1
    # This split about balances the two tables, and keeps the slope's error under 0.2 steps.
    offset_bits = (frac + 2) // 3
    segment_bits = whole_bits + offset_bits - 2

    middles = (np.arange(1 << index_bits) + 0.5) / (1 << (frac - 1))
    tail = (1 << (frac + GUARD_BITS)) / (1 + np.exp(middles))
    tail = tail.reshape(1 << segment_bits, -1, 1 << offset_bits)
    centre = (tail[..., 0] + tail[..., -1]) / 2
    odd_part = (tail - tail[..., ::-1])[..., : 1 << (offset_bits - 1)] / 2
    correction = (odd_part.min(axis=1) + odd_part.max(axis=1)) / 2

    # Each floor drops half a guard step on average; the rest is the final rounding's half step.
    rounding = 1 + (1 << (GUARD_BITS - 1))
    coarse = np.floor(centre).astype(np.int64).ravel() + rounding
    fine = np.floor(correction).astype(np.int64).ravel()
    return SigmoidTable(frac, index_bits, offset_bits, segment_bits, coarse, fine)


@kernel
def sigmoid_tail(total: int, layer: np.record, tables: np.ndarray) -> int:
    """`1 / (1 + exp(|total|))`, from the `SigmoidTable.tails` of a layer."""
    scaled = floor_shift(total, layer.index_shift)
    index = scaled ^ (scaled >> 63)  # One's complement: both signs sample the same intervals.
    return look_up(tables, layer.table_at + min(index, layer.index_limit))
