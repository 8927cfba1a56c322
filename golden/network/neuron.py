"""How one neuron learns, on raw integers. `layer` is a record of `packing.LAYER`.

A function that can saturate returns its value before saturation, so that callers can count. Those
for hidden neurons and for weights also take `vectors`.
"""

import numpy as np

from gateprop.golden.jit import kernel
from gateprop.golden.network.activations import THRESHOLD, slope
from gateprop.golden.numbers import dither
from gateprop.golden.numbers.rounding import floor_shift, times


@kernel
def output_error(total: int, output: int, target: int, layer: np.record) -> int:
    """`target - output`. A threshold unit that misses the margin counts as having been wrong."""
    if layer.family == THRESHOLD:
        threshold = layer.margin if target > layer.middle else -layer.margin
        output = layer.one if total >= threshold else layer.low
    return target - output


@kernel
def output_delta(error: int, output: int, rate: int, layer: np.record) -> int:
    gain = rate
    if layer.has_slope:
        gain = times(rate, slope(output, layer), layer.slope_frac, layer.powers_of_two)
    return times(error, gain, layer.delta_shift, layer.powers_of_two)


@kernel
def hidden_delta(error: int, output: int, layer: np.record) -> int:
    """`error` is within the range of deltas and no slope passes 1, so this never saturates."""
    return times(error, slope(output, layer), layer.delta_shift, layer.powers_of_two)


@kernel
def held_delta(delta: int, layer: np.record) -> int:
    """Saturates an output's delta, or a hidden neuron's error."""
    return min(max(delta, layer.delta_lowest), layer.delta_highest)


@kernel
def rounding_offset(key: int, mirrored_row: int, layer: np.record) -> int:
    """What is added to `delta * input` before it is cut to the weight's last place."""
    fraction = dither.row_dither(key, layer.index, mirrored_row) & layer.dither_mask
    return floor_shift(fraction | layer.dither_fixed, dither.BITS - max(layer.update_shift, 0))


@kernel
def moved_weight(weight: int, delta: int, value: int, offset: int, shift: int) -> int:
    return weight + floor_shift(delta * value + offset, shift)
