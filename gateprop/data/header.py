"""Tells the rows above a table's data, and the header among them, from the data itself."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from gateprop.data.wording import MISSING_WORDS, PLAIN_NUMBER, name_key, value_key

Record = list[str]

_FIGURE = re.compile(
    r"[-+\u2212(]?[$€£]?(\d[\d.,'\s]*+|[.,]\d+)(e[-+]?\d+)?\s?[%$€£]?[-)]?"  # A number,
    r"|[-+]?inf(inity)?|\d++[-/:]\d.*",  # infinity, or a date.
    re.IGNORECASE,
)
_HEADINGS = frozenset({"class", "label", "target", "output", "outcome", "category", "id"})
_YEARS = frozenset(range(1900, 2101))
_FEWEST_TO_COMPARE = 8  # Rows. Fewer say little about what is usual in a column.


@dataclass(frozen=True)
class Hints:
    """What the user's options and the model say that a file holds."""

    names: Sequence[str] = ()  # Of columns.
    values: Sequence[str] = ()  # Categories and labels.
    header: bool | None = None  # Whether the first row names the columns.
    decimal: str | None = None  # The decimal mark, as the user gave it.
    trained_decimal: str | None = None  # That of the model's training file.
    input_columns: int = 0  # How many the model takes.


class HeaderDoubtError(Exception):
    """A row could as well be the header as the first row of data."""

    def __init__(self, record: Record) -> None:
        self.record = record


def length(record: Record) -> int:
    """Fields up to the last that holds anything."""
    return max((index + 1 for index, cell in enumerate(record) if cell), default=0)


class RowJudge:
    """Compares a row with the `body`: the rows of the usual width, whatever they turn out to be."""

    def __init__(self, body: list[Record], hints: Hints) -> None:
        self._body = body
        self._width = len(body[0])
        self._counts = [Counter(column) for column in zip(*body, strict=True)]
        lower_half = body[len(body) // 2 :] if len(body) > 1 else []
        self._numeric = [_is_numeric(column) for column in zip(*lower_half, strict=True)]
        self._names = set(map(name_key, hints.names))
        self._values = set(map(value_key, hints.values))
        self._has_header = hints.header

    def first_data(self, records: list[Record]) -> int:
        """How many of the `records`, none of them blank, stand above the data."""
        below_header = False
        for index, record in enumerate(records):
            if not self._stands_above(record, below_header):
                return index
            names_columns = len(record) == self._width and not self._is_title(record)
            below_header |= names_columns and (all(record[1:]) or bool(self._has_header))
        return len(records)

    def header(self, records: dict[int, Record], used: int) -> int | None:
        """Which of the rows above the data names its `used` columns, if one does."""
        whole = [
            row
            for row, record in records.items()
            if len(record) >= used and used // 2 < length(record) <= self._width
        ]

        def merit(row: int) -> tuple[int, int]:
            # Group names above a header and units below it have gaps or repeats.
            expected = self._names.intersection(map(name_key, records[row]))
            return len(expected), len(set(records[row]) - {""})

        return max(whole, key=merit, default=None)

    def _is_title(self, record: Record) -> bool:
        """Whether it has as few cells as a title, or a detail such as "Exported,2024", padded."""
        filled = sum(map(bool, record))
        return filled <= 2 and filled < self._width / 2

    def _stands_above(self, record: Record, below_header: bool) -> bool:
        width = self._width
        cells = {at: cell for at, cell in enumerate(record[:width]) if cell}
        words = {at: cell for at, cell in cells.items() if _is_word(cell)}
        if len(record) < width - 1 or length(record) > width:  # A title, or else a ragged row.
            return not (below_header or _is_figure(record[0]) or len(words) < len(cells) / 2)

        # A heading is a word that its column does not go on to use.
        headings = {
            at: word
            for at, word in words.items()
            if self._counts[at][word] <= 1 and value_key(word) not in self._values
        }
        over_numbers = sum(self._numeric[at] for at in words) if self._numeric else 0
        if below_header:  # A row of units, or the header itself under a row of group names.
            return len(headings) == len(cells) and over_numbers > 0
        if self._is_title(record) and min(cells, default=0) in headings and any(self._numeric):
            return True
        if self._has_header is not None:
            return self._has_header

        if len(headings) == len(cells) or any(
            name_key(word) in self._names or word.casefold() in _HEADINGS
            for word in headings.values()
        ):
            return True
        if not any(self._numeric):
            few_values = [at for at in cells if 4 * len(self._counts[at]) <= len(self._body)]
            if sum(at in headings for at in few_values) > len(few_values) / 2:
                raise HeaderDoubtError(record)
            return False
        expected = sum(self._numeric[at] for at in cells)
        if over_numbers > expected / 2 and (expected > 1 or len(headings) == len(words)):
            return True
        return self._figures_are_names(record, cells, words_agree=len(headings) == len(words))

    def _figures_are_names(self, record: Record, cells: dict[int, str], words_agree: bool) -> bool:
        """Years, wavelengths, or the 0, 1, 2... that pandas gives to columns without names."""
        names = set(map(name_key, cells.values()))
        if len(names) == len(cells) and names <= self._names and len(self._names) > 1:
            return True  # The model's own.
        figures = _numbers(record)
        rows = [_numbers(row) for row in self._body if row is not record]
        if len(figures) < 2 or not rows or not words_agree:
            return False
        values = list(figures.values())
        columns = {at: [row[at] for row in rows if at in row] for at in figures}
        series = _is_series(values) and not any(_is_series(list(row.values())) for row in rows)
        fractions = any(value % 1 for column in columns.values() for value in column)
        numbering = values == list(range(len(values))) and (len(values) > 3 or fractions)
        if series and numbering:
            return True
        enough = len(rows) >= _FEWEST_TO_COMPARE
        far = enough * sum(_is_far(figures[at], column) for at, column in columns.items())
        if far == len(values) and sorted(set(values)) in (values, values[::-1]):
            return True
        if far > len(values) / 2 or (series and (enough or values[0] in _YEARS)):
            raise HeaderDoubtError(record)
        return False


def _numbers(record: Record) -> dict[int, float]:
    plain = ((at, cell.replace(",", ".")) for at, cell in enumerate(record))
    return {at: float(cell) for at, cell in plain if PLAIN_NUMBER.fullmatch(cell)}


def _is_series(values: Sequence[float]) -> bool:
    """Whole numbers in even steps: three or more, or two years."""
    steps = {b - a for a, b in pairwise(values)}
    if len(steps) != 1 or 0 in steps or any(value % 1 for value in values):
        return False
    return len(values) > 2 or all(value in _YEARS for value in values)


def _is_far(value: float, column: Sequence[float]) -> bool:
    """Whether it lies further from the column's range than that range is wide."""
    low, high = min(column, default=value), max(column, default=value)
    return low < high and not 2 * low - high <= value <= 2 * high - low


def _is_figure(cell: str) -> bool:
    return _FIGURE.fullmatch(cell) is not None


def _is_word(cell: str) -> bool:
    return not _is_figure(cell) and cell.casefold() not in MISSING_WORDS


def _is_numeric(cells: Sequence[str]) -> bool:
    return sum(map(_is_figure, cells)) > sum(map(_is_word, cells))
