"""Reads a long recording as a row of small tables, so that memory does not grow with it."""

import itertools
import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from gateprop.data import containers, toolkits
from gateprop.data.arrays import read_memory
from gateprop.data.file_bytes import File, as_utf8, open_file, reading
from gateprop.data.header import Hints
from gateprop.data.sources import Source, read_source
from gateprop.data.table import Table

BLOCK_BYTES = 1 << 20


def read_blocks(source: Source, hints: Hints) -> Iterator[Table]:
    """Delimited text, npy and WAV come a block at a time. Other sources come whole."""
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    # Path.is_file would raise for a name that is too long.
    if path and os.path.isfile(path) and path.stat().st_size > BLOCK_BYTES:  # noqa: PTH113
        blocks = _blocks(open_file(path), hints)
        if first := next(blocks, None):
            yield first
            yield from blocks
            return
    yield read_source(source, hints, for_testing=True)[0]


def _blocks(file: File, hints: Hints) -> Iterator[Table]:
    """Nothing, if the file can only be read whole."""
    if isinstance(path := file.content, Path) and file.head.startswith(b"\x93NUMPY"):
        yield from _mapped(file, hints, lambda rows: np.load(path, mmap_mode="r")[rows])
    elif containers.can_map_wav(file):
        yield from _mapped(file, hints, lambda rows: containers.wav_samples(file, rows))
    elif b"\0" not in file.head:  # Every binary format has a zero byte early on.
        from gateprop.data.text import read_text_blocks  # polars is slow to import.

        file, _ = as_utf8(file)
        if not toolkits.may_be_toolkit_file(file):
            yield from read_text_blocks(file, hints, BLOCK_BYTES)


def _mapped(file: File, hints: Hints, read: Callable[[slice], np.ndarray]) -> Iterator[Table]:
    """`read` maps the file anew for each block, or its pages would pile up in memory."""
    with reading(file.name, ValueError):
        rows = max(BLOCK_BYTES // max(read(slice(1)).nbytes, 1), 1)
        for first in itertools.count(0, rows):
            block = np.array(read(slice(first, first + rows)))
            if not len(block):
                return
            table = read_memory(block, file.name, flatten=True, hints=hints)
            yield replace(table, lines=np.arange(len(table)) + first + 1)
