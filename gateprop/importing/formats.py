"""Chooses each layer's number formats, and a learning rate, from what a network does on rows."""

import math
from dataclasses import dataclass

import numpy as np

from gateprop.defaults.choices import rate_format
from gateprop.golden.learning.epochs import Plan
from gateprop.golden.network.shape import Activation, Layer, Network
from gateprop.golden.numbers.formats import Format
from gateprop.importing.original import Dense, Original
from gateprop.importing.sample import ASSUMED_PEAK, Sample

_MULTIPLIER_BITS = 16
_SAMPLE_BITS = 15  # Of inputs and targets, so that an output's error fits a multiplier too.
_SIGNAL_ROOM = 2  # Over the largest value on the user's rows, for those not yet seen.
_FEW_ROWS, _ROOM_AFTER_FEW = 50, 8
_WEIGHT_ROOM = 1.25  # For learning.
_EPOCHS = 10
_RATES = (2.0**-24, 2.0**-4)
# How far one update may move a sum, for an error of 1. A regression's errors never die away, so
# its steps are noise on the answers.
_LOGISTIC_STEP, _LINEAR_STEP = 0.25, 0.01


@dataclass(frozen=True, kw_only=True)
class Widths:
    weight_bits: int
    table_frac: int  # Of sigmoid and tanh outputs.


def design(
    original: Original, sample: Sample, widths: Widths, rate: float | None
) -> tuple[Network, Plan]:
    peaks = [float(np.abs(each).max()) for each in original.signals(sample.extreme_rows)]
    if sample.profile is None:
        peaks[0] = math.nextafter(ASSUMED_PEAK, 0)
    else:
        ends = original.input_scaling.apply(np.array([sample.profile.low, sample.profile.high]))
        room = _SIGNAL_ROOM if len(sample.rows) > _FEW_ROWS else _ROOM_AFTER_FEW
        peaks = [room * peak for peak in (float(np.abs(ends).max()), *peaks[1:])]

    plan = Plan(
        rate=_safe_rate(original, sample.large_rows) if rate is None else rate, epochs=_EPOCHS
    )
    # The formats also hold the rate for typical rows, which a user who knows them may ask for.
    top_rate = _safe_rate(original, sample.rows) if rate is None else rate
    top_rate = float(np.clip(top_rate, plan.rate, 16 * plan.rate))
    gains = _sensitivity(original, sample.rows)[1]

    def layer(dense: Dense, peak: float, gain: float) -> Layer:
        if dense.activation.has_table or dense.activation.is_threshold:
            output = Format(widths.table_frac + 2, widths.table_frac)
        else:
            is_last = dense is original.layers[-1]
            output = _signal_format(peak, _SAMPLE_BITS if is_last else _MULTIPLIER_BITS)
        weight_peak = max(_WEIGHT_ROOM * np.abs(dense.weights).max(), 0.25)
        return Layer(
            neurons=dense.weights.shape[1],
            activation=dense.activation,
            weight=Format.holding(weight_peak, widths.weight_bits),
            output=output,
            delta=rate_format(top_rate * max(gain, 0.25)),
        )

    network = Network(
        inputs=original.inputs,
        input=_signal_format(peaks[0], _SAMPLE_BITS),
        layers=tuple(map(layer, original.layers, peaks[1:], gains)),
        rate=rate_format(top_rate),
    )
    return network, plan


def _signal_format(peak: float, width: int) -> Format:
    return Format.holding(max(peak, 1), width)


def _safe_rate(original: Original, rows: np.ndarray) -> float:
    linear = original.layers[-1].activation in (Activation.LINEAR, Activation.RELU)
    safe = (_LINEAR_STEP if linear else _LOGISTIC_STEP) / _sensitivity(original, rows)[0]
    return float(np.clip(2.0 ** round(math.log2(safe)), *_RATES))


def _sensitivity(original: Original, rows: np.ndarray) -> tuple[float, list[float]]:
    """An error of 1 at one output of each row, passed back.

    Returns how far an update at rate 1 would move that output's sum, on average, and for each
    layer the largest error that reaches it.
    """
    signals = original.signals(rows)
    errors = np.zeros(signals[-1].shape)
    errors[np.arange(len(rows)), np.arange(len(rows)) % original.outputs] = 1
    leverage, gains = np.zeros(len(rows)), [1.0]
    for index in reversed(range(len(original.layers))):
        inputs = signals[index]
        leverage += np.square(errors).sum(axis=1) * (1 + np.square(inputs).sum(axis=1))
        if index:
            errors = errors @ original.layers[index].weights[1:].T
            gains.insert(0, float(np.abs(errors).max()))
            errors *= _slopes(original.layers[index - 1].activation, inputs)
    return float(leverage.mean()), gains


def _slopes(activation: Activation, outputs: np.ndarray) -> np.ndarray | bool:
    if activation.has_table:
        return (outputs - activation.low) * (1 - outputs)
    return outputs > 0 if activation is Activation.RELU else activation is Activation.LINEAR
