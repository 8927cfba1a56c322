"""Matrices whose weights are constants: each is one graph of adders, and has no cells."""

import functools
from dataclasses import dataclass

import numpy as np

from gateprop.errors import InputError
from gateprop.golden.network.activations import Family, activate
from gateprop.golden.network.layers import Stage
from gateprop.golden.network.packing import pack
from gateprop.golden.network.shape import Network
from gateprop.golden.numbers.formats import signed_digits
from gateprop.golden.pipelined.adder_graph import AdderGraph, Range
from gateprop.golden.pipelined.adder_trees import adder_graph
from gateprop.golden.pipelined.fold import Fold

# Of one matrix: three times what the largest known device holds. The solver's time and memory grow
# faster than their number.
MAX_DIGITS = 40_000


@dataclass(frozen=True)
class Unrolled(Fold):
    """A fold with one slot, and no lines."""

    graph: AdderGraph
    rounds: bool  # The graph adds the half of a ramp's rounding, as a part of the bias.

    @property
    def input_lines(self) -> int:
        return 0

    @functools.cached_property
    def rows(self) -> np.ndarray:
        return np.zeros((1, 0), np.int64)

    @property
    def half(self) -> int:
        """How much the graph's outputs are above the sums."""
        return _half(self.stage) * self.rounds

    @property
    def total_bits(self) -> int:
        """Width of a signed word that holds any of the graph's outputs, and any sum."""
        ends = [end for term in self.graph.outputs for end in self.graph.range_of(term)]
        return Range(min(min(ends) - self.half, -1), max(ends)).bits


def unroll(
    network: Network, stage: Stage, weights: tuple[tuple[int, ...], ...], below: Fold | None
) -> Unrolled:
    """`below` is the layer that gives the inputs, if one does."""
    inputs = (Range(stage.input.lowest, stage.input.highest),) * stage.fan_in
    if below:
        inputs = _outputs_of(network, below)
    meets_linear_path = bool(network.linear) and stage.index >= len(network.layers) - 1
    rounds = stage.activation.family is Family.RAMP and not meets_linear_path
    bias_input, half = stage.input.one * network.bias, _half(stage) * rounds
    offsets = tuple(bias * bias_input + half for bias in weights[0])
    return Unrolled(stage, 1, 1, _graph(weights[1:], offsets, inputs), rounds)


@functools.lru_cache(maxsize=128)  # A search for the best interval asks again for each.
def _graph(
    weights: tuple[tuple[int, ...], ...], offsets: tuple[int, ...], inputs: tuple[Range, ...]
) -> AdderGraph:
    matrix = np.array(weights, np.int64)
    if (digits := int(signed_digits(matrix).sum())) > MAX_DIGITS:
        raise InputError(
            f"a layer's constant weights are made of {digits:,} powers of two, and the limit is "
            f"{MAX_DIGITS:,}: narrow them with `gateprop sweep`, or leave out --constant-weights"
        )
    return adder_graph(matrix, offsets, inputs)


def _half(stage: Stage) -> int:
    return 1 << max(stage.sum_frac - stage.output.frac, 0) >> 1


def _outputs_of(network: Network, fold: Fold) -> tuple[Range, ...]:
    """What each of a hidden layer's neurons can put out."""
    stage, packed = fold.stage, pack(network)
    if stage.activation.is_bounded:
        return (Range(stage.activation.low * stage.output.one, stage.output.one),) * stage.neurons
    if not isinstance(fold, Unrolled):
        return (
            Range(stage.output.lowest * bool(stage.leak), stage.output.highest),
        ) * stage.neurons

    def output(total: int) -> int:
        unheld = int(activate(total - fold.half, packed.matrices[stage.index], packed.tables))
        return min(max(unheld, stage.output.lowest), stage.output.highest)

    # A ramp never falls, so the ends of its sum give the ends of its output.
    return tuple(Range(*map(output, fold.graph.range_of(term))) for term in fold.graph.outputs)
