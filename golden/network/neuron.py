"""What one neuron computes, on raw integers. `layer` is a record of `packing.LAYER`.

A function that can saturate returns its value before saturation, so that callers can count.
"""

import numpy as np

from gateprop.golden.jit import kernel
from gateprop.golden.network.packing import LINEAR, RELU, SIGMOID, SIGN, TANH
from gateprop.golden.numbers import dither
from gateprop.golden.numbers.rounding import round_shift
from gateprop.golden.numbers.sigmoid import sigmoid_tail


@kernel
def activate(total: int, layer: np.record, tables: np.ndarray) -> int:
    if layer.activation <= SIGN:
        return layer.one if total >= 0 else layer.low
    if layer.activation <= TANH:
        # The tail has a bit more for tanh, so in both cases it is the distance from the limit.
        tail = sigmoid_tail(total, layer, tables)
        below = layer.low + tail
        return below + (total >= 0) * (layer.one - tail - below)  # No branch to mispredict.
    if layer.activation == RELU and total < 0:
        return 0
    return round_shift(total, layer.output_shift)


@kernel
def slope(output: int, layer: np.record) -> int:
    """The activation's derivative, from its output. Threshold units have none."""
    if layer.activation in (SIGMOID, TANH):
        return round_shift((output - layer.low) * (layer.one - output), layer.slope_shift)
    if layer.activation == LINEAR or (layer.activation == RELU and output > 0):
        return 1 << layer.slope_frac
    return 0


@kernel
def output_error(total: int, output: int, target: int, layer: np.record) -> int:
    """`target - output`. A threshold unit that misses the margin counts as having been wrong."""
    if layer.activation <= SIGN:
        threshold = layer.margin if target > layer.middle else -layer.margin
        output = layer.one if total >= threshold else layer.low
    return target - output


@kernel
def output_delta(error: int, output: int, rate: int, layer: np.record) -> int:
    gain = round_shift(rate * slope(output, layer), layer.slope_frac) if layer.has_slope else rate
    return round_shift(error * gain, layer.delta_shift)


@kernel
def hidden_delta(error: int, output: int, layer: np.record) -> int:
    """No slope passes 1, so this never saturates."""
    return round_shift(error * slope(output, layer), layer.delta_shift)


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
