"""A table whose columns have been given their parts, and the rows that have targets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gateprop.data import recordings
from gateprop.data.column_choice import column_names, with_targets_apart
from gateprop.data.columns import Signal, TargetColumn
from gateprop.data.encoding import Encoding
from gateprop.data.matching import Places, match_columns
from gateprop.data.percentages import as_fractions, as_trained
from gateprop.data.table import Table
from gateprop.data.targets import choose_task, class_codes, fit_labels, labelled_rows, screened


@dataclass(frozen=True, eq=False, kw_only=True)
class Labelled:
    table: Table
    places: Places
    task: str
    signal: Signal | None
    rows: np.ndarray  # Those whose targets can be learned.
    labels: Sequence[TargetColumn]  # The target columns, if they hold classes.
    codes: np.ndarray  # For every row of the table, its class in each of those.
    screened: Sequence[int]  # The target columns in which a wild cell leaves its row out.
    notes: Sequence[str]


def as_new(
    table: Table,
    places: Places,
    signal: Signal | None,
    task: str | None,
    classes: Any,
    categorical: Sequence[int],
) -> Labelled:
    """For a model that is yet to be made. The task is guessed unless it is given."""
    if signal:
        recordings.check_signals(table, places.inputs, signal)
    if signal and signal.own_past:
        table, places = with_targets_apart(table, places)
    said_to_be_classes = {*categorical, *(table.categorical if task is None else ())}
    if classes is not None or said_to_be_classes & {*places.targets}:
        task = "classify"
    coded = [at for at in {*categorical, *table.categorical} if at in places.inputs]
    table = table.with_columns({at: table.words(at) for at in coded})
    table = as_fractions(table, [*places.inputs, *places.targets])

    rows, unlabelled = _usable_rows(table, places, signal)
    task, guess = choose_task(table, places.targets, task)
    names, classified = column_names(table, places.targets), task != "regress"
    labels = [
        fit_labels(table, at, names[at], task, classes) for at in places.targets if classified
    ]
    return Labelled(
        table=table,
        places=places,
        task=task,
        signal=signal,
        rows=rows,
        labels=labels,
        codes=class_codes(table, places.targets, labels),
        screened=() if classified else places.targets,
        notes=[*table.notes, *places.notes, *unlabelled, *guess],
    )


def as_known(
    table: Table, encoding: Encoding, targets: Sequence[int], dropped: Sequence[int]
) -> Labelled:
    """For a model that knows its columns. The user has pointed out `targets` and `dropped`."""
    places = match_columns(table, encoding, need_targets=True, targets=targets, dropped=dropped)
    table = as_trained(table, places, encoding)
    if encoding.signal:
        recordings.check_signals(table, places.inputs, encoding.signal)
    rows, unlabelled = _usable_rows(table, places, encoding.signal)
    return Labelled(
        table=table,
        places=places,
        task=encoding.task,
        signal=encoding.signal,
        rows=rows,
        labels=encoding.target_columns if encoding.has_classes else (),
        codes=class_codes(table, places.targets, encoding.target_columns),
        screened=screened(places.targets, encoding),
        notes=[*table.notes, *places.notes, *unlabelled],
    )


def _usable_rows(
    table: Table, places: Places, signal: Signal | None
) -> tuple[np.ndarray, list[str]]:
    rows, notes = labelled_rows(table, places.targets)
    return recordings.with_whole_window(table, rows, signal) if signal else rows, notes
