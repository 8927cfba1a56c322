"""From any source to the arrays that a network learns from or predicts on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gateprop.data import recordings, roles
from gateprop.data.column_choice import (
    choose_columns,
    filled_columns,
)
from gateprop.data.encoder import Encoded, encode_inputs
from gateprop.data.encoding import Encoding
from gateprop.data.examples import Examples
from gateprop.data.fitting import fit_encoding
from gateprop.data.labelled import Labelled, as_known, as_new
from gateprop.data.matching import Places, hints_for, match_columns
from gateprop.data.notes import Remark
from gateprop.data.percentages import as_trained
from gateprop.data.sources import Source, read_source
from gateprop.data.split import split_rows
from gateprop.data.table import Table
from gateprop.data.targets import (
    encode_targets,
    wild_rows,
)
from gateprop.data.wording import counted
from gateprop.errors import InputError
from gateprop.golden.network.front_end import windows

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
    taps: int | None = None,
    lag: int | None = None,
    raw_inputs: bool = False,
    classes: Sequence | np.ndarray | None = None,
    bipolar: bool = False,
    encoding: Encoding | None = None,
) -> Dataset:
    """Read, split and encode a table of examples.

    `target` is the last column by default. `keep` names columns to use as they are, although
    they look like IDs or times or have wild cells. `categorical` names columns whose numbers are
    codes. `header`, `decimal` and `series` settle what is otherwise worked out from the rows.
    `classes` fixes the labels in advance. With `taps`, an example is a window of so many rows.
    With an `encoding`, nothing is fitted.
    """
    if not 0 <= holdout < 1:
        raise InputError(f"holdout must be at least 0 and less than 1, not {holdout}")
    hints = hints_for(encoding, target, drop, keep, categorical, header=header, decimal=decimal)
    table, test_table = read_source(source, hints)
    chosen, dropped = table.find(() if target is None else target), table.find(drop)
    kept, fitting = table.find(keep), encoding is None
    if encoding is None:
        coded = table.find(categorical)
        places = choose_columns(
            table, chosen, dropped, [*kept, *coded], task=task, windowed=taps is not None
        )
        signal = recordings.describe_signal(taps, lag, task, places, raw=raw_inputs)
        given = as_new(table, places, signal, task, classes, coded)
    else:
        recordings.refuse_changes(encoding.signal, taps, lag, raw=raw_inputs)
        given = as_known(table, encoding, chosen, dropped)
    table, places, signal, notes = given.table, given.places, given.signal, list(given.notes)

    own_test = test is not None or (test_table is not None and holdout > 0)
    truth_table = not (own_test or signal) and roles.is_truth_table(
        table, places.inputs, given.rows
    )
    train, held = given.rows, given.rows[:0]
    if holdout and not own_test and not truth_table:
        in_windows = taps is not None or bool(signal and signal.taps > 1)
        train, held, remarks = _hold_out(given, holdout, in_windows or series)
        notes += remarks
    # Leaving these out after the split keeps every other row where it would be without them.
    is_wild, remarks = wild_rows(table, [at for at in given.screened if at not in kept])
    train, held = train[~is_wild[train]], held[~is_wild[held]]
    notes += remarks

    if encoding is None:
        places = filled_columns(table, places, train)
        encoding, remarks = fit_encoding(given, places, train, kept=kept, bipolar=bipolar)
        notes += [*places.notes, *remarks]
        if signal:
            encoding, is_wild = recordings.for_live_samples(table, places, train, encoding, signal)
            train, held = (part[~is_wild[part + signal.lag]] for part in (train, held))

    examples, encoded = _encode(table, places, encoding, given.codes, np.r_[train, held])
    notes += encoded.notes
    if not fitting:
        notes += [*encoded.unseen, *map(Remark, encoded.strays)]
    learned, tested = examples.take(slice(len(train))), examples.take(slice(len(train), None))
    if test is not None:
        hints = hints_for(encoding, header=header, decimal=decimal)
        test_table = read_source(test, hints, for_testing=True)[0]
    if own_test and test_table is not None:
        # A fitted encoding remembers where the user's choices were; a given one may not.
        tested, remarks = _encode_test(test_table, encoding, *([] if fitting else [target, drop]))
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
    """The scaled inputs of every row, and notes on cells unlike those that the model learned.

    With taps, a row's inputs are the window that ends at it. Zeros stand before the first row.
    """
    hints = hints_for(encoding, drop, header=header, decimal=decimal)
    table = read_source(source, hints, for_testing=True)[0]
    places = match_columns(table, encoding, need_targets=False, dropped=table.find(drop))
    table = as_trained(table, Places(places.inputs, ()), encoding)
    if encoding.signal:
        recordings.check_signals(table, places.inputs, encoding.signal)
        if len(table) < encoding.taps:
            raise recordings.too_short(table.origin, len(table), encoding.taps)
    inputs, notes, unseen, strays = encode_inputs(table, places.inputs, encoding)
    if encoding.taps > 1:
        inputs = windows(inputs, encoding.taps)
    return inputs, (*table.notes, *notes, *unseen, *strays)


def _hold_out(
    given: Labelled, holdout: float, series: bool | None
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    direction, sign = roles.series_direction(given.table, given.places.targets)
    if series is not None:
        direction = (direction or 1) if series else 0
    train, held, notes = split_rows(given.rows, holdout, given.codes, direction)
    if direction and series is None:
        notes.append(f"held out the latest {counted(len(held), 'row')}, as {sign}")
    return train, held, notes


def _encode(
    table: Table, places: Places, encoding: Encoding, codes: np.ndarray, rows: np.ndarray
) -> tuple[Examples, Encoded]:
    if signal := encoding.signal:
        encoded = encode_inputs(table, places.inputs, encoding)
        inputs = recordings.windows_at(table, encoded.inputs, signal, rows + signal.lag)
    else:
        order = None if np.array_equal(rows, np.arange(len(table))) else rows
        encoded = encode_inputs(table, places.inputs, encoding, order)
        inputs = encoded.inputs
    if encoding.task == "reconstruct":
        return Examples(inputs, inputs), encoded
    targets = encode_targets(table, places.targets, encoding, codes, rows)
    return Examples(inputs, targets, encoding.outputs if targets.ndim == 1 else 0), encoded


def _encode_test(
    table: Table, encoding: Encoding, target: Selection | None = None, drop: Selection | None = None
) -> tuple[Examples, list[str]]:
    given = as_known(table, encoding, table.find(target or ()), table.find(drop or ()))
    is_wild, far = wild_rows(given.table, given.screened)
    rows = given.rows[~is_wild[given.rows]]
    examples, encoded = _encode(given.table, given.places, encoding, given.codes, rows)
    return examples, [*given.notes, *far, *encoded.notes, *encoded.unseen]
