"""Choosing between values, in the forms that synthesis turns into the least logic."""

import functools
import operator
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from amaranth.hdl import Const, Mux, Value

Key = TypeVar("Key", bound=Hashable)


def is_less(a: Value, b: Value) -> Value:
    """`a < b` in one carry chain. Given the operator, Yosys may add a test for equality."""
    return (a - b)[-1]


def select(index: Value, choices: Sequence[Key], build: Callable[[Key], Value] = Const) -> Value:
    """`build(choices[index])`. Equal choices share one piece of logic, and need no multiplexer."""
    first, *others = dict.fromkeys(choices)
    result = Value.cast(build(first))
    for choice in others:
        matches = [i for i, other in enumerate(choices) if other == choice]
        result = Mux(index.matches(*matches), build(choice), result)
    return result


def or_zero(condition: Value, value: Value) -> Value:
    """`value` or zero. In front of a register this costs no logic: it becomes the reset."""
    return Mux(condition, value, 0)


def any_of(values: Sequence[Value]) -> Value:
    """Their bitwise OR: a multiplexer with no select, where all but one are zero."""
    return functools.reduce(operator.or_, values)
