"""A named wire of a core, and the columns that it takes in a trace.

A trace is a table with a row for each clock. A net that carries several values side by side has a
column for each, so that no column is wider than a machine word.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gateprop.golden.bench.activity import Phase

UNSPECIFIED = -(2**63)  # Expected of a payload while its valid or enable is low.
UNKNOWN = -1  # Observed when any bit is X or Z. Other observations are unsigned bit patterns.


@dataclass(frozen=True)
class Net:
    name: str
    width: int  # Of the whole net.
    signed: bool = False  # Whether each value is.
    rest: int = 0  # What an idle core shows.
    meaning: str = ""
    values: int = 1  # Of equal width, the first in the lowest bits.
    phase: Phase = Phase.IDLE  # The work that this one-bit probe marks, in the report's chart.

    @property
    def value_bits(self) -> int:
        return self.width // self.values

    def value(self, bits: int) -> int:
        """The number that one value's bit pattern stands for."""
        width = self.value_bits
        bits &= (1 << width) - 1
        return bits - (1 << width) if self.signed and bits >> (width - 1) else bits


def by_column(nets: Iterable[Net]) -> tuple[Net, ...]:
    """A net of one value for each column. The values of a wider net are `name[0]`, `name[1]`..."""
    return tuple(
        net if net.values == 1 else replace(net, name=f"{net.name}[{k}]", width=bits, values=1)
        for net in nets
        for bits in [net.value_bits]
        for k in range(net.values)
    )


def first_columns(nets: Iterable[Net]) -> dict[str, int]:
    """Where each net starts, by its name."""
    found, column = {}, 0
    for net in nets:
        found[net.name] = column
        column += net.values
    return found


def column_masks(nets: Iterable[Net]) -> list[int]:
    """The bits that count in each column."""
    return [(1 << column.width) - 1 for column in by_column(nets)]


def join_rows(nets: Sequence[Net], table: np.ndarray) -> list[list[int]]:
    """Each row of `table`, with one whole bit pattern for each net."""
    columns = iter((table & column_masks(nets)).astype(object).T)
    wholes = [sum(next(columns) << k * net.value_bits for k in range(net.values)) for net in nets]
    return np.transpose(wholes).tolist()


def split_row(nets: Sequence[Net], wholes: Iterable[int | None]) -> list[int]:
    """A row of columns, from each net's whole bit pattern or None where that is unknown."""
    return [
        UNKNOWN if bits is None else bits >> at & ((1 << net.value_bits) - 1)
        for net, bits in zip(nets, wholes, strict=True)
        for at in range(0, net.width, net.value_bits)
    ]
