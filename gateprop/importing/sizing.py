"""Chooses each layer's number formats from what a network does on rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gateprop.errors import InputError
from gateprop.golden.network.layers import Layer
from gateprop.golden.network.shape import Network
from gateprop.golden.numbers.formats import MIN_WIDTH, Format, signed_bits
from gateprop.importing.bounds import output_bounds
from gateprop.importing.original import Dense, Original
from gateprop.importing.sample import Sample

# Over the largest value on the user's rows, for those that drift. Outputs get up to the larger
# figure, if other inputs within the same range can take them so far.
_LEAST_ROOM, _MOST_ROOM = 4, 8
_FEW_ROWS = 50  # These get the most room everywhere.
_WEIGHT_ROOM, _BOUND_ROOM = 2, 1.25  # For learning.
_ROOMY_BITS = 12  # Narrower weights cannot spare a bit for that.
_FINEST_OWN_GRID, _WIDEST_OWN_GRID = 24, 16
_STAND_IN = Format(16, 8)  # For the rate and the deltas, until the rest is known.


@dataclass(frozen=True, kw_only=True)
class Widths:
    weight_bits: int
    signal_bits: int  # Inputs and targets have one less, so that an error fits the same word.
    table_frac: int  # Of sigmoid and tanh outputs.


def weight_format(dense: Dense, widths: Widths) -> Format:
    room = _WEIGHT_ROOM if widths.weight_bits >= _ROOMY_BITS else _BOUND_ROOM
    peak = max(room * np.abs(dense.weights).max(), 0.25)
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
    original: Original, weights: Sequence[Format], sample: Sample, widths: Widths
) -> Network:
    """For answering. The weights of `original` are already rounded to the formats in `weights`."""
    input_peak, *peaks = _peaks(original, sample)

    def layer(dense: Dense, weight: Format, peak: float) -> Layer:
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
            delta=_STAND_IN,
        )

    return Network(
        inputs=original.inputs,
        input=original.input_grid or _signal_format(input_peak, widths.signal_bits - 1),
        layers=tuple(map(layer, original.layers, weights, peaks)),
        rate=_STAND_IN,
    )


def _peaks(original: Original, sample: Sample) -> list[float]:
    """What the inputs' format must hold, and each layer's."""
    input_peak = float(np.abs(original.input_scaling.apply(sample.extremes)).max())
    bounds = output_bounds(original, *sample.span)
    if sample.table is None:
        return [input_peak, *(_BOUND_ROOM * bound for bound in bounds)]
    room = _LEAST_ROOM if len(sample.rows) > _FEW_ROWS else _MOST_ROOM
    seen = np.array([np.abs(each).max() for each in original.signals(sample.rows)[1:]])
    return [room * input_peak, *np.clip(bounds, room * seen, _MOST_ROOM * seen).tolist()]


def _signal_format(peak: float, width: int) -> Format:
    fmt = Format.holding(max(peak, 1), width)
    if peak * fmt.one > fmt.highest + 1:
        raise InputError(f"the network's signals reach {peak:.3g}, too much for {width} bits")
    # A peak just under a power of two may round up to it.
    return fmt if peak * fmt.one <= fmt.highest else Format(width, max(fmt.frac - 1, 0))
