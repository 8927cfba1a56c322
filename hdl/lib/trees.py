"""Many values combined into one, two levels of a tree on each clock."""

import operator
from collections.abc import Callable, Sequence

from amaranth.hdl import Module, Signal, Value

from gateprop.golden.numbers.formats import tree_latency
from gateprop.hdl.lib.clocked import delay, register


def sum_tree(m: Module, terms: Sequence[Value], name: str, *, reset: bool = False) -> Value:
    """The exact sum, `tree_latency` clocks later. With `reset`, a reset drops sums on their way."""
    for level in range(tree_latency(len(terms))):
        pairs = _in_pairs(terms, operator.add)
        if len(pairs) > 1:
            pairs = [_kept(m, pair, f"{name}{level}_pair{n}") for n, pair in enumerate(pairs)]
        fours = _in_pairs(pairs, operator.add)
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


def _kept(m: Module, value: Value, name: str) -> Signal:
    """Yosys would merge two levels of adders into one compressor, of nearly twice the LUTs."""
    kept = Signal(value.shape(), name=name, attrs={"keep": 1})
    m.d.comb += kept.eq(value)
    return kept
