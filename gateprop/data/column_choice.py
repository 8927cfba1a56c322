"""Which columns of a new table are targets, which are inputs, and which are left out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gateprop.data import roles
from gateprop.data.encoding import target_names
from gateprop.data.matching import Places
from gateprop.data.table import Table, unique_names
from gateprop.errors import InputError


def choose_columns(
    table: Table,
    chosen: list[int],
    dropped: list[int],
    kept: list[int],
    *,
    task: str | None,
    windowed: bool,
) -> Places:
    """A `windowed` table with nothing but targets has them as its inputs too."""
    remaining = sorted(set(range(len(table.columns))) - set(dropped))
    usual = [at for at in table.usual_targets if at not in dropped]
    if task == "reconstruct":
        targets = sorted(chosen or table.targets)  # They say what is a fault, so they stay unseen.
    else:
        targets = sorted(chosen or table.targets or usual or remaining[-1:])
    if both := set(targets) & set(dropped):
        raise InputError(f"{table.describe(min(both))} is the target, so it cannot be dropped")
    inputs = sorted(set(remaining) - set(targets))
    unused = {at: why for at in inputs if at not in kept and (why := roles.why_unused(table, at))}
    if len(unused) == len(inputs) and not windowed:
        # With nothing else to learn from, a count or a time is what the user means.
        unused = {at: why for at, why in unused.items() if not roles.is_numeric(table, at)}
    notes = [f"left out {table.describe(at)}: {why}" for at, why in unused.items()]
    inputs = [at for at in inputs if at not in unused]
    if not inputs and windowed and targets:
        inputs = targets
    if not inputs:
        cause = f"; {notes[0]}" if notes else " besides the target"
        advice = "; --taps N learns it from its own past" * (task != "reconstruct")
        raise InputError(f"{table.origin} has no column to learn from{cause}{advice}")
    return Places(inputs, [] if task == "reconstruct" else targets, notes)


def with_targets_apart(table: Table, places: Places) -> tuple[Table, Places]:
    """Signals that are their own targets get a second column each, to play the target's part."""
    first = len(table.columns)
    twins = dict(enumerate(places.targets, first))
    header = table.header and (
        *table.header,
        *(f"next {table.header[at]}" for at in twins.values()),
    )
    table = replace(
        table,
        columns=[*table.columns, *(table.columns[at] for at in twins.values())],
        header=header and unique_names(header),
        writing={
            **table.writing,
            **{t: table.writing[at] for t, at in twins.items() if at in table.writing},
        },
    )
    return table, replace(places, targets=list(twins))


def column_names(table: Table, targets: Sequence[int]) -> tuple[str, ...]:
    default = dict(zip(targets, target_names(len(targets)), strict=True))
    header = table.header or [""] * len(table.columns)
    return unique_names(name or default.get(at, f"x{at + 1}") for at, name in enumerate(header))


def filled_columns(table: Table, places: Places, rows: np.ndarray) -> Places:
    """Without the input columns that are empty in the training `rows`."""
    empty = {at for at in places.inputs if roles.is_empty(table, at, rows)}
    if len(empty) == len(places.inputs):
        raise InputError(f"{table.origin} has no values to learn from: every input cell is empty")
    notes = [
        f"left out {table.describe(at)}: it is empty in the training rows" for at in sorted(empty)
    ]
    return Places([at for at in places.inputs if at not in empty], places.targets, notes)
