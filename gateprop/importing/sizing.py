"""Chooses each layer's number formats, and a learning rate, from what a network does on rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gateprop.defaults.number_formats import rate_format
from gateprop.errors import InputError
from gateprop.golden.learning.plan import Plan
from gateprop.golden.network.activations import real_slopes
from gateprop.golden.network.layers import Layer
from gateprop.golden.network.shape import Network
from gateprop.golden.numbers.formats import MIN_WIDTH, Format, signed_bits
from gateprop.importing.bounds import output_bounds
from gateprop.importing.original import Dense, Original
from gateprop.importing.sample import Sample

# Over the largest value on the user's rows, for those not yet seen. Outputs get up to the larger
# figure, if other inputs within the same range can take them so far.
_LEAST_ROOM, _MOST_ROOM = 2, 8
_FEW_ROWS = 50  # These get the most room everywhere.
_LEARNING_ROOM = 1.25
_FINEST_OWN_GRID, _WIDEST_OWN_GRID = 24, 16
_EPOCHS = 10
_RATES = (2.0**-24, 2.0**-4)
# How far one update may move a sum, for an error of 1. A regression's errors never die away, so
# its steps are noise on the answers.
_LOGISTIC_STEP, _LINEAR_STEP = 0.25, 0.01


@dataclass(frozen=True, kw_only=True)
class Widths:
    weight_bits: int
    signal_bits: int  # Inputs and targets have one less, so that an error fits the same word.
    table_frac: int  # Of sigmoid and tanh outputs.


def weight_format(dense: Dense, widths: Widths) -> Format:
    peak = max(_LEARNING_ROOM * np.abs(dense.weights).max(), 0.25)
    return Format.holding(peak, widths.weight_bits)


def own_weight_format(dense: Dense) -> Format | None:
    """The narrowest format that holds quantised weights and their biases exactly, if any does."""
    for frac in range(_FINEST_OWN_GRID if dense.quantised else 0):
        raw = dense.weights * 2.0**frac
        if np.allclose(raw, np.round(raw), rtol=0, atol=1e-4):
            magnitude = int(np.round(np.maximum(raw, -raw - 1)).max())
            bits = max(signed_bits(magnitude), MIN_WIDTH)
            return Format(bits, frac) if bits <= _WIDEST_OWN_GRID and raw.round().any() else None
    return None


def design(
    original: Original,
    weights: Sequence[Format],
    sample: Sample,
    widths: Widths,
    rate: float | None,
) -> tuple[Network, Plan]:
    """The weights of `original` are already rounded to the formats in `weights`."""
    input_peak, *peaks = _peaks(original, sample)
    if rate is None:  # Random rows only hint at real ones, so they get a gentler rate.
        rate = _safe_rate(original, sample.rows) / (4 if sample.table is None else 1)
    plan = Plan(rate=rate, epochs=_EPOCHS)
    gains = _sensitivity(original, sample.rows)[1]

    def layer(dense: Dense, weight: Format, peak: float, gain: float) -> Layer:
        output = Format(widths.table_frac + 2, widths.table_frac)
        if dense.grid:
            output = dense.grid
        elif not dense.activation.is_bounded:
            output = _signal_format(peak, widths.signal_bits - (dense is original.layers[-1]))
        return Layer(
            neurons=dense.weights.shape[1],
            activation=dense.activation,
            parameter=dense.parameter,
            weight=weight,
            output=output,
            delta=rate_format(plan.rate * max(gain, 0.25)),
        )

    network = Network(
        inputs=original.inputs,
        input=original.input_grid or _signal_format(input_peak, widths.signal_bits - 1),
        layers=tuple(map(layer, original.layers, weights, peaks, gains)),
        rate=rate_format(plan.rate),
    )
    return network, plan


def _peaks(original: Original, sample: Sample) -> list[float]:
    """What the inputs' format must hold, and each layer's."""
    input_peak = float(np.abs(original.input_scaling.apply(sample.extremes)).max())
    bounds = output_bounds(original, *sample.span)
    if sample.table is None:
        return [input_peak, *(_LEARNING_ROOM * bound for bound in bounds)]
    room = _LEAST_ROOM if len(sample.rows) > _FEW_ROWS else _MOST_ROOM
    seen = np.array([np.abs(each).max() for each in original.signals(sample.rows)[1:]])
    return [room * input_peak, *np.clip(bounds, room * seen, _MOST_ROOM * seen).tolist()]


def _signal_format(peak: float, width: int) -> Format:
    fmt = Format.holding(max(peak, 1), width)
    if peak * fmt.one > fmt.highest + 1:
        raise InputError(f"the network's signals reach {peak:.3g}, too much for {width} bits")
    # A peak just under a power of two may round up to it.
    return fmt if peak * fmt.one <= fmt.highest else Format(width, max(fmt.frac - 1, 0))


def _safe_rate(original: Original, rows: np.ndarray) -> float:
    linear = not original.layers[-1].activation.is_bounded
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
            errors *= real_slopes(original.layers[index - 1].traits, inputs)
    return float(leverage.mean()), gains
