"""Tells what kind of source a user has given, and hands it to the reader for that kind."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from gateprop.data import archives, containers, toolkits
from gateprop.data.arrays import read_memory
from gateprop.data.builtin import BUILT_IN, read_built_in
from gateprop.data.file_bytes import ZIP, as_utf8, open_file
from gateprop.data.header import Hints
from gateprop.data.table import Table
from gateprop.errors import InputError

# A built-in name, a path, a polars or pandas DataFrame, an array, or a pair (X, y).
Source = str | os.PathLike[str] | tuple[Any, Any] | Any

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_MAT = re.compile(rb"MATLAB \d\.\d MAT-file")
_PARQUET = re.compile(rb"PAR1[\x00-\x1f](?<![\t\r\n])")  # Text may start with PAR1 too.


def read_source(
    source: Source, hints: Hints, *, for_testing: bool = False
) -> tuple[Table, Table | None]:
    """The table, and the test rows if the source sets some apart.

    With `for_testing`, such a source gives its test rows alone.
    """
    if isinstance(source, Table):
        return source, None
    if not isinstance(source, str | os.PathLike):
        return read_memory(source, hints=hints), None
    path, name = Path(source), os.fspath(source).lower()
    if name in BUILT_IN and not os.path.isfile(path):  # noqa: PTH113 (Path.is_file can raise.)
        return read_built_in(name), None
    if not name or not os.path.exists(path):  # noqa: PTH110
        raise InputError(
            f"there is no file {os.fspath(source)!r}; the built-in sets are {', '.join(BUILT_IN)}"
        )
    if path.is_dir():
        return archives.read_idx_folder(path, for_testing)

    file = open_file(path)
    if file.head.startswith(b"\0\0"):
        return read_memory(archives.read_idx(file), file.name, flatten=True), None
    if archives.holds_arrays(file):
        return archives.read_numpy(file, hints, for_testing)
    if _MAT.match(file.head):
        return containers.read_mat(file, hints, for_testing)
    if _PARQUET.match(file.head):
        return containers.read_parquet(file, hints), None
    if containers.WAV.match(file.head):
        return containers.read_wav(file), None
    if file.head.startswith((ZIP, _OLD_EXCEL)):
        from gateprop.data.workbook import read_workbook

        return read_workbook(file, hints), None

    from gateprop.data.text import read_text  # polars is slow to import.

    file, notes = as_utf8(file)
    table = toolkits.read_toolkit_file(file, hints) or read_text(file, hints)
    return replace(table, notes=(*notes, *table.notes)), None
