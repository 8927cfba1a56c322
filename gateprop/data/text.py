"""Reads delimited text and workbooks.

polars reads the rows. It is fast but strict, and pads short rows without a word, so a file that
it refuses or that looks ragged first goes through Python's tolerant `csv` reader to be tidied.
"""

import csv
import io
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from gateprop.data.cells import read_strings
from gateprop.data.files import HEAD_BYTES, File, reading
from gateprop.data.header import Hints
from gateprop.data.layout import SPACES, Layout, find_layout, is_total, ragged, squeeze
from gateprop.data.limits import check_shape
from gateprop.data.table import Cells, Pieces, Table, unique_names
from gateprop.data.wording import MISSING_WORDS, PLAIN_NUMBER, counted, first_line, listing, quote
from gateprop.errors import InputError

# Numbers that show the decimal mark: 1,234 and 1.234 do not.
_SHOWS_MARK = r"[-+]?(0?{0}\d+|[\d{1}\s]++{0}(\d\d?|\d{{4,}})|\d{{4,}}{0}\d+)([eE][-+]?\d+)?\s?%?"


def read_workbook(file: File, hints: Hints) -> Table:
    """The first sheet that has a table, read as if it had been saved as CSV."""
    import python_calamine as calamine

    with reading(file.name, calamine.CalamineError), file.open() as raw:
        book = calamine.load_workbook(raw)
        open_sheet = partial(book.get_sheet_by_name, load_merged_cells=False)
        for name in book.sheet_names:
            sheet = open_sheet(name)
            if sheet.height > 1 and sheet.width > 1:
                break
        else:
            name = book.sheet_names[0]
            sheet = open_sheet(name)
        check_shape(file.name, sheet.height, sheet.width)
        text = io.StringIO("\n" * (sheet.start or (0, 0))[0])  # Keeps the sheet's row numbers.
        text.seek(0, io.SEEK_END)
        csv.writer(text).writerows(map(_as_text, row) for row in sheet.to_python())
    table = read_text(File.of(file.name, text.getvalue().encode()), hints, ",")
    if len(book.sheet_names) == 1:
        return table
    note = f"read the sheet {quote(name)}, one of {len(book.sheet_names)}"
    return replace(table, notes=(note, *table.notes))


def _as_text(cell: object) -> str:
    """A number cell keeps every digit, and never looks like 1.234 with a thousands point."""
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")
    return text + "0" if text[-4:-3] == "." and text[-3:].isdigit() else text


def read_text(file: File, hints: Hints, separator: str | None = None) -> Table:
    try:
        head = file.head
        if len(head) == HEAD_BYTES:
            head = head[: max(head.rfind(b"\n"), head.rfind(b"\r")) + 1] or head
        layout = find_layout(file.name, head.decode("utf-8-sig"), hints, separator)
        try:
            return _read(file, layout, hints)
        except InputError as error:
            if layout.separator != "\t":
                raise
            try:  # The first doubled tab may come after the rows that the layout was found from.
                return _read(file, replace(layout, separator=SPACES), hints)
            except InputError:
                raise error from None
    except UnicodeDecodeError:
        raise InputError(f"{file.name} is not UTF-8 text: save it as CSV UTF-8") from None


def _read(file: File, layout: Layout, hints: Hints) -> Table:
    first_row = layout.skipped_rows + 1
    decimal = _decimal_mark(layout)
    if layout.separator == SPACES:
        lines = (b" ".join(line.split()) for line in file.read().splitlines())
        file = File.of(file.name, b"\n".join(lines))
    # polars ends no line at a lone carriage return, and opens no quote after a space.
    awkward = re.search(rb'\r(?!\n|\Z)|[,;|\t] +"', file.head[: HEAD_BYTES // 64])
    try:
        if awkward:
            raise _UntidyError
        frame, blank = _parse(file, layout, decimal)
    except _UntidyError:
        file, layout = _tidy(file, layout)
        try:
            frame, blank = _parse(file, layout, decimal)
        except _UntidyError as error:
            raise InputError(f"{file.name} is not a table: {error}") from None

    notes = list(layout.notes)
    rows = np.flatnonzero(~blank)
    if len(rows) > 1 and _ends_with_total(frame, int(rows[-1]), hints):
        notes.append(f"left out row {first_row + rows[-1]}: it is a total")
        rows = rows[:-1]
    if len(rows) < len(frame):
        if gaps := [str(first_row + row) for row in np.flatnonzero(blank[: rows.max(initial=0)])]:
            notes.append(f"skipped {counted(len(gaps), 'empty row')}: row {listing(gaps)}")
        frame = frame[rows] if gaps else frame.head(len(rows))
    series = frame.get_columns()
    while len(series) > layout.used and series[-1].null_count() == len(rows):
        series.pop()

    def interpret(cells: pl.Series) -> Cells | Pieces:
        return (
            read_strings(cells, hints.values, decimal)
            if cells.dtype == pl.String
            else Pieces(cells)
        )

    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        columns = list(pool.map(interpret, series))
    header = layout.header and layout.header[: len(columns)]
    return Table(
        origin=file.name,
        columns=columns,
        header=unique_names(map(squeeze, header)) if header else None,
        lines=rows + first_row,
        notes=tuple(notes),
    )


class _UntidyError(Exception):
    """polars refused the text, or may have misread it."""


def _decimal_mark(layout: Layout) -> str | None:
    """The mark that the first rows show, or else the one that goes with the separator."""
    cells = {cell for record in layout.sample for cell in record}
    for mark, other in (".,", ",."):
        shows = re.compile(_SHOWS_MARK.format(re.escape(mark), other)).fullmatch
        if any(mark in cell and shows(cell) for cell in cells):
            return mark
    if layout.separator == ";" and any(re.fullmatch(r"-?\d+,\d{3}", cell) for cell in cells):
        return ","
    return "." if layout.separator == "," else None


def _parse(file: File, layout: Layout, decimal: str | None) -> tuple[pl.DataFrame, np.ndarray]:
    """Every row below the header, and which of them are blank."""
    rows = [record for record in layout.sample if len(record) == layout.width]
    columns = [set(cells) for cells in zip(*rows, strict=True)] or [set()] * layout.width
    gaps = {cell for cells in columns for cell in cells if cell.casefold() in MISSING_WORDS}
    numeric = [decimal != "," and all(map(PLAIN_NUMBER.fullmatch, c - gaps)) for c in columns]
    frame, complaint = None, ""
    # Columns that start as plain numbers are parsed as such; should one of them fail, none is.
    for kinds in dict.fromkeys([tuple(numeric), (False,) * layout.width]):
        try:
            frame = pl.read_csv(
                file.content,
                has_header=False,
                separator=layout.separator,
                skip_lines=layout.skipped_lines,
                schema={
                    f"c{at}": pl.Float64 if kind else pl.String for at, kind in enumerate(kinds)
                },
                null_values=sorted(gaps - {""}) or None,
                glob=False,
            )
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
    return frame, _blank_rows(file, layout, len(frame))


def _blank_rows(file: File, layout: Layout, rows: int) -> np.ndarray:
    """An empty last cell can be a blank row or a short one. Only the lines themselves tell."""
    line = pl.nth(0)
    unquoted = line.str.replace_all('"[^"]*"', "")
    try:
        with file.open() as raw:
            lines = pl.read_lines(raw).slice(layout.skipped_lines)
    except pl.exceptions.PolarsError as error:
        raise _UntidyError(first_line(error)) from None
    blank, fields = lines.select(
        blank=line.str.strip_chars(f'{layout.separator} \t\r"\ufeff\xa0') == "",
        fields=unquoted.str.count_matches(layout.separator, literal=True) + 1,
    )
    if len(lines) != rows or (~blank & (fields < layout.used)).any():
        raise _UntidyError("its rows differ in length")
    return blank.to_numpy()


def _tidy(file: File, layout: Layout) -> tuple[File, Layout]:
    """The data rows as plain CSV of one line each. Refuses a ragged row or an open quote."""
    tidy = io.StringIO()
    writer = csv.writer(tidy, lineterminator="\n")
    row = 0
    with io.TextIOWrapper(file.open(), "utf-8-sig", newline="") as text:
        for _ in range(layout.skipped_lines):
            text.readline()
        reader = csv.reader(text, delimiter=layout.separator, skipinitialspace=True)
        try:
            for row, record in enumerate(reader, layout.skipped_rows + 1):
                joined = "".join(record)
                if "\n" in joined or "\r" in joined:
                    if joined.count(layout.separator) >= max(layout.width - 1, 1):
                        raise InputError(f"{file.name}, row {row}: a quote is never closed")
                    record = list(map(squeeze, record))
                if len(record) != layout.width:
                    cells = [cell.strip() for cell in record]
                    short = len(cells) < layout.used and any(cells) and not is_total(cells)
                    if short or any(cells[layout.width :]):
                        raise ragged(file.name, row, cells, layout.width)
                    record = (cells + [""] * layout.width)[: layout.width]
                writer.writerow(record)
        except csv.Error:
            row = max(row, layout.skipped_rows) + 1
            raise InputError(f"{file.name}, row {row}: a cell or a quote never ends") from None
    tidied = File.of(file.name, tidy.getvalue().encode())
    return tidied, replace(layout, separator=",", skipped_lines=0)


def _ends_with_total(frame: pl.DataFrame, row: int, hints: Hints) -> bool:
    """Whether the last row is headed "Total" or the like, and no other row is."""
    for series in frame.iter_columns():
        cell = series[row]
        if cell is not None and str(cell).strip():
            word = str(cell).strip()
            return is_total([word]) and word not in hints.values and (series == cell).sum() == 1
    return False
