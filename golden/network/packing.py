"""A network flattened into the arrays that kernels take."""

import functools
from typing import NamedTuple

import numpy as np

from gateprop.golden.network.shape import Activation, Network, Rounding, Stage
from gateprop.golden.numbers import dither
from gateprop.golden.numbers.sigmoid import sigmoid_table

STEP, SIGN, SIGMOID, TANH, RELU, LINEAR = range(len(Activation))
_FIELDS = (
    # Shape, and where the layer starts in the flat arrays.
    *("rows", "neurons", "weights_at", "inputs_at", "outputs_at", "bias_input"),
    "narrow_rows",  # How many rows can be summed in `product_type`.
    # Activation. `one` and `low` are raw outputs; a target above `middle` means "yes".
    *("activation", "one", "low", "middle", "output_shift", "output_highest", "margin"),
    *("index_shift", "index_limit", "table_at"),
    # Deltas.
    *("has_slope", "slope_frac", "slope_shift", "error_shift", "delta_shift", "delta_highest"),
    # Update. The dither is `(hash & dither_mask) | dither_fixed`.
    *("update_shift", "weight_highest", "dither_mask", "dither_fixed"),
)
LAYER = np.dtype((np.record, [(name, np.int64) for name in _FIELDS]))


class Packed(NamedTuple):
    """Each layer's inputs lie side by side, bias first. Its outputs are the next one's inputs."""

    layers: np.ndarray  # Of `LAYER`.
    tables: np.ndarray
    nodes: int  # Length of the arrays that hold a value for every input and neuron.


def word_type(network: Network) -> type[np.signedinteger]:
    """The narrowest type that holds any weight, input, output or delta. Narrow is fast."""
    formats = [f for layer in network.layers for f in (layer.weight, layer.output, layer.delta)]
    return np.int16 if max(f.width for f in (network.input, *formats)) <= 16 else np.int32


def product_type(network: Network) -> type[np.signedinteger]:
    """The narrowest type for a weight's update, and for the sum of at least a few products."""
    for stage in network.stages:
        change = stage.input_peak << (stage.delta.width - 1 + max(0, -stage.update_shift))
        update = change + (1 << max(stage.update_shift, 0)) + (1 << stage.weight.width)
        if max(update, 4 * _largest_product(stage)) >= 1 << 31:
            return np.int64
    return np.int32


def _largest_product(stage: Stage) -> int:
    return stage.input_peak * -stage.weight.lowest


@functools.lru_cache(maxsize=64)
def pack(network: Network) -> Packed:
    layers: np.ndarray = np.zeros(len(network.stages), LAYER)
    tables = [np.zeros(0, np.int64)]
    table_starts: dict[int, int] = {}
    narrow_limit = int(np.iinfo(product_type(network)).max)
    weights_at = inputs_at = 0
    for stage, layer in zip(network.stages, layers, strict=True):
        layer.rows, layer.neurons = stage.rows, stage.neurons
        layer.weights_at, layer.inputs_at = weights_at, inputs_at
        weights_at += stage.rows * stage.neurons
        inputs_at += stage.rows
        layer.outputs_at = inputs_at + 1
        layer.narrow_rows = min(narrow_limit // _largest_product(stage), stage.rows)
        layer.bias_input = stage.input.one * network.bias

        layer.activation = list(Activation).index(stage.activation)
        layer.one, layer.low = stage.output.one, stage.activation.low * stage.output.one
        layer.middle = (layer.low + layer.one) // 2
        layer.output_shift = stage.sum_frac - stage.output.frac
        layer.output_highest = stage.output.highest
        layer.margin = network.margin
        if stage.activation.has_table:
            tails = sigmoid_table(stage.table_frac).tails
            if stage.table_frac not in table_starts:
                table_starts[stage.table_frac] = sum(map(len, tables))
                tables.append(tails)
            layer.table_at = table_starts[stage.table_frac]
            layer.index_shift, layer.index_limit = stage.index_shift, len(tails) - 1

        layer.has_slope = stage.index < len(layers) - 1 or network.output_has_slope
        layer.slope_frac = stage.slope_frac
        layer.slope_shift = 2 * stage.output.frac - stage.slope_frac
        layer.error_shift = error_shift(network, stage.index)
        layer.delta_shift = delta_shift(network, stage.index)
        layer.delta_highest = stage.delta.highest

        layer.update_shift, layer.weight_highest = stage.update_shift, stage.weight.highest
        layer.dither_mask = dither.MASK if network.rounding is Rounding.DITHER else 0
        layer.dither_fixed = 1 << (dither.BITS - 1) if network.rounding is Rounding.NEAREST else 0
    return Packed(layers, np.concatenate(tables), inputs_at + 1 + network.outputs)


def error_shift(network: Network, index: int) -> int:
    """Fractional bits that the sum passed back to a hidden layer has beyond that layer's deltas."""
    if index == len(network.layers) - 1:
        return 0
    above = network.layers[index + 1]
    return above.weight.frac + above.delta.frac - network.layers[index].delta.frac


def delta_shift(network: Network, index: int) -> int:
    """Fractional bits that `error * gain` has beyond a layer's deltas."""
    stage = network.stages[index]
    if index < len(network.layers) - 1:
        return stage.slope_frac
    return stage.output.frac + network.rate.frac - stage.delta.frac
