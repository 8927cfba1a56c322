"""Takes bits from a trained network, one at a time, where each saves most and harms least."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from gateprop.errors import InputError
from gateprop.golden.network.activations import real_outputs, real_slopes
from gateprop.golden.numbers.formats import Format, signed_digits
from gateprop.model import Model
from gateprop.sweeping.coarse_weights import WeightRounder, narrowest_format
from gateprop.sweeping.yardstick import Yardstick

_HARMLESS = 0.0005  # Of the loss allowed: a step that adds less strain needs no comparing.
# Of an adder, in squared steps of a weight. Raising the price is half way to dropping a bit.
_PRICES = (1.0, 0.4)
_LEAST_CHANCE_FRAC = 3  # A classifier's outputs choose nothing, but should still tell something.


@dataclass(frozen=True)
class _Formats:
    signals: tuple[Format, ...]  # Of the inputs, and of each layer's outputs.
    # Of each layer's weights, in half bits: see `_PRICES`. `None` leaves them as they are.
    fineness: tuple[int | None, ...]

    def up_to(self, index: int) -> "_Formats":
        """Those that decide a layer's inputs."""
        return _Formats(self.signals[: index + 1], self.fineness[:index])


@dataclass(frozen=True, eq=False)
class _Trial:
    formats: _Formats
    model: Model
    cost: int
    strain: float
    loss: float


def cost(model: Model) -> int:
    """The size of the network as shifts and adds, in bits that are added or put out.

    A weight is a sum of powers of two, each added or taken away, and each of those adds its input
    once. So a weight of zero costs nothing.
    """
    total = sum(layer.neurons * layer.output.width for layer in model.network.layers)
    for stage, raw in zip(model.network.matrices, model.state.weights, strict=True):
        total += int(signed_digits(raw[1:]).sum()) * stage.input.width
    return total


class Narrowing:
    """If some layers are frozen, the others go on learning, so their weights stay wide."""

    def __init__(self, model: Model, inputs: np.ndarray, yardstick: Yardstick) -> None:
        self._model, self._yardstick = model, yardstick
        self._constant = model.network.frozen or len(model.network.matrices)
        self._rows = model.network.input.real(model.network.input.quantize(inputs))
        self._sums, self._reaches = _sums_and_reaches(model, self._rows)
        # Most trials share their first layers with the one before.
        remembered = functools.lru_cache(4 * len(model.network.matrices))
        self._inputs, self._rounder = remembered(self._find_inputs), remembered(self._new_rounder)
        self._raw = remembered(self._rounded)

    def steps(self, max_loss: float) -> Iterator[Model]:
        """Ever narrower models, each within `max_loss` points by the yardstick."""
        network = self._model.network
        signals = network.input, *(layer.output for layer in network.layers)
        now = self._trial(_Formats(signals, (None,) * len(network.matrices)))
        while now:
            yield now.model
            now = self._best_step(now, max_loss)

    def _best_step(self, now: _Trial, max_loss: float) -> _Trial | None:
        trials = []
        for formats, clips in self._narrower(now.formats):
            trial = self._trial(formats)
            if trial is None or trial.loss > max_loss or trial.cost > now.cost:
                continue
            if clips and not self._model.encoding.has_classes and trial.strain != now.strain:
                continue  # A quantity that is cut off is far out, however seldom that happens.
            if trial.strain - now.strain <= _HARMLESS * max_loss / 100:
                return trial
            trials.append(trial)
        return min(
            trials, key=lambda t: (t.strain - now.strain) / (now.cost - t.cost + 1), default=None
        )

    def _narrower(self, formats: _Formats) -> Iterator[tuple[_Formats, bool]]:
        """Each way to drop one bit, and whether that narrows a range rather than a precision."""
        network, signals, fineness = self._model.network, formats.signals, formats.fineness
        for index, stage in enumerate(network.matrices[: self._constant]):
            own = fineness[index]
            if level := stage.weight.frac * len(_PRICES) + 1 if own is None else own:
                yield _Formats(signals, _with(fineness, index, level - 1)), False
        # On-chip scaling, levels and scores are tied to the formats of the ports.
        tied = network.is_for_signals or bool(network.linear or network.levels)
        last = len(signals) - 1
        for index in range(tied, last + (not (tied or network.frozen))):
            fmt, has_table = (
                signals[index],
                index and network.layers[index - 1].activation.has_table,
            )
            if fmt.width > fmt.frac + 2:  # It has to hold 1.
                yield (
                    _Formats(_with(signals, index, Format(fmt.width - 1, fmt.frac)), fineness),
                    True,
                )
            if fmt.frac > has_table * (_LEAST_CHANCE_FRAC if index == last else 1):
                coarser = Format(fmt.width - 1, fmt.frac - 1)
                yield _Formats(_with(signals, index, coarser), fineness), False

    def _trial(self, formats: _Formats) -> _Trial | None:
        try:
            model = self._with_formats(formats)
        except InputError:  # Such as a margin that these sums cannot hold.
            return None
        return _Trial(formats, model, cost(model), *self._yardstick.measure(model))

    def _find_inputs(self, before: _Formats) -> np.ndarray:
        """Those of the layer that follows the layers in `before`."""
        values, index = self._rows, len(before.fineness) - 1
        if before.fineness:
            earlier, stage = before.up_to(index), self._model.network.stages[index]
            level = before.fineness[index]
            frac = stage.weight.frac if level is None else level // len(_PRICES)
            real = self._raw(index, earlier, level) * 2.0**-frac
            values = real_outputs(stage.traits, self._inputs(earlier) @ real[1:] + real[0])
        return before.signals[-1].real(before.signals[-1].quantize(values))

    def _new_rounder(self, index: int, before: _Formats) -> WeightRounder:
        rows = self._inputs(before), self._sums[index], self._reaches[index]
        return WeightRounder(self._model.real_weights[index], *rows, bias=self._model.network.bias)

    def _rounded(self, index: int, before: _Formats, fineness: int | None) -> np.ndarray:
        if fineness is None:
            return self._model.state.weights[index]
        frac, thrift = divmod(fineness, len(_PRICES))
        return self._rounder(index, before).rounded(frac, _PRICES[thrift])

    def _with_formats(self, formats: _Formats) -> Model:
        model, network = self._model, self._model.network
        raw = [  # A linear path comes last, and takes the first layer's inputs.
            self._raw(index, formats.up_to(index % len(network.layers)), level)
            for index, level in enumerate(formats.fineness)
        ]
        for index in reversed(range(min(self._constant, len(network.layers)) - 1)):
            raw[index] = raw[index] * raw[index + 1][1:].any(axis=1)  # Unused neurons need none.
        weights = [
            stage.weight if level is None else narrowest_format(matrix, level // len(_PRICES))
            for stage, matrix, level in zip(network.matrices, raw, formats.fineness, strict=True)
        ]
        layers = tuple(
            replace(layer, weight=weight, output=output)
            for layer, weight, output in zip(
                network.layers, weights, formats.signals[1:], strict=False
            )
        )
        sum_frac = layers[-1].weight.frac + formats.signals[-2].frac
        narrow = replace(
            network,
            input=formats.signals[0],
            layers=layers,
            linear=network.linear and replace(network.linear, weight=weights[-1]),
            margin=round(network.real_margin * 2**sum_frac),
            dead_zone=network.dead_zone
            >> (network.layers[-1].output.frac - layers[-1].output.frac),
        )
        state = replace(model.state, weights=tuple(raw))
        return replace(model, network=narrow, state=state, latest_weights=None)


def _sums_and_reaches(
    model: Model, inputs: np.ndarray
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Each matrix's sums, and the mean square of how strongly each neuron's moves the last sums."""
    network, weights = model.network, model.real_weights
    sums, slopes, values = [], [], inputs
    for stage, matrix in zip(network.stages, weights, strict=False):
        sums.append(values @ matrix[1:] + matrix[0])
        values = real_outputs(stage.traits, sums[-1])
        slopes.append(1 if stage.activation.is_threshold else real_slopes(stage.traits, values))
    pull = np.eye(network.outputs)[np.arange(len(inputs)) % network.outputs]
    reaches = [np.ones(network.outputs)]
    for index in reversed(range(len(network.layers) - 1)):
        pull = pull @ weights[index + 1][1:].T * slopes[index]
        reaches.insert(0, np.square(pull).mean(axis=0))
    if network.linear:
        return [*sums, inputs @ weights[-1][1:] + weights[-1][0]], [*reaches, reaches[-1]]
    return sums, reaches


def _with(values: tuple, index: int, value: object) -> tuple:
    return (*values[:index], value, *values[index + 1 :])
