"""Reads delimited text, which is UTF-8 by now.

polars reads the rows. It is fast but strict, and pads short rows without a word, so a file that
it refuses or that looks ragged first goes through Python's tolerant `csv` reader to be tidied.
"""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from gateprop.data.cells import UNSHOWN, read_strings, spellings
from gateprop.data.dialect import SPACES, Dialect, find_dialect, is_total, ragged, squeeze
from gateprop.data.file_bytes import HEAD_BYTES, File, reading
from gateprop.data.header import Hints
from gateprop.data.input_values import in_parallel
from gateprop.data.table import Cells, Pieces, Table, Words, Writing, unique_names
from gateprop.data.wording import MISSING_WORDS, PLAIN_NUMBER, counted, first_line, listing
from gateprop.errors import InputError


def read_text(file: File, hints: Hints, separator: str | None = None) -> Table:
    with _as_one_encoding(file):
        return _read_either_way(file, _dialect_of(file, hints, separator), hints)


def read_text_blocks(file: File, hints: Hints, size: int) -> Iterator[Table]:
    """A table for about every `size` bytes, each read as the file's first rows say."""

    def next_block() -> bytes:
        block = stream.read(size) + stream.readline()
        while block.count(b'"') % 2 and len(block) < 2 * size and (line := stream.readline()):
            block += line  # A quoted cell holds a line break.
        return block

    with _as_one_encoding(file), reading(file.name), file.open() as stream:
        dialect, block = _dialect_of(file, hints, None), next_block()
        rows_read = dialect.skipped_rows - dialect.skipped_lines
        while block:
            following = next_block()
            if 0 < len(following) < size or (following and not following.strip(b" \t\r\n,;")):
                block += following  # The file's end may hold no row, or only a total.
                continue
            yield _read_either_way(File.of(file.name, block), dialect, hints)
            rows_read += block.count(b"\n")
            dialect = replace(dialect, skipped_rows=rows_read, skipped_lines=0, notes=())
            block = following


@contextmanager
def _as_one_encoding(file: File) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise InputError(f"{file.name} mixes text encodings: save it again as UTF-8") from None


def _dialect_of(file: File, hints: Hints, separator: str | None) -> Dialect:
    head = file.head
    if len(head) == HEAD_BYTES:
        head = head[: max(head.rfind(b"\n"), head.rfind(b"\r")) + 1] or head
    return find_dialect(file.name, head.decode(), hints, separator)


def _read_either_way(file: File, dialect: Dialect, hints: Hints) -> Table:
    try:
        return _read(file, dialect, hints)
    except InputError as error:
        if dialect.separator != "\t":
            raise
        try:  # The first doubled tab may come after the rows that the dialect was found from.
            return _read(file, replace(dialect, separator=SPACES), hints)
        except InputError:
            raise error from None


def _read(file: File, dialect: Dialect, hints: Hints) -> Table:
    first_row = dialect.skipped_rows + 1
    if dialect.separator == SPACES:
        lines = (b" ".join(line.split()) for line in file.read().splitlines())
        file = File.of(file.name, b"\n".join(lines))
    # polars ends no line at a lone carriage return, and opens no quote after a space.
    awkward = re.search(rb'\r(?!\n|\Z)|[,;|\t] +"', file.head[: HEAD_BYTES // 64])
    try:
        if awkward:
            raise _UntidyError
        frame, blank = _parse(file, dialect)
    except _UntidyError:
        file, dialect = _tidy(file, dialect)
        try:
            frame, blank = _parse(file, dialect)
        except _UntidyError as error:
            raise InputError(f"{file.name} is not a table: {error}") from None

    notes = list(dialect.notes)
    rows = np.flatnonzero(~blank)
    if len(rows) > 1 and _ends_with_total(frame, int(rows[-1]), hints):
        notes.append(f"left out row {first_row + rows[-1]}: it is a total")
        rows = rows[:-1]
    if len(rows) < len(frame):
        if gaps := [str(first_row + row) for row in np.flatnonzero(blank[: rows.max(initial=0)])]:
            notes.append(f"skipped {counted(len(gaps), 'empty row')}: row {listing(gaps)}")
        frame = frame[rows] if gaps else frame.head(len(rows))
    series = frame.get_columns()
    while len(series) > max(dialect.used, 1) and series[-1].null_count() == len(rows):
        series.pop()

    def spelled(place: int) -> Words:
        """Few columns of numbers are wanted as text, so those are read a second time."""
        text = _scan(file, dialect, (False,) * dialect.width).select(pl.nth(place)).collect()
        return spellings(text.to_series()[rows])

    def interpret(place: int) -> tuple[Cells | Pieces, Writing | None]:
        if series[place].dtype == pl.String:
            return read_strings(series[place], hints.values, dialect.decimal)
        return Pieces(series[place]), Writing(partial(spelled, place))

    columns, writing = zip(*in_parallel(interpret, range(len(series))), strict=True)
    header = dialect.header and dialect.header[: len(columns)]
    return Table(
        origin=file.name,
        columns=columns,
        header=unique_names(map(squeeze, header)) if header else None,
        lines=rows + first_row,
        writing={at: each for at, each in enumerate(writing) if each},
        from_text=True,
        notes=tuple(notes),
    )


class _UntidyError(Exception):
    """polars refused the text, or may have misread it."""


def _parse(file: File, dialect: Dialect) -> tuple[pl.DataFrame, np.ndarray]:
    """Every row below the header, and which of them are blank."""
    rows = [record for record in dialect.sample if len(record) == dialect.width]
    columns = [set(cells) for cells in zip(*rows, strict=True)] or [set()] * dialect.width
    gaps = {cell for cells in columns for cell in cells if cell.casefold() in MISSING_WORDS}
    points = dialect.decimal in (".", UNSHOWN)
    numeric = [points and all(map(PLAIN_NUMBER.fullmatch, c - gaps)) for c in columns]
    # The last column is most often the target, whose labels are wanted as they are written.
    numeric[-1] &= len(columns[-1]) > len(rows) / 2
    frame, complaint = None, ""
    # Columns that start as plain numbers are parsed as such; should one of them fail, none is.
    for kinds in dict.fromkeys([tuple(numeric), (False,) * dialect.width]):
        try:
            frame = _scan(file, dialect, kinds, sorted(gaps - {""})).collect()
            break
        except pl.exceptions.PolarsError as error:
            complaint = first_line(error)
    if frame is None:
        raise _UntidyError(complaint)
    last = frame.to_series(-1)
    if not last.has_nulls() and not (
        last.dtype == pl.String and (last.str.strip_chars() == "").any()
    ):
        return frame, np.zeros(len(frame), bool)
    return frame, _blank_rows(file, dialect, len(frame))


def _scan(
    file: File, dialect: Dialect, numeric: Sequence[bool], gaps: list[str] | None = None
) -> pl.LazyFrame:
    return pl.scan_csv(
        file.content,
        has_header=False,
        separator=dialect.separator,
        skip_lines=dialect.skipped_lines,
        schema={f"c{at}": pl.Float64 if kind else pl.String for at, kind in enumerate(numeric)},
        null_values=gaps or None,
        glob=False,
    )


def _blank_rows(file: File, dialect: Dialect, rows: int) -> np.ndarray:
    """An empty last cell can be a blank row or a short one. Only the lines themselves tell."""
    line = pl.nth(0)
    unquoted = line.str.replace_all('"[^"]*"', "")
    try:
        with file.open() as raw:
            lines = pl.read_lines(raw).slice(dialect.skipped_lines)
    except pl.exceptions.PolarsError as error:
        raise _UntidyError(first_line(error)) from None
    blank, fields = lines.select(
        blank=line.str.strip_chars(f'{dialect.separator} \t\r"\ufeff\xa0') == "",
        fields=unquoted.str.count_matches(dialect.separator, literal=True) + 1,
    )
    if len(lines) != rows or (~blank & (fields < dialect.used)).any():
        raise _UntidyError("its rows differ in length")
    return blank.to_numpy()


def _tidy(file: File, dialect: Dialect) -> tuple[File, Dialect]:
    """The data rows as plain CSV of one line each. Refuses a ragged row or an open quote."""
    tidy = io.StringIO()
    writer = csv.writer(tidy, lineterminator="\n")
    row = 0
    with io.TextIOWrapper(file.open(), "utf-8", newline="") as text:
        for _ in range(dialect.skipped_lines):
            text.readline()
        reader = csv.reader(text, delimiter=dialect.separator, skipinitialspace=True)
        try:
            for row, record in enumerate(reader, dialect.skipped_rows + 1):
                joined = "".join(record)
                if "\n" in joined or "\r" in joined:
                    if joined.count(dialect.separator) >= max(dialect.width - 1, 1):
                        raise InputError(f"{file.name}, row {row}: a quote is never closed")
                    record = list(map(squeeze, record))
                if len(record) != dialect.width:
                    cells = [cell.strip() for cell in record]
                    short = len(cells) < dialect.used and any(cells) and not is_total(cells)
                    if short or any(cells[dialect.width :]):
                        raise ragged(file.name, row, cells, dialect.width)
                    record = (cells + [""] * dialect.width)[: dialect.width]
                writer.writerow(record)
        except csv.Error:
            row = max(row, dialect.skipped_rows) + 1
            raise InputError(f"{file.name}, row {row}: a cell or a quote never ends") from None
    tidied = File.of(file.name, tidy.getvalue().encode())
    return tidied, replace(dialect, separator=",", skipped_lines=0)


def _ends_with_total(frame: pl.DataFrame, row: int, hints: Hints) -> bool:
    """Whether the last row is headed "Total" or the like, and no other row is."""
    for series in frame.iter_columns():
        cell = series[row]
        if cell is not None and str(cell).strip():
            word = str(cell).strip()
            return is_total([word]) and word not in hints.values and (series == cell).sum() == 1
    return False
