"""Guesses the task, and fits and applies the encoding of target columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gateprop.data.columns import Label, LabelColumn, TargetColumn, ValueColumn
from gateprop.data.encoding import TASKS, Encoding, as_labels
from gateprop.data.inputs import too_large
from gateprop.data.limits import MAX_CLASSES, MAX_MAGNITUDE, check_limit
from gateprop.data.scaling import standardise
from gateprop.data.table import UNKNOWN, Table, Words, is_missing
from gateprop.data.wording import counted, listing, quote
from gateprop.errors import InputError


def labelled_rows(table: Table, places: Sequence[int]) -> tuple[np.ndarray, list[str]]:
    """The rows that have every target, and a note on the others."""
    missing = np.zeros(len(table), bool)
    for place in places:
        cells = table[place]
        if not isinstance(cells, Words):
            large = np.abs(cells, dtype=np.float64) > MAX_MAGNITUDE
            if large.any():
                row = int(large.argmax())
                raise table.error(row, place, too_large(float(cells[row])))
        missing |= is_missing(cells)
    if missing.all():
        raise InputError(f"{table.origin} has no row with a target in {_describe(table, places)}")
    lost = [str(table.row_number(row)) for row in np.flatnonzero(missing)]
    note = f"left out {counted(len(lost), 'row')} with no target: row {listing(lost)}"
    return np.flatnonzero(~missing), [note] if lost else []


def choose_task(table: Table, places: Sequence[int], task: str | None) -> tuple[str, list[str]]:
    """The task, and a note if it had to be guessed. Several classified columns are multilabel."""
    if task is not None and task not in TASKS:
        raise InputError(f"the task must be classify or regress, not {quote(task)}")
    classify = "classify" if len(places) == 1 else "multilabel"
    if task is not None:
        return classify if task == "classify" else task, []
    for place in places:
        table.refuse_stray(place)
    values = [_values(table, place) for place in places]
    if len(places) > 1:
        words = any(isinstance(table.columns[place], Words) for place in places)
        classes = words or all(len(each) <= 2 for each in values)
    else:
        classes = isinstance(table.columns[places[0]], Words) or _are_classes(values[0], len(table))
    what = _describe(table, places)
    if not classes:
        return "regress", [f"guessed the task: regress {what} (--task classify overrides)"]
    count = f"{len(values[0]):,} classes" if len(places) == 1 else "two classes each"
    return classify, [f"guessed the task: classify {what}, {count} (--task regress overrides)"]


def _values(table: Table, place: int) -> Sequence:
    cells = table[place]
    if isinstance(cells, Words):
        return cells.values
    values = np.unique(cells)
    return values[~np.isnan(values)]


def _are_classes(numbers: Sequence, rows: int) -> bool:
    """Two values, a few whole numbers that recur, or a full count from 0 or 1 that recurs often."""
    values, count = np.asarray(numbers, np.float64), len(numbers)
    if count <= 2 or (values % 1).any():
        return count <= 2
    full_count = values[0] in (0, 1) and values[-1] - values[0] == count - 1
    if full_count and (count <= 10 or (count <= 100 and rows >= 20 * count)):
        return True
    return count <= 20 and rows >= 3 * count


def fit_labels(table: Table, place: int, name: str, task: str, classes: Any) -> LabelColumn:
    """Labels come from all rows, so that a rare class is never unknown among those held out."""
    what = f"{table.origin}, {table.describe(place)}"
    values = _values(table, place) if classes is None else classes
    check_limit(what, len(values), MAX_CLASSES, "classes")
    labels: tuple[Label, ...] = as_labels(values)
    # Text has no types: there, 2 and 2.0 are both the label 2.
    from_text = table.lines is not None and classes is None
    if from_text and all(isinstance(x, float) and x.is_integer() for x in labels):
        labels = tuple(int(label) for label in labels)
    if len(labels) == 1:
        raise InputError(f"{what} has only one class, {quote(labels[0])}: a target needs two")
    if task == "multilabel" and len(labels) > 2:
        raise InputError(f"{what} has {len(labels)} classes: of several targets each must have two")
    if len(labels) == len(table) > 32 and classes is None:
        raise InputError(f"{what} differs in every row, so it holds no classes: choose a --target")
    return LabelColumn(name, labels)


def fit_values(table: Table, place: int, name: str, rows: np.ndarray) -> ValueColumn:
    values = table.numbers(place)[rows].astype(np.float64)[:, None]
    offset, scale = standardise(values, np.zeros(1))
    return ValueColumn(name, offset.item(), scale.item())


def class_codes(table: Table, places: Sequence[int], columns: Sequence[TargetColumn]) -> np.ndarray:
    """Each row's position among the labels, (rows, label columns); negative if it has none."""
    codes = []
    for place, column in zip(places, columns, strict=False):
        if isinstance(column, LabelColumn):
            codes.append(table.lookup(place, column.labels))
            if (unknown := codes[-1] == UNKNOWN).any():
                row = int(unknown.argmax())
                known = listing([quote(label) for label in column.labels], 10)
                reason = f"{quote(table.value(row, place))} is not one of the classes {known}"
                raise table.error(row, place, reason)
    return np.array(codes, np.int32).reshape(-1, len(table)).T


def encode_targets(
    table: Table, places: Sequence[int], encoding: Encoding, codes: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """One row of numbers an example; for one class of many, just its index."""
    if encoding.task == "regress":
        values = np.column_stack([table.numbers(place)[rows] for place in places])
        return ((values - encoding.target_offset) * encoding.target_scale).astype(np.float32)
    if encoding.task == "multilabel" or encoding.outputs == 1:
        return np.ascontiguousarray(codes[rows], np.float32)
    return codes[rows, 0]


def _describe(table: Table, places: Sequence[int]) -> str:
    if table.targets == tuple(places) and not table.header:
        return "the targets"
    return listing([table.describe(place) for place in places])
