"""Builds the graph around the sums that the solver shares, ordering all other adders afresh.

An adder takes a LUT for each bit from the higher of its terms' lowest bits up to its own top bit.
In any order the lowest bits come to the same, so it is cheapest to add the smallest terms first.
"""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from gateprop.golden.pipelined.adder_graph import (
    ADDERS_A_CLOCK,
    ONE,
    AdderGraph,
    Range,
    Term,
    clocks_for,
)
from gateprop.golden.pipelined.shared_sums import Addends, shared_sums


class _Part(NamedTuple):
    """A term that waits to be added."""

    node: int
    factor: Fraction
    depth: int  # The most adders in a row that lead to it.
    size: float  # About how large it gets.
    has_offset: bool = False

    def times(self, factor: float) -> "_Part":
        return self._replace(factor=self.factor * Fraction(factor), size=self.size * abs(factor))


def adder_graph(matrix: np.ndarray, offsets: Sequence[int], inputs: Sequence[Range]) -> AdderGraph:
    """The graph of `x @ matrix + offsets`, for any `x` within `inputs`."""
    is_fixed = np.array([lowest == highest for lowest, highest in inputs])
    offsets = (np.array(inputs)[is_fixed, 0] @ matrix[is_fixed] + offsets).tolist()
    trees, varying = _Trees(inputs), matrix * ~is_fixed[:, None]
    columns = trees.unshared_parts(*shared_sums(varying, inputs))
    for parts, offset in zip(columns, offsets, strict=True):
        # The offset can have either sign for nothing, so with it a sum never needs negating.
        if offset or not parts or min(parts, key=_lowest_bit).factor < 0:
            parts.append(_Part(ONE, Fraction(offset), 0, abs(offset), has_offset=True))
    depth = clocks_for(max(map(_least_depth, columns))) * ADDERS_A_CLOCK
    totals = [trees.total(parts, depth) for parts in columns]
    outputs = tuple(Term(total.node, int(total.factor)) for total in totals)
    graph = AdderGraph(tuple(inputs), tuple(trees.adders), outputs)
    # The graph is linear, so the answers to no input and to each input alone settle all others.
    alone = np.eye(1 + len(inputs), len(inputs), -1, np.int64)
    assert np.array_equal(graph.evaluate(alone), alone @ varying + offsets)
    return graph


class _Trees:
    def __init__(self, inputs: Sequence[Range]) -> None:
        self.adders: list[tuple[Term, Term]] = []
        self._inputs = [
            _Part(node, Fraction(1), 0, max(map(abs, ends))) for node, ends in enumerate(inputs, 1)
        ]

    def unshared_parts(self, sums: list[Addends], columns: list[Addends]) -> list[list[_Part]]:
        """Build the sums that have several readers. Returns what is left to add for each column."""
        readers = Counter(node for addends in columns for node, _ in addends)
        for node, addends in reversed(list(enumerate(sums, len(self._inputs)))):
            readers.update(read for read, _ in addends if readers[node])
        nodes = [[part] for part in self._inputs]

        def parts_of(addends: Addends) -> list[_Part]:
            return [part.times(factor) for node, factor in addends for part in nodes[node]]

        for addends in sums:
            parts = parts_of(addends)
            is_shared = readers[len(nodes)] > 1 and parts
            nodes.append([self.total(parts, _least_depth(parts))] if is_shared else parts)
        return [parts_of(addends) for addends in columns]

    def total(self, parts: list[_Part], depth: int) -> _Part:
        """Their sum, with no more than `depth` adders in a row."""
        parts = list(parts)
        while len(parts) > 1:
            parts.sort(key=lambda part: part.size)
            spare = (1 << depth) - _leaves(parts)
            # Adding two of unlike depth wastes leaves. The two shallowest never waste too many.
            a, b = next(
                (parts[a], parts[b])
                for b in range(len(parts))
                for a in range(b)
                if abs(_leaves([parts[a]]) - _leaves([parts[b]])) <= spare
            )
            parts.remove(a)
            parts.remove(b)
            parts.append(self._add(a, b))
        return parts[0]

    def _add(self, a: _Part, b: _Part) -> _Part:
        """The term with the lower bits keeps its sign, as those bits then need no logic."""
        a, b = sorted((a, b), key=lambda part: (not part.has_offset, _lowest_bit(part)))
        scale = min(_lowest_bit(part) for part in (a, b) if part.factor)[0]
        if a.factor < 0 and not a.has_offset:
            scale = -scale
        self.adders.append(
            (Term(a.node, int(a.factor / scale)), Term(b.node, int(b.factor / scale)))
        )
        node = len(self._inputs) + len(self.adders)
        return _Part(node, scale, max(a.depth, b.depth) + 1, a.size + b.size, a.has_offset)


def _lowest_bit(part: _Part) -> tuple[Fraction, bool]:
    """Its worth. Of two terms that are level, the one that is added comes first."""
    above, below = part.factor.as_integer_ratio()
    return Fraction(above & -above, below), above < 0


def _leaves(parts: list[_Part]) -> int:
    """How many of a full tree's leaves they take up."""
    return sum(1 << part.depth for part in parts)


def _least_depth(parts: list[_Part]) -> int:
    return (_leaves(parts) - 1).bit_length()
