"""A network flattened into the arrays that kernels take."""

import functools
from typing import NamedTuple

import numpy as np

from gateprop.golden.network.layers import Stage
from gateprop.golden.network.shape import Network, Rounding
from gateprop.golden.numbers import dither
from gateprop.golden.numbers.sigmoid import sigmoid_table

NO_CEILING = np.iinfo(np.int64).max
_FIELDS = """
    index rows neurons weights_at inputs_at outputs_at deltas_at bias_input narrow_rows
    family one low middle leak ceiling output_shift output_highest index_shift index_limit table_at
    learns has_slope slope_frac slope_shift leak_slope error_shift delta_shift powers_of_two
    delta_lowest delta_highest update_shift weight_highest dither_mask dither_fixed value_mask
    gain_shift rate_shift linear_shift margin dead_zone fault_score
"""
LAYER = np.dtype((np.record, [(name, np.int64) for name in _FIELDS.split()]))


class Packed(NamedTuple):
    """Each layer's inputs lie side by side, bias first. Its outputs are the next one's inputs."""

    matrices: np.ndarray  # Of `LAYER`: the layers, and then any linear path.
    tables: np.ndarray
    nodes: int  # Length of the arrays that hold a value for every input and neuron.


def word_type(network: Network) -> type[np.signedinteger]:
    """The narrowest type that holds any weight, input, output or delta. Narrow is fast."""
    formats = [f for layer in network.matrices for f in (layer.weight, layer.output, layer.delta)]
    return np.int16 if max(f.width for f in (network.input, *formats)) <= 16 else np.int32


def product_type(network: Network) -> type[np.signedinteger]:
    """The narrowest type for a weight's update, and for the sum of at least a few products."""
    for stage in network.matrices:
        change = stage.input_peak << (stage.delta.width - 1 + max(0, -stage.update_shift))
        update = change + (1 << max(stage.update_shift, 0)) + (1 << stage.weight.width)
        if max(update, 4 * _largest_product(stage)) >= 1 << 31:
            return np.int64
    return np.int32


def _largest_product(stage: Stage) -> int:
    return stage.input_peak * -stage.weight.lowest


@functools.lru_cache(maxsize=64)
def pack(network: Network) -> Packed:
    records: np.ndarray = np.zeros(len(network.matrices), LAYER)
    nodes = _place(network, records)
    tables = [np.zeros(0, np.int64)]
    table_starts: dict[int, int] = {}
    for stage, layer in zip(network.matrices, records, strict=True):
        _describe_outputs(network, stage, layer)
        _describe_learning(network, stage, layer)
        if stage.activation.has_table:
            tails = sigmoid_table(stage.table_frac).tails
            if stage.table_frac not in table_starts:
                table_starts[stage.table_frac] = sum(map(len, tables))
                tables.append(tails)
            layer.table_at = table_starts[stage.table_frac]
            layer.index_shift, layer.index_limit = stage.index_shift, len(tails) - 1
    return Packed(records, np.concatenate(tables), nodes)


def _place(network: Network, records: np.ndarray) -> int:
    """Say where each matrix starts in the flat arrays. Returns the number of nodes."""
    narrow_limit = int(np.iinfo(product_type(network)).max)
    weights_at = inputs_at = 0
    for stage, layer in zip(network.matrices, records, strict=True):
        layer.index, layer.rows, layer.neurons = stage.index, stage.rows, stage.neurons
        layer.weights_at, layer.inputs_at = weights_at, inputs_at
        layer.outputs_at = layer.deltas_at = inputs_at + stage.rows + 1
        layer.bias_input = stage.input.one * network.bias
        # So many rows can be summed in `product_type`.
        layer.narrow_rows = min(narrow_limit // _largest_product(stage), stage.rows)
        weights_at += stage.rows * stage.neurons
        inputs_at += stage.rows
    if network.linear:
        last, linear = records[-2], records[-1]
        linear.inputs_at, linear.deltas_at = 0, last.deltas_at
        linear.outputs_at = last.outputs_at + last.neurons
    return int(records[-1].outputs_at) + network.outputs


def _describe_outputs(network: Network, stage: Stage, layer: np.record) -> None:
    layer.family = stage.activation.family
    layer.one, layer.low = stage.output.one, stage.activation.low * stage.output.one
    layer.middle = (layer.low + layer.one) // 2  # A target above it means "yes".
    layer.leak, layer.ceiling = stage.leak, stage.ceiling or NO_CEILING
    layer.output_shift = stage.sum_frac - stage.output.frac
    layer.output_highest = stage.output.highest
    layer.gain_shift, layer.linear_shift = stage.gain_shift, network.linear_shift


def _describe_learning(network: Network, stage: Stage, layer: np.record) -> None:
    layer.learns, layer.powers_of_two = stage.learns, network.power_of_two_deltas
    layer.margin, layer.dead_zone = network.margin, network.dead_zone
    layer.fault_score = network.fault_score

    layer.has_slope = stage.index < len(network.layers) - 1 or network.output_has_slope
    layer.slope_frac, layer.leak_slope = stage.slope_frac, stage.leak_slope
    layer.slope_shift = 2 * stage.output.frac - stage.slope_frac
    layer.error_shift, layer.delta_shift = network.error_shift(stage), network.delta_shift(stage)
    layer.delta_lowest, layer.delta_highest = network.delta_range(stage)

    layer.update_shift, layer.rate_shift = stage.update_shift, stage.rate_shift
    layer.value_mask = -1 << network.dropped_bits(stage)
    layer.weight_highest = stage.weight.highest
    # The dither is `(hash & dither_mask) | dither_fixed`.
    layer.dither_mask = dither.MASK if network.rounding is Rounding.DITHER else 0
    layer.dither_fixed = 1 << (dither.BITS - 1) if network.rounding is Rounding.NEAREST else 0
