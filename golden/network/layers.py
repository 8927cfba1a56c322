"""A layer's size and number formats, alone and in its place in a network."""

import math
from dataclasses import dataclass

from gateprop.errors import InputError
from gateprop.golden.network.activations import LEAK_FRAC, Activation, Traits
from gateprop.golden.numbers.formats import Format

MAX_PATH_SHIFT = 16


@dataclass(frozen=True, kw_only=True)
class Layer:
    neurons: int
    activation: Activation
    weight: Format
    output: Format
    delta: Format  # Deltas carry the learning rate.
    parameter: float | None = None  # The activation's leak or ceiling, if not its usual one.

    def __post_init__(self) -> None:
        if self.parameter is not None and not self.activation.traits.parameter:
            raise InputError(f"{self.activation} units have no parameter")
        if not (0 <= self.traits.leak <= 1 and self.traits.ceiling > 0):
            raise InputError(f"a leak lies in 0 to 1, and a ceiling above 0: not {self.parameter}")

    @property
    def traits(self) -> Traits:
        """The activation's, with this layer's parameter."""
        return self.activation.traits.with_parameter(self.parameter)

    @property
    def leak(self) -> int:
        """A ramp's slope below zero, with `LEAK_FRAC` fractional bits."""
        return math.floor(self.traits.leak * (1 << LEAK_FRAC) + 0.5)

    @property
    def ceiling(self) -> int | None:
        """A ramp's highest raw output, if it has one that the output format can hold."""
        raw = self.traits.ceiling * self.output.one + 0.5
        return max(math.floor(raw), 1) if raw < self.output.highest + 1 else None

    @property
    def is_identity(self) -> bool:
        return self.leak == 1 << LEAK_FRAC and self.ceiling is None


@dataclass(frozen=True, kw_only=True)
class LinearPath:
    """A matrix from the network's inputs straight to its outputs, beside the layers."""

    weight: Format
    gain_shift: int = 0  # The layers' share of an output is scaled by 2**-gain_shift.
    rate_shift: int = 0  # The path learns at 2**-rate_shift of the layers' rate.

    def __post_init__(self) -> None:
        if not (0 <= self.gain_shift <= MAX_PATH_SHIFT and abs(self.rate_shift) <= MAX_PATH_SHIFT):
            raise InputError(f"a linear path's shifts are at most {MAX_PATH_SHIFT} bits")


@dataclass(frozen=True, kw_only=True)
class Stage(Layer):
    """A layer in its place in a network, with what follows from its neighbours."""

    index: int
    fan_in: int
    input: Format
    input_peak: int  # No raw input is larger in magnitude.
    learns: bool = True
    gain_shift: int = 0  # Its sums count as 2**-gain_shift of themselves.
    rate_shift: int = 0  # Its updates are 2**-rate_shift of `delta * input`.

    @property
    def rows(self) -> int:
        """Rows of the weight matrix: the bias in row 0, then one for each input."""
        return self.fan_in + 1

    @property
    def sum_frac(self) -> int:
        return self.weight.frac + self.input.frac + self.gain_shift

    @property
    def update_shift(self) -> int:
        """Fractional bits that an update has beyond a weight's."""
        return self.delta.frac + self.input.frac - self.weight.frac + self.rate_shift

    @property
    def slope_frac(self) -> int:
        """Slopes are words as wide as deltas that just hold 1."""
        return self.delta.width - 2

    @property
    def leak_slope(self) -> int:
        """The leak as a slope."""
        return ((self.leak << (self.slope_frac + 1) >> LEAK_FRAC) + 1) >> 1

    @property
    def has_plain_slope(self) -> bool:
        """Whether its slope is always 0 or 1, so that multiplying by it takes no multiplier."""
        return not self.activation.has_table and self.leak_slope in (0, 1 << self.slope_frac)

    @property
    def table_frac(self) -> int:
        """Precision of the table. tanh(z) is 2 * sigmoid(2 * z) - 1, so it needs a bit more."""
        return self.output.frac + self._is_stretched

    @property
    def index_shift(self) -> int:
        """Fractional bits that the table's argument has beyond the table's index."""
        return self.sum_frac - self._is_stretched - (self.table_frac - 1)

    @property
    def _is_stretched(self) -> bool:
        return self.activation.has_table and self.activation.low < 0
