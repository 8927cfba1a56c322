"""Choosing between values, in the forms that synthesis turns into the least logic."""

import functools
import operator
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from amaranth.hdl import Const, Mux, Value

Key = TypeVar("Key", bound=Hashable)

_LONGEST_CHAIN = 8


def is_less(a: Value, b: Value) -> Value:
    """`a < b` in one carry chain. Given the operator, Yosys may add a test for equality."""
    return (a - b)[-1]


def select(index: Value, choices: Sequence[Key], build: Callable[[Key], Value] = Const) -> Value:
    """`build(choices[index])`. Equal choices share one piece of logic, and need no multiplexer."""
    first, *others = dict.fromkeys(choices)
    if len(others) >= _LONGEST_CHAIN:
        return _by_halves(index, choices, functools.cache(build))
    result = Value.cast(build(first))
    for choice in others:
        matches = [i for i, other in enumerate(choices) if other == choice]
        result = Mux(index.matches(*matches), build(choice), result)
    return result


def _by_halves(index: Value, choices: Sequence[Key], build: Callable[[Key], Value]) -> Value:
    """The same as a tree, which stays shallow for the hundreds of columns of a wide table."""
    if len(set(choices)) == 1:
        return Value.cast(build(choices[0]))
    bit = (len(choices) - 1).bit_length() - 1
    low, high = choices[: 1 << bit], choices[1 << bit :]
    return Mux(index[bit], _by_halves(index, high, build), _by_halves(index, low, build))


def or_zero(condition: Value, value: Value) -> Value:
    """`value` or zero. In front of a register this costs no logic: it becomes the reset."""
    return Mux(condition, value, 0)


def any_of(values: Sequence[Value]) -> Value:
    """Their bitwise OR: a multiplexer with no select, where all but one are zero."""
    return functools.reduce(operator.or_, values)
