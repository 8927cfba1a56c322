"""A network's shape and number formats: all that the arithmetic depends on, and no weights."""

import enum
from dataclasses import dataclass
from functools import cached_property

from gateprop.errors import InputError
from gateprop.golden.numbers.formats import Format, signed_bits

MAX_LAYERS = 64
MAX_LAYER_SIZE = 65_535
MAX_WEIGHTS = 2_000_000
MAX_SUM_BITS = 63
MAX_TABLE_FRAC = 16


class Activation(enum.StrEnum):
    STEP = "step"
    SIGN = "sign"
    SIGMOID = "sigmoid"
    TANH = "tanh"
    RELU = "relu"
    LINEAR = "linear"

    @property
    def is_threshold(self) -> bool:
        return self in (Activation.STEP, Activation.SIGN)

    @property
    def has_table(self) -> bool:
        return self in (Activation.SIGMOID, Activation.TANH)

    @property
    def low(self) -> int:
        """The output, and so the target, that means "no". "Yes" is always 1."""
        return -1 if self in (Activation.SIGN, Activation.TANH) else 0


class Loss(enum.StrEnum):
    CROSS_ENTROPY = "cross-entropy"
    SQUARED = "squared"


class Rounding(enum.StrEnum):
    """How a weight's update is cut to the weight's last place."""

    DITHER = "dither"
    NEAREST = "nearest"
    TRUNCATE = "truncate"


@dataclass(frozen=True, kw_only=True)
class Layer:
    neurons: int
    activation: Activation
    weight: Format
    output: Format
    delta: Format  # Deltas carry the learning rate.


@dataclass(frozen=True, kw_only=True)
class Stage(Layer):
    """A layer in its place in a network, with what follows from its neighbours."""

    index: int
    fan_in: int
    input: Format
    input_peak: int  # No raw input is larger in magnitude.

    @property
    def rows(self) -> int:
        """Rows of the weight matrix: the bias in row 0, then one for each input."""
        return self.fan_in + 1

    @property
    def sum_frac(self) -> int:
        return self.weight.frac + self.input.frac

    @property
    def update_shift(self) -> int:
        """Fractional bits that `delta * input` has beyond a weight's."""
        return self.delta.frac + self.input.frac - self.weight.frac

    @property
    def slope_frac(self) -> int:
        """Slopes are words as wide as deltas that just hold 1."""
        return self.delta.width - 2

    @property
    def table_frac(self) -> int:
        """Precision of the table. tanh(z) is 2 * sigmoid(2 * z) - 1, so it needs a bit more."""
        return self.output.frac + (self.activation is Activation.TANH)

    @property
    def index_shift(self) -> int:
        """Fractional bits that the table's argument has beyond the table's index."""
        return self.sum_frac - (self.activation is Activation.TANH) - (self.table_frac - 1)


@dataclass(frozen=True, kw_only=True)
class Network:
    inputs: int
    input: Format
    layers: tuple[Layer, ...]
    rate: Format
    loss: Loss = Loss.CROSS_ENTROPY
    rounding: Rounding = Rounding.DITHER
    bias: bool = True
    margin: int = 0  # A threshold output must clear zero by this raw sum to count as right.

    def __post_init__(self) -> None:
        self._check_shape()
        self._check_formats()

    def __str__(self) -> str:
        return "-".join(map(str, self.shape))

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.inputs, *(layer.neurons for layer in self.layers))

    @property
    def outputs(self) -> int:
        return self.layers[-1].neurons

    @property
    def is_perceptron(self) -> bool:
        return self.layers[-1].activation.is_threshold

    @property
    def real_margin(self) -> float:
        return self.margin / 2 ** self.stages[-1].sum_frac

    @property
    def output_has_slope(self) -> bool:
        """Whether an output's delta is scaled by the activation's slope, besides the rate."""
        activation = self.layers[-1].activation
        return self.loss is Loss.SQUARED and (activation.has_table or activation is Activation.RELU)

    @property
    def sample_bits(self) -> int:
        """Width of the word that carries inputs and targets alike."""
        return max(self.input.width, self.layers[-1].output.width)

    @cached_property
    def weight_bits(self) -> int:
        """Width of the word that stores the weights of every layer."""
        return max(layer.weight.width for layer in self.layers)

    @cached_property
    def stages(self) -> tuple[Stage, ...]:
        stages = []
        fan_in, fmt, peak = self.inputs, self.input, 1 << (self.sample_bits - 1)
        for index, layer in enumerate(self.layers):
            own = {name: getattr(layer, name) for name in Layer.__dataclass_fields__}
            stages.append(Stage(**own, index=index, fan_in=fan_in, input=fmt, input_peak=peak))
            bounded = layer.activation.is_threshold or layer.activation.has_table
            fan_in, fmt = layer.neurons, layer.output
            peak = fmt.one if bounded else -fmt.lowest
        return tuple(stages)

    @property
    def weight_count(self) -> int:
        return sum(stage.rows * stage.neurons for stage in self.stages)

    def sum_bits(self, stage: Stage) -> int:
        """Width that holds a neuron's sum for any weights and inputs that their words can hold."""
        inputs = stage.fan_in * stage.input_peak + stage.input.one
        return signed_bits(inputs << (self.weight_bits - 1))

    def back_sum_bits(self, stage: Stage) -> int:
        """The same for the sum that `stage` passes back to one of its inputs."""
        return signed_bits(stage.neurons << (self.weight_bits + stage.delta.width - 2))

    def _check_shape(self) -> None:
        if not 1 <= len(self.layers) <= MAX_LAYERS:
            raise InputError(f"a network has 1 to {MAX_LAYERS} layers, not {len(self.layers)}")
        for size in self.shape:
            if not 1 <= size <= MAX_LAYER_SIZE:
                raise InputError(f"a layer has 1 to {MAX_LAYER_SIZE:,} units, not {size:,}")
        if self.weight_count > MAX_WEIGHTS:
            raise InputError(
                f"{self} has {self.weight_count:,} weights, and the limit is {MAX_WEIGHTS:,}"
            )
        if self.margin and not self.is_perceptron:
            raise InputError("a margin needs step or sign outputs")

    def _check_formats(self) -> None:
        for fmt in (self.input, *(layer.output for layer in self.layers)):
            if fmt.one > fmt.highest:
                raise InputError(f"inputs and outputs must hold 1, which {fmt} cannot")
        for stage in self.stages:
            if stage.activation.has_table and not 1 <= stage.output.frac <= MAX_TABLE_FRAC:
                raise InputError(
                    f"a {stage.activation} table gives 1 to {MAX_TABLE_FRAC} fractional bits, "
                    f"not {stage.output.frac}"
                )
            if (bits := self._widest_intermediate(stage)) > MAX_SUM_BITS:
                raise InputError(
                    f"layer {stage.index} needs {bits}-bit sums at these widths, "
                    f"and the limit is {MAX_SUM_BITS} bits"
                )
        if not 0 <= self.margin < 1 << (self.sum_bits(self.stages[-1]) - 1):
            raise InputError("the margin must lie between 0 and the largest possible sum")

    def _widest_intermediate(self, stage: Stage) -> int:
        """Bits of the largest value in a layer's arithmetic, after any shift to the left."""
        kept_frac = stage.output.frac + 1
        widths = [
            self.sum_bits(stage) + max(0, kept_frac - stage.sum_frac),
            signed_bits(stage.input_peak) + stage.delta.width + max(0, -stage.update_shift),
            stage.update_shift + max(self.weight_bits, 16) + 1,
            2 * stage.delta.width,
        ]
        if stage.index > 0:
            below = self.layers[stage.index - 1].delta
            widening = max(0, below.frac - stage.weight.frac - stage.delta.frac)
            widths.append(self.back_sum_bits(stage) + widening)
        if stage.index == len(self.layers) - 1:
            shift = stage.output.frac + self.rate.frac - stage.delta.frac
            widths += [
                self.sample_bits + 1 + self.rate.width + max(0, -shift),
                self.rate.width + stage.delta.width,
                shift + 1,
            ]
        return max(widths)
