"""Finds a model's columns in another table: by name where both have names, else by position."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gateprop.data.columns import (
    CategoryColumn,
    Column,
    InputColumn,
    LabelColumn,
    NumberColumn,
    TargetColumn,
    UnusedColumn,
)
from gateprop.data.encoding import Encoding
from gateprop.data.header import Hints
from gateprop.data.table import Table, Words
from gateprop.data.wording import counted, listing, quote
from gateprop.errors import InputError


@dataclass(frozen=True)
class Places:
    """Where the input and target columns are, in the encoding's order."""

    inputs: Sequence[int]
    targets: Sequence[int]
    notes: Sequence[str] = ()


def hints_for(
    encoding: Encoding | None,
    *selections: object,
    header: bool | None = None,
    decimal: str | None = None,
) -> Hints:
    """What a file is expected to hold, going by the model and the columns that the user names."""
    if decimal not in (None, ".", ","):
        raise InputError(f"the decimal mark is '.' or ',', not {quote(decimal)}")
    names: list[str] = []
    for selection in selections:
        items = selection if isinstance(selection, list | tuple) else [selection]
        names += (item for item in items if isinstance(item, str) and not item.isdecimal())
    if encoding is None:
        return Hints(names, (), header, decimal)
    values: list[str] = []
    for column in encoding.columns:
        names += [column.name] * encoding.named
        if isinstance(column, CategoryColumn):
            values += column.categories
        if isinstance(column, LabelColumn):
            values += (label for label in column.labels if isinstance(label, str))
    return Hints(names, values, header, decimal, encoding.decimal, len(encoding.input_columns))


def match_columns(
    table: Table,
    encoding: Encoding,
    *,
    need_targets: bool,
    targets: Sequence[int] = (),
    dropped: Sequence[int] = (),
) -> Places:
    """`targets` and `dropped` are columns that the user has pointed out in this table."""
    if need_targets and encoding.targets_are_inputs:
        places = match_columns(table, encoding, need_targets=False, dropped=dropped).inputs
        return Places(places, places[: len(encoding.target_columns)])
    targets = sorted(targets or table.targets)
    wanted = len(encoding.target_columns)
    if need_targets and targets and len(targets) != wanted:
        raise InputError(f"the model has {counted(wanted, 'target')}, not {len(targets)}")
    if encoding.named and table.header:
        inputs = table.named(column.name for column in encoding.input_columns)
        places = _found(table, encoding.input_columns, inputs)
        _refuse_twins(table, encoding)
        by_name = table.named(encoding.target_names)
        if need_targets and set(targets) <= set(by_name):
            targets = _found(table, encoding.target_columns, by_name)
        return Places(places, targets)

    if len(table.columns) == len(encoding.columns):
        # Choices that the model has already made need not be taken out a second time.
        dropped = [at for at in dropped if not isinstance(encoding.columns[at], UnusedColumn)]
    taken = {*targets, *dropped}
    free = [place for place in range(len(table.columns)) if place not in taken]
    with_targets = [False] if targets else [True] if need_targets else [False, True]
    layouts = [
        [
            column
            for column in encoding.columns
            if (with_target or not isinstance(column, TargetColumn))
            and (with_unused or not isinstance(column, UnusedColumn))
        ]
        for with_target in with_targets
        for with_unused in (True, False)
    ]
    fitting = [dict(zip(free, each, strict=True)) for each in layouts if len(each) == len(free)]
    if not fitting:
        widths = " or ".join(str(n + len(taken)) for n in sorted({len(each) for each in layouts}))
        raise InputError(
            f"{table.origin} has {counted(len(table.columns), 'column')}, "
            f"but the model takes {widths}"
        )
    # One column short can mean "no target" or "no ID": the cells tell which.
    layout = fitting[0]
    if any(other != layout for other in fitting):
        misfits = [sum(_misfit(table, *pair) for pair in each.items()) for each in fitting]
        layout = fitting[int(np.argmin(misfits))]
        rivals = [each for each, m in zip(fitting, misfits, strict=True) if m < min(misfits) + 0.25]
        if any(_inputs_of(each) != _inputs_of(layout) for each in rivals):
            raise InputError(
                f"{table.origin} has {counted(len(table.columns), 'column')}, which could be the "
                "inputs with the target or with an unused column: give the inputs alone, or --drop"
            )
    return Places(
        _inputs_of(layout),
        targets or [place for place, column in layout.items() if isinstance(column, TargetColumn)],
    )


def _inputs_of(layout: dict[int, Column]) -> list[int]:
    return [place for place, column in layout.items() if isinstance(column, InputColumn)]


def _refuse_twins(table: Table, encoding: Encoding) -> None:
    """A name that the table has twice and the model once could mean either column."""
    known = {column.name for column in encoding.columns}
    header = set(table.header or ())
    for column in encoding.input_columns:
        if (twin := f"{column.name} (2)") in header and twin not in known:
            raise InputError(f"{table.origin} has several columns named {quote(column.name)}")


def _found(table: Table, columns: Sequence[Column], places: Sequence[int | None]) -> list[int]:
    absent = [quote(c.name) for c, place in zip(columns, places, strict=True) if place is None]
    if absent:
        present = listing([quote(name) for name in table.header or ()])
        raise InputError(
            f"{table.origin} has no column {listing(absent)}, which the model needs; "
            f"it has {present}"
        )
    return [place for place in places if place is not None]


def _misfit(table: Table, place: int, column: Column) -> float:
    """The share of cells that would be out of place in `column`; negative for a good sign."""
    cells = table[place]
    if isinstance(column, CategoryColumn):
        return float(np.mean(table.lookup(place, column.categories) < 0))
    if isinstance(column, LabelColumn):
        return float(np.mean(table.lookup(place, column.labels) < 0)) - 0.5
    if isinstance(column, UnusedColumn):
        return 0
    if isinstance(cells, Words):
        return 1
    if isinstance(column, NumberColumn) and column.span:
        return float(np.mean((cells < column.span[0]) | (cells > column.span[1])))
    return 0
