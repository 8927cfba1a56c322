"""Files of arrays: NumPy's npz and npy, and MNIST's IDX."""

import math
import re
import zipfile
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from gateprop.data.arrays import read_columns, read_memory
from gateprop.data.file_bytes import ZIP, File, open_file, reading
from gateprop.data.header import Hints
from gateprop.data.limits import MAX_BYTES, check_limit
from gateprop.data.table import Table
from gateprop.data.wording import listing, name_key, quote
from gateprop.errors import InputError

_NPY = b"\x93NUMPY"
_INPUT_NAMES = ("x", "inputs", "data", "features", "images", "arr0")
_TARGET_NAMES = ("y", "targets", "target", "labels", "label", "arr1")
_IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def holds_arrays(file: File) -> bool:
    """Whether it is npy or npz. Any zip file, so a workbook too, is held to the size limit."""
    if not file.head.startswith(ZIP):
        return file.head.startswith(_NPY)
    with (
        reading(file.name, zipfile.BadZipFile),
        file.open() as raw,
        zipfile.ZipFile(raw) as archive,
    ):
        members = archive.infolist()
    check_limit(file.name, sum(each.file_size for each in members), MAX_BYTES, "bytes, unpacked")
    return all(each.filename.endswith(".npy") for each in members)


def read_numpy(file: File, hints: Hints, for_testing: bool) -> tuple[Table, Table | None]:
    damage = zipfile.BadZipFile, ValueError, MemoryError, TokenError, RuntimeError
    with reading(file.name, *damage), file.open() as raw:
        try:
            loaded = np.load(raw, allow_pickle=False)
            if isinstance(loaded, np.ndarray):
                return read_memory(loaded, file.name, flatten=True, hints=hints), None
            arrays = dict(loaded)
        except ValueError as error:
            if "allow_pickle" not in str(error):
                raise
            raise InputError(
                f"{file.name} holds pickled objects, which could run code: "
                "save arrays of numbers or strings"
            ) from None
    return tables_of_arrays(arrays, file.name, hints, for_testing)


def tables_of_arrays(
    named: dict[str, Any], origin: str, hints: Hints, for_testing: bool
) -> tuple[Table, Table | None]:
    """The table that a file's arrays make, and its test rows if it sets some apart."""
    # Single values, such as a sampling rate, stand beside a table and are no part of it.
    arrays = {name: array for name, array in named.items() if np.ndim(array)}
    by_key = {name_key(name): array for name, array in arrays.items()}

    def part(word: str) -> Table | None:
        inputs, targets = (
            next(
                (by_key[key] for n in names for key in (n + word, word + n) if key in by_key), None
            )
            for names in (_INPUT_NAMES, _TARGET_NAMES)
        )
        if inputs is None:
            return None
        source = inputs if targets is None else (inputs, targets)
        return read_memory(source, origin, flatten=True, hints=hints)

    if len(arrays) == 1 and all(np.ndim(a) > 1 or a.dtype.names for a in arrays.values()):
        return read_memory(next(iter(arrays.values())), origin, flatten=True, hints=hints), None
    train, test = part("train"), part("test")
    if not (train or test) and _are_columns(list(arrays.values())):
        table = read_columns([np.ravel(a) for a in arrays.values()], list(arrays), origin, hints)
        target = [name for name in arrays if name_key(name) in _TARGET_NAMES][:1]
        return replace(table, usual_targets=tuple(table.find(target)) or table.usual_targets), None
    train = train or part("")
    first = (test or train) if for_testing else (train or test)
    if first is None:
        held = listing([f"{quote(name)} {np.shape(array)}" for name, array in arrays.items()])
        raise InputError(
            f"{origin} holds {held or 'no arrays'}: name the arrays X and y, or x_train, y_train, "
            "x_test and y_test, or save vectors of one length"
        )
    return first, None if first is test else test


def _are_columns(arrays: list[Any]) -> bool:
    """Whether they are vectors of one length, each lying or standing."""
    lengths = {tuple(size for size in np.shape(array) if size != 1) for array in arrays}
    return len(lengths) == 1 and len(lengths.pop()) <= 1


def read_idx(file: File) -> np.ndarray:
    """Two zero bytes, a type, a count of dimensions, their big-endian sizes, then the values."""
    content = file.read()
    if len(content) < 4 or content[:2] != b"\0\0" or content[2] not in _IDX_TYPES or not content[3]:
        raise InputError(f"{file.name} is neither text nor an IDX file")
    start, dtype = 4 + 4 * content[3], np.dtype(_IDX_TYPES[content[2]])
    with reading(file.name, ValueError):
        shape = np.frombuffer(content, ">u4", content[3], 4).tolist()
        if (size := start + math.prod(shape) * dtype.itemsize) != len(content):
            raise EOFError(f"it has {len(content):,} bytes where its header promises {size:,}")
        return np.frombuffer(content, dtype, offset=start).reshape(shape)


def read_idx_folder(folder: Path, for_testing: bool) -> tuple[Table, Table | None]:
    with reading(str(folder)):
        paths = sorted(path for path in folder.iterdir() if path.is_file())

    def find(prefix: str, kind: str) -> np.ndarray | None:
        pattern = re.compile(rf"(.*-)?({prefix})-{kind}[-.]idx\d-ubyte(\.gz)?", re.IGNORECASE)
        found = [path for path in paths if pattern.fullmatch(path.name)]
        if len({path.name.lower().removesuffix(".gz").replace(".", "-") for path in found}) > 1:
            raise InputError(f"{folder} holds several sets: {listing([p.name for p in found])}")
        return read_idx(open_file(found[0])) if found else None

    def part(prefix: str) -> Table | None:
        images, labels = find(prefix, "images"), find(prefix, "labels")
        if images is None:
            return None
        if labels is None and not for_testing:
            raise InputError(f"{folder} has no {prefix.partition('|')[0]}-labels-idx1-ubyte")
        name = folder.resolve().name
        return read_memory(images if labels is None else (images, labels), name, flatten=True)

    test = part("t10k|test")
    first = test if for_testing and test else part("train")
    if first is None:
        raise InputError(f"{folder} is a folder with no train-images-idx3-ubyte, gzipped or not")
    return first, None if first is test else test
