"""7% is 0.07, as it is in a spreadsheet, so that a workbook and its CSV hold the same numbers."""

from collections.abc import Sequence

import numpy as np

from gateprop.data.columns import NumberColumn, ValueColumn
from gateprop.data.encoding import Encoding
from gateprop.data.matching import Places
from gateprop.data.table import Table, Words
from gateprop.data.wording import figure

_LARGEST_FRACTION = 2  # A column of bare numbers past this counts in per cent, if in anything.


def as_fractions(table: Table, places: Sequence[int]) -> Table:
    """The table with the percentages in those columns divided by 100."""
    changed = {}
    for place in filter(table.has_percent, places):
        cells, signs = table[place], table.writing[place].percent
        if not isinstance(cells, Words) and signs is not None:
            changed[place] = np.where(signs, cells / 100, cells)
            _refuse_bare(table, place, np.abs(changed[place][signs]).max())
    return table.with_columns(changed)


def as_trained(table: Table, places: Places, encoding: Encoding) -> Table:
    """The table with its percentages on the scale of the model's training rows."""
    fractions = []
    inputs = zip(places.inputs, encoding.input_columns, strict=True)
    for place, column in [*inputs, *zip(places.targets, encoding.target_columns, strict=False)]:
        if not (getattr(column, "percent", False) or table.has_percent(place)):
            continue
        if isinstance(column, NumberColumn):
            peak = max(map(abs, column.span)) if column.span else np.inf
        elif isinstance(column, ValueColumn):
            peak = abs(column.offset) + 1 / abs(column.scale)
        else:
            continue
        if column.percent:
            _refuse_bare(table, place, peak)
        if column.percent or (encoding.fractions and peak <= _LARGEST_FRACTION):
            fractions.append(place)
    return as_fractions(table, fractions)


def _refuse_bare(table: Table, place: int, peak: float) -> None:
    """Among percentages, 0.52 is 52%. A bare 52 is more likely that too than 5200%."""
    cells = table.numbers(place)[:]
    bare = np.abs(cells) > _LARGEST_FRACTION * max(peak, 1)
    if place in table.writing and (signs := table.writing[place].percent) is not None:
        bare &= ~signs
    for row in np.flatnonzero(bare)[:1].tolist():
        number = figure(cells[row].item())
        advice = f"write {number}% or {cells[row] / 100:g}"
        raise table.error(
            row, place, f"{number} has no % sign in a column of percentages: {advice}"
        )
