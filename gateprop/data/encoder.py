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

    def encode(rows: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        block = values[rows]
        scaled = block - encoding.offset
        # Missing, wild and out-of-range cells are few, so they are found at once and then
        # dealt with one by one.
        usual = block >= floor
        usual &= block <= ceiling
        layout: Literal["C", "F"] = "F" if usual.flags.f_contiguous else "C"
        row, index = np.unravel_index(np.flatnonzero(~usual.ravel(layout)), usual.shape, layout)
        odd = block[row, index].astype(np.float64)
        for at in index[np.abs(odd) > MAX_MAGNITUDE][:1]:
            table.refuse_large(values.places[at])
        is_wild = (odd < rules["wild_below"][index]) | (odd > rules["wild_above"][index])
        gaps = np.isnan(odd) | is_wild
        shifted = np.where(gaps, rules["fill"][index], odd) - encoding.offset[index]
        scaled[row, index] = np.clip(shifted, -reach[index], reach[index])
        marked = gaps & rules["marks_gaps"][index]
        scaled[row[marked], index[marked] + 1] = 1 - encoding.offset[index[marked] + 1]
        if order is None:
            np.multiply(scaled, encoding.scale, out=inputs[:count][rows])
        else:
            scaled *= encoding.scale
            inputs[destination[rows]] = scaled.astype(np.float32, order="C")

        kinds = gaps & ~is_wild, ~gaps
        tallies = np.array([np.bincount(index[kind], minlength=values.width) for kind in kinds])
        low, high = rules["low"][index], rules["high"][index]
        far = ~gaps & (np.fmax(low - odd, odd - high) > wild.REACH * (high - low)) & (low < high)
        cells = np.array([row + rows.start, index]).T
        return tallies, cells[is_wild], cells[far]

    tallies, wild_cells, far_cells = zip(*values.in_blocks(len(table), encode), strict=True)
    filled, outside = np.sum(tallies, axis=0)
    for place, column in zip(places, encoding.input_columns, strict=True):
        if isinstance(column, CategoryColumn) and BLANK not in column.categories:
            filled[values.places.index(place)] = np.count_nonzero(values.codes[place] == MISSING)
    notes = [
        *_tally_note(values, filled, "filled {} from the training rows", "missing cell"),
        *_cell_note(values, wild_cells, "took {} as missing (--keep overrides)", "wild cell"),
        *_cell_note(values, far_cells, "{} outside the trained range by far", "value"),
    ]
    outside -= np.bincount(np.concatenate(far_cells)[:, 1], minlength=values.width)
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
    values: InputValues, blocks: Sequence[np.ndarray], sentence: str, noun: str
) -> list[str]:
    """Each block has a row and an input for each cell."""
    cells = np.concatenate(blocks)
    if not len(cells):
        return []
    first = cells[np.argsort(cells[:, 0], kind="stable")[:3]].tolist()
    named = values.table.name_cells([(row, values.places[at]) for row, at in first], len(cells))
    return [f"{sentence.format(counted(len(cells), noun))}: {named}"]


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
