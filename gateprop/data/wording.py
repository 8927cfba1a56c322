"""Users' own words: when two spellings mean the same, and how to quote them in one line."""

import re
import unicodedata
from collections.abc import Sequence

MISSING_WORDS = frozenset(
    {"", "?", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "null", "\\n"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
NO_NUMBER_WORDS = ("none", "-", "--", ".", "missing")  # Missing among numbers, but not among words.
PLAIN_NUMBER = re.compile(r"[-+]?([0-9]++\.?[0-9]*+|\.[0-9]+)([eE][-+]?[0-9]+)?")
TOTAL_WORDS = frozenset({"total", "totals", "grand total", "sum"})
_SHORT_WORDS = frozenset({"no", "on", "ok"})


def name_key(name: str) -> str:
    """What is left of a column's name without its letter case and word separators."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(folded.replace("_", " ").split())


def value_key(value: object) -> str:
    """Equal for spellings of one category or label: `Red` and `red.`, or `2` and `2.0`."""
    text = " ".join(unicodedata.normalize("NFKC", str(value)).split())
    # Longer figures, and codes such as 1E10, might differ only where a float cannot tell.
    if len(text) < 16 and "E" not in text and PLAIN_NUMBER.fullmatch(text):
        return repr(float(text))
    folded = text.casefold().removesuffix(".")
    # In short codes the case is the meaning: the letters a and A, the genotypes aa and Aa.
    return folded if len(folded) > 2 or folded in _SHORT_WORDS else text


def spelling_key(text: str) -> str:
    """As `value_key`, but figures are codes: 007 is not 7, nor 1.10 1.1. Still, 2.0 is 2."""
    return re.sub(r"\.0+$", "", text) if PLAIN_NUMBER.fullmatch(text) else value_key(text)


def figure(number: float) -> str:
    """A number with all its digits, and no `.0`."""
    return str(number).removesuffix(".0")


def quote(value: object) -> str:
    """A value as it can stand in a one-line message: short, with control characters escaped."""
    if not isinstance(value, str):
        return figure(value) if isinstance(value, float) else str(value)
    return repr(value if len(value) <= 40 else value[:37] + "...")


def listing(items: Sequence[str], most: int = 5) -> str:
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def first_line(error: BaseException) -> str:
    """A library's message, cut to one line."""
    return (getattr(error, "strerror", None) or str(error)).strip().partition("\n")[0]
