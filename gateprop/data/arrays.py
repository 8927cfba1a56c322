"""Data that is already in memory: arrays, DataFrames and (X, y) pairs. Numbers are not copied."""

import numbers
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gateprop.data.limits import check_shape
from gateprop.data.table import MISSING, Cells, Table, Words, unique_names
from gateprop.data.wording import first_line
from gateprop.errors import InputError


def read_memory(
    source: Any, origin: str = "the data", *, flatten: bool = False, known: Sequence[str] = ()
) -> Table:
    """With `flatten`, each row may be a picture. `known` are a model's categories."""
    if not isinstance(source, tuple):
        return _read(source, origin, known, flatten=flatten)
    if len(source) != 2 or source[1] is None:
        raise InputError("a tuple of data must be a pair (X, y)")
    inputs = _read(source[0], origin, known, flatten=flatten)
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


def _read(data: Any, origin: str, known: Sequence[str] | None, *, flatten: bool = False) -> Table:
    """`known` is None for targets, which may be a vector and whose text is left as it is."""
    # A caller who holds a DataFrame has imported its library; nobody else pays for that.
    for library in map(sys.modules.get, ("polars", "pandas")):
        if library and isinstance(data, library.Series):
            data = data.to_frame()
        if library and isinstance(data, library.DataFrame):
            return _read_frame(data, origin, known)
    if hasattr(data, "toarray"):  # A sparse matrix.
        check_shape(origin, data.shape[0], data.shape[-1])
        data = data.toarray()
    try:
        array = np.asarray(data)
        if array.dtype.kind == "U" and isinstance(data, list):
            array = np.asarray(data, dtype=object)  # Numbers beside words stay numbers.
    except ValueError as error:
        raise InputError(f"{origin} is not a table: {first_line(error)}") from None
    if array.dtype.names:
        columns = [_cells(array[name].ravel(), origin, known) for name in array.dtype.names]
        return Table(origin=origin, columns=columns, header=array.dtype.names)
    if array.size and ((flatten and array.ndim > 0) or (known is None and array.ndim == 1)):
        array = array.reshape(len(array), -1)
    if array.ndim != 2:
        raise InputError(f"{origin} must have rows and columns, not the shape {array.shape}")
    check_shape(origin, *array.shape)
    if array.dtype.kind in "biuf":
        return Table(origin=origin, columns=list(array.T), matrix=array)
    return Table(origin=origin, columns=[_cells(each, origin, known) for each in array.T])


def _read_frame(frame: Any, origin: str, known: Sequence[str] | None) -> Table:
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
    named = all(isinstance(name, str) for name in frame.columns)
    return Table(
        origin=origin,
        columns=[_cells(array, origin, known) for array in arrays],
        header=unique_names(frame.columns) if named else None,
    )


def _cells(array: np.ndarray, origin: str, known: Sequence[str] | None) -> Cells:
    if array.dtype.kind in "biuf":
        return array
    if array.dtype.kind in "cV":
        raise InputError(f"{origin} holds {array.dtype} values, which are not real numbers or text")
    if array.dtype.kind == "m":
        return array / np.timedelta64(1, "s")
    if array.dtype.kind == "M":
        array = np.where(np.isnat(array), "", array.astype(str))
    items = (
        np.strings.decode(array, errors="replace") if array.dtype.kind == "S" else array
    ).tolist()
    kinds = set(map(type, items))
    if all(issubclass(kind, numbers.Number | np.bool_ | None) for kind in kinds):
        typed = np.array(items)
        try:
            return typed if typed.dtype.kind in "biuf" else typed.astype(np.float64)
        except (TypeError, OverflowError) as error:
            raise InputError(f"{origin} holds an unusable number: {first_line(error)}") from None
    words = items if kinds <= {str, type(None)} else list(map(_as_word, items))
    if known is not None:
        from gateprop.data.cells import read_strings  # polars is slow to import.

        return read_strings(words, known)
    # Labels come back from `predict` exactly as they were given.
    values = sorted({word for word in words if word is not None})
    codes = {None: MISSING} | {value: code for code, value in enumerate(values)}
    return Words(np.array([codes[word] for word in words], np.int32), values)


def _as_word(item: object) -> str | None:
    return None if item is None or (isinstance(item, float) and item != item) else str(item)
