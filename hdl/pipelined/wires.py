"""Joining rows of ports."""

from collections.abc import Iterator, Sequence
from typing import Any


def assign(sinks: Sequence[Any], sources: Sequence[Any]) -> list[Any]:
    """Statements that drive each of `sinks` from its own one of `sources`. Both may be nested."""
    return [sink.eq(source) for sink, source in zip(flat(sinks), flat(sources), strict=True)]


def flat(values: Sequence[Any]) -> Iterator[Any]:
    for value in values:
        yield from flat(value) if isinstance(value, list) else (value,)
