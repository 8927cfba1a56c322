"""From any source to the arrays that a network learns from or predicts on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gateprop.data import roles
from gateprop.data.columns import CategoryColumn, Column, LabelColumn, TargetColumn, UnusedColumn
from gateprop.data.encoding import Encoding, target_names
from gateprop.data.examples import Examples
from gateprop.data.header import Hints
from gateprop.data.inputs import encode_inputs, fit_inputs
from gateprop.data.matching import Places, match_columns
from gateprop.data.scaling import fit_scaling
from gateprop.data.sources import Source, read_source
from gateprop.data.split import split_rows
from gateprop.data.table import Table, unique_names
from gateprop.data.targets import (
    choose_task,
    class_codes,
    encode_targets,
    fit_labels,
    fit_values,
    labelled_rows,
)
from gateprop.data.wording import counted
from gateprop.errors import InputError

Selection = str | int | Sequence[str | int]  # Columns, by name or by number from 1.


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    encoding: Encoding
    train: Examples
    test: Examples  # No rows if none were held out; for a truth table, the training rows.
    truth_table: bool
    notes: tuple[str, ...]  # For the user, one line each: what was guessed, filled or left out.
    train_rows: np.ndarray | None = None  # Each training row's index in the table.


def load_dataset(
    source: Source,
    *,
    target: Selection | None = None,
    drop: Selection = (),
    keep: Selection = (),
    test: Source | None = None,
    holdout: float = 0.3,
    series: bool | None = None,
    task: str | None = None,
    classes: Sequence | np.ndarray | None = None,
    bipolar: bool = False,
    encoding: Encoding | None = None,
) -> Dataset:
    """Read, split and encode a table of examples.

    `target` is the last column by default. `keep` names columns to use although they look like
    IDs or times. `series` says whether the rows are a time series, which is otherwise guessed.
    `classes` fixes the labels in advance. With an `encoding`, nothing is fitted.
    """
    if not 0 <= holdout < 1:
        raise InputError(f"holdout must be at least 0 and less than 1, not {holdout}")
    table, test_table = read_source(source, _hints(encoding, target, drop, keep))
    notes = list(table.notes)
    chosen, dropped = table.find(() if target is None else target), table.find(drop)
    if encoding is None:
        places = _choose_columns(table, chosen, dropped, table.find(keep))
    else:
        places = match_columns(table, encoding, need_targets=True, targets=chosen, dropped=dropped)
    rows, unlabelled = labelled_rows(table, places.targets)
    notes += [*places.notes, *unlabelled]

    names = _column_names(table, places.targets)
    targets: Sequence[TargetColumn] = []
    if encoding is not None:
        task, targets = encoding.task, encoding.target_columns
    else:
        task, guess = choose_task(table, places.targets, task if classes is None else "classify")
        notes += guess
        if task != "regress":
            targets = [fit_labels(table, at, names[at], task, classes) for at in places.targets]
    codes = class_codes(table, places.targets, targets)

    own_test = test is not None or (test_table is not None and holdout > 0)
    truth_table = not own_test and roles.is_truth_table(table, places.inputs, rows)
    train, held = rows, rows[:0]
    if holdout and not own_test and not truth_table:
        train, held, remarks = _hold_out(table, places, rows, codes, holdout, series)
        notes += remarks

    fitted = encoding is None
    if encoding is None:
        in_order = np.sort(train)
        if task == "regress":
            targets = [fit_values(table, at, names[at], in_order) for at in places.targets]
        encoding, places = _fit(table, places, names, in_order, task, targets, bipolar)
        notes += places.notes

    examples, remarks = _encode(table, places, encoding, codes, np.r_[train, held], not fitted)
    notes += remarks
    learned, tested = examples.take(slice(len(train))), examples.take(slice(len(train), None))
    if test is not None:
        test_table = read_source(test, _hints(encoding), for_testing=True)[0]
    if own_test and test_table is not None:
        # A fitted encoding remembers where the user's choices were; a given one may not.
        tested, remarks = _encode_test(test_table, encoding, *([] if fitted else [target, drop]))
        notes += [f"test rows: {remark}" for remark in remarks]
    tested = learned if truth_table else tested
    return Dataset(table.origin, encoding, learned, tested, truth_table, (*notes,), train)


def load_inputs(
    source: Source, encoding: Encoding, *, drop: Selection = ()
) -> tuple[np.ndarray, tuple[str, ...]]:
    """The scaled inputs of every row, and notes on cells unlike those that the model learned."""
    table = read_source(source, _hints(encoding, drop), for_testing=True)[0]
    places = match_columns(table, encoding, need_targets=False, dropped=table.find(drop))
    inputs, filled, unfamiliar = encode_inputs(table, places.inputs, encoding)
    return inputs, (*table.notes, *places.notes, *filled, *unfamiliar)


def _hints(encoding: Encoding | None, *selections: Selection | None) -> Hints:
    """The names and the words that a file is expected to hold."""
    names: list[object] = []
    for selection in selections:
        names += selection if isinstance(selection, list | tuple) else [selection]
    values: list[str] = []
    for column in encoding.columns if encoding else ():
        if encoding and encoding.named:
            names.append(column.name)
        if isinstance(column, CategoryColumn):
            values += column.categories
        if isinstance(column, LabelColumn):
            values += (label for label in column.labels if isinstance(label, str))
    return Hints([name for name in names if isinstance(name, str)], values)


def _choose_columns(table: Table, chosen: list[int], dropped: list[int], kept: list[int]) -> Places:
    remaining = sorted(set(range(len(table.columns))) - set(dropped))
    targets = sorted(chosen or table.targets or remaining[-1:])
    if both := set(targets) & set(dropped):
        raise InputError(f"{table.describe(min(both))} is the target, so it cannot be dropped")
    inputs = sorted(set(remaining) - set(targets))
    if not inputs:
        raise InputError(f"{table.origin} has no column to learn from besides the target")
    unused = {at: why for at in inputs if at not in kept and (why := roles.why_unused(table, at))}
    if len(unused) == len(inputs):
        # With nothing else to learn from, a count or a time is what the user means.
        unused = {at: why for at, why in unused.items() if not roles.is_numeric(table, at)}
    notes = [f"left out {table.describe(at)}: {why}" for at, why in unused.items()]
    if len(unused) == len(inputs):
        raise InputError(f"{table.origin} has no column to learn from; {notes[0]}")
    return Places([at for at in inputs if at not in unused], targets, notes)


def _hold_out(
    table: Table,
    places: Places,
    rows: np.ndarray,
    codes: np.ndarray,
    holdout: float,
    series: bool | None,
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    direction, sign = roles.series_direction(table, places.targets)
    if series is not None:
        direction = (direction or 1) if series else 0
    train, held, notes = split_rows(rows, holdout, codes, direction)
    if direction and series is None:
        notes.append(f"held out the latest {counted(len(held), 'row')}, as {sign}")
    return train, held, notes


def _column_names(table: Table, targets: Sequence[int]) -> tuple[str, ...]:
    default = dict(zip(targets, target_names(len(targets)), strict=True))
    header = table.header or [""] * len(table.columns)
    return unique_names(name or default.get(at, f"x{at + 1}") for at, name in enumerate(header))


def _fit(
    table: Table,
    places: Places,
    names: Sequence[str],
    rows: np.ndarray,
    task: str,
    targets: Sequence[TargetColumn],
    bipolar: bool,
) -> tuple[Encoding, Places]:
    """The encoding of the training `rows`, and the columns that it uses."""
    used = {at: names[at] for at in places.inputs if not roles.is_empty(table, at, rows)}
    if not used:
        raise InputError(f"{table.origin} has no values to learn from: every input cell is empty")
    inputs, profile, notes = fit_inputs(table, used, rows)
    notes += [
        f"left out {table.describe(at)}: it is empty in the training rows"
        for at in places.inputs
        if at not in used
    ]
    columns: dict[int, Column] = {at: UnusedColumn(name) for at, name in enumerate(names)}
    columns.update(zip([*used, *places.targets], [*inputs, *targets], strict=True))
    first = targets[0]
    one_hot = isinstance(first, LabelColumn) and len(first.labels) > 2
    offset, scale = fit_scaling(profile, bipolar=bipolar)
    encoding = Encoding(
        task=task,
        named=table.header is not None,
        columns=tuple(columns.values()),
        outputs=len(first.labels) if isinstance(first, LabelColumn) and one_hot else len(targets),
        offset=offset,
        scale=scale,
    )
    return encoding, Places(list(used), places.targets, notes)


def _encode(
    table: Table,
    places: Places,
    encoding: Encoding,
    codes: np.ndarray,
    rows: np.ndarray,
    note_unfamiliar: bool,
) -> tuple[Examples, list[str]]:
    order = None if np.array_equal(rows, np.arange(len(table))) else rows
    inputs, notes, unfamiliar = encode_inputs(table, places.inputs, encoding, order)
    targets = encode_targets(table, places.targets, encoding, codes, rows)
    return Examples(
        inputs, targets, encoding.outputs if targets.ndim == 1 else 0
    ), notes + unfamiliar * note_unfamiliar


def _encode_test(
    table: Table, encoding: Encoding, target: Selection | None = None, drop: Selection | None = None
) -> tuple[Examples, list[str]]:
    chosen, dropped = table.find(target or ()), table.find(drop or ())
    places = match_columns(table, encoding, need_targets=True, targets=chosen, dropped=dropped)
    rows, unlabelled = labelled_rows(table, places.targets)
    codes = class_codes(table, places.targets, encoding.target_columns)
    examples, notes = _encode(table, places, encoding, codes, rows, note_unfamiliar=False)
    return examples, [*table.notes, *places.notes, *unlabelled, *notes]
