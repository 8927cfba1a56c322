"""Works out from its first rows how a text table is written: separator, decimal mark and header."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice

from gateprop.data.cells import CONTESTED, UNSHOWN
from gateprop.data.header import HeaderDoubtError, Hints, Record, RowJudge, length
from gateprop.data.limits import MAX_COLUMNS, check_limit
from gateprop.data.wording import PLAIN_NUMBER, TOTAL_WORDS, counted, quote
from gateprop.errors import InputError

SPACES = " "  # As a separator: any run of spaces and tabs.
_SEPARATORS = ("\t", ";", "|", ",")  # On a tie the earlier wins, as commas can be decimal marks.
_ROWS = 200
_CELLS = 100_000  # A wide table shows its dialect in fewer rows.
LOOKS_GROUPED = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
# Numbers that show the decimal mark: 1,234 and 1.234 do not.
_SHOWS_MARK = (
    r"[-+(]?[$€£]? ?(0?{0}\d+|[\d{1}\s]++{0}(\d\d?|\d{{4,}})|\d{{4,}}{0}\d+"
    r"|[\d{1}]+[{1}]\d{{3}}{0}\d+|\d+([{1}]\d{{3}}){{2,}})"
    r"([eE][-+]?\d+)?\s?[%$€£]?[-)]?"
)


@dataclass(frozen=True, kw_only=True)
class Dialect:
    separator: str
    decimal: str  # The mark in cells such as 1,234: ".", ",", UNSHOWN or CONTESTED.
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


def find_dialect(name: str, text: str, hints: Hints, separator: str | None = None) -> Dialect:
    """`text` is the start of the file, up to a line end."""
    lines = list(islice(io.StringIO(text, newline=None), _ROWS))
    # NumPy and gnuplot write the header as a comment.
    comments = next((i for i, line in enumerate(lines) if not line.startswith("# ")), 0)
    lines[:comments] = [line[2:] for line in lines[:comments]]
    separator = separator or _find_separator(lines[comments:], hints)
    records, ends = _parse(lines, separator)
    filled = [row for row, record in enumerate(records) if any(record)]
    if not filled:
        raise InputError(f"{name} is empty")
    rows = [row for row in filled if row >= comments] or filled
    width = _usual_width([records[row] for row in rows])[0]
    check_limit(name, width, MAX_COLUMNS, "columns")

    if hints.header and comments and len(records[comments - 1]) == width:
        hints = replace(hints, header=False)  # The last comment is the header.
    judge = RowJudge([records[row] for row in rows if len(records[row]) == width], hints)
    try:
        rows = rows[judge.first_data([records[row] for row in rows]) :]
    except HeaderDoubtError as doubt:
        raise InputError(
            f"{name}, row {records.index(doubt.record) + 1}: {quote(' '.join(doubt.record))} "
            "could be the header or a row of data: say --header or --no-header"
        ) from None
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
    notes: tuple[str, ...] = (
        (f"skipped what stands above the data in row {', '.join(others)}",) if others else ()
    )
    figures = all(PLAIN_NUMBER.fullmatch(name) for name in header if name)
    if (
        header_row is not None
        and figures
        and hints.header is None
        and header[-1] not in hints.names
    ):
        notes += (
            f"took the figures in row {header_row + 1} as the header (--no-header overrides)",
        )
    return Dialect(
        separator=separator,
        decimal=hints.decimal or _decimal_mark(sample, separator if width > 1 else None, hints),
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


def _decimal_mark(sample: list[Record], separator: str | None, hints: Hints) -> str:
    """The mark that the first rows show; or else the model's, or the separator's if they agree."""
    cells = {cell for record in sample for cell in record}
    for mark, other in (".,", ",."):
        shows = re.compile(_SHOWS_MARK.format(re.escape(mark), other)).fullmatch
        if any(not cell.isdecimal() and shows(cell) for cell in cells):
            return mark
    usual = "." if separator == "," else None
    if separator == ";" and any(re.fullmatch(r"-?\d+,\d{3}", cell) for cell in cells):
        usual = ","
    elif separator == ";" and not hints.input_columns and any(map(LOOKS_GROUPED.fullmatch, cells)):
        return CONTESTED  # Those who part cells with semicolons mostly write 3.500 for 3500.
    if usual and hints.trained_decimal and usual != hints.trained_decimal:
        return CONTESTED
    return hints.trained_decimal or usual or UNSHOWN


def _find_separator(lines: list[str], hints: Hints) -> str:
    def agreement(separator: str) -> float:
        """The share of rows that it cuts into the same number of fields."""
        records = [record for record in _parse(lines, separator)[0] if any(record)]
        width, rows = _usual_width(records)
        return rows / len(records) if width > 1 else 0

    present = [each for each in _SEPARATORS if any(each in line for line in lines)]
    lone_input = hints.input_columns == 1 and hints.trained_decimal == ","
    if present == [","] and (hints.decimal == "," or lone_input) and '"' not in "".join(lines):
        # Unless a header has commas too, they are decimal marks.
        present = present if re.search(r"[^\d\s],|,[^\d\s]", lines[0]) else []
        if not present and not agreement(SPACES):
            return ";"
    scores = {separator: agreement(separator) for separator in present}
    best = max(scores, key=scores.__getitem__, default=",")
    if not scores.get(best):
        return SPACES if agreement(SPACES) else ","
    if best == "\t" and scores[best] < agreement(SPACES) == 1:
        return SPACES  # Tabs that line columns up, rather than part them.
    return best
