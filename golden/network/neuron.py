"""How one neuron learns, on raw integers. `layer` is a record of `packing.LAYER`.

A function that can saturate returns its value before saturation, so that callers can count.
"""

import numpy as np

from gateprop.golden.jit import kernel
from gateprop.golden.network.activations import THRESHOLD, slope
from gateprop.golden.numbers import dither
from gateprop.golden.numbers.rounding import times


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
def rounding_offset(key: int, index: int, row: int, layer: np.record) -> int:
    """What is added to `delta * input` before it is cut to the weight's last place."""
    fraction = (dither.row_dither(key, index, row) & layer.dither_mask) | layer.dither_fixed
    return (fraction << max(layer.update_shift, 0)) >> dither.BITS


@kernel
def moved_weight(weight: int, delta: int, value: int, offset: int, shift: int) -> int:
    """In the type of its arguments: Numba widens `*` and `+` to 64 bits, but not NumPy's names."""
    product = np.multiply(delta, value)
    if shift < 0:
        return np.add(weight, np.left_shift(product, np.negative(shift)))
    return np.add(weight, np.right_shift(np.add(product, offset), shift))
