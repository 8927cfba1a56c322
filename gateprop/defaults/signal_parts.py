"""What a network for signals has besides its layers. docs/signals.md gives the reasons."""

import math
from dataclasses import replace

import numpy as np

from gateprop.data import Encoding
from gateprop.defaults.choices import Recipe
from gateprop.defaults.table_facts import TableFacts
from gateprop.golden.network.front_end import FrontEnd, Scaling
from gateprop.golden.network.layers import MAX_PATH_SHIFT, LinearPath
from gateprop.golden.network.shape import Network
from gateprop.golden.numbers.formats import Format, signed_bits

_LINEAR_STEP = 0.1  # The share of an error that one update of the linear path may remove.


def linear_path(recipe: Recipe, facts: TableFacts, rate: float) -> LinearPath:
    assert facts.line is not None
    # The layers learn best from targets with a deviation of a quarter to a half.
    gain_shift = math.floor(-math.log2(max(facts.line.residual, 1e-9))) - 1
    own_rate = recipe.linear_rate or min(rate, _LINEAR_STEP / (1 + facts.input_energy))
    peak = float(np.abs(facts.line.weights).max())
    return LinearPath(
        weight=Format.holding(max(2 * peak, 1), recipe.weight_bits),
        gain_shift=int(np.clip(gain_shift, 0, MAX_PATH_SHIFT // 2)),
        rate_shift=round(math.log2(rate / own_rate)),
    )


def with_front_end(network: Network, encoding: Encoding) -> Network:
    """The network behind the delay line, scalings and slicer that its `encoding` describes."""
    signal, output = encoding.signal, network.layers[-1].output
    if signal is None:
        return network
    inputs: tuple[Scaling, ...] = ()
    targets: tuple[Scaling, ...] = ()
    if signal.raw_inputs:
        inputs = _scalings(encoding.offset, encoding.scale, network.input)
    levels = np.array(signal.levels)
    if signal.raw_targets:
        targets = _scalings(encoding.target_offset, encoding.target_scale, output)
    elif signal.levels:
        levels = output.quantize(encoding.scaled_levels)
    # A port is wide enough for every code that does not saturate.
    widths = [_code_bits(each, network.input) for each in inputs]
    widths += [_code_bits(each, output) for each in targets]
    front_end = FrontEnd(
        taps=signal.taps, code_bits=max(widths, default=0), inputs=inputs, targets=targets
    )
    distinct = len(set(levels.tolist())) == len(levels)
    return replace(network, front_end=front_end, levels=tuple(map(int, levels)) * distinct)


def _scalings(offsets: np.ndarray, scales: np.ndarray, fmt: Format) -> tuple[Scaling, ...]:
    shifts = np.rint(-np.log2(scales)).astype(int) - fmt.frac
    return tuple(map(Scaling, offsets.astype(int).tolist(), shifts.tolist()))


def _code_bits(scaling: Scaling, fmt: Format) -> int:
    reach = math.ceil(-fmt.lowest * 2.0**scaling.shift)
    return signed_bits(abs(scaling.offset) + reach)
