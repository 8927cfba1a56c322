"""The widths and binary points of a new network's numbers, and a perceptron's margin."""

import math

import numpy as np

from gateprop.defaults.choices import Recipe
from gateprop.defaults.table_facts import TableFacts
from gateprop.defaults.topology import Topology
from gateprop.golden.learning.plan import Plan
from gateprop.golden.numbers.formats import Format

COARSE_FRAC, FINE_FRAC = 8, 10  # The defaults for inputs and activations.
_WIDEST_INPUT = 15  # So that a target's error still fits a 16-bit multiplier.
_WIDEST_FINE_INPUT = 14  # Past it the golden model needs 64-bit products, and slows to under half.
_FINER_THAN_RESIDUAL = 5  # Bits.
HIDDEN_PEAK = 16  # What ReLU and linear hidden units get room for.
RESIDUAL_PEAK = 5  # The same beside a linear path, which carries the signal's large part.


def rate_format(rate: float, bits: int = 16) -> Format:
    """For rates and for deltas, which carry the rate: with room to raise it at run time."""
    return Format.holding(min(16 * rate, 2 * max(rate, 0.999)), bits)


def default_frac(facts: TableFacts, topology: Topology) -> int:
    """One binary point for all layers, which then share their alignment and their table."""
    if facts.line:  # Rounding must stay well below the little that the line leaves over.
        needed = _FINER_THAN_RESIDUAL - math.floor(math.log2(max(facts.line.residual, 1e-9)))
        room = value_format(max(facts.input_peak, facts.target_peak), _WIDEST_INPUT - 2).frac
        return max(min(max(needed, FINE_FRAC), room), COARSE_FRAC)
    # A perceptron has no activation to round, and finer inputs would make its updates inexact.
    if not facts.measured or topology.outer.is_threshold:
        return COARSE_FRAC
    unbounded = bool(topology.hidden) and not topology.inner.has_table
    peak = max(facts.input_peak, facts.target_peak, HIDDEN_PEAK * unbounded)
    spare_bits = _WIDEST_FINE_INPUT - value_format(peak, COARSE_FRAC).width
    return int(np.clip(COARSE_FRAC + spare_bits, COARSE_FRAC, FINE_FRAC))


def choose_margin(recipe: Recipe, facts: TableFacts, plan: Plan, reach: float = math.inf) -> float:
    """`reach` is the end of the weights' range.

    Where classes overlap, the plain rule keeps the weights so small that each correction swings
    the line. A margin of four corrections makes them grow until it holds still.
    """
    if recipe.margin is not None or not facts.overlapping:
        return recipe.margin or 0.0
    correction = plan.rate * (1 + recipe.bipolar) * (1 + facts.input_energy)
    return min(float(f"{4 * correction:.2g}"), reach / 8)


def value_format(peak: float, frac: int) -> Format:
    """Holds half as much again as `peak`, for rows yet unseen. Past the widest, `frac` yields."""
    whole_bits = math.frexp(1.5 * max(peak, 1))[1]
    width = min(1 + whole_bits + frac, max(_WIDEST_INPUT, frac + 2))
    return Format(width, min(frac, max(width - 1 - whole_bits, min(frac // 2, 4))))


def weight_format(
    recipe: Recipe, facts: TableFacts, plan: Plan, index: int, *, beside_line: bool
) -> Format:
    bits, rate = recipe.weight_bits, plan.rate
    if recipe.weight_frac is not None:
        return Format(bits, recipe.weight_frac)
    if recipe.perceptron:
        # A threshold must outweigh all the inputs, in steps of the rate, and a step must show.
        steps = min(16 * (1 + facts.peak_energy), 1023)
        # Where classes barely overlap, the weights grow to many times the margin.
        room = steps * rate + 32 * choose_margin(recipe, facts, plan)
        roomy = Format.holding(max(room, 1), bits).frac
        step_frac = min(max(math.ceil(-math.log2(rate)), 0), 40)
        return Format(bits, int(np.clip(roomy, step_frac, step_frac + 8)))
    whole_bits = 3 + (bits >= 10) + (bits >= 18)  # With the sign: +-4, +-8 and +-16.
    if index == 0 and bits < 12 and facts.input_energy >= 32:
        whole_bits -= 1  # So many inputs share the work that each weight stays small.
    if beside_line and bits >= 10:
        whole_bits -= 1  # These weights stay small, and their dither would drown what they learn.
    travel = rate * plan.epochs * facts.rows / (1 + facts.input_energy)
    if travel > 4000 and not (facts.regression or facts.truth_table):
        # A boundary goes on sharpening as long as training lasts, and few inputs must carry that.
        whole_bits += (bits >= 12) + (bits >= 14)
    return Format(bits, max(bits - whole_bits, 0))
