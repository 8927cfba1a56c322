"""The table of activations. All else learns what an activation is from its row here.

A row is data: it names one of three families, and the family's constants. The kernels below give
each family's output and slope, on raw integers and in real numbers.
"""

import enum
import math
from dataclasses import dataclass, replace

import numpy as np

from gateprop.errors import InputError
from gateprop.golden.jit import kernel
from gateprop.golden.numbers.rounding import round_shift, times
from gateprop.golden.numbers.sigmoid import sigmoid_tail
from gateprop.golden.numbers.vectors import where

LEAK_FRAC = 12


class Family(enum.IntEnum):
    THRESHOLD = 0  # 1 for a sum from zero up, and `low` below. It has no slope.
    CURVE = 1  # The logistic function, stretched to run from `low` to 1.
    RAMP = 2  # The sum itself, times `leak` below zero, and at most `ceiling`.


@dataclass(frozen=True)
class Traits:
    family: Family
    low: int = 0  # The output, and so the target, that means "no". "Yes" is always 1.
    leak: float = 0.0
    ceiling: float = math.inf
    parameter: str | None = None  # Which of `leak` and `ceiling` a layer may set for itself.
    onnx: str | None = None  # The operator that computes it, if there is one.

    def with_parameter(self, value: float | None) -> "Traits":
        return self if value is None else replace(self, **{str(self.parameter): value})  # type: ignore[arg-type]


class Activation(enum.StrEnum):
    """Each member is its name for users, and its traits."""

    traits: Traits

    STEP = "step", Traits(Family.THRESHOLD)
    SIGN = "sign", Traits(Family.THRESHOLD, low=-1)
    SIGMOID = "sigmoid", Traits(Family.CURVE, onnx="Sigmoid")
    TANH = "tanh", Traits(Family.CURVE, low=-1, onnx="Tanh")
    RELU = "relu", Traits(Family.RAMP, onnx="Relu")
    LINEAR = "linear", Traits(Family.RAMP, leak=1, onnx="Identity")
    LEAKY_RELU = "leaky-relu", Traits(Family.RAMP, leak=1 / 16, parameter="leak", onnx="LeakyRelu")
    CLIPPED_RELU = "clipped-relu", Traits(Family.RAMP, ceiling=6, parameter="ceiling", onnx="Clip")

    def __new__(cls, name: str, traits: Traits | None = None) -> "Activation":
        if traits is None:
            raise TypeError(f"the activation {name!r} has no traits")
        member = str.__new__(cls, name)
        member._value_, member.traits = name, traits
        return member

    @classmethod
    def _missing_(cls, value: object) -> "Activation":
        raise InputError(f"the activation is one of {', '.join(cls)}, not {value!r}")

    @property
    def family(self) -> Family:
        return self.traits.family

    @property
    def is_threshold(self) -> bool:
        return self.family is Family.THRESHOLD

    @property
    def has_table(self) -> bool:
        return self.family is Family.CURVE

    @property
    def is_bounded(self) -> bool:
        """Whether its outputs stay within `low` and 1."""
        return self.family is not Family.RAMP

    @property
    def low(self) -> int:
        return self.traits.low


THRESHOLD, CURVE, RAMP = map(int, Family)


@kernel
def activate(total: int, layer: np.record, tables: np.ndarray) -> int:
    """A neuron's raw output before saturation. `layer` is a record of `packing.LAYER`."""
    if layer.family == THRESHOLD:
        return where(total < 0, layer.low, layer.one)
    if layer.family == CURVE:
        # The tail has a bit more for tanh, so in both cases it is the distance from the limit.
        tail = sigmoid_tail(total, layer, tables)
        return where(total < 0, layer.low + tail, layer.one - tail)
    value = round_shift(total, layer.output_shift)
    if layer.leak == 1 << LEAK_FRAC:
        return min(value, layer.ceiling)
    if layer.leak == 0:
        return min(max(value, 0), layer.ceiling)
    return where(value < 0, round_shift(value * layer.leak, LEAK_FRAC), min(value, layer.ceiling))


@kernel
def slope(output: int, layer: np.record) -> int:
    """The activation's raw derivative, from its output."""
    if layer.family == THRESHOLD:
        return 0 * output
    if layer.family == CURVE:
        return times(output - layer.low, layer.one - output, layer.slope_shift, layer.powers_of_two)
    return where(output > 0, (output < layer.ceiling) << layer.slope_frac, layer.leak_slope)


@kernel
def real_activate(total: float, layer: np.record) -> float:
    if layer.family == THRESHOLD:
        return 1.0 if total >= 0 else layer.low / layer.one
    if layer.family == CURVE:
        return math.tanh(total) if layer.low else 1 / (1 + math.exp(min(-total, 700.0)))
    if total < 0:
        return total * layer.leak / (1 << LEAK_FRAC)
    return min(total, layer.ceiling / layer.one)


@kernel
def real_slope(output: float, layer: np.record) -> float:
    if layer.family == THRESHOLD:
        return 0.0
    if layer.family == CURVE:
        return 1 - output * output if layer.low else output * (1 - output)
    if output <= 0:
        return layer.leak / (1 << LEAK_FRAC)
    return 1.0 if output < layer.ceiling / layer.one else 0.0


@kernel
def real_for_each(values: np.ndarray, layer: np.record, slopes: bool, results: np.ndarray) -> None:
    for i in range(len(values)):
        results[i] = real_slope(values[i], layer) if slopes else real_activate(values[i], layer)


def real_outputs(traits: Traits, sums: np.ndarray) -> np.ndarray:
    """`real_activate` of a whole array, with a leak and a ceiling that are not rounded."""
    return _for_each(traits, sums, slopes=False)


def real_slopes(traits: Traits, outputs: np.ndarray) -> np.ndarray:
    return _for_each(traits, outputs, slopes=True)


def _for_each(traits: Traits, values: np.ndarray, *, slopes: bool) -> np.ndarray:
    fields = [(name, float) for name in ("family", "low", "one", "leak", "ceiling")]
    layer = traits.family, traits.low, 1, traits.leak * (1 << LEAK_FRAC), traits.ceiling
    results = np.empty(values.shape)
    record = np.array([layer], (np.record, fields))[0]
    real_for_each(values.ravel(), record, slopes, results.ravel())
    return results
