"""Binary files of columns or arrays: Parquet, MATLAB's .mat and WAV."""

import io
import struct
import warnings
from dataclasses import replace

import numpy as np

from gateprop.data.archives import tables_of_arrays
from gateprop.data.arrays import read_memory
from gateprop.data.file_bytes import File, reading
from gateprop.data.header import Hints
from gateprop.data.limits import check_shape
from gateprop.data.table import Table
from gateprop.errors import InputError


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
    from scipy.io import wavfile

    damage = ValueError, struct.error, UnboundLocalError, ZeroDivisionError, wavfile.WavFileWarning
    with reading(file.name, *damage), warnings.catch_warnings():
        warnings.simplefilter("ignore", wavfile.WavFileWarning)  # Of chunks that hold no sound.
        warnings.filterwarnings("error", "Reached EOF", wavfile.WavFileWarning)
        _, samples = wavfile.read(io.BytesIO(file.read()))
        # SciPy pads a 24-bit code with zeros on the right, to 32 bits.
        order = ">H" if file.head.startswith(b"RIFX") else "<H"
        (bits,) = struct.unpack_from(order, file.head, file.head.index(b"fmt ") + 22)
    if samples.dtype.kind == "i":
        samples = samples >> (8 * samples.itemsize - bits)
    return replace(read_memory(samples, file.name), recording=True)
