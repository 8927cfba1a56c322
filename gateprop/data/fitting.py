"""Fits an `Encoding` to a table's training rows."""

from collections.abc import Collection

import numpy as np

from gateprop.data import wild
from gateprop.data.column_choice import column_names
from gateprop.data.columns import Column, LabelColumn, UnusedColumn
from gateprop.data.encoding import Encoding
from gateprop.data.inputs import fit_inputs
from gateprop.data.labelled import Labelled
from gateprop.data.matching import Places
from gateprop.data.scaling import fit_scaling
from gateprop.data.targets import fit_values


def fit_encoding(
    given: Labelled, places: Places, rows: np.ndarray, *, kept: Collection[int], bipolar: bool
) -> tuple[Encoding, list[str]]:
    """The encoding of the columns at `places` in the training `rows`, and notes."""
    table, task, signal = given.table, given.task, given.signal
    labels, codes = given.labels, given.codes
    names, rows, targets = column_names(table, places.targets), np.sort(rows), labels
    if task == "regress":
        targets = [fit_values(table, at, names[at], rows, at in kept) for at in places.targets]
        outcomes = wild.binned(table.numbers(places.targets[0])[:])
    else:
        outcomes = codes[:, 0] if codes.size else np.zeros(len(table), int)
    input_names = {at: names[at] for at in places.inputs}
    inputs, profile, notes = fit_inputs(table, input_names, rows, outcomes, kept)
    offset, scale = fit_scaling(profile, bipolar=bipolar)

    used: dict[int, Column] = dict(
        zip([*places.inputs, *places.targets], [*inputs, *targets], strict=True)
    )
    classes = len(labels[0].labels) if labels and isinstance(labels[0], LabelColumn) else 0
    outputs = len(offset) * signal.taps if signal and task == "reconstruct" else len(targets)
    encoding = Encoding(
        task=task,
        named=table.header is not None,
        columns=tuple(used.get(at) or UnusedColumn(name) for at, name in enumerate(names)),
        outputs=classes if classes > 2 else outputs,
        offset=offset,
        scale=scale,
        decimal=table.decimal_mark(used),
        signal=signal,
    )
    return encoding, notes
