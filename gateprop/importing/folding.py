"""Folds a sequence of operations on rows into dense layers.

Arithmetic with constants goes into the weights, or before the first layer into the input scaling.
Once values have been activated, clipped or rounded, it has to wait for the next layer instead.
"""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from gateprop.golden.network.activations import Activation, Family
from gateprop.golden.numbers.formats import Format
from gateprop.importing.original import Dense, Scaling

_FINEST_GRID = 24  # Bits. A finer one is as good as none.


class UnfoldableError(Exception):
    """No dense layer can do this operation at this place."""


@dataclass(frozen=True)
class _Cut:
    """Clipping, and with a `step`, rounding to `origin` plus its multiples: a quantiser."""

    low: float = -math.inf
    high: float = math.inf
    step: float | None = None
    origin: float = 0.0

    @property
    def ends(self) -> tuple[float, float]:
        ends = np.array([self.low, self.high])
        if self.step:
            ends = np.round((ends - self.origin) / self.step) * self.step + self.origin
        return tuple(ends.tolist())


@dataclass
class Folding:
    """So far, a value is `gain * cut(activation(sums)) + shift`; at first the inputs are sums."""

    layers: list[Dense] = field(default_factory=list)
    input_scaling: Scaling = field(default_factory=Scaling)
    input_grid: Format | None = None
    input_fill: np.ndarray | None = None
    cut: _Cut = field(default_factory=_Cut)
    gain: np.ndarray = field(default_factory=lambda: np.ones(1))
    shift: np.ndarray = field(default_factory=lambda: np.zeros(1))
    quantised: bool = False  # Whether any signal was rounded.
    left_out: int = 0  # Quantisers in places where the hardware does not round.

    def copy(self) -> "Folding":
        return replace(self, layers=list(self.layers))

    @property
    def is_summing(self) -> bool:
        """Whether the values are still a layer's sums."""
        return bool(self.layers) and self._is_linear and self.cut == _Cut()

    def scale_and_shift(self, gain: np.ndarray, shift: np.ndarray) -> None:
        if np.ptp(gain) or np.ptp(shift):  # Such as a bias that is added after a quantiser.
            self._leave_out_quantiser()
        self.gain, self.shift = self.gain * gain, self.shift * gain + shift
        if self.is_summing:
            self._fold_into_sums()

    def multiply(self, layer: Dense) -> None:
        """Start another layer."""
        scaling = self.finish(last=False)
        dead = np.broadcast_to(self.gain == 0, len(layer.weights) - 1)
        bias, matrix = layer.weights[0], layer.weights[1:]
        weights = np.vstack([bias + (dead * self.shift) @ matrix, matrix * ~dead[:, None]])
        layer = replace(layer, weights=weights)
        if self.layers or self.input_grid:
            layer = layer.after(scaling)
        else:
            self.input_scaling = scaling
        self.layers.append(layer)
        self.gain, self.shift = np.ones(1), np.zeros(1)

    def activate(self, activation: Activation, parameter: float | None = None) -> None:
        traits = Dense(np.zeros((1, 0)), activation, parameter).traits
        if traits.family is Family.RAMP and traits.leak == 0:
            return self.clip(0, traits.ceiling)
        if traits.family is Family.RAMP and traits.leak == 1:
            return None
        self._leave_out_quantiser()
        if not self.is_summing or traits.leak < 0:
            raise UnfoldableError
        if traits.leak > 1:  # Turned about the origin, the steep side lies above zero.
            self.scale_and_shift(np.array([-traits.leak]), np.zeros(1))
            self.gain, parameter = -self.gain, 1 / traits.leak
        self.layers[-1] = replace(self.layers[-1], activation=activation, parameter=parameter)
        return None

    def clip(self, low: float, high: float) -> None:
        if (low, high) == (-math.inf, math.inf):
            return
        if not (self.cut.step or (self.layers and self._is_linear)) or not low < high:
            raise UnfoldableError
        self._narrow(low, high)

    def quantise(self, step: float, low: float = -math.inf, high: float = math.inf) -> None:
        """Round to multiples of `step`, and clip."""
        self.quantised = True
        if not self.layers and not self.cut.step:
            if not self.gain.all():
                raise UnfoldableError
            self.input_scaling = Scaling(-self.shift / self.gain, self.gain)
            self.gain, self.shift = np.ones(1), np.zeros(1)
        if np.ptp(self.gain) or np.ptp(self.shift):
            self.left_out += 1
            return
        self._narrow(low, high)
        gain, shift = self.gain.flat[0], self.shift.flat[0]
        self.cut = replace(self.cut, step=step / abs(gain), origin=-shift / gain)

    def fill(self, values: np.ndarray) -> None:
        """Missing inputs get these values."""
        if self.layers or self.cut.step or not self.gain.all():
            raise UnfoldableError
        if self.input_fill is None:
            self.input_fill = (values - self.shift) / self.gain

    def as_logits(self) -> None:
        self._leave_out_quantiser()
        if not self.is_summing:
            raise UnfoldableError

    def finish(self, *, last: bool) -> Scaling:
        """Turn the cut into an activation and a format. Returns the arithmetic still to be done.

        A column that it multiplies by 0 is left as it is.
        """
        cut, self.cut = self.cut, _Cut()
        if cut != _Cut() and self.layers and self.layers[-1].activation.is_bounded:
            self.left_out += 1  # A table has its own grid.
        elif cut != _Cut():
            self._build(cut, last=last)
        gain = np.where((self.gain == 0) | np.isclose(self.gain, 1, 1e-7), 1, self.gain)
        return Scaling(-np.where(np.abs(self.shift) < 1e-9 * abs(gain), 0, self.shift) / gain, gain)

    @property
    def _is_linear(self) -> bool:
        return not self.layers or self.layers[-1].activation is Activation.LINEAR

    def _narrow(self, low: float, high: float) -> None:
        if np.ptp(self.gain) or np.ptp(self.shift) or not self.gain.all():
            raise UnfoldableError
        low, high = sorted((np.array([low, high]) - self.shift.flat[0]) / self.gain.flat[0])
        self.cut = replace(self.cut, low=max(low, self.cut.low), high=min(high, self.cut.high))
        if not self.cut.low < self.cut.high:
            raise UnfoldableError

    def _fold_into_sums(self) -> None:
        weights = self.layers[-1].weights * self.gain
        weights[0] += self.shift
        self.layers[-1] = replace(self.layers[-1], weights=weights)
        self.gain, self.shift = np.ones(1), np.zeros(1)

    def _leave_out_quantiser(self) -> None:
        """One on a layer's sums, unless it ends at zero: then it also stands for a ReLU."""
        low, high = self.cut.ends
        if self.layers and self._is_linear and self.cut.step and low < 0 < high:
            self.cut, self.left_out = _Cut(), self.left_out + 1
            self._fold_into_sums()

    def _build(self, cut: _Cut, *, last: bool) -> None:
        """Shift and scale the values so that a ramp and a fixed-point format do what `cut` does."""
        low, high = cut.ends
        steps = (high - low) / cut.step if cut.step else math.inf
        grid, scale = None, 1.0
        if cut.step and steps < 1 << _FINEST_GRID:
            steps = round(steps)
            fills_a_word = steps & (steps + 1) == 0
            # Signed values saturate as the quantiser does, once they are centred.
            signed = not self.layers or (low < 0 < high and (last or fills_a_word))
            if not self._is_linear:
                offset, bits = 0.0, round(max(-low - cut.step, high) / cut.step).bit_length() + 1
            elif signed:
                bits = max(steps.bit_length(), 2)
                offset = high - ((1 << (bits - 1)) - 1) * cut.step
            else:
                offset, bits = low, steps.bit_length() + 1
                self._rectify(math.inf if fills_a_word else steps * cut.step)
            # The binary point goes where the values are nearest to their size in the original.
            own_step = cut.step * float(np.abs(self.gain).max() or 1)
            grid = Format(bits, int(np.clip(round(-math.log2(own_step)), 0, bits - 2)))
            scale = 1 / (cut.step * grid.one)
        elif not (self.layers and self._is_linear) or (low, high) == (-math.inf, math.inf):
            self.left_out += 1
            return
        else:
            offset, scale = (low, 1.0) if low > -math.inf else (high, -1.0)
            self._rectify(high - low)

        scaling = Scaling(offset, scale)
        self.gain, self.shift = self.gain / scale, self.shift + self.gain * offset
        if self.layers:
            self.layers[-1] = replace(self.layers[-1].before(scaling), grid=grid)
        else:
            self.input_scaling, self.input_grid = self.input_scaling.then(scaling), grid

    def _rectify(self, ceiling: float) -> None:
        layer = replace(self.layers[-1], activation=Activation.RELU)
        if ceiling < math.inf:
            layer = replace(layer, activation=Activation.CLIPPED_RELU, parameter=ceiling)
        self.layers[-1] = layer
