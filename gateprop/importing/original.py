"""A network that was trained elsewhere, in real numbers, whatever it was read from."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from gateprop.errors import InputError
from gateprop.golden.network.shape import MAX_LAYERS, MAX_WEIGHTS, Activation

Evaluate = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]

_FUNCTIONS: dict[Activation, Callable[[np.ndarray], np.ndarray]] = {
    Activation.STEP: lambda sums: np.where(sums >= 0, 1.0, 0.0),
    Activation.SIGN: lambda sums: np.where(sums >= 0, 1.0, -1.0),
    Activation.SIGMOID: lambda sums: (1 + np.tanh(sums / 2)) / 2,
    Activation.TANH: np.tanh,
    Activation.RELU: lambda sums: np.maximum(sums, 0),
    Activation.LINEAR: lambda sums: sums,
}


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

    def sums(self, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.weights[1:] + self.weights[0]

    def activate(self, sums: np.ndarray) -> np.ndarray:
        return _FUNCTIONS[self.activation](sums)

    @property
    def is_piecewise_linear(self) -> bool:
        """Such a layer's outputs may be of any size, and a positive factor passes through it."""
        return not (self.activation.has_table or self.activation.is_threshold)

    @property
    def bends(self) -> tuple[float, ...]:
        """The sums at which the activation may have a corner."""
        return (0.0,)

    def after(self, scaling: Scaling) -> "Dense":
        """The layer that scales its inputs and then does what this one does."""
        matrix = self.weights[1:] * np.reshape(scaling.scale, (-1, 1))
        bias = self.weights[0] - (np.reshape(scaling.offset, (-1, 1)) * matrix).sum(axis=0)
        return replace(self, weights=np.vstack([bias, matrix]))

    def before(self, scaling: Scaling) -> "Dense":
        """The layer whose sums are this one's, scaled."""
        bias, matrix = scaling.apply(self.weights[0]), self.weights[1:] * scaling.scale
        return replace(self, weights=np.vstack([bias, matrix]))


@dataclass(frozen=True, eq=False, kw_only=True)
class Original:
    name: str
    layers: tuple[Dense, ...]
    input_scaling: Scaling = Scaling()  # From the user's values to the first layer's inputs.
    target_scaling: Scaling = Scaling()  # From the user's values to the last layer's outputs.
    softmax: bool = False  # Whether one followed the last layer.
    task: str | None = None  # These four are known only to some sources.
    input_span: np.ndarray | None = None  # The least and the greatest unscaled inputs.
    labels: tuple | None = None
    input_names: tuple[str, ...] | None = None
    # The source's own code, for agreement: from unscaled rows to scores that choose a class as
    # sums do, and to outputs in the user's units.
    reference: Evaluate | None = None

    def __post_init__(self) -> None:
        count = sum(layer.weights.size for layer in self.layers)
        if count > MAX_WEIGHTS or not 1 <= len(self.layers) <= MAX_LAYERS:
            raise InputError(
                f"{self.name} has {count:,} weights in {len(self.layers):,} layers; "
                f"the limits are {MAX_WEIGHTS:,} weights and 1 to {MAX_LAYERS} layers"
            )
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

    def signals(self, rows: np.ndarray) -> list[np.ndarray]:
        """For unscaled rows: the first layer's inputs, then each layer's outputs."""
        values = [self.input_scaling.apply(rows)]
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
