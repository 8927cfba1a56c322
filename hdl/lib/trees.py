"""Many values combined into one, two levels of a tree on each clock."""

import operator
from collections.abc import Callable, Sequence

from amaranth.hdl import Module, Value

from gateprop.golden.numbers.formats import tree_latency
from gateprop.hdl.lib.clocked import delay, register

_WIDEST_COUNT = 8  # Narrower terms are counts of flags, which a compressor suits.


def sum_tree(m: Module, terms: Sequence[Value], name: str, *, reset: bool = False) -> Value:
    """The exact sum, `tree_latency` clocks later. With `reset`, a reset drops sums on their way."""
    for level in range(tree_latency(len(terms))):
        apart = len(terms) > 2 and len(terms[0]) > _WIDEST_COUNT
        fours = _in_pairs(_in_pairs(terms, _add_apart if apart else operator.add), operator.add)
        terms = [delay(m, v, 1, f"{name}{level}_{n}", reset=reset) for n, v in enumerate(fours)]
    return terms[0]


def any_tree(m: Module, terms: Sequence[Value], name: str) -> Value:
    """The bitwise OR, `tree_latency` clocks later."""
    for level in range(tree_latency(len(terms))):
        fours = _in_pairs(_in_pairs(terms, operator.or_), operator.or_)
        terms = [register(m, four, f"{name}{level}_{n}") for n, four in enumerate(fours)]
    return terms[0]


def _in_pairs(terms: Sequence[Value], combine: Callable[[Value, Value], Value]) -> list[Value]:
    pairs = [combine(a, b) for a, b in zip(terms[::2], terms[1::2], strict=False)]
    return pairs + list(terms[2 * len(pairs) :])


def _add_apart(a: Value, b: Value) -> Value:
    """`a + b`, with a spare place below that keeps it an adder of its own.

    Yosys would merge it and the next into one compressor, of half as many LUTs again.
    """
    return (a.shift_left(1) + b.shift_left(1)).shift_right(1)
