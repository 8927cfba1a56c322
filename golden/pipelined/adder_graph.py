"""A constant matrix as a graph of shifts and adds.

The graph's nodes are numbered. Node 0 is the number 1, the inputs follow, and then the adders, each
after the nodes that it reads.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

ONE = 0
# So many adders lie between two registers. Their carries ripple side by side, so two in a row take
# far less than twice as long as one.
ADDERS_A_CLOCK = 2


class Term(NamedTuple):
    """A node times a power of two of either sign, which is only wiring. `ONE` takes any factor."""

    node: int
    factor: int

    @property
    def shift(self) -> int:
        """How many zeros the factor ends in."""
        return max((self.factor & -self.factor).bit_length() - 1, 0)


class Range(NamedTuple):
    lowest: int
    highest: int

    @property
    def bits(self) -> int:
        """Of the narrowest word that holds it. That word is signed only if it has to be."""
        if self.lowest < 0:
            return max(self.highest, ~self.lowest).bit_length() + 1
        return max(self.highest.bit_length(), 1)


@dataclass(frozen=True)
class AdderGraph:
    inputs: tuple[Range, ...]
    adders: tuple[tuple[Term, Term], ...]  # Only the second of two terms may be taken away.
    outputs: tuple[Term, ...]  # None is taken away.

    @property
    def first_adder(self) -> int:
        return 1 + len(self.inputs)

    def evaluate(self, inputs: np.ndarray) -> np.ndarray:
        """A row of outputs for each row of `inputs`."""
        values = self._nodes(np.column_stack([np.ones(len(inputs), np.int64), inputs]).T)
        return np.column_stack([values[node] * factor for node, factor in self.outputs])

    def _nodes(self, sources: np.ndarray) -> list[np.ndarray]:
        values = list(sources)
        for first, second in self.adders:
            values.append(values[first.node] * first.factor + values[second.node] * second.factor)
        return values

    @cached_property
    def ranges(self) -> list[Range]:
        """Of each node. Both ends are reached, as they come from its weight for every input."""
        weights = np.array(self._nodes(np.eye(self.first_adder, dtype=np.int64)), object)
        ends = weights[:, :, None] * np.array([(1, 1), *self.inputs], object)
        return list(map(Range, ends.min(axis=2).sum(axis=1), ends.max(axis=2).sum(axis=1)))

    def range_of(self, term: Term) -> Range:
        return Range(*sorted(end * term.factor for end in self.ranges[term.node]))

    @property
    def adder_bits(self) -> int:
        """About the LUTs of all adders: their bits, but for low ones that need no adding."""
        ends = zip(self.ranges[self.first_adder :], self.adders, strict=True)
        return sum(max(span.bits - max(a.shift, b.shift), 0) for span, (a, b) in ends)

    @cached_property
    def _followers(self) -> list[int]:
        """For each node, the most adders in a row between it and an output."""
        counts = [0] * (self.first_adder + len(self.adders))
        for node, terms in reversed(list(enumerate(self.adders, self.first_adder))):
            for term in terms:
                counts[term.node] = max(counts[term.node], counts[node] + 1)
        return counts

    @cached_property
    def clocks(self) -> int:
        """From the inputs until a register has the outputs."""
        return clocks_for(max(self._followers))

    def clock_of(self, node: int) -> int:
        """When it is worked out. As late as can be: narrow inputs wait, rather than wide sums."""
        if node < self.first_adder:
            return 0
        return self.clocks - 1 - self._followers[node] // ADDERS_A_CLOCK


def clocks_for(adders_in_a_row: int) -> int:
    return max(-(-adders_in_a_row // ADDERS_A_CLOCK), 1)
