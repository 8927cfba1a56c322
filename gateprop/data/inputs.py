"""Describes each input column from the training rows: its categories, range and stand-in."""

from collections.abc import Collection

import numpy as np
from msgspec import structs

from gateprop.data import wild
from gateprop.data.columns import BLANK, CategoryColumn, InputColumn, NumberColumn
from gateprop.data.input_values import InputValues
from gateprop.data.limits import MAX_MAGNITUDE
from gateprop.data.scaling import Profile, is_picture
from gateprop.data.table import Table, Words
from gateprop.data.wording import counted

MAX_CATEGORIES = 64  # Inputs that one text column may become.
_SAMPLE_CELLS = 1 << 20
_SAMPLE_ROWS = 4096  # However wide the table is.


def fit_inputs(
    table: Table,
    names: dict[int, str],
    rows: np.ndarray,
    outcomes: np.ndarray | None = None,
    kept: Collection[int] = (),
) -> tuple[list[InputColumn], Profile, list[str]]:
    """Describe the columns in `names` from the training `rows`, which are in rising order.

    `outcomes` has each row's class, or its target's bin. With it, wild cells are looked for
    outside the `kept` columns, and gaps that say something about the target get an input.
    """
    notes: list[str] = []
    columns: dict[int, InputColumn] = {}
    for place, name in names.items():
        table.refuse_stray(place, "; or give the column to --categorical or --drop")
        if isinstance(cells := table.columns[place], Words):
            columns[place] = _fit_categories(name, cells, rows, table.describe(place), notes)
        else:
            columns[place] = NumberColumn(name, 0.0, None, percent=table.has_percent(place))
    chosen = np.zeros(len(table), bool)
    chosen[rows] = True
    profile, suspects = _fit_numbers(table, columns, chosen, outcomes)

    if is_picture(profile):  # A pixel that happened to stay dark can be as bright as any other.
        span = 0.0, float(profile.high.max())
        numbers = (place for place, column in columns.items() if isinstance(column, NumberColumn))
        columns |= {place: structs.replace(columns[place], span=span) for place in numbers}
    elif outcomes is not None:
        cleaned = {}
        for place in suspects - set(kept):
            cells = table.numbers(place)[:]
            if bounds := wild.input_bounds(cells, rows, outcomes):
                tame = np.where(wild.beyond(cells, bounds), np.nan, cells)
                if not np.isnan(tame[rows]).all():
                    cleaned[place] = tame
                    columns[place] = structs.replace(columns[place], bounds=bounds)
        if cleaned:
            profile, _ = _fit_numbers(table.with_columns(cleaned), columns, chosen, outcomes)
    notes += [
        f"the gaps in {table.describe(place)} go with the target, so an input marks them"
        for place, column in columns.items()
        if isinstance(column, NumberColumn) and column.marks_gaps
    ]
    return list(columns.values()), profile, notes


def _fit_categories(
    name: str, cells: Words, rows: np.ndarray, described: str, notes: list[str]
) -> CategoryColumn:
    """A blank is a category like any other: in a column of "yes" or nothing, it means no."""
    counts = np.bincount(cells.codes[rows] + 1, minlength=len(cells.values) + 1)
    blanks, counts = counts[0], counts[1:]
    seen = np.count_nonzero(counts)
    kept = np.sort(np.argsort(-counts, kind="stable")[: min(seen, MAX_CATEGORIES)])
    categories = tuple(cells.values[code] for code in kept)
    if seen > len(kept):
        notes.append(
            f"{described} has {seen:,} categories: only the {len(kept)} commonest get an input"
        )
    if not blanks:
        return CategoryColumn(name, categories, int(counts[kept].argmax()))
    notes.append(f"took {counted(blanks, 'missing cell')} in {described} as a category")
    return CategoryColumn(name, (BLANK, *categories), 0)


def _fit_numbers(
    table: Table, columns: dict[int, InputColumn], chosen: np.ndarray, outcomes: np.ndarray | None
) -> tuple[Profile, set[int]]:
    """Completes the number `columns`. Also gives the places of those that may have wild cells."""
    for place, column in columns.items():
        if isinstance(column, NumberColumn) and column.marks_gaps:
            columns[place] = structs.replace(column, marks_gaps=False)
    values = InputValues(table, list(columns), list(columns.values()))
    low, high, least, most = values.extremes(chosen)
    for index in np.flatnonzero(np.fmax(-least, most) > MAX_MAGNITUDE):
        table.refuse_large(values.places[index])
    sampled = _thinned(chosen, values.width)
    sample = np.array(values[sampled], np.float64, order="F")
    outcomes = None if outcomes is None else outcomes[sampled]

    missing = np.isnan(sample)
    present = len(sample) - missing.sum(axis=0)
    # The lower median is a value that occurs, so a two-valued column stays two-valued.
    ranks = np.arange(1, 4)[:, None] * (present - 1) // 4
    lower, middle, upper = np.where(present, np.take_along_axis(np.sort(sample, 0), ranks, 0), low)
    has_far = np.maximum(lower - least, most - upper) > wild.REACH * (upper - lower)

    suspects, marks, after = set(), {}, 0
    for place, column in columns.items():
        at, after = after, after + len(column.input_names)
        if not isinstance(column, NumberColumn):
            continue
        gaps, fill = missing[:, at], float(middle[at])
        if has_far[at]:
            suspects.add(place)
        if outcomes is not None and present[at] < len(sample):
            if low[at] == high[at] and not column.bounds:  # A flag, such as 1 or nothing.
                fill = float(fill == 0)
                low[at], high[at] = sorted((fill, low[at]))
            elif wild.tells_outcome(gaps, outcomes):
                marks[after] = gaps
        if present[at] < len(sample):
            sample[gaps, at] = fill
        span = float(low[at]), float(high[at])
        columns[place] = structs.replace(column, fill=fill, span=span, marks_gaps=after in marks)
    if marks:
        sample = np.insert(sample, list(marks), np.column_stack(list(marks.values())), axis=1)
        low, high = np.insert(low, list(marks), 0), np.insert(high, list(marks), 1)
    return Profile(low, high, sample), suspects


def _thinned(chosen: np.ndarray, width: int) -> np.ndarray:
    """All the rows, or a fixed random choice: a stride could beat against a period in the data."""
    rows, count = np.flatnonzero(chosen), max(_SAMPLE_CELLS // width, _SAMPLE_ROWS)
    if len(rows) <= count:
        return chosen
    thinned = np.zeros_like(chosen)
    thinned[np.random.RandomState(0).permutation(rows)[:count]] = True
    return thinned
