"""A table's input columns as one matrix of unscaled values, made a block of rows at a time."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from gateprop.data.columns import InputColumn, NumberColumn
from gateprop.data.limits import MAX_CELLS, MAX_COLUMNS, check_limit
from gateprop.data.table import MISSING, Pieces, Rows, Table

_BLOCK_CELLS = 1 << 16  # A few copies of a block stay in the processor's cache.
_BLOCKS_FETCHED = 32  # Each slice of a polars column has a cost, which long slices spread thin.
_FEWEST_PARALLEL_ROWS = 10_000

T = TypeVar("T")


class InputValues:
    """Missing numbers are NaN, and the inputs that will mark them are still 0."""

    def __init__(self, table: Table, places: Sequence[int], columns: Sequence[InputColumn]) -> None:
        self.table = table
        self.places: list[int] = []  # The table's column behind each input.
        self.codes: dict[int, np.ndarray] = {}  # Of the category columns, by place.
        # Cells, and for categories the codes that have an input each.
        self._sources: list[tuple[np.ndarray | Pieces, np.ndarray | None]] = []
        zeros = np.broadcast_to(0.0, len(table))
        for place, column in zip(places, columns, strict=True):
            self.places += [place] * len(column.input_names)
            if isinstance(column, NumberColumn):
                self._sources.append((table.numbers(place), None))
                self._sources += [(zeros, None)] * column.marks_gaps
                continue
            codes = self.codes[place] = table.lookup(place, column.categories)
            # With one input for two categories, "neither" cannot be said.
            absent = codes < 0 if column.first_input else codes == MISSING
            own = np.arange(column.first_input, len(column.categories), dtype=np.int32)[:, None]
            self._sources.append((np.where(absent, np.int32(column.fill), codes), own))
        self.width = len(self.places)
        check_limit(table.origin, self.width, MAX_COLUMNS, "inputs once encoded")
        check_limit(table.origin, len(table) * self.width, MAX_CELLS, "cells once encoded")
        self._matrix = None
        in_order = not self.codes and self.places == list(range(self.width))
        if table.matrix is not None and in_order and self.width <= table.matrix.shape[1]:
            self._matrix = table.matrix[:, : self.width]

    def __getitem__(self, rows: Rows) -> np.ndarray:
        if self._matrix is not None:
            return self._matrix[rows]
        return _joined([(cells[rows], own) for cells, own in self._sources], slice(None))

    def in_blocks(self, work: Callable[[slice, np.ndarray], T]) -> list[T]:
        """`work` on each block of rows and its values, which it must leave as they are."""
        step, count = max(_BLOCK_CELLS // self.width, 256), len(self.table)
        stretch = step * min(_BLOCKS_FETCHED, count // (8 * step) + 1)

        def on_stretch(first: int) -> list[T]:
            starts = range(first, min(first + stretch, count), step)
            blocks = [slice(start, start + step) for start in starts]
            if self._matrix is not None:
                return [work(rows, self._matrix[rows]) for rows in blocks]
            fetched = [(cells[first : first + stretch], own) for cells, own in self._sources]
            return [
                work(rows, _joined(fetched, slice(rows.start - first, rows.stop - first)))
                for rows in blocks
            ]

        return [each for some in in_parallel(on_stretch, range(0, count, stretch)) for each in some]

    def extremes(self, chosen: np.ndarray) -> np.ndarray:
        """Each input's least and greatest value in the `chosen` rows, then in all rows."""
        if self._matrix is not None:

            def of_block(rows: slice, block: np.ndarray) -> np.ndarray:
                some = _ends(block[chosen[rows]]) if chosen[rows].any() else np.nan * block[[0, 0]]
                return np.array([some, some if chosen[rows].all() else _ends(block)])

            ends = np.concatenate(self.in_blocks(of_block), axis=1)
            return np.concatenate([_ends(each) for each in ends])

        def of_source(source: tuple[np.ndarray | Pieces, np.ndarray | None]) -> list:
            cells, own = source
            if isinstance(cells, Pieces):
                return [cells.extremes(chosen)]
            if own is None:
                return [[*_ends(cells[chosen]), *_ends(cells)]]
            only_category = len(own) == 1 and own.item() == 0
            return [(only_category, 1) * 2] * len(own)

        is_long = len(chosen) >= _FEWEST_PARALLEL_ROWS
        each = in_parallel(of_source, self._sources) if is_long else map(of_source, self._sources)
        return np.array([ends for some in each for ends in some], np.float64).T


def in_parallel(work: Callable[..., T], items: Sequence) -> list[T]:
    """NumPy and polars let go of the GIL, so threads use several cores."""
    if len(items) < 4:
        return [work(item) for item in items]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        return list(pool.map(work, items))


def _joined(sources: list[tuple[np.ndarray, np.ndarray | None]], rows: slice) -> np.ndarray:
    parts = [cells[None, rows] if own is None else cells[rows] == own for cells, own in sources]
    return np.concatenate(parts, dtype=np.float64).T


def _ends(cells: np.ndarray) -> np.ndarray:
    return np.array([np.fmin.reduce(cells), np.fmax.reduce(cells)], np.float64)
