"""From a user's few choices and the data's size and range to a whole network and plan."""

import enum
import math
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from gateprop.declaration import only, with_defaults
from gateprop.defaults.first_weights import first_weights
from gateprop.defaults.table_facts import Problem
from gateprop.errors import InputError
from gateprop.golden.learning.epochs import Plan
from gateprop.golden.network.shape import Activation, Layer, Loss, Network, Rounding
from gateprop.golden.network.state import Weights
from gateprop.golden.numbers.formats import Format
from gateprop.options import RecipeOptions

Choice = TypeVar("Choice", bound=enum.StrEnum)

MAX_RATE = 1024.0
COARSE_FRAC, FINE_FRAC = 8, 10  # The defaults for inputs and activations.
_WIDEST_INPUT = 15  # So that a target's error still fits a 16-bit multiplier.
_WIDEST_FINE_INPUT = 14  # Past it the golden model needs 64-bit products, and slows to under half.
_HIDDEN_PEAK = 16  # What ReLU and linear hidden units get room for.
_RATE_FALL = 5  # Over the planned epochs, the rate falls to 1 / (1 + this) of its start.


_Fields: Any = with_defaults(RecipeOptions)


class Recipe(_Fields):
    """What users choose: a field for each of `RecipeOptions`. `None` leaves it to the data."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options | only(RecipeOptions, options))
        if self.hidden_sizes and min(self.hidden_sizes) < 1:
            raise InputError(f"a hidden layer needs a unit or more, not {min(self.hidden_sizes)}")
        if self.perceptron and (self.hidden_sizes or self.activation or self.loss):
            raise InputError("a perceptron has no hidden layers, activation or loss to choose")
        if self.rate is not None and not 0 < self.rate <= (1 if self.perceptron else MAX_RATE):
            limit = "1 for a perceptron" if self.perceptron else f"{MAX_RATE:g}"
            raise InputError(f"the rate must be above 0 and at most {limit}, not {self.rate}")
        if not 0 <= (self.margin or 0) < math.inf or (self.margin and not self.perceptron):
            raise InputError("a margin is for a perceptron, and cannot be negative")

    @property
    def hidden_sizes(self) -> tuple[int, ...] | None:
        if self.hidden is None:
            return None
        sizes = (self.hidden,) if isinstance(self.hidden, int) else tuple(self.hidden)
        return () if sizes == (0,) else sizes


@dataclass(frozen=True)
class _Shape:
    hidden: tuple[int, ...]
    inner: Activation
    outer: Activation
    loss: Loss


def design(recipe: Recipe, problem: Problem) -> tuple[Network, Plan]:
    shape = _shape(recipe, problem)
    plan = _plan(recipe, problem, shape)
    return _network(recipe, problem, shape, plan), plan


def initial_weights(recipe: Recipe, network: Network, plan: Plan) -> Weights:
    """Real weights. RandomState, because NumPy promises never to change its stream."""
    random = np.random.RandomState(recipe.seed)
    matrices = [random.random_sample((stage.rows, stage.neurons)) for stage in network.stages]
    if recipe.init == "glorot":
        matrices = first_weights(network, plan, [2 * matrix - 1 for matrix in matrices])
    for matrix in matrices:
        matrix[0] *= network.bias
    return tuple(matrices)


def rate_format(rate: float, bits: int = 16) -> Format:
    """For rates and for deltas, which carry the rate: with room to raise it at run time."""
    return Format.holding(min(16 * rate, 2 * max(rate, 0.999)), bits)


def _shape(recipe: Recipe, problem: Problem) -> _Shape:
    if recipe.perceptron and problem.regression:
        raise InputError("a perceptron tells classes apart, and this target is a quantity")
    hidden = recipe.hidden_sizes
    if hidden is None:
        hidden = () if recipe.perceptron else (_default_hidden(problem),)
    symmetric = recipe.bipolar or problem.regression
    default = Activation.TANH if symmetric else Activation.SIGMOID
    inner = _choice(Activation, "activation", recipe.activation or default)
    if inner.is_threshold:
        raise InputError(f"{inner} units have no slope, so hidden ones cannot learn")
    if recipe.perceptron:
        outer = Activation.SIGN if recipe.bipolar else Activation.STEP
    else:
        outer = Activation.LINEAR if problem.regression else default
    return _Shape(hidden, inner, outer, Loss(recipe.loss or Loss.CROSS_ENTROPY))


def _default_hidden(problem: Problem) -> int:
    """A power of two, so that lanes divide it: larger for a wider table, and for a longer one."""
    wanted = max(2 * math.sqrt(problem.inputs * problem.outputs), math.sqrt(problem.rows) / 2)
    if problem.truth_table:
        wanted = max(wanted, 4 * problem.inputs)
    return int(np.clip(2 ** round(math.log2(wanted)), 8 if problem.truth_table else 16, 64))


def _plan(recipe: Recipe, problem: Problem, shape: _Shape) -> Plan:
    rows = problem.rows
    if recipe.perceptron:
        epochs = int(np.clip(1_000_000 // rows, 10, 1000))
        return Plan(rate=recipe.rate or 0.125, decay=recipe.decay or 0.0, epochs=epochs)
    if problem.truth_table:
        # With a total squared error below a quarter, no output of any row can be wrong.
        goal = min(0.01, 0.2 / rows)
        epochs, decay = int(np.clip(1_000_000 // rows, 10, 5000)), 0.0
    else:
        # A class need only be on the right side of a line; a quantity takes longer to fit.
        samples = int(np.clip(150 * rows, 10_000, 30_000)) * (2 if problem.regression else 1)
        epochs = max(min(samples // rows, 1000), min(1_000_000 // rows, 40), 4)
        decay, goal = _RATE_FALL / epochs, 0.0
    return Plan(
        rate=recipe.rate or float(f"{_default_rate(problem, shape):.2g}"),
        decay=decay if recipe.decay is None else recipe.decay,
        epochs=epochs,
        goal=goal,
    )


def _default_rate(problem: Problem, shape: _Shape) -> float:
    """One step moves a sum by the rate times the energy of its inputs, so energy sets the rate."""
    energy, depth = 1 + problem.input_energy, max(len(shape.hidden), 1)
    bounded = bool(shape.hidden) and shape.inner.has_table
    hidden_energy = max(shape.hidden) / 4 if bounded else energy
    # Large steps soon learn the noise of a short table, and a very long one has samples to spare.
    pace = min(max((problem.rows / 500) ** 0.25, 1), 1.5, 1.5 * math.sqrt(100_000 / problem.rows))
    if problem.regression:
        rate = 0.3 * pace / (2 * energy + hidden_energy) / depth
        # Nothing limits a linear path, so the most extreme row must not overshoot either.
        return rate if bounded else min(rate, 0.5 / (1 + problem.peak_energy) / depth)

    if problem.truth_table:
        rate = 0.7 / math.sqrt(energy)
    else:
        rate = 0.45 * pace / math.sqrt(energy + hidden_energy)
    if shape.hidden and shape.inner is not Activation.SIGMOID:
        rate /= 4  # These units are four times as steep.
    rate = min(rate, 4 / hidden_energy) / math.sqrt(depth)
    if shape.outer is Activation.TANH:
        rate /= 2  # Its errors are twice as large.
    if shape.loss is Loss.SQUARED:
        rate *= 4 if shape.outer is Activation.SIGMOID else 2  # The slope scales every delta down.
    return rate


def _network(recipe: Recipe, problem: Problem, shape: _Shape, plan: Plan) -> Network:
    frac, rate = recipe.activation_frac or _default_frac(problem, shape), plan.rate
    input_format = _value_format(problem.input_peak, frac)
    # A bipolar error reaches 2.
    delta = rate_format(rate * (1 - shape.outer.low), recipe.delta_bits)

    def layer(index: int, neurons: int, activation: Activation, peak: float) -> Layer:
        bounded = activation.is_threshold or activation.has_table
        output = Format(frac + 2, frac) if bounded else _value_format(peak, frac)
        weight = _weight_format(recipe, problem, plan, index)
        return Layer(
            neurons=neurons, activation=activation, weight=weight, output=output, delta=delta
        )

    hidden_peak = max(_HIDDEN_PEAK, problem.input_peak)
    layers = (
        *(layer(at, neurons, shape.inner, hidden_peak) for at, neurons in enumerate(shape.hidden)),
        layer(len(shape.hidden), problem.outputs, shape.outer, problem.target_peak),
    )
    weight = layers[0].weight
    margin = _margin(recipe, problem, plan, reach=-weight.lowest / weight.one)
    return Network(
        inputs=problem.inputs,
        input=input_format,
        layers=layers,
        rate=rate_format(rate),
        loss=shape.loss,
        rounding=Rounding(recipe.rounding),
        bias=recipe.bias,
        margin=math.ceil(margin * weight.one * input_format.one),
    )


def _default_frac(problem: Problem, shape: _Shape) -> int:
    """One binary point for all layers, which then share their alignment and their table."""
    # A perceptron has no activation to round, and finer inputs would make its updates inexact.
    if not problem.measured or shape.outer.is_threshold:
        return COARSE_FRAC
    unbounded = bool(shape.hidden) and not shape.inner.has_table
    peak = max(problem.input_peak, problem.target_peak, _HIDDEN_PEAK * unbounded)
    spare_bits = _WIDEST_FINE_INPUT - _value_format(peak, COARSE_FRAC).width
    return int(np.clip(COARSE_FRAC + spare_bits, COARSE_FRAC, FINE_FRAC))


def _margin(recipe: Recipe, problem: Problem, plan: Plan, reach: float = math.inf) -> float:
    """`reach` is the end of the weights' range.

    Where classes overlap, the plain rule keeps the weights so small that each correction swings
    the line. A margin of four corrections makes them grow until it holds still.
    """
    if recipe.margin is not None or not problem.overlapping:
        return recipe.margin or 0.0
    correction = plan.rate * (1 + recipe.bipolar) * (1 + problem.input_energy)
    return min(float(f"{4 * correction:.2g}"), reach / 8)


def _value_format(peak: float, frac: int) -> Format:
    """Holds half as much again as `peak`, for rows yet unseen. Past the widest, `frac` yields."""
    whole_bits = math.frexp(1.5 * max(peak, 1))[1]
    width = min(1 + whole_bits + frac, max(_WIDEST_INPUT, frac + 2))
    return Format(width, min(frac, max(width - 1 - whole_bits, min(frac // 2, 4))))


def _weight_format(recipe: Recipe, problem: Problem, plan: Plan, index: int) -> Format:
    bits, rate = recipe.weight_bits, plan.rate
    if recipe.weight_frac is not None:
        return Format(bits, recipe.weight_frac)
    if recipe.perceptron:
        # A threshold must outweigh all the inputs, in steps of the rate, and a step must show.
        steps = min(16 * (1 + problem.peak_energy), 1023)
        # Where classes barely overlap, the weights grow to many times the margin.
        room = steps * rate + 32 * _margin(recipe, problem, plan)
        roomy = Format.holding(max(room, 1), bits).frac
        step_frac = min(max(math.ceil(-math.log2(rate)), 0), 40)
        return Format(bits, int(np.clip(roomy, step_frac, step_frac + 8)))
    whole_bits = 3 + (bits >= 10) + (bits >= 18)  # With the sign: +-4, +-8 and +-16.
    if index == 0 and bits < 12 and problem.input_energy >= 32:
        whole_bits -= 1  # So many inputs share the work that each weight stays small.
    travel = rate * plan.epochs * problem.rows / (1 + problem.input_energy)
    if travel > 4000 and not (problem.regression or problem.truth_table):
        # A boundary goes on sharpening as long as training lasts, and few inputs must carry that.
        whole_bits += (bits >= 12) + (bits >= 14)
    return Format(bits, max(bits - whole_bits, 0))


def _choice(choices: type[Choice], what: str, name: str) -> Choice:
    try:
        return choices(name)
    except ValueError:
        raise InputError(f"the {what} is one of {', '.join(choices)}, not {name!r}") from None
