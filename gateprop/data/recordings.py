"""Rows as samples of signals: windows of them, targets that lag, and whole-number codes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs

from gateprop.data import roles, wild
from gateprop.data.columns import Column, NumberColumn, Signal, ValueColumn
from gateprop.data.encoding import Encoding
from gateprop.data.limits import MAX_COLUMNS, check_shape
from gateprop.data.matching import Places
from gateprop.data.table import Table, Words, is_missing
from gateprop.data.wording import counted, figure
from gateprop.errors import InputError
from gateprop.golden.network.front_end import windows

LARGEST_CODE = 1 << 23  # Less any offset, that is still exact in the float32 of an input.
_MOST_LEVELS = 16  # As many as one axis of 256-QAM has.
_ROWS_A_LEVEL = 10
_NO_GAPS = "a signal cannot have a gap: fill it, or cut the recording there"


def describe_signal(
    taps: int | None, lag: int | None, task: str | None, places: Places, *, raw: bool
) -> Signal | None:
    """`None` for a plain table."""
    own_past = places.inputs == places.targets
    if lag and taps is None:
        raise InputError("--lag counts back within a window, so it needs --taps")
    if lag and (own_past or task == "reconstruct"):
        raise InputError("--lag has no meaning where the signals are their own targets")
    if taps is None and not raw and task != "reconstruct":
        return None
    if (taps is not None and not 1 <= taps <= MAX_COLUMNS) or (lag or 0) < 0:
        raise InputError(f"there are 1 to {MAX_COLUMNS:,} taps, and a lag cannot be negative")
    return Signal(taps=taps or 1, lag=-1 if own_past else lag or 0, raw_inputs=raw)


def refuse_changes(signal: Signal | None, taps: int | None, lag: int | None, *, raw: bool) -> None:
    signal = signal or Signal()
    if taps not in (None, signal.taps) or lag not in (None, signal.lag) or raw > signal.raw_inputs:
        raise InputError("a model keeps its taps, its lag and its kind of inputs")


def check_signals(table: Table, places: Sequence[int], signal: Signal) -> None:
    """Refuse what a delay line or an on-chip scaling cannot take."""
    if signal.taps == 1 and not signal.raw_inputs:
        return
    if signal.taps > 1 and roles.series_direction(table, ())[0] < 0:
        raise InputError(f"{table.origin} runs backward in time: put its earliest row first")
    if len(table.columns) == 1 and table.lines is not None and len(steps := np.diff(table.lines)):
        # With one column, an empty line is how a missing value is saved.
        for row in np.flatnonzero(steps > steps.min())[:1].tolist():
            raise InputError(f"{table.origin}, row {table.row_number(row) + 1}: {_NO_GAPS}")
    for place in places:
        cells = table[place]
        if signal.raw_inputs or not isinstance(cells, Words):
            cells = table.numbers(place)[:]
            for row in np.flatnonzero(is_missing(cells))[:1].tolist():
                raise table.error(row, place, _NO_GAPS)
        if signal.raw_inputs and not isinstance(cells, Words):
            for row in np.flatnonzero(~_are_codes(cells))[:1].tolist():
                wanted = f"whole numbers within +-{LARGEST_CODE:,}"
                reason = f"{figure(cells[row].item())} is no code: --raw-inputs takes {wanted}"
                raise table.error(row, place, reason)


def with_whole_window(table: Table, rows: np.ndarray, signal: Signal) -> np.ndarray:
    """Those of the targets' `rows` whose window lies within the recording."""
    ends = rows + signal.lag
    rows = rows[(signal.taps - 1 <= ends) & (ends < len(table))]
    if not len(rows):
        raise too_short(
            table.origin, len(table), max(signal.taps, signal.lag + 1) + signal.own_past
        )
    return rows


def too_short(origin: str, rows: int, needed: int) -> InputError:
    return InputError(
        f"{origin} is shorter than its window: it has {counted(rows, 'row')}, and needs {needed:,}"
    )


def windows_at(table: Table, samples: np.ndarray, signal: Signal, ends: np.ndarray) -> np.ndarray:
    check_shape(f"{table.origin} in windows", len(ends), signal.taps * samples.shape[1])
    return windows(samples, signal.taps)[ends]


def for_live_samples(
    table: Table, places: Places, rows: np.ndarray, encoding: Encoding, signal: Signal
) -> tuple[Encoding, np.ndarray]:
    """The `encoding` of the training `rows`, changed so that a chip can apply it.

    Also returns which windows hold a wild cell. A chip replaces no cell, so those are left out.
    """
    is_wild = np.zeros(len(table), bool)
    columns: dict[str, Column] = {column.name: column for column in encoding.columns}
    for column, place in zip(encoding.input_columns, places.inputs, strict=True):
        if isinstance(column, NumberColumn) and column.bounds:
            is_wild |= wild.beyond(table.numbers(place)[:], column.bounds)
            columns[column.name] = structs.replace(column, bounds=None)

    quantities = places.targets if encoding.task == "regress" else ()
    targets = np.array([table.numbers(place)[rows] for place in quantities]).T
    levels = () if signal.own_past else _levels(targets)
    raw_targets = signal.raw_inputs and bool(targets.size and _are_codes(targets).all())
    for target in encoding.target_columns:
        if isinstance(target, ValueColumn):
            offset, scale = target.offset, target.scale
            if levels:  # Outputs that share their levels share one slicer, and so one scaling.
                offset, scale = float(np.mean(levels)), float(1 / np.std(levels))
            if raw_targets:
                offset, scale = map(float, _as_shift(offset, scale))
            columns[target.name] = structs.replace(target, offset=offset, scale=scale)
    offsets, scales = encoding.offset, encoding.scale
    if signal.raw_inputs:
        offsets, scales = _as_shift(offsets, scales)
    shares = tuple(round(float(np.mean(targets == level)), 4) for level in levels)
    encoding = replace(
        encoding,
        columns=tuple(columns.values()),
        offset=offsets,
        scale=scales,
        signal=structs.replace(signal, raw_targets=raw_targets, levels=levels, level_shares=shares),
    )
    return encoding, windows(is_wild[:, None], signal.taps).sum(axis=1) > 0


def _as_shift(offset: np.ndarray | float, scale: np.ndarray | float) -> tuple[np.ndarray, ...]:
    """The nearest scaling that needs only a subtraction and a shift."""
    return np.round(offset) + 0.0, 2.0 ** np.round(np.log2(scale))


def _are_codes(cells: np.ndarray) -> np.ndarray:
    values = cells.astype(np.float64)
    return (values == np.round(values)) & (np.abs(values) <= LARGEST_CODE)


def _levels(targets: np.ndarray) -> tuple[float, ...]:
    """The few values, if any, to which all targets keep, as symbols do."""
    if len(np.unique(targets[:1000])) > _MOST_LEVELS:
        return ()
    values = np.unique(targets).astype(np.float64)
    few = 2 <= len(values) <= min(_MOST_LEVELS, targets.size // _ROWS_A_LEVEL)
    return tuple(values.tolist()) if few else ()
