"""Reads a spreadsheet's table as if it had been saved as CSV."""

import csv
import io
import re
import zipfile
from dataclasses import replace
from functools import partial

import python_calamine as calamine

from gateprop.data.dialect import LOOKS_GROUPED
from gateprop.data.file_bytes import ZIP, File, reading
from gateprop.data.header import Hints
from gateprop.data.limits import check_shape
from gateprop.data.table import Table
from gateprop.data.text import read_text
from gateprop.data.wording import quote
from gateprop.errors import InputError

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c (?:[^>]*? )?r="([A-Z]{1,3})(\d{1,7})"[^>/]*>')
_MOST_EMPTY_CELLS = 2_000_000


def read_workbook(file: File, hints: Hints) -> Table:
    """The first sheet that has more than one row and column, or else the first."""
    with reading(file.name, calamine.CalamineError, zipfile.BadZipFile), file.open() as raw:
        if file.head.startswith(ZIP):
            _refuse_far_cells(file)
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


def _refuse_far_cells(file: File) -> None:
    """calamine claims memory for the whole rectangle around a sheet's cells, filled or not."""
    with file.open() as raw, zipfile.ZipFile(raw) as archive:
        if not {"xl/workbook.xml", "xl/workbook.bin", "content.xml"} & {*archive.namelist()}:
            raise InputError(f"{file.name} is a zip file, but no workbook or npz: unpack it")
        for member in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            cells = _FILLED_CELL.findall(archive.read(member))
            if not cells:
                continue
            rightmost = max({letters for letters, _ in cells}, key=_column_number)
            area = _column_number(rightmost) * int(cells[-1][1])
            if area > _MOST_EMPTY_CELLS + 20 * len(cells):
                corner = next(cell for cell in reversed(cells) if cell[0] == rightmost)
                named = " and ".join(
                    dict.fromkeys(b"".join(c).decode() for c in (corner, cells[-1]))
                )
                raise InputError(
                    f"{file.name} has {len(cells):,} filled cells that reach as far as {named}: "
                    "delete what lies outside the table, even if it looks empty"
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**at for at, letter in enumerate(reversed(letters)))


def _as_text(cell: object) -> str:
    """A number cell keeps every digit, and never looks like 1.234 with a thousands point."""
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")
    return text + "0" if LOOKS_GROUPED.fullmatch(text) else text
