"""Reads a column of strings as numbers, dates or words, however people have spelled them."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl

from gateprop.data.limits import MAX_CLASSES
from gateprop.data.table import MISSING, Cells, Dates, Words, Writing
from gateprop.data.wording import MISSING_WORDS, NO_NUMBER_WORDS, quote, spelling_key

# In place of a decimal mark: nothing shows it, or the file and the model suggest different ones.
UNSHOWN, CONTESTED = "unshown", "contested"
_FEW = 20  # More distinct values than this are not a short list of categories.

# Numbers as written with a decimal point, and with a decimal comma.
_POINT = r"^[-+]?([1-9]\d{0,2}(,\d{3})+(\.\d*)?|\d*\.?\d*([eE][-+]?\d+)?|(?i:inf|infinity))$"
_COMMA = r"^[-+]?([1-9]\d{0,2}(\.\d{3})+(,\d*)?|\d*,?\d*([eE][-+]?\d+)?|(?i:inf|infinity))$"

_MONTH = r"(?i:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]*"
_DATE = (
    rf"^(\d{{4}}[-/.]\d\d?[-/.]\d|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?\b|\d{{4}}-(0\d|1[012])$"
    rf"|\d\d?[ -]{_MONTH}[ -]\d\d|{_MONTH} \d\d?,? \d{{4}}|\d\d?:\d\d(:\d\d|$))"
)
# The orders that a date's first three numbers come in: year first, day first, month first.
_DATE_ORDERS = ((0, 1, 2), (2, 1, 0), (2, 0, 1))
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def read_strings(
    strings: pl.Series | Sequence[str | None], known: Sequence[str], decimal: str = "."
) -> tuple[Cells, Writing | None]:
    """The cells, and how they were written if they are numbers.

    `known` are a model's categories: a column that holds one stays words, whatever is beside it.
    `decimal` is the mark to assume where cells such as 1,234 allow either.
    """
    cells = pl.Series(strings, dtype=pl.String)
    starts_plain = decimal in (".", UNSHOWN) and _plain(cells.head(100)) is not None
    if starts_plain and (plain := _plain(cells)) is not None:
        return plain, Writing(partial(spellings, cells))

    # Everything else is decided once for each distinct spelling.
    codes, values = _distinct(cells)
    counts = np.bincount(codes + 1, minlength=len(values) + 1)[1:]
    is_known = values.str.to_lowercase().is_in([word.lower() for word in known])
    if (is_known & _as_floats(values).is_null()).any():
        return _merge_spellings(codes, values.to_list(), counts), None
    if counts[values.str.contains(_DATE).to_numpy()].sum() > 0.9 * counts.sum():
        return Dates(codes, values.to_list(), direction=_direction(values, codes)), None
    numbers, ambiguous, mark = _numbers(values, decimal)
    is_word = np.isnan(numbers) & ~values.str.to_lowercase().is_in(NO_NUMBER_WORDS).to_numpy()
    if len(values) and np.isnan(numbers).all():
        return _merge_spellings(codes, values.to_list(), counts), None
    if not is_word.any() and not ambiguous.any():
        percent = np.append(values.str.contains("%").to_numpy(), False)
        writing = Writing(
            partial(spellings, cells), mark, percent[codes] if percent.any() else None
        )
        return np.append(numbers, np.nan)[codes], writing

    def stray(which: np.ndarray, reason: str) -> tuple[Words, None]:
        row = int(np.append(which, False)[codes].argmax())
        word = quote(values[int(codes[row])])
        return Words(codes, values.to_list(), stray=(row, f"{word} {reason}")), None

    if not is_word.any():
        return stray(
            ambiguous, "could have a decimal or a thousands mark: say which with --decimal"
        )
    # Numbers with a word or two are spoilt numbers; "2, 3, 4, 5more" are categories.
    words, figures = counts[is_word].sum(), counts[~np.isnan(numbers)].sum()
    rare = words == 1 or words <= 0.05 * figures or np.count_nonzero(~np.isnan(numbers)) > _FEW
    if words < figures and rare and (is_word.sum() <= _FEW or words <= 0.05 * figures):
        return stray(is_word, "is a word in a column of numbers")
    return _merge_spellings(codes, values.to_list(), counts), None


def spellings(cells: pl.Series) -> Words:
    """The cells as text, whatever they spell."""
    codes, values = _distinct(cells)
    counts = np.bincount(codes + 1, minlength=len(values) + 1)[1:]
    return _merge_spellings(codes, values.to_list(), counts)


def _as_floats(cells: pl.Series) -> pl.Series:
    return cells.str.strip_chars().cast(pl.Float64, strict=False)


def _is_gap(cells: pl.Series) -> pl.Series:
    return cells.str.to_lowercase().is_in(list(MISSING_WORDS))


def _plain(cells: pl.Series) -> np.ndarray | None:
    """The numbers, if every cell is one as Python spells it, or is missing."""
    numbers = _as_floats(cells)
    rest = cells.filter(numbers.is_null()).drop_nulls()
    return numbers.to_numpy() if _is_gap(rest.str.strip_chars()).all() else None


def _distinct(cells: pl.Series) -> tuple[np.ndarray, pl.Series]:
    """Codes, and the sorted values that they stand for, without padding or missing cells."""

    def positions(of: pl.Series, among: pl.Series) -> np.ndarray:
        codes = of.cast(pl.Enum(among), strict=False).to_physical()
        return codes.cast(pl.Int32).fill_null(MISSING).to_numpy()

    distinct = cells.unique().drop_nulls()
    trimmed = distinct.str.strip_chars("\0").str.strip_chars()
    values = trimmed.filter(~_is_gap(trimmed)).unique().sort()
    recode = np.append(positions(trimmed, values), np.int32(MISSING))
    return recode[positions(cells, distinct)], values


def _numbers(values: pl.Series, decimal: str) -> tuple[np.ndarray, np.ndarray, str | None]:
    """Each value as a number, else NaN; which could be read in two ways; and the decimal mark.

    The mark is None unless it matters, as it does where numbers hold commas.
    """
    bare = (
        values.str.normalize("NFKC")
        .str.replace("\u2212", "-", literal=True)
        .str.replace(r"^\(([^-+]*\d.*)\)$|^([^-+]*\d)-$", "-${1}${2}")  # Accounts: (7) and 7-.
        .str.replace(r"^(-?)[$€£] ?| ?[%$€£]$", "${1}")
        .str.replace_all(r"[ '\u2019](\d{3})", "${1}")
    )
    by_point, by_comma = bare.str.contains(_POINT), bare.str.contains(_COMMA)
    lead = int(by_comma.sum()) - int(by_point.sum())
    as_point = _as_floats(bare.str.replace_all(",", "", literal=True))
    as_comma = _as_floats(bare.str.replace_all(".", "", literal=True).str.replace(",", "."))
    # A cell that fits one way only is read that way; the column's habit settles the others.
    use_comma = by_comma if lead > 0 or (lead == 0 and decimal == ",") else ~by_point
    either = np.where(use_comma.to_numpy(), as_comma.to_numpy(), as_point.to_numpy())
    numbers = np.where((by_point | by_comma).to_numpy(), either, np.nan)
    doubtful = {UNSHOWN: ",", CONTESTED: "[.,]"}.get(decimal) if lead == 0 else None
    ambiguous = by_point & by_comma & (bare.str.contains(doubtful) if doubtful else False)
    by_commas = lead > 0 or (lead == 0 and decimal == ",")
    mark = "," if by_commas else "." if bare.str.contains(",").any() else None
    return numbers, ambiguous.to_numpy(), mark


def _merge_spellings(codes: np.ndarray, values: list[str], counts: np.ndarray) -> Words:
    """`Red` and `red` are one category, under its commonest spelling."""
    if len(values) > MAX_CLASSES:
        return Words(codes, values)
    commonest = {
        spelling_key(values[code]): values[code] for code in np.argsort(counts, kind="stable")
    }
    merged = {value: code for code, value in enumerate(sorted(commonest.values()))}
    recode = np.array(
        [*(merged[commonest[spelling_key(value)]] for value in values), MISSING], np.int32
    )
    return Words(recode[codes], list(merged))


def _direction(values: pl.Series, codes: np.ndarray) -> int:
    """Whether the rows run forward or backward in time, whichever way the dates are spelled.

    Only the order matters, so it never has to be settled whether 01/02 is in January.
    """
    codes = codes[codes >= 0]
    if len(values) < 3:
        return 0
    text = values.str.to_lowercase().str.replace(r"\b12(:[\d:.]+ ?[ap]m)", "0${1}")
    afternoon = text.str.contains("pm").to_numpy()
    text = text.str.replace_many(list(_MONTHS), [f" {month + 1} " for month in range(12)])
    found = text.str.extract_all(r"\d+")
    parts = np.array(
        [
            found.list.get(index, null_on_oob=True).cast(pl.Float64).fill_null(0).to_numpy()
            for index in range(6)
        ]
    )
    parts[3] += 12 * afternoon
    for order in _DATE_ORDERS:
        moments = (
            np.array([13 * 32 * 86_400, 32 * 86_400, 86_400, 3_600, 60, 1])
            @ parts[[*order, 3, 4, 5]]
        )
        steps = np.diff(moments[codes])
        if steps.any() and ((steps >= 0).all() or (steps <= 0).all()):
            return int(np.sign(steps.sum()))
    return 0
