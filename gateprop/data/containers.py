"""Binary files of columns or arrays: Parquet, MATLAB's .mat and WAV."""

import io
import re
import struct
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

from gateprop.data.archives import tables_of_arrays
from gateprop.data.arrays import read_memory
from gateprop.data.file_bytes import File, reading
from gateprop.data.header import Hints
from gateprop.data.limits import check_shape
from gateprop.data.table import Table
from gateprop.errors import InputError

WAV = re.compile(rb"(RIFF|RIFX|RF64)....WAVE", re.DOTALL)


def read_parquet(file: File, hints: Hints) -> Table:
    import polars as pl

    with reading(file.name, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        # pandas saves its row labels as last columns, where they would pass for the target.
        scan = pl.scan_parquet(file.content, glob=False).drop(
            pl.selectors.matches(r"^__index_level_\d+__$")
        )
        check_shape(file.name, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        return read_memory(scan.collect(), file.name, hints=hints)


def read_mat(file: File, hints: Hints, for_testing: bool) -> tuple[Table, Table | None]:
    from scipy.io import matlab

    if file.head.startswith(b"MATLAB 7.3"):
        raise InputError(f"{file.name} is a MATLAB 7.3 file: save it again with save(..., '-v7')")
    damage = matlab.MatReadError, ValueError, TypeError, IndexError, OSError, MemoryError
    with reading(file.name, *damage), file.open() as raw:
        variables = matlab.loadmat(raw, simplify_cells=True)
    arrays = {}
    for name, value in variables.items():
        if not name.startswith("__"):
            arrays.update(value if isinstance(value, dict) else {name: value})  # A struct's fields.
    if any(isinstance(value, matlab.MatlabOpaque) for value in arrays.values()):
        raise InputError(
            f"{file.name} holds a MATLAB table or other object, which only MATLAB reads: "
            "save plain arrays, or use writetable"
        )
    for name, value in arrays.items():
        if isinstance(value, np.ndarray) and value.dtype.kind == "U":
            arrays[name] = np.strings.rstrip(value)  # A matrix of letters pads its shorter rows.
        # MATLAB has no vectors, so one row of inputs has come out as one.
        if name.lower() == "x" and np.shape(value) == (hints.input_columns,):
            return read_memory(np.reshape(value, (1, -1)), file.name), None
    return tables_of_arrays(arrays, file.name, hints, for_testing)


def read_wav(file: File) -> Table:
    """A column for each channel, of the whole numbers that the file holds."""
    return replace(read_memory(wav_samples(file), file.name), recording=True)


def can_map_wav(file: File) -> bool:
    """SciPy maps a file on disk, unless its samples have three bytes."""
    on_disk = isinstance(file.content, Path) and WAV.match(file.head) and b"fmt " in file.head
    return bool(on_disk) and _wav_bits(file) in (8, 16, 32, 64)


def wav_samples(file: File, rows: slice | None = None) -> np.ndarray:
    """All of them, or for a file that can be mapped, those in `rows`."""
    from scipy.io import wavfile

    damage = ValueError, struct.error, UnboundLocalError, ZeroDivisionError, wavfile.WavFileWarning
    with reading(file.name, *damage), warnings.catch_warnings():
        warnings.simplefilter("ignore", wavfile.WavFileWarning)  # Of chunks that hold no sound.
        warnings.filterwarnings("error", "Reached EOF", wavfile.WavFileWarning)
        if rows is None:
            samples = wavfile.read(io.BytesIO(file.read()))[1]
        else:
            samples = wavfile.read(file.content, mmap=True)[1][rows]
        # SciPy pads a 24-bit code with zeros on the right, to 32 bits.
        padding = 8 * samples.itemsize - _wav_bits(file)
    return samples >> padding if samples.dtype.kind == "i" else samples


def _wav_bits(file: File) -> int:
    at = file.head.index(b"fmt ") + 22
    return int.from_bytes(file.head[at : at + 2], "big" if file.head[3:4] == b"X" else "little")
