"""A network's shape and number formats: all that the arithmetic depends on, and no weights."""

import enum
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gateprop.errors import InputError
from gateprop.golden.network.activations import LEAK_FRAC, Activation
from gateprop.golden.network.front_end import FrontEnd, to_words
from gateprop.golden.network.layers import Layer, LinearPath, Stage
from gateprop.golden.numbers.formats import Format, signed_bits

MAX_LAYERS = 64
MAX_LAYER_SIZE = 65_535
MAX_WEIGHTS = 2_000_000
MAX_SUM_BITS = 63
MAX_TABLE_FRAC = 16
MAX_LEVELS = 64
MAX_UPDATE_DELAY = 1024


class Loss(enum.StrEnum):
    CROSS_ENTROPY = "cross-entropy"
    SQUARED = "squared"


class Rounding(enum.StrEnum):
    """How a weight's update is cut to the weight's last place."""

    DITHER = "dither"
    NEAREST = "nearest"
    TRUNCATE = "truncate"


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
    dead_zone: int = 0  # A sample teaches nothing if no raw error is larger than this.
    frozen: int = 0  # So many of the first layers do not learn.
    power_of_two_deltas: bool = False
    update_delay: int = 0  # Learning samples that pass before a sample's update lands.
    front_end: FrontEnd = FrontEnd()  # noqa: RUF009 (It is frozen.)
    linear: LinearPath | None = None
    levels: tuple[int, ...] = ()  # The values that targets take, rising, as a port carries them.
    reconstruct: bool = False  # The targets are the inputs.
    fault_score: int = 0  # If not 0, a larger sum of raw squared errors is not learned from.

    def __post_init__(self) -> None:
        self._check_shape()
        self._check_learning()
        self._check_signals()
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
        last = self.layers[-1]
        return self.loss is Loss.SQUARED and not (self.is_perceptron or last.is_identity)

    @property
    def signals(self) -> int:
        """How many values a sample brings. The network's inputs are the last `taps` samples."""
        return self.inputs // self.front_end.taps

    @property
    def is_for_signals(self) -> bool:
        return self.front_end != FrontEnd() or self.reconstruct

    @property
    def sample_bits(self) -> int:
        """Width of the word that carries inputs and targets alike."""
        return max(self.input.width, self.layers[-1].output.width)

    @cached_property
    def weight_bits(self) -> int:
        """Width of the word that stores the weights of every layer."""
        return max(stage.weight.width for stage in self.matrices)

    @property
    def score_bits(self) -> int:
        """Width of the unsigned word that holds the summed squared errors."""
        return (self.outputs * ((1 << self.sample_bits) - 1) ** 2).bit_length()

    @cached_property
    def level_words(self) -> np.ndarray:
        """`levels` in the last layer's output format, with a row for each output."""
        values = np.repeat(np.array(self.levels, np.int64)[:, None], self.outputs, axis=1)
        words = to_words(values, self.front_end.targets, self.layers[-1].output)[0]
        return np.ascontiguousarray(words.T)

    @cached_property
    def stages(self) -> tuple[Stage, ...]:
        stages = []
        fan_in, fmt, peak = self.inputs, self.input, 1 << (self.sample_bits - 1)
        for index, layer in enumerate(self.layers):
            is_last = index == len(self.layers) - 1
            stage = Stage(
                **{name: getattr(layer, name) for name in Layer.__dataclass_fields__},
                index=index,
                fan_in=fan_in,
                input=fmt,
                input_peak=peak,
                learns=index >= self.frozen,
                gain_shift=self.linear.gain_shift if self.linear and is_last else 0,
            )
            stages.append(stage)
            fan_in, fmt = layer.neurons, layer.output
            peak = fmt.one if layer.activation.is_bounded else -fmt.lowest
        return tuple(stages)

    @cached_property
    def linear_stage(self) -> Stage | None:
        """The linear path, as one more layer that has the first's inputs and the last's deltas."""
        if not self.linear:
            return None
        first, last = self.stages[0], self.stages[-1]
        return Stage(
            neurons=last.neurons,
            activation=Activation.LINEAR,
            weight=self.linear.weight,
            output=last.output,
            delta=last.delta,
            index=len(self.layers),
            fan_in=first.fan_in,
            input=first.input,
            input_peak=first.input_peak,
            # The deltas are those of the scaled-down layers, and so too large by the same factor.
            rate_shift=self.linear.gain_shift + self.linear.rate_shift,
        )

    @cached_property
    def matrices(self) -> tuple[Stage, ...]:
        """Everything that has weights, in the order of a state's: the layers, the linear path."""
        return (*self.stages, self.linear_stage) if self.linear_stage else self.stages

    @property
    def linear_shift(self) -> int:
        """Fractional bits that the linear path's sums have beyond the last layer's."""
        return self.matrices[-1].sum_frac - self.stages[-1].sum_frac

    @property
    def weight_count(self) -> int:
        return sum(stage.rows * stage.neurons for stage in self.matrices)

    def product_sum_bits(self, stage: Stage) -> int:
        """Width that holds a neuron's weighted inputs, for any values that their words can hold."""
        inputs = stage.fan_in * stage.input_peak + stage.input.one
        return signed_bits(inputs << (self.weight_bits - 1))

    def sum_bits(self, stage: Stage) -> int:
        """The same for the sum that is activated, which for an output includes the linear path."""
        bits = self.product_sum_bits(stage)
        if self.linear_stage and stage.index == len(self.layers) - 1:
            return max(bits, self.product_sum_bits(self.linear_stage) - self.linear_shift) + 1
        return bits

    def back_sum_bits(self, stage: Stage) -> int:
        """The same for the sum that `stage` passes back to one of its inputs."""
        return signed_bits(stage.neurons << (self.weight_bits + stage.delta.width - 2))

    def error_shift(self, stage: Stage) -> int:
        """Fractional bits that the sum passed back to a hidden layer has beyond its deltas."""
        if stage.index >= len(self.layers) - 1:
            return 0
        above = self.layers[stage.index + 1]
        return above.weight.frac + above.delta.frac - stage.delta.frac

    def delta_shift(self, stage: Stage) -> int:
        """Fractional bits that `error * gain` has beyond a layer's deltas."""
        if stage.index < len(self.layers) - 1:
            return stage.slope_frac
        # A scaled-down layer learns in its own units, in which the error is that much larger.
        return stage.output.frac + self.rate.frac - stage.delta.frac - stage.gain_shift

    def delta_range(self, stage: Stage) -> tuple[int, int]:
        """The lowest and the highest raw delta."""
        if self.power_of_two_deltas:
            return stage.delta.lowest // 2, -stage.delta.lowest // 2
        return stage.delta.lowest, stage.delta.highest

    def dropped_bits(self, stage: Stage) -> int:
        """The low bits of an input that an update leaves out.

        A power of two may be a third off, so a sixteenth is fine enough for its other factor. That
        spares a quarter of each shifter.
        """
        spare = min(stage.input.frac - 4, stage.input.width - 6)
        return max(spare, 0) * self.power_of_two_deltas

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

    def _check_learning(self) -> None:
        if self.margin and not self.is_perceptron:
            raise InputError("a margin needs step or sign outputs")
        if not 0 <= self.frozen < len(self.layers):
            most = len(self.layers) - 1
            raise InputError(f"0 to {most} layers of {self} can be frozen, not {self.frozen}")
        if not 0 <= self.dead_zone <= self.layers[-1].output.highest:
            raise InputError("the dead zone must lie between 0 and the largest output")
        if not 0 <= self.update_delay <= MAX_UPDATE_DELAY:
            raise InputError(f"an update is 0 to {MAX_UPDATE_DELAY:,} samples late")

    def _check_signals(self) -> None:
        front_end, last = self.front_end, self.layers[-1]
        if self.inputs % front_end.taps or len(front_end.inputs) not in (0, self.signals):
            raise InputError(f"the signals and their taps are not the {self.inputs} inputs")
        if len(front_end.targets) not in (0, self.outputs):
            raise InputError("either every target is a code, or none is")
        if self.linear and not (len(self.layers) > 1 and last.is_identity):
            raise InputError("a linear path needs a hidden layer, and linear outputs")
        port = Format(front_end.code_bits, 0) if front_end.targets else last.output
        fit = all(port.lowest <= level <= port.highest for level in self.levels)
        if not fit or len(self.levels) > MAX_LEVELS or (np.diff(self.level_words) <= 0).any():
            raise InputError(f"there are at most {MAX_LEVELS} levels, rising within the outputs")
        alike = (self.inputs, self.input.frac) == (self.outputs, last.output.frac)
        if self.reconstruct and not (alike and self.input.width <= last.output.width):
            raise InputError("to reconstruct its inputs, a network needs outputs that hold them")
        if self.reconstruct and (self.levels or front_end.targets or self.is_perceptron):
            raise InputError("a network that reconstructs has no levels, codes or step outputs")
        if self.reconstruct and self.score_bits > MAX_SUM_BITS:
            raise InputError(f"the score would need more than {MAX_SUM_BITS} bits")
        if not 0 <= self.fault_score < (1 << self.score_bits if self.reconstruct else 1):
            raise InputError("a fault's score must be one that a reconstruction can reach")

    def _check_formats(self) -> None:
        for fmt in (self.input, *(layer.output for layer in self.layers)):
            if fmt.one > fmt.highest:
                raise InputError(f"inputs and outputs must hold 1, which {fmt} cannot")
        for stage in self.matrices:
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
            2 * stage.delta.width + self.power_of_two_deltas,
        ]
        if 0 < stage.leak < 1 << LEAK_FRAC:
            rounded_bits = self.sum_bits(stage) + 1 + stage.output.frac - stage.sum_frac
            widths.append(rounded_bits + LEAK_FRAC)
        if 0 < stage.index < len(self.layers):
            below = self.layers[stage.index - 1].delta
            widening = max(0, below.frac - stage.weight.frac - stage.delta.frac)
            widths.append(self.back_sum_bits(stage) + widening)
        if stage.index == len(self.layers) - 1:
            shift = self.delta_shift(stage)
            widths += [
                self.sample_bits + 1 + self.rate.width + max(0, -shift),
                self.rate.width + stage.delta.width,
                shift + 1,
            ]
        return max(widths)
