"""The text formats of other learning toolkits: Weka's ARFF, LIBSVM and FANN."""

import io
import re
from dataclasses import replace

import numpy as np

from gateprop.data.arrays import read_columns, read_memory
from gateprop.data.file_bytes import File, reading
from gateprop.data.header import Hints
from gateprop.data.limits import check_shape
from gateprop.data.table import Table
from gateprop.errors import InputError

_ARFF = re.compile(rb"(?:\s*+%[^\r\n]*+)*+\s*+@relation\s", re.IGNORECASE)
# Labels, then index:value pairs. One pair such as 12:30 could be a time, so that is not enough.
_LIBSVM_ROW = re.compile(rb"[-+\d.,eE]++(?:\s++qid:\d+)?((?:\s++\d++:[-+\d.eE]++)*+)\s*+(?:#.*)?")
_TIME = re.compile(rb"\s+\d\d?:\d\d")
_FANN_COUNTS = re.compile(rb"\s*([1-9]\d{0,8})[ \t]+([1-9]\d{0,8})[ \t]+([1-9]\d{0,8})[ \t]*[\r\n]")


def read_toolkit_file(file: File, hints: Hints) -> Table | None:
    """The table, if the text is in one of these formats."""
    if _ARFF.match(file.head):
        return _read_arff(file, hints)
    if _is_libsvm(file.head):
        return _read_libsvm(file, hints)
    return _read_fann(file)


def may_be_toolkit_file(file: File) -> bool:
    return bool(_ARFF.match(file.head) or _is_libsvm(file.head) or _FANN_COUNTS.match(file.head))


def _read_arff(file: File, hints: Hints) -> Table:
    import arff

    try:
        document = arff.loads(file.read().decode())
    except (arff.ArffException, ValueError) as error:
        # The library's messages can fail to format when they quote a % sign.
        fault = re.sub(r"(?<=.)([A-Z])", r" \1", type(error).__name__).lower()
        raise InputError(
            f"{file.name}, line {getattr(error, 'line', '?')} cannot be read as ARFF: {fault} "
            "(attributes may be numeric, nominal or string)"
        ) from None
    names, kinds = zip(*document["attributes"], strict=True)
    cells = np.array(document["data"], object).reshape(-1, len(names))
    table = read_columns(list(cells.T), names, file.name, hints)
    nominal = tuple(at for at, kind in enumerate(kinds) if isinstance(kind, list))
    return replace(table, categorical=nominal, from_text=True)


def _is_libsvm(head: bytes) -> bool:
    lines = [line.strip() for line in head.split(b"\n", 20)[:20]]
    rows = [_LIBSVM_ROW.fullmatch(line) for line in lines if line and not line.startswith(b"#")]
    pairs = [row[1] for row in rows if row]
    only_times = all(not each or _TIME.fullmatch(each) for each in pairs)
    return len(pairs) > len(rows) / 2 and not only_times


def _read_libsvm(file: File, hints: Hints) -> Table:
    """The label is column 1. Indices count from 1, unless index 0 is in use."""
    from sklearn.datasets import load_svmlight_file

    try:
        inputs, labels = load_svmlight_file(io.BytesIO(file.read()), zero_based=True)
    except (ValueError, OverflowError) as error:
        raise InputError(f"{file.name} cannot be read as LIBSVM: {error}"[:200]) from None
    # A sparse file need not mention its first or last input, so the model has a say in both.
    # Names are what makes it remember that its training file counted from 0.
    from_zero = bool((inputs.indices == 0).any()) or "index 0" in hints.names
    width = max(inputs.shape[1] - (not from_zero), hints.input_columns)
    check_shape(file.name, len(labels), width)
    inputs.resize(len(labels), width + (not from_zero))
    return Table(
        origin=file.name,
        columns=[labels, *inputs.toarray(order="F").T[not from_zero :]],
        header=("y", *(f"index {at}" for at in range(width))) if from_zero else None,
        targets=(0,),
        from_text=True,
    )


def _read_fann(file: File) -> Table | None:
    """The counts of rows, inputs and outputs; then a line of inputs and one of outputs a row."""
    if not (counts := _FANN_COUNTS.match(file.head)):
        return None
    rows, inputs, outputs = map(int, counts.groups())
    cells = file.read().split()[3:]
    if len(cells) != rows * (inputs + outputs):
        widths = [len(line.split()) for line in file.head.splitlines() if line.strip()][1:5]
        if widths == [inputs, outputs] * 2:
            raise InputError(
                f"{file.name} starts as a FANN file of {rows:,} rows, but holds "
                f"{len(cells) / (inputs + outputs):,.4g}; if it is a plain table, give it a header"
            )
        return None
    with reading(file.name, ValueError):
        values = np.array(cells, np.float64).reshape(rows, -1)
    return replace(read_memory((values[:, :inputs], values[:, inputs:]), file.name), from_text=True)
