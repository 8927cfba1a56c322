"""How much data gateprop takes. Each limit is checked before the memory for it is claimed."""

from gateprop.errors import InputError

MAX_ROWS = 50_000_000
MAX_COLUMNS = 65_536
MAX_CLASSES = 4_096
MAX_CELLS = 1_000_000_000  # Rows times columns, as read and again as encoded.
MAX_BYTES = 4 << 30  # Of one file, unpacked.
MAX_MAGNITUDE = 1e100  # Squares of numbers must stay finite.


def check_limit(origin: str, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"{origin} has {count:,} {what}; the limit is {limit:,}")


def check_shape(origin: str, rows: int, columns: int) -> None:
    check_limit(origin, rows, MAX_ROWS, "rows")
    check_limit(origin, columns, MAX_COLUMNS, "columns")
    check_limit(origin, rows * columns, MAX_CELLS, "cells")
