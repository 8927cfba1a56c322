"""The one shape that every source is read into: columns of numbers or of words."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from gateprop.data.limits import MAX_MAGNITUDE, check_shape
from gateprop.data.wording import NO_NUMBER_WORDS, figure, listing, name_key, quote, value_key
from gateprop.errors import InputError

if TYPE_CHECKING:
    import polars as pl

Rows = slice | np.ndarray
MISSING, UNKNOWN = -1, -2
_WORDS_AS_NUMBERS = {"true": 1.0, "false": 0.0} | dict.fromkeys(NO_NUMBER_WORDS, np.nan)


@dataclass(frozen=True, eq=False)
class Words:
    """A column of text. Row r holds `values[codes[r]]`; the code -1 is a missing cell."""

    codes: np.ndarray
    values: Sequence[str]  # In the order that outputs take when these are labels.
    # The row and the reason, where the column is numbers but for a stray cell. It is an error
    # only once the column is used, so that a spoilt column can be dropped.
    stray: tuple[int, str] | None = None

    def __len__(self) -> int:
        return len(self.codes)


@dataclass(frozen=True, eq=False)
class Dates(Words):
    """Text that spells dates or times."""

    direction: int = 0  # 1 if the rows run forward in time, -1 if backward, else 0.


@dataclass(frozen=True, eq=False)
class Pieces:
    """Numbers that stay in the pieces that polars parsed them into.

    Joining the pieces of a large table would double its memory and take half as long as parsing.
    """

    series: "pl.Series"

    def __len__(self) -> int:
        return len(self.series)

    def __getitem__(self, rows: Rows) -> np.ndarray:
        if isinstance(rows, slice):
            return self.series[rows].to_numpy()
        if rows.dtype == bool:
            return self._filtered(rows).to_numpy()
        first = int(rows.min())
        return self[first : int(rows.max()) + 1][rows - first]

    def extremes(self, chosen: np.ndarray) -> tuple[object, ...]:
        """The least and greatest value in the `chosen` rows, then in all rows."""
        kept = self._filtered(chosen)
        return kept.min(), kept.max(), self.series.min(), self.series.max()

    def _filtered(self, chosen: np.ndarray) -> "pl.Series":
        return self.series.filter(type(self.series)(chosen))


@dataclass(frozen=True, eq=False)
class Writing:
    """How a column of numbers was written, where it came as text."""

    spell: Callable[[], Words]  # Gives the cells as text.
    decimal: str | None = None  # The decimal mark, if the numbers hold commas.
    percent: np.ndarray | None = None  # Which cells end in %. The column holds 7 for 7%.


Cells = np.ndarray | Words  # In an array of numbers, NaN is a missing cell.


@dataclass(frozen=True, eq=False, kw_only=True)
class Table:
    origin: str  # What messages call it.
    columns: Sequence[Cells | Pieces]
    header: tuple[str, ...] | None = None
    matrix: np.ndarray | None = None  # The leading columns, where they came as one array.
    targets: tuple[int, ...] = ()  # Where the source itself says which columns are targets.
    lines: np.ndarray | None = None  # Each row's number in its file; None for typed data.
    writing: Mapping[int, Writing] = field(default_factory=dict)
    from_text: bool = False  # Text has no types: there, 2.0 need not be meant as a float.
    categorical: tuple[int, ...] = ()  # Where the source itself says which hold categories.
    usual_targets: tuple[int, ...] = ()  # Unless the user chooses; if empty, the last column.
    recording: bool = False  # The kind of source says that its rows are in time order.
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.columns or not len(self):
            raise InputError(f"{self.origin} has no {'data rows' if self.columns else 'columns'}")
        check_shape(self.origin, len(self), len(self.columns))

    def __len__(self) -> int:
        return len(self.columns[0])

    def __getitem__(self, column: int) -> Cells:
        cells = self.columns[column]
        return cells[:] if isinstance(cells, Pieces) else cells

    def describe(self, column: int) -> str:
        named = self.header and self.header[column]
        return f"column {quote(named) if named else column + 1}"

    def row_number(self, row: int | np.integer) -> int:
        return int(row + 1 if self.lines is None else self.lines[row])

    def error(self, row: int, column: int, reason: str) -> InputError:
        place = f"{self.origin}, row {self.row_number(row)}, {self.describe(column)}"
        return InputError(f"{place}: {reason}")

    def name_cells(self, first: Sequence[tuple[int, int]], count: int) -> str:
        """The `first` of `count` cells, each given by its row and column."""
        named = "; ".join(
            f"{quote(self.value(row, column))} in row {self.row_number(row)}, "
            f"{self.describe(column)}"
            for row, column in first
        )
        return named + (f"; and {count - len(first):,} more" if count > len(first) else "")

    def with_columns(self, changed: Mapping[int, Cells]) -> "Table":
        if not changed:
            return self
        columns = [changed.get(at, cells) for at, cells in enumerate(self.columns)]
        in_matrix = self.matrix is not None and min(changed) < self.matrix.shape[1]
        return replace(self, columns=columns, matrix=None if in_matrix else self.matrix)

    def named(self, names: Iterable[str]) -> list[int | None]:
        """Where each name is: as spelled, or else in the one column that is spelled much alike."""
        exact = {name: index for index, name in enumerate(self.header or ())}
        alike: dict[str, int | None] = {}
        for name, index in exact.items():
            key = name_key(name)
            alike[key] = None if key in alike else index
        return [exact.get(name, alike.get(name_key(name))) for name in names]

    def find(self, wanted: str | int | Sequence[str | int]) -> list[int]:
        """The columns that a user means."""
        items = [wanted] if isinstance(wanted, str | int | np.integer) else wanted
        return list(dict.fromkeys(place for item in items for place in self._find(item)))

    def _find(self, item: str | int) -> list[int]:
        """A name, the NAME of NAME_i and NAME_q, a number from 1 (also #3), or a list of them."""
        if isinstance(item, str):
            place, twin, real, imaginary = self.named(
                item + end for end in ("", " (2)", "_i", "_q")
            )
            if place is not None and twin is not None:
                raise InputError(
                    f"{self.origin} has several columns named {quote(item)}, which is ambiguous: "
                    f"give the number of one, as '#{place + 1}' or '#{twin + 1}'"
                )
            if place is not None:
                return [place]
            if real is not None and imaginary is not None:
                return [real, imaginary]
            if "," in item:
                return self.find(item.split(","))
        number = str(item).removeprefix("#")
        if number.isdecimal() and 1 <= int(number) <= len(self.columns):
            return [int(number) - 1]
        names = listing([quote(name) for name in self.header or ()], 12)
        known = f"or one of {names}" if names else "as it has no header"
        raise InputError(
            f"{self.origin} has no column {quote(item)}: "
            f"give a number from 1 to {len(self.columns)}, {known}"
        )

    def has_percent(self, column: int) -> bool:
        return column in self.writing and self.writing[column].percent is not None

    def decimal_mark(self, columns: Iterable[int]) -> Literal[".", ","] | None:
        """The mark of those columns, if their numbers hold commas."""
        marks = {self.writing[at].decimal for at in columns if at in self.writing}
        return "," if "," in marks else "." if "." in marks else None

    def refuse_large(self, column: int) -> None:
        cells = self.numbers(column)[:]
        for row in np.flatnonzero(np.abs(cells, dtype=np.float64) > MAX_MAGNITUDE)[:1]:
            reason = f"{cells[row]:g} is too large; the limit is {MAX_MAGNITUDE:g}"
            if np.isinf(cells[row]):
                reason = "infinity cannot be used; leave the cell empty if it is missing"
            raise self.error(int(row), column, reason)

    def refuse_stray(self, column: int, advice: str = "") -> None:
        cells = self.columns[column]
        if isinstance(cells, Words) and cells.stray:
            row, reason = cells.stray
            if row == 0 and self.header is None and self.lines is not None:
                advice = "; if this row names the columns, say --header"
            raise self.error(row, column, reason + advice)

    def numbers(self, column: int) -> np.ndarray | Pieces:
        """A column that has to hold numbers."""
        self.refuse_stray(column)
        cells = self.columns[column]
        if not isinstance(cells, Words):
            return cells
        values = np.full(len(cells.values) + 1, np.nan)
        for code, word in enumerate(cells.values):
            try:
                values[code] = float(_WORDS_AS_NUMBERS.get(word.lower(), word))
            except ValueError:
                row = int(np.argmax(cells.codes == code))
                raise self.error(row, column, f"{quote(word)} is not a number") from None
        return values[cells.codes]

    def words(self, column: int) -> Words:
        """Any column as text: numbers as they were written, in rising order."""
        cells = self[column]
        if isinstance(cells, Words):
            return Words(cells.codes, cells.values)
        if column not in self.writing:
            codes, values = distinct(cells)
            return Words(codes, list(map(figure, values)))
        spelled = self.writing[column].spell()
        numbers = np.full(len(spelled.values) + 1, np.nan)
        numbers[spelled.codes] = cells
        order = np.argsort(numbers[:-1], kind="stable")[: np.count_nonzero(~np.isnan(numbers[:-1]))]
        recode = np.full(len(numbers), MISSING, np.int32)
        recode[order] = np.arange(len(order))
        return Words(recode[spelled.codes], [spelled.values[code] for code in order])

    def lookup(self, column: int, known: Sequence[object]) -> np.ndarray:
        """Each cell's position in `known`: `MISSING` for an empty cell, `UNKNOWN` for any other."""
        as_text = any(isinstance(value, str) for value in known)
        codes, values = distinct(self.words(column) if as_text else self[column])
        exact = {value: index for index, value in enumerate(known)}
        alike = {value_key(value): index for index, value in enumerate(known)}
        found = [exact[v] if v in exact else alike.get(value_key(v), UNKNOWN) for v in values]
        return np.array([*found, MISSING], np.int32)[codes]

    def value(self, row: int, column: int) -> object:
        cells = self.columns[column]
        if isinstance(cells, Words):
            return cells.values[cells.codes[row]]
        return cells[row : row + 1].item()


def distinct(cells: Cells) -> tuple[np.ndarray, Sequence]:
    """Any column as codes and the values that they stand for."""
    if isinstance(cells, Words):
        return cells.codes, cells.values
    present = ~is_missing(cells)
    values = np.unique(cells[present])
    return np.where(present, np.searchsorted(values, cells), MISSING), values.tolist()


def is_missing(cells: Cells) -> np.ndarray:
    return cells.codes == MISSING if isinstance(cells, Words) else np.isnan(cells)


def unique_names(names: Iterable[str]) -> tuple[str, ...]:
    """The names, with ` (2)`, ` (3)`... after those that repeat. Blanks stay blank."""
    result: list[str] = []
    taken: set[str] = set()
    repeats: dict[str, int] = {}
    for name in names:
        unique = name
        while name and unique in taken:
            repeats[name] = repeats.get(name, 1) + 1
            unique = f"{name} ({repeats[name]})"
        result.append(unique)
        taken.add(unique)
    return tuple(result)
