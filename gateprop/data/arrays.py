"""Data that is already in memory: arrays, DataFrames and (X, y) pairs. Numbers are not copied."""

import numbers
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gateprop.data.header import Hints
from gateprop.data.limits import check_shape
from gateprop.data.table import MISSING, Cells, Table, Words, Writing, unique_names
from gateprop.data.wording import first_line
from gateprop.errors import InputError

_NO_HINTS = Hints()


def read_memory(
    source: Any, origin: str = "the data", *, flatten: bool = False, hints: Hints = _NO_HINTS
) -> Table:
    """With `flatten`, each row may be a picture."""
    if not isinstance(source, tuple):
        return _read(source, origin, hints, flatten=flatten)
    if len(source) != 2 or source[1] is None:
        raise InputError("a tuple of data must be a pair (X, y)")
    inputs = _read(source[0], origin, hints, flatten=flatten)
    targets = _read(source[1], origin, None)
    if len(inputs) != len(targets):
        raise InputError(
            f"{origin} has {len(inputs):,} rows of inputs but {len(targets):,} targets"
        )
    columns = [*inputs.columns, *targets.columns]
    header = None
    if inputs.header:
        given = targets.header or [""] * len(targets.columns)
        header = unique_names([*inputs.header, *(name or "y" for name in given)])
    places = tuple(range(len(inputs.columns), len(columns)))
    return replace(inputs, columns=columns, header=header, targets=places)


def read_columns(
    arrays: Sequence[np.ndarray], names: Sequence[str] | None, origin: str, hints: Hints | None
) -> Table:
    """`hints` is None for targets, whose text is left as it is.

    A complex column becomes two, its real part NAME_i and its imaginary part NAME_q.
    """
    if not names and any(array.dtype.kind == "c" for array in arrays):
        stem = "x" if hints else "y"
        names = [stem] if len(arrays) == 1 else [f"{stem}{at + 1}" for at in range(len(arrays))]
    columns: list[Cells] = []
    header: list[str] = []
    writing = {}
    for array, name in zip(arrays, names or [""] * len(arrays), strict=True):
        if array.dtype.kind == "c":
            columns += [array.real, array.imag]
            header += [f"{name}_i", f"{name}_q"]
            continue
        cells, writing[len(columns)] = _cells(array, origin, hints)
        columns.append(cells)
        header.append(name)
    last_is_complex = bool(arrays) and arrays[-1].dtype.kind == "c"
    return Table(
        origin=origin,
        columns=columns,
        header=unique_names(header) if names else None,
        writing={at: each for at, each in writing.items() if each},
        usual_targets=(len(columns) - 2, len(columns) - 1) if last_is_complex else (),
    )


def _read(data: Any, origin: str, hints: Hints | None, *, flatten: bool = False) -> Table:
    # A caller who holds a DataFrame has imported its library; nobody else pays for that.
    for library in map(sys.modules.get, ("polars", "pandas")):
        if library and isinstance(data, library.Series):
            data = data.to_frame()
        if library and isinstance(data, library.DataFrame):
            return _read_frame(data, origin, hints)
    if hasattr(data, "toarray"):  # A sparse matrix.
        check_shape(origin, data.shape[0], data.shape[-1])
        data = data.toarray()
    try:
        array = np.asarray(data)
        if array.dtype.kind == "U" and isinstance(data, list):
            array = np.asarray(data, dtype=object)  # Numbers beside words stay numbers.
    except ValueError as error:
        raise InputError(f"{origin} is not a table: {first_line(error)}") from None
    if names := array.dtype.names:
        return read_columns([array[name].ravel() for name in names], names, origin, hints)
    if array.size and (array.ndim == 1 or (flatten and array.ndim > 2)):
        array = array.reshape(len(array), -1)
    if array.ndim != 2:
        raise InputError(f"{origin} must have rows and columns, not the shape {array.shape}")
    check_shape(origin, *array.shape)
    if array.dtype.kind in "biuf":
        return Table(origin=origin, columns=list(array.T), matrix=array)
    return read_columns(list(array.T), None, origin, hints)


def _read_frame(frame: Any, origin: str, hints: Hints | None) -> Table:
    check_shape(origin, *frame.shape)
    if hasattr(frame, "get_columns"):
        arrays = [series.to_numpy() for series in frame.get_columns()]
    else:
        arrays = [
            series.to_numpy()
            if isinstance(series.dtype, np.dtype) and series.dtype != object
            else series.to_numpy(dtype=object, na_value=None)
            for _, series in frame.items()
        ]
    for array, name in zip(arrays, frame.columns, strict=True):
        if array.ndim > 1 or (len(array) and isinstance(array[0], np.ndarray | list | dict)):
            raise InputError(f"{origin}, column {name!r} holds several values in each cell")
    named = all(isinstance(name, str) for name in frame.columns)
    table = read_columns(arrays, list(frame.columns) if named else None, origin, hints)
    if len(table.columns) > len(arrays):
        return table
    kinds = [str(dtype).lower() for dtype in frame.dtypes]
    declared = (at for at, kind in enumerate(kinds) if kind.startswith(("categor", "enum")))
    return replace(table, categorical=tuple(declared))


def _cells(array: np.ndarray, origin: str, hints: Hints | None) -> tuple[Cells, Writing | None]:
    if array.dtype.kind in "biuf":
        return array, None
    if array.dtype.kind == "V":
        raise InputError(f"{origin} holds {array.dtype} values, which are not numbers or text")
    if array.dtype.kind == "m":
        return array / np.timedelta64(1, "s"), None
    if array.dtype.kind == "M":
        array = np.where(np.isnat(array), "", array.astype(str))
    items = (
        np.strings.decode(array, errors="replace") if array.dtype.kind == "S" else array
    ).tolist()
    kinds = set(map(type, items))
    if all(issubclass(kind, numbers.Number | np.bool_ | None) for kind in kinds):
        typed = np.array(items)
        try:
            return typed if typed.dtype.kind in "biuf" else typed.astype(np.float64), None
        except (TypeError, OverflowError) as error:
            raise InputError(f"{origin} holds an unusable number: {first_line(error)}") from None
    words = items if kinds <= {str, type(None)} else list(map(_as_word, items))
    if hints is not None:
        from gateprop.data.cells import read_strings  # polars is slow to import.

        return read_strings(words, hints.values, hints.decimal or hints.trained_decimal or ".")
    # Labels come back from `predict` exactly as they were given.
    values = sorted({word for word in words if word is not None})
    codes = {None: MISSING} | {value: code for code, value in enumerate(values)}
    return Words(np.array([codes[word] for word in words], np.int32), values), None


def _as_word(item: object) -> str | None:
    return None if item is None or (isinstance(item, float) and item != item) else str(item)
