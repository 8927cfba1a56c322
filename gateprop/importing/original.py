"""A network that was trained elsewhere, in real numbers, whatever it was read from."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from gateprop.errors import InputError
from gateprop.golden.network.activations import Activation, Traits, real_outputs
from gateprop.golden.network.shape import MAX_LAYERS, MAX_WEIGHTS
from gateprop.golden.numbers.formats import Format

Evaluate = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True, eq=False)
class Scaling:
    """`(value - offset) * scale`, for each column or for all alike."""

    offset: np.ndarray | float = 0.0
    scale: np.ndarray | float = 1.0

    def apply(self, values: np.ndarray) -> np.ndarray:
        return (values - self.offset) * self.scale

    def undo(self, scaled: np.ndarray) -> np.ndarray:
        return scaled / self.scale + self.offset

    def then(self, other: "Scaling") -> "Scaling":
        return Scaling(self.offset + other.offset / self.scale, self.scale * other.scale)

    @property
    def inverse(self) -> "Scaling":
        return Scaling(-self.offset * self.scale, 1 / self.scale)


@dataclass(frozen=True, eq=False)
class Dense:
    weights: np.ndarray  # (1 + inputs, neurons), with the biases in row 0.
    activation: Activation = Activation.LINEAR
    parameter: float | None = None  # The activation's leak or ceiling.
    grid: Format | None = None  # The format of its outputs, if the source rounds them.
    quantised: bool = False  # Whether the source rounds its weights.

    @property
    def traits(self) -> Traits:
        return self.activation.traits.with_parameter(self.parameter)

    @property
    def is_scalable(self) -> bool:
        """Whether a positive factor on a neuron's sum comes out as the same on its output."""
        return not (self.activation.is_bounded or self.grid or self.traits.ceiling < math.inf)

    def sums(self, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.weights[1:] + self.weights[0]

    def activate(self, sums: np.ndarray) -> np.ndarray:
        return _on_grid(real_outputs(self.traits, sums), self.grid)

    def after(self, scaling: Scaling) -> "Dense":
        """The layer that scales its inputs and then does what this one does."""
        matrix = self.weights[1:] * np.reshape(scaling.scale, (-1, 1))
        bias = self.weights[0] - (np.reshape(scaling.offset, (-1, 1)) * matrix).sum(axis=0)
        return replace(self, weights=np.vstack([bias, matrix]))

    def before(self, scaling: Scaling) -> "Dense":
        """The layer whose sums are this one's, scaled. A ceiling is scaled with them."""
        bias, matrix = scaling.apply(self.weights[0]), self.weights[1:] * scaling.scale
        layer = replace(self, weights=np.vstack([bias, matrix]))
        if (ceiling := self.traits.ceiling) < math.inf:
            return replace(layer, parameter=ceiling * float(scaling.scale))
        return layer


@dataclass(frozen=True, eq=False, kw_only=True)
class Original:
    name: str
    layers: tuple[Dense, ...]
    input_scaling: Scaling = Scaling()  # From the user's values to the first layer's inputs.
    target_scaling: Scaling = Scaling()  # From the user's values to the last layer's outputs.
    softmax: bool = False  # Whether one followed the last layer.
    notes: tuple[str, ...] = ()
    # The rest is known only to some sources.
    task: str | None = None
    input_grid: Format | None = None  # The format of the scaled inputs, if the source rounds them.
    input_fill: np.ndarray | None = None  # The unscaled values that stand in for missing ones.
    input_span: np.ndarray | None = None  # The least and the greatest unscaled inputs.
    labels: tuple | None = None
    input_names: tuple[str, ...] | None = None
    # The source's own code, for agreement: from unscaled rows to scores that choose a class as
    # sums do, and to outputs in the user's units.
    reference: Evaluate | None = None

    def __post_init__(self) -> None:
        check_size(self.name, sum(layer.weights.size for layer in self.layers), len(self.layers))
        given = self.inputs
        for number, layer in enumerate(self.layers, 1):
            taken, neurons = len(layer.weights) - 1, layer.weights.shape[1]
            if taken != given or not taken * neurons:
                raise InputError(
                    f"layer {number} of {self.name} has {taken} x {neurons} weights, "
                    f"but is given {given} inputs"
                )
            if not np.isfinite(layer.weights).all():
                raise InputError(f"layer {number} of {self.name} has weights that are not finite")
            given = neurons

    @property
    def inputs(self) -> int:
        return len(self.layers[0].weights) - 1

    @property
    def outputs(self) -> int:
        return self.layers[-1].weights.shape[1]

    @property
    def is_quantised(self) -> bool:
        return bool(self.input_grid or any(each.grid or each.quantised for each in self.layers))

    def signals(self, rows: np.ndarray) -> list[np.ndarray]:
        """For unscaled rows: the first layer's inputs, then each layer's outputs."""
        values = [_on_grid(self.input_scaling.apply(rows), self.input_grid)]
        for layer in self.layers:
            values.append(layer.activate(layer.sums(values[-1])))
        return values

    def evaluate(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The last layer's sums, and its outputs in the user's units."""
        *_, last_inputs, outputs = self.signals(rows)
        return self.layers[-1].sums(last_inputs), self.target_scaling.undo(outputs)

    def with_layer(self, index: int, layer: Dense) -> "Original":
        layers = list(self.layers)
        layers[index] = layer
        return replace(self, layers=tuple(layers))

    def with_input_scaling(self, scaling: Scaling) -> "Original":
        """The same function of the user's values, with the first layer making up the difference."""
        first = self.layers[0].after(scaling.inverse.then(self.input_scaling))
        return replace(self.with_layer(0, first), input_scaling=scaling)


def check_size(name: str, weights: int, layers: int) -> None:
    if weights > MAX_WEIGHTS or not 1 <= layers <= MAX_LAYERS:
        raise InputError(
            f"{name} has {weights:,} weights in {layers:,} layers; "
            f"the limits are {MAX_WEIGHTS:,} weights and 1 to {MAX_LAYERS} layers"
        )


def _on_grid(values: np.ndarray, grid: Format | None) -> np.ndarray:
    return values if grid is None else grid.real(grid.quantize(values))
