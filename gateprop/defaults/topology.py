"""A new network's hidden layers, activations and loss."""

import math
from dataclasses import dataclass

import numpy as np

from gateprop.defaults.choices import Recipe
from gateprop.defaults.table_facts import TableFacts
from gateprop.errors import InputError
from gateprop.golden.network.activations import Activation
from gateprop.golden.network.shape import Loss

_HELPS_BELOW = 0.5  # A line helps if it leaves less than this share of the targets' variance.


@dataclass(frozen=True)
class Topology:
    hidden: tuple[int, ...]
    inner: Activation  # Of the hidden layers.
    outer: Activation  # Of the outputs.
    loss: Loss
    linear_path: bool


def choose_topology(recipe: Recipe, facts: TableFacts) -> Topology:
    if recipe.perceptron and facts.regression:
        raise InputError("a perceptron tells classes apart, and this target is a quantity")
    hidden = recipe.hidden_sizes
    if hidden is None:
        hidden = () if recipe.perceptron else (_default_hidden(facts),)
    symmetric = recipe.bipolar or facts.regression
    default = Activation.TANH if symmetric else Activation.SIGMOID
    # A ramp's bend can move to follow a signal that drifts, where a curve's flat ends cannot.
    follows_signals = facts.windowed and facts.regression and not facts.reconstruction
    inner = Activation(recipe.activation or (Activation.RELU if follows_signals else default))
    if inner.is_threshold:
        raise InputError(f"{inner} units have no slope, so hidden ones cannot learn")
    if recipe.perceptron:
        outer = Activation.SIGN if recipe.bipolar else Activation.STEP
    else:
        outer = Activation.LINEAR if facts.regression else default
    loss = Loss(recipe.loss or Loss.CROSS_ENTROPY)
    return Topology(hidden, inner, outer, loss, _has_linear_path(recipe, facts) and bool(hidden))


def _has_linear_path(recipe: Recipe, facts: TableFacts) -> bool:
    if facts.line is None and (recipe.linear_path or recipe.linear_rate):
        raise InputError("a linear path is for a regression")
    if facts.line is None or recipe.linear_path is False:
        return False
    return bool(recipe.linear_path or recipe.linear_rate) or facts.line.residual**2 < _HELPS_BELOW


def _default_hidden(facts: TableFacts) -> int:
    """A power of two, so that lanes divide it: larger for a wider table, and for a longer one."""
    if facts.reconstruction:  # Narrow enough that it must find what the inputs have in common.
        return min(-(-facts.inputs // 2), 64)
    if facts.windowed:  # Every unit costs clocks on every sample, however long the recording.
        return int(np.clip(2 ** round(math.log2(facts.inputs * facts.outputs)), 8, 64))
    wanted = max(2 * math.sqrt(facts.inputs * facts.outputs), math.sqrt(facts.rows) / 2)
    if facts.truth_table:
        wanted = max(wanted, 4 * facts.inputs)
    return int(np.clip(2 ** round(math.log2(wanted)), 8 if facts.truth_table else 16, 64))
