"""Applies a fitted encoding to a table's input columns. Each row is treated on its own."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from gateprop.data import wild
from gateprop.data.columns import BLANK, CategoryColumn
from gateprop.data.encoding import Encoding
from gateprop.data.input_values import InputValues
from gateprop.data.limits import MAX_MAGNITUDE
from gateprop.data.table import MISSING, UNKNOWN, Table
from gateprop.data.wording import counted, listing, quote

_FLOAT32_MAX = float(np.finfo(np.float32).max)


class Encoded(NamedTuple):
    inputs: np.ndarray
    notes: list[str]  # On cells that were filled, wild or far out of range.
    unseen: list[str]  # On categories that have no input.
    strays: list[str]  # On values just outside the trained range, as any new rows have.


def encode_inputs(
    table: Table, places: Sequence[int], encoding: Encoding, order: np.ndarray | None = None
) -> Encoded:
    """The scaled inputs of the rows in `order`, or of all rows."""
    values = InputValues(table, places, encoding.input_columns)
    rules = encoding.cell_rules
    # Further than this from its offset, a value would overflow float32.
    reach = _FLOAT32_MAX / np.maximum(np.abs(encoding.scale), 1e-60)
    floor = np.maximum(rules["low"], encoding.offset - reach)
    ceiling = np.minimum(rules["high"], encoding.offset + reach)
    count = len(table) if order is None else len(order)
    # Reading in the table's order and scattering whole rows is far kinder to the cache than
    # gathering every column. Rows that are not wanted land on a spare row at the end.
    inputs = np.empty((count + 1, values.width), np.float32)
    if order is not None:
        destination = np.full(len(table), count)
        destination[order] = np.arange(count)

    def encode(rows: slice, block: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Scales every cell, and gives the row, input and value of each unusual one."""
        usual = block >= floor
        usual &= block <= ceiling
        layout: Literal["C", "F"] = "F" if usual.flags.f_contiguous else "C"
        row, index = np.unravel_index(np.flatnonzero(~usual.ravel(layout)), usual.shape, layout)
        scaled = block - encoding.offset
        with np.errstate(over="ignore", invalid="ignore"):
            if order is None:
                np.multiply(scaled, encoding.scale, out=inputs[:count][rows])
            else:
                scaled *= encoding.scale
                inputs[destination[rows]] = scaled.astype(np.float32, order="C")
        return row + rows.start, index, block[row, index].astype(np.float64)

    # Missing, wild and out-of-range cells are few, so they are mended afterwards, all at once.
    row, index, odd = map(np.concatenate, zip(*values.in_blocks(encode), strict=True))
    for at in index[np.abs(odd) > MAX_MAGNITUDE][:1]:
        table.refuse_large(values.places[at])
    is_wild = (odd < rules["wild_below"][index]) | (odd > rules["wild_above"][index])
    gaps = np.isnan(odd) | is_wild
    shifted = np.where(gaps, rules["fill"][index], odd) - encoding.offset[index]
    placed = row if order is None else destination[row]
    inputs[placed, index] = np.clip(shifted, -reach[index], reach[index]) * encoding.scale[index]
    marked = gaps & rules["marks_gaps"][index]
    inputs[placed[marked], index[marked] + 1] = ((1 - encoding.offset) * encoding.scale)[
        index[marked] + 1
    ]

    low, high = rules["low"][index], rules["high"][index]
    far = ~gaps & (np.fmax(low - odd, odd - high) > wild.REACH * (high - low)) & (low < high)
    filled, outside = (
        np.bincount(index[kind], minlength=values.width) for kind in (gaps & ~is_wild, ~gaps & ~far)
    )
    for place, column in zip(places, encoding.input_columns, strict=True):
        if isinstance(column, CategoryColumn) and BLANK not in column.categories:
            filled[values.places.index(place)] = np.count_nonzero(values.codes[place] == MISSING)
    notes = [
        *_tally_note(values, filled, "filled {} from the training rows", "missing cell"),
        *_cell_note(
            values,
            row[is_wild],
            index[is_wild],
            "took {} as missing (--keep overrides)",
            "wild cell",
        ),
        *_cell_note(values, row[far], index[far], "{} outside the trained range by far", "value"),
    ]
    strays = _tally_note(values, outside, "{} outside the trained range", "value")
    return Encoded(inputs[:count], notes, _unseen_notes(values), strays)


def _tally_note(values: InputValues, tally: np.ndarray, sentence: str, noun: str) -> list[str]:
    if not tally.any():
        return []
    where = [
        f"{tally[index]:,} in {values.table.describe(values.places[index])}"
        for index in np.flatnonzero(tally)
    ]
    return [f"{sentence.format(counted(int(tally.sum()), noun))}: {listing(where)}"]


def _cell_note(
    values: InputValues, rows: np.ndarray, inputs: np.ndarray, sentence: str, noun: str
) -> list[str]:
    if not len(rows):
        return []
    first = [(rows[at], values.places[inputs[at]]) for at in np.argsort(rows, kind="stable")[:3]]
    return [
        f"{sentence.format(counted(len(rows), noun))}: {values.table.name_cells(first, len(rows))}"
    ]


def _unseen_notes(values: InputValues) -> list[str]:
    notes = []
    for place, codes in values.codes.items():
        if (rows := np.flatnonzero(codes == UNKNOWN)).size:
            words = dict.fromkeys(quote(values.table.value(row, place)) for row in rows[:1000])
            notes.append(
                f"{values.table.describe(place)} has unseen categories in "
                f"{counted(len(rows), 'row')}: {listing(list(words))}"
            )
    return notes
