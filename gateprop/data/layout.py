"""Works out from its first rows how a text table is laid out: separator, title and header."""

import csv
import io
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from gateprop.data.header import Hints, Record, RowJudge, length
from gateprop.data.limits import MAX_COLUMNS, check_limit
from gateprop.data.wording import TOTAL_WORDS, counted, quote
from gateprop.errors import InputError

SPACES = " "  # As a separator: any run of spaces and tabs.
_SEPARATORS = ("\t", ";", "|", ",")  # On a tie the earlier wins, as commas can be decimal marks.
_ROWS = 200
_CELLS = 100_000  # A wide table shows its layout in fewer rows.


@dataclass(frozen=True, kw_only=True)
class Layout:
    separator: str
    header: Record | None
    width: int  # Fields in a row.
    used: int  # The fields after these are empty, as when every row ends with a separator.
    skipped_rows: int  # Above the data.
    skipped_lines: int  # More than the rows, if a quoted heading holds a line break.
    sample: list[Record]  # The first data rows.
    notes: tuple[str, ...]


def squeeze(line: str) -> str:
    return " ".join(line.split())


def is_total(record: Record) -> bool:
    return next(filter(None, record), "").casefold().rstrip(":") in TOTAL_WORDS


def ragged(name: str, row: int, record: Record, width: int) -> InputError:
    return InputError(
        f"{name}, row {row} is ragged: {quote(' '.join(record))} "
        f"has {counted(len(record), 'column')} where other rows have {width}"
    )


def find_layout(name: str, text: str, hints: Hints, separator: str | None = None) -> Layout:
    """`text` is the start of the file, up to a line end."""
    lines = list(islice(io.StringIO(text, newline=None), _ROWS))
    # NumPy and gnuplot write the header as a comment.
    comments = next((i for i, line in enumerate(lines) if not line.startswith("# ")), 0)
    lines[:comments] = [line[2:] for line in lines[:comments]]
    separator = separator or _find_separator(lines[comments:])
    records, ends = _parse(lines, separator)
    filled = [row for row, record in enumerate(records) if any(record)]
    if not filled:
        raise InputError(f"{name} is empty")
    rows = [row for row in filled if row >= comments] or filled
    width = _usual_width([records[row] for row in rows])[0]
    check_limit(name, width, MAX_COLUMNS, "columns")

    judge = RowJudge([records[row] for row in rows if len(records[row]) == width], hints)
    rows = rows[judge.first_data([records[row] for row in rows]) :]
    if not rows:
        raise InputError(f"{name} has a header but no data rows")
    first, sample = rows[0], [records[row] for row in rows]
    if len(sample) > 1 and is_total(sample[-1]):
        sample.pop()
    used = min(max(map(length, sample)), width)
    header_row = judge.header({row: records[row] for row in filled if row < first}, used)
    header = [] if header_row is None else records[header_row]
    # A header of the wrong length must not pass for a title.
    if not header and first > comments and 1 < length(records[first - 1]) >= width - 1:
        raise ragged(name, first, records[first - 1], width)
    others = [str(row + 1) for row in filled if row < first and row != header_row]
    notes = (f"skipped what stands above the data in row {', '.join(others)}",) if others else ()
    return Layout(
        separator=separator,
        header=(header + [""] * width)[:width] if header else None,
        width=width,
        used=max(used, length(header)),
        skipped_rows=first,
        skipped_lines=ends[first - 1] if first else 0,
        sample=sample,
        notes=notes,
    )


def _parse(lines: list[str], separator: str) -> tuple[list[Record], list[int]]:
    """The rows, and the line that each ends on."""
    squeezed = map(squeeze, lines) if separator == SPACES else lines
    reader = csv.reader(squeezed, delimiter=separator, skipinitialspace=True)
    records: list[Record] = []
    ends = []
    try:
        for record in reader:
            records.append([cell.strip() for cell in record])
            ends.append(reader.line_num)
            if len(records) >= 20 and len(records) * len(record) > _CELLS:
                break
    except csv.Error:  # A field of enormous length: this is not the separator.
        return [[line.strip()] for line in lines], list(range(1, len(lines) + 1))
    return records, ends


def _usual_width(records: list[Record]) -> tuple[int, int]:
    """The commonest count of fields, and how many rows have it."""
    widths = Counter(len(record) for record in records if any(record))
    return max(widths.items(), key=lambda item: item[::-1], default=(1, 0))


def _find_separator(lines: list[str]) -> str:
    def agreement(separator: str) -> float:
        """The share of rows that it cuts into the same number of fields."""
        records = [record for record in _parse(lines, separator)[0] if any(record)]
        width, rows = _usual_width(records)
        return rows / len(records) if width > 1 else 0

    present = [each for each in _SEPARATORS if any(each in line for line in lines)]
    scores = {separator: agreement(separator) for separator in present}
    best = max(scores, key=scores.__getitem__, default=",")
    if not scores.get(best):
        return SPACES if agreement(SPACES) else ","
    if best == "\t" and scores[best] < agreement(SPACES) == 1:
        return SPACES  # Tabs that line columns up, rather than part them.
    return best
