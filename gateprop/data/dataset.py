"""From any source to the arrays that a network learns from or predicts on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gateprop.data import roles, wild
from gateprop.data.columns import Column, LabelColumn, TargetColumn, UnusedColumn, ValueColumn
from gateprop.data.encoder import Encoded, encode_inputs
from gateprop.data.encoding import Encoding, target_names
from gateprop.data.examples import Examples
from gateprop.data.inputs import fit_inputs
from gateprop.data.matching import Places, hints_for, match_columns
from gateprop.data.notes import Remark
from gateprop.data.percentages import as_fractions, as_trained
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
    wild_rows,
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
    categorical: Selection = (),
    header: bool | None = None,
    decimal: str | None = None,
    test: Source | None = None,
    holdout: float = 0.3,
    series: bool | None = None,
    task: str | None = None,
    classes: Sequence | np.ndarray | None = None,
    bipolar: bool = False,
    encoding: Encoding | None = None,
) -> Dataset:
    """Read, split and encode a table of examples.

    `target` is the last column by default. `keep` names columns to use as they are, although
    they look like IDs or times or have wild cells. `categorical` names columns whose numbers are
    codes. `header`, `decimal` and `series` settle what is otherwise worked out from the rows.
    `classes` fixes the labels in advance. With an `encoding`, nothing is fitted.
    """
    if not 0 <= holdout < 1:
        raise InputError(f"holdout must be at least 0 and less than 1, not {holdout}")
    hints = hints_for(encoding, target, drop, keep, categorical, header=header, decimal=decimal)
    table, test_table = read_source(source, hints)
    notes = list(table.notes)
    chosen, dropped = table.find(() if target is None else target), table.find(drop)
    kept = table.find(keep)
    if encoding is None:
        coded = table.find(categorical)
        places = _choose_columns(table, chosen, dropped, [*kept, *coded])
        task = "classify" if classes is not None or {*coded} & {*places.targets} else task
        if task is None and {*table.categorical} & {*places.targets}:
            task = "classify"
        coded = [at for at in {*coded, *table.categorical} if at in places.inputs]
        table = table.with_columns({at: table.words(at) for at in coded})
        table = as_fractions(table, [*places.inputs, *places.targets])
    else:
        places = match_columns(table, encoding, need_targets=True, targets=chosen, dropped=dropped)
        table = as_trained(table, places, encoding)
    rows, unlabelled = labelled_rows(table, places.targets)
    notes += [*places.notes, *unlabelled]

    names = _column_names(table, places.targets)
    targets: Sequence[TargetColumn] = []
    if encoding is not None:
        task, targets = encoding.task, encoding.target_columns
        screened = _screened(places, encoding)
    else:
        task, guess = choose_task(table, places.targets, task)
        notes += guess
        screened = places.targets if task == "regress" else []
        if task != "regress":
            targets = [fit_labels(table, at, names[at], task, classes) for at in places.targets]
    codes = class_codes(table, places.targets, targets)

    own_test = test is not None or (test_table is not None and holdout > 0)
    truth_table = not own_test and roles.is_truth_table(table, places.inputs, rows)
    train, held = rows, rows[:0]
    if holdout and not own_test and not truth_table:
        train, held, remarks = _hold_out(table, places, rows, codes, holdout, series)
        notes += remarks
    # Leaving these out after the split keeps every other row where it would be without them.
    is_wild, remarks = wild_rows(table, [at for at in screened if at not in kept])
    train, held = train[~is_wild[train]], held[~is_wild[held]]
    notes += remarks

    fitted = encoding is None
    if encoding is None:
        in_order = np.sort(train)
        if task == "regress":
            targets = [
                fit_values(table, at, names[at], in_order, at in kept) for at in places.targets
            ]
        outcomes = codes[:, 0] if codes.size else wild.binned(table.numbers(places.targets[0])[:])
        used = _used_columns(table, places, in_order, notes)
        inputs, profile, remarks = fit_inputs(
            table, {at: names[at] for at in used}, in_order, outcomes, kept
        )
        notes += remarks
        places = Places(used, places.targets)
        columns = dict(zip([*used, *places.targets], [*inputs, *targets], strict=True))
        encoding = _assemble(table, names, columns, task, fit_scaling(profile, bipolar=bipolar))

    examples, encoded = _encode(table, places, encoding, codes, np.r_[train, held])
    notes += encoded.notes
    if not fitted:
        notes += [*encoded.unseen, *map(Remark, encoded.strays)]
    learned, tested = examples.take(slice(len(train))), examples.take(slice(len(train), None))
    if test is not None:
        hints = hints_for(encoding, header=header, decimal=decimal)
        test_table = read_source(test, hints, for_testing=True)[0]
    if own_test and test_table is not None:
        # A fitted encoding remembers where the user's choices were; a given one may not.
        tested, remarks = _encode_test(test_table, encoding, *([] if fitted else [target, drop]))
        notes += [f"test rows: {remark}" for remark in remarks]
    tested = learned if truth_table else tested
    return Dataset(table.origin, encoding, learned, tested, truth_table, (*notes,), train)


def load_inputs(
    source: Source,
    encoding: Encoding,
    *,
    drop: Selection = (),
    header: bool | None = None,
    decimal: str | None = None,
) -> tuple[np.ndarray, tuple[str, ...]]:
    """The scaled inputs of every row, and notes on cells unlike those that the model learned."""
    hints = hints_for(encoding, drop, header=header, decimal=decimal)
    table = read_source(source, hints, for_testing=True)[0]
    places = match_columns(table, encoding, need_targets=False, dropped=table.find(drop))
    table = as_trained(table, Places(places.inputs, ()), encoding)
    inputs, notes, unseen, strays = encode_inputs(table, places.inputs, encoding)
    return inputs, (*table.notes, *notes, *unseen, *strays)


def _choose_columns(table: Table, chosen: list[int], dropped: list[int], kept: list[int]) -> Places:
    remaining = sorted(set(range(len(table.columns))) - set(dropped))
    usual = [at for at in table.usual_targets if at not in dropped]
    targets = sorted(chosen or table.targets or usual or remaining[-1:])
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


def _screened(places: Places, encoding: Encoding) -> list[int]:
    """The target columns in which a wild cell leaves its row out."""
    columns = zip(places.targets, encoding.target_columns, strict=True)
    return [at for at, c in columns if isinstance(c, ValueColumn) and not c.keeps_wild]


def _used_columns(table: Table, places: Places, rows: np.ndarray, notes: list[str]) -> list[int]:
    empty = {at for at in places.inputs if roles.is_empty(table, at, rows)}
    if len(empty) == len(places.inputs):
        raise InputError(f"{table.origin} has no values to learn from: every input cell is empty")
    notes += [
        f"left out {table.describe(at)}: it is empty in the training rows" for at in sorted(empty)
    ]
    return [at for at in places.inputs if at not in empty]


def _assemble(
    table: Table,
    names: Sequence[str],
    used: dict[int, Column],
    task: str,
    scaling: tuple[np.ndarray, np.ndarray],
) -> Encoding:
    targets = [column for column in used.values() if isinstance(column, TargetColumn)]
    classes = len(targets[0].labels) if isinstance(targets[0], LabelColumn) else 0
    marks = {table.writing[at].decimal for at in used if at in table.writing}
    return Encoding(
        task=task,
        named=table.header is not None,
        columns=tuple(used.get(at) or UnusedColumn(name) for at, name in enumerate(names)),
        outputs=classes if classes > 2 else len(targets),
        offset=scaling[0],
        scale=scaling[1],
        decimal="," if "," in marks else "." if "." in marks else None,
    )


def _encode(
    table: Table, places: Places, encoding: Encoding, codes: np.ndarray, rows: np.ndarray
) -> tuple[Examples, Encoded]:
    order = None if np.array_equal(rows, np.arange(len(table))) else rows
    encoded = encode_inputs(table, places.inputs, encoding, order)
    targets = encode_targets(table, places.targets, encoding, codes, rows)
    return Examples(encoded.inputs, targets, encoding.outputs if targets.ndim == 1 else 0), encoded


def _encode_test(
    table: Table, encoding: Encoding, target: Selection | None = None, drop: Selection | None = None
) -> tuple[Examples, list[str]]:
    chosen, dropped = table.find(target or ()), table.find(drop or ())
    places = match_columns(table, encoding, need_targets=True, targets=chosen, dropped=dropped)
    table = as_trained(table, places, encoding)
    rows, unlabelled = labelled_rows(table, places.targets)
    is_wild, far = wild_rows(table, _screened(places, encoding))
    rows = rows[~is_wild[rows]]
    codes = class_codes(table, places.targets, encoding.target_columns)
    examples, encoded = _encode(table, places, encoding, codes, rows)
    return examples, [*table.notes, *unlabelled, *far, *encoded.notes, *encoded.unseen]
