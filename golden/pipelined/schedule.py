"""When each thing happens in the pipelined core. The hardware's units are checked against it.

A pass takes a sample, or an update, or both, through the layers. Its clocks count from the one in
which it is admitted. A lesson takes a sample's errors back through the layers. Its clocks count
from the one in which outputs and targets meet.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

from gateprop.golden.bench.address_map import Constants
from gateprop.golden.network.activations import LEAK_FRAC
from gateprop.golden.network.layers import Stage
from gateprop.golden.network.shape import Network
from gateprop.golden.numbers import dither
from gateprop.golden.numbers.formats import tree_latency
from gateprop.golden.pipelined.fold import Fold, share
from gateprop.golden.pipelined.unrolled import Unrolled, unroll

FIRST_START = 1  # The first layer starts this long after the admission.
WORD_LATENCY = 2  # From a port's value to its word.
QUEUE_LATENCY = 2  # From asking a queue for an entry to having it.
WEIGHT_LATENCY = QUEUE_LATENCY + 2  # From a layer's start to its first slot's moved weights.
TIMES_LATENCY = 2  # Of golden `times`.
HOST_WRITE_CLOCKS = 5


def _activation_latency(stage: Stage) -> int:
    if stage.activation.is_bounded:
        return 4 if stage.activation.has_table else 0
    return 3 if 0 < stage.leak < 1 << LEAK_FRAC else 1


def _sum_latency(fold: Fold) -> int:
    """From the first slot's weights to the first group's sums: factors, products, then adders."""
    return 2 + tree_latency(fold.lines) + (fold.turns if fold.turns > 1 else 0)


class Forward(NamedTuple):
    """A matrix's clocks in a pass."""

    start: int
    inputs: int  # All of them arrive.
    weights: int  # Of the first slot, with the pass's update in them.
    sums: int  # Of the first group, with any linear path's in them.
    totals: int  # All groups' sums, side by side.
    outputs: int


class Backward(NamedTuple):
    """A matrix's clocks in a lesson."""

    start: int
    deltas: int  # All of them arrive.


class Counted(NamedTuple):
    """The clock on which `saturations` shows each count, in a pass or a lesson."""

    codes: int
    outputs: tuple[int, ...]  # By layer.
    weights: tuple[int, ...]  # By matrix.
    late_codes: int
    deltas: tuple[int, ...]  # By layer.


@dataclass(frozen=True)
class Schedule:
    """Nothing in it depends on the update delay."""

    network: Network
    interval: int
    learning: bool
    has_target_stream: bool
    constants: Constants = ()

    @cached_property
    def folds(self) -> tuple[Fold, ...]:
        folds: list[Fold] = []
        for stage, weights in zip_longest(self.network.matrices, self.constants):
            below = folds[-1] if 0 < stage.index <= self.last else None
            if weights:
                folds.append(unroll(self.network, stage, weights, below))
            else:
                folds.append(Fold.smallest(stage, self.interval))
        return tuple(folds)

    @property
    def total_bits(self) -> int:
        """Width of the last layer's sums."""
        fold = self.folds[self.last]
        if isinstance(fold, Unrolled) and not self.network.linear:
            return fold.total_bits
        return self.network.sum_bits(fold.stage)

    @property
    def last(self) -> int:
        """The index of the last layer."""
        return len(self.network.layers) - 1

    @property
    def learners(self) -> range:
        """The indices of the matrices that learn."""
        return range(self.network.frozen, len(self.folds) if self.learning else 0)

    @cached_property
    def forward(self) -> tuple[Forward, ...]:
        linear = [self._forward(self.folds[-1], FIRST_START)] if self.network.linear else []
        layers = [self._forward(self.folds[0], FIRST_START)]
        for fold in self.folds[1 : self.last + 1]:
            joins = bool(linear) and fold.stage.index == self.last
            alone = self._forward(fold, 0)
            start = max(layers[-1].outputs - alone.inputs, FIRST_START)
            if joins:
                start = max(start, linear[0].totals + (fold.groups > 1) - alone.sums)
            layers.append(self._forward(fold, start, joins))
        return (*layers, *linear)

    @staticmethod
    def _forward(fold: Fold, start: int, joins: bool = False) -> Forward:
        if isinstance(fold, Unrolled):
            inputs = start + WORD_LATENCY - FIRST_START
            sums = inputs + fold.graph.clocks + joins
            outputs = sums + _activation_latency(fold.stage) + (not fold.rounds)
            return Forward(start, inputs, inputs, sums, sums, outputs)
        weights = start + WEIGHT_LATENCY
        sums = weights + _sum_latency(fold) + joins
        last_sums = sums + (fold.groups - 1) * fold.turns
        return Forward(
            start=start,
            inputs=weights - (fold.slots > 1),
            weights=weights,
            sums=sums,
            totals=last_sums + (fold.groups > 1),
            outputs=last_sums + _activation_latency(fold.stage) + 1,
        )

    @property
    def output_units(self) -> int:
        """How many outputs get their delta, or their squared error, on the same clock."""
        return share(self.network.outputs, self.interval)

    @property
    def output_turns(self) -> int:
        return share(self.network.outputs, self.output_units)

    @cached_property
    def verdict(self) -> int:
        """The clock of a pass by which class, levels and score are known too."""
        network, last, turns = self.network, self.forward[self.last], self.output_turns
        winner = last.totals + (network.outputs - 1).bit_length() + 1
        levels = last.outputs + 2 * bool(network.levels)
        score = last.outputs + (turns > 1) + turns + 4 + tree_latency(self.output_units)
        return max(winner, levels, score * network.reconstruct)

    @property
    def latency(self) -> int:
        """From a sample's admission to its result."""
        return self.verdict + 1

    @property
    def result_places(self) -> int:
        """So many results must have room, for none to hold up a sample while the stream moves."""
        return share(self.latency + 1, self.interval)

    @property
    def lesson(self) -> int:
        """The clock of a pass on which its lesson begins, unless it must wait for late targets."""
        return self.verdict + (QUEUE_LATENCY + WORD_LATENCY) * self.has_target_stream

    @property
    def errors_judged(self) -> int:
        """The clock of a lesson on which it is known whether the errors leave the dead zone."""
        return 1 + bool(self.network.dead_zone)

    @cached_property
    def backward(self) -> dict[int, Backward]:
        """For each of `learners`."""
        network, turns = self.network, self.output_turns
        slope = 2 * network.layers[-1].activation.has_table + TIMES_LATENCY + 1
        gain = slope * network.output_has_slope
        clock = self.errors_judged + (turns > 1) + gain + TIMES_LATENCY + turns
        found = {}
        for index in reversed(self.learners):
            fold = self.folds[index]
            found[index] = Backward(clock + (fold.slots > 1) - QUEUE_LATENCY, clock)
            if index <= self.last:
                terms = fold.back_terms(network.power_of_two_deltas)
                groups = (fold.groups - 1) * fold.turns + (fold.groups > 1)
                errors = (fold.slots > 1) + 1 + tree_latency(terms) + groups
                clock += errors + TIMES_LATENCY + fold.turns
        return found

    @cached_property
    def finished(self) -> int:
        """The clock of a lesson from which a pass finds its update in every layer's queue."""
        queued = (
            times.start + QUEUE_LATENCY + 1 - self.forward[index].start
            for index, times in self.backward.items()
        )
        key = FIRST_START + dither.ROUNDS + 1 - self.lesson
        return max(1, key, *queued)

    @property
    def least_delay(self) -> int:
        """The least update delay with which no sample waits for an update."""
        return max(share(self.lesson + self.finished, self.interval) - 1, 1) if self.learning else 0

    def learning_clocks(self, delay: int) -> int:
        """Clocks for each learning sample of a busy stream, rounded up."""
        loop = self.lesson + self.finished
        if not delay:
            return max(loop, self.interval) + self.interval  # The update has a pass of its own.
        return max(self.interval, share(loop, delay + 1))

    @property
    def pass_clocks(self) -> int:
        """The host waits this long after the last pass."""
        return max(self.latency, self.interval)

    @cached_property
    def host_read(self) -> int:
        """From a read to its word, which leaves through its column's sum."""
        slowest = max(_host_sum_latency(fold) for fold in self.folds)
        return 2 + WEIGHT_LATENCY + slowest + tree_latency(len(self.folds)) + 1

    @property
    def counters(self) -> int:
        """How many places count saturations."""
        codes = 1 + (self.has_target_stream and bool(self.network.front_end.targets))
        with_deltas = [index for index in self.learners if index <= self.last]
        return codes + len(self.network.layers) + len(self.learners) + len(with_deltas)

    @cached_property
    def counted(self) -> Counted:
        network, layers = self.network, range(self.last + 1)

        def shown(clock: int, flags: int) -> int:
            return clock + tree_latency(flags) + 1 + tree_latency(self.counters)

        both = list(zip(self.folds, self.forward, strict=True))
        targets = 0 if network.reconstruct else network.outputs
        return Counted(
            codes=shown(WORD_LATENCY, network.signals + targets),
            outputs=tuple(shown(at.outputs, fold.columns) for fold, at in both[: len(layers)]),
            weights=tuple(shown(at.weights + fold.slots - 1, fold.cells) for fold, at in both),
            late_codes=shown(0, network.outputs),
            deltas=tuple(
                shown(self.backward[n].deltas, network.layers[n].neurons)
                if n in self.learners
                else 0
                for n in layers
            ),
        )


def _host_sum_latency(fold: Fold) -> int:
    return 2 + tree_latency(fold.lines) + (fold.turns > 1) + tree_latency(fold.columns)
