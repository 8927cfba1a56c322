"""Recognises what a table is, and which of its columns say nothing about the target."""

import re
from collections.abc import Sequence

import numpy as np

from gateprop.data.inputs import MAX_CATEGORIES
from gateprop.data.table import Dates, Table, Words, distinct, is_missing
from gateprop.data.wording import name_key

_ID_NAME = re.compile(
    r"(?i:|id|.*[ _.-]id|id[ _.-].*|index|idx|key|#|n[or]\.?|row.?(names?|number|no)?|sample"
    r"|serial.*|unnamed: 0|.*code.number)|.*[a-z]I[Dd]"
)
_TIME_NAME = re.compile(
    r"(t|time|timestamp|date|day|when|datetime|(time)?step|seconds)(m?s|[(\[].*)?"
)
_SCREEN = 256  # Rows that settle most questions before a whole column is looked at.


def why_unused(table: Table, place: int) -> str | None:
    """The reason to leave a column out, if there is one."""
    cells = table.columns[place]
    if isinstance(cells, Dates):
        return "it holds dates or times"
    if isinstance(cells, Words):
        if len(cells.values) == 1 and not is_missing(cells).any():
            return "it says the same in every row"
        return "it looks like an ID or free text" if _is_free_text(cells) else None
    if _time_direction(table, place):
        return "it is the time"
    return "it looks like an ID" if _is_id(table, place) else None


def is_empty(table: Table, place: int, rows: np.ndarray) -> bool:
    cells = table.columns[place]
    if isinstance(cells, Words):
        return all((cells.codes[some] < 0).all() for some in (rows[:1], rows))
    return all(np.isnan(cells[some]).all() for some in (rows[:1], rows))


def _is_free_text(cells: Words) -> bool:
    if cells.stray or len(cells.values) < 10:
        return False
    counts = np.sort(np.bincount(cells.codes + 1)[1:])[::-1]
    if len(counts) > MAX_CATEGORIES:
        return counts[:MAX_CATEGORIES].sum() < counts.sum() / 4 or len(counts) > counts.sum() / 2
    return len(counts) > 0.8 * counts.sum()


def _is_id(table: Table, place: int) -> bool:
    """Whole numbers that hardly repeat, and are called an ID or lead a file with no header."""
    if table.header is None:
        if place or table.lines is None or len(table) < 10:
            return False
    elif not _ID_NAME.fullmatch(table.header[place]):
        return False
    cells = table.numbers(place)[:]
    if not np.isfinite(cells).all() or (cells % 1).any():
        return False
    if len(np.unique(cells)) < max(0.9 * len(cells), 3):
        return False
    counts_rows = cells[0] in (0, 1) and (np.diff(cells) == 1).all()
    return bool(table.header or counts_rows or np.median(cells) >= 100_000)


def _time_direction(table: Table, place: int) -> int:
    cells = table.columns[place]
    if isinstance(cells, Words):
        return cells.direction if isinstance(cells, Dates) else 0
    if table.header and len(cells) >= 10 and _TIME_NAME.fullmatch(name_key(table.header[place])):
        return int((cells[1:] > cells[:-1]).all())
    return 0


def series_direction(table: Table, targets: Sequence[int]) -> tuple[int, str]:
    """1 or -1 if the rows run forward or backward in time, else 0; and how that shows."""
    if table.recording:
        return 1, f"{table.origin} is a recording"
    others = [place for place in range(len(table.columns)) if place not in targets]
    for place in others:
        if direction := _time_direction(table, place):
            return direction, f"{table.describe(place)} is in time order"
    if not targets:
        return 0, ""
    target = table.columns[targets[0]]
    # Sorted classes also repeat the row before, so the target has to keep changing.
    if not isinstance(target, Words) and len(np.unique(target[:_SCREEN])) > 20:
        earlier = target[:_SCREEN][:-1]
        for place in others:
            cells = table.columns[place]
            if not isinstance(cells, Words) and np.array_equal(cells[1:_SCREEN], earlier):
                return 1, f"{table.describe(place)} is the target of the row before"
    return 0, ""


def is_truth_table(table: Table, inputs: Sequence[int], rows: np.ndarray) -> bool:
    """Every input two-valued, and every combination there once."""
    if len(rows) != 1 << len(inputs):
        return False
    combination = np.zeros(len(rows), np.int64)
    for place in inputs:
        codes, values = distinct(table[place])
        if len(values) != 2 or (codes < 0).any():
            return False
        combination = 2 * combination + codes[rows]
    return len(np.unique(combination)) == len(rows)


def is_numeric(table: Table, place: int) -> bool:
    return not isinstance(table.columns[place], Words)
