"""Guesses the task, and fits and applies the encoding of target columns."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from gateprop.data import wild
from gateprop.data.columns import Label, LabelColumn, TargetColumn, ValueColumn
from gateprop.data.encoding import TASKS, Encoding, as_labels
from gateprop.data.limits import MAX_CLASSES, check_limit
from gateprop.data.notes import Remark
from gateprop.data.scaling import standardise
from gateprop.data.table import UNKNOWN, Dates, Table, Words, is_missing
from gateprop.data.wording import PLAIN_NUMBER, counted, figure, listing, quote
from gateprop.errors import InputError


def labelled_rows(table: Table, places: Sequence[int]) -> tuple[np.ndarray, list[str]]:
    """The rows that have every target, and a note on the others."""
    missing = np.zeros(len(table), bool)
    for place in places:
        cells = table[place]
        if not isinstance(cells, Words):
            table.refuse_large(place)
        missing |= is_missing(cells)
    if missing.all():
        raise InputError(f"{table.origin} has no row with a target in {_describe(table, places)}")
    lost = [str(table.row_number(row)) for row in np.flatnonzero(missing)]
    note = f"left out {counted(len(lost), 'row')} with no target: row {listing(lost)}"
    return np.flatnonzero(~missing), [note] if lost else []


def screened(places: Sequence[int], encoding: Encoding) -> list[int]:
    """Those of the target `places` in which a wild cell leaves its row out."""
    columns = zip(places, encoding.target_columns, strict=True)
    return [at for at, c in columns if isinstance(c, ValueColumn) and not c.keeps_wild]


def wild_rows(table: Table, places: Sequence[int]) -> tuple[np.ndarray, list[str]]:
    """Which rows to leave out for a wild quantity in one of the target `places`, and notes."""
    left_out, notes = np.zeros(len(table), bool), []
    for place in places:
        rows, are_wild = wild.far_targets(table.numbers(place)[:])
        if not len(rows):
            continue
        cells = table.name_cells([(row, place) for row in rows[:3]], len(rows))
        if are_wild:
            left_out[rows] = True
            what = counted(len(rows), "row")
            notes.append(f"left out {what} with a wild target (--keep overrides): {cells}")
        else:
            notes.append(f"{len(rows):,} targets lie far from the rest and set the scale: {cells}")
    return left_out, notes


def choose_task(table: Table, places: Sequence[int], task: str | None) -> tuple[str, list[str]]:
    """The task, and a note if it had to be guessed. Several classified columns are multilabel."""
    if task is not None and task not in TASKS:
        raise InputError(f"the task must be classify, regress or reconstruct, not {quote(task)}")
    classify = "classify" if len(places) == 1 else "multilabel"
    if task is not None:
        return classify if task == "classify" else task, []
    for place in places:
        table.refuse_stray(place)
        if isinstance(table.columns[place], Dates):
            what = f"{table.origin}, {table.describe(place)}"
            raise InputError(f"{what} holds dates: choose a --target, or say --task classify")
    values = [_values(table, place) for place in places]
    if len(places) > 1:
        words = any(isinstance(table.columns[place], Words) for place in places)
        classes = words or all(len(each) <= 2 for each in values)
    else:
        classes = isinstance(table.columns[places[0]], Words) or _are_classes(values[0], len(table))
        classes = classes or _are_padded_codes(table, places[0], len(values[0]))
    what = _describe(table, places)
    if not classes:
        return "regress", [Remark(f"guessed the task: regress {what} (--task classify overrides)")]
    count = f"{len(values[0]):,} classes" if len(places) == 1 else "two classes each"
    guess = Remark(f"guessed the task: classify {what}, {count} (--task regress overrides)")
    return classify, [guess, *_far_classes(table, places[0])]


def _far_classes(table: Table, place: int) -> list[str]:
    """A note on a 9999 among classes such as 0, 1 and 2, which becomes one more."""
    cells = table[place]
    rows = [] if isinstance(cells, Words) else wild.far_targets(cells)[0].tolist()
    if not 0 < len(rows) <= len(table) / 50:
        return []
    named = table.name_cells([(row, place) for row in rows[:3]], len(rows))
    return [f"a rare class lies far from the others, and may be a mistake: {named}"]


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


def _are_padded_codes(table: Table, place: int, count: int) -> bool:
    """Up to 100 recurring figures, some with a leading zero, such as 007."""
    if place not in table.writing or count > min(100, len(table) / 3):
        return False
    return any(re.fullmatch(r"0\d+", word) for word in table.words(place).values)


def _labels_as_written(words: Sequence[str]) -> tuple[Label, ...]:
    """Numbers if they print just as they were written, and else the text."""
    if all(PLAIN_NUMBER.fullmatch(word) and len(word) < 26 for word in words):
        numbers = [float(word) for word in words]
        if all(word == str(number) for word, number in zip(words, numbers, strict=True)):
            return tuple(numbers)
        # A program's padding, as in 2.00 or NumPy's 2.000e+00, is no part of a whole number.
        whole = r"0|-?[1-9]\d{0,14}|-?(0|[1-9]\d{0,14})\.0+|-?\d\.\d+e\+(0\d|1[0-4])"
        if all(re.fullmatch(whole, word) for word in words) and not any(n % 1 for n in numbers):
            return tuple(dict.fromkeys(map(int, numbers)))
    return tuple(words)


def fit_labels(table: Table, place: int, name: str, task: str, classes: Any) -> LabelColumn:
    """Labels come from all rows, so that a rare class is never unknown among those held out."""
    what = f"{table.origin}, {table.describe(place)}"
    values = _values(table, place) if classes is None else classes
    check_limit(what, len(values), MAX_CLASSES, "classes")
    labels: tuple[Label, ...] = as_labels(values)
    if classes is None and place in table.writing:
        words = table.words(place).values
        check_limit(what, len(words), MAX_CLASSES, "classes")
        labels = _labels_as_written(words) if table.from_text else tuple(words)
    elif classes is None and table.from_text and all(isinstance(x, float) for x in labels):
        labels = _labels_as_written([figure(float(label)) for label in labels])
    if len(labels) == 1:
        advice = "; write the other in its empty cells" * bool(is_missing(table[place]).any())
        raise InputError(
            f"{what} has only one class, {quote(labels[0])}: a target needs two{advice}"
        )
    if task == "multilabel" and len(labels) > 2:
        raise InputError(f"{what} has {len(labels)} classes: of several targets each must have two")
    if len(labels) == len(table) > 32 and classes is None:
        raise InputError(f"{what} differs in every row, so it holds no classes: choose a --target")
    return LabelColumn(name, labels)


def fit_values(table: Table, place: int, name: str, rows: np.ndarray, keep: bool) -> ValueColumn:
    values = table.numbers(place)[rows].astype(np.float64)[:, None]
    offset, scale = standardise(values, np.zeros(1))
    return ValueColumn(name, offset.item(), scale.item(), table.has_percent(place), keep)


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
    return np.array(codes, np.int32).reshape(len(codes), len(table)).T


def encode_targets(
    table: Table, places: Sequence[int], encoding: Encoding, codes: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """One row of numbers an example; for one class of many, just its index."""
    if encoding.task == "regress":
        values = np.column_stack([table.numbers(place)[rows] for place in places])
        return encoding.scaled_targets(values)
    if encoding.task == "multilabel" or encoding.outputs == 1:
        return np.ascontiguousarray(codes[rows], np.float32)
    return codes[rows, 0]


def _describe(table: Table, places: Sequence[int]) -> str:
    if table.targets == tuple(places) and not table.header:
        return "the targets"
    return listing([table.describe(place) for place in places])
