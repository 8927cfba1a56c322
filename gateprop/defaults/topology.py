"""A new network's hidden layers, activations and loss."""

import math
from dataclasses import dataclass

import numpy as np

from gateprop.defaults.choices import Recipe
from gateprop.defaults.table_facts import TableFacts
from gateprop.errors import InputError
from gateprop.golden.network.activations import Activation
from gateprop.golden.network.shape import Loss


@dataclass(frozen=True)
class Topology:
    hidden: tuple[int, ...]
    inner: Activation  # Of the hidden layers.
    outer: Activation  # Of the outputs.
    loss: Loss


def choose_topology(recipe: Recipe, facts: TableFacts) -> Topology:
    if recipe.perceptron and facts.regression:
        raise InputError("a perceptron tells classes apart, and this target is a quantity")
    hidden = recipe.hidden_sizes
    if hidden is None:
        hidden = () if recipe.perceptron else (_default_hidden(facts),)
    symmetric = recipe.bipolar or facts.regression
    default = Activation.TANH if symmetric else Activation.SIGMOID
    inner = Activation(recipe.activation or default)
    if inner.is_threshold:
        raise InputError(f"{inner} units have no slope, so hidden ones cannot learn")
    if recipe.perceptron:
        outer = Activation.SIGN if recipe.bipolar else Activation.STEP
    else:
        outer = Activation.LINEAR if facts.regression else default
    return Topology(hidden, inner, outer, Loss(recipe.loss or Loss.CROSS_ENTROPY))


def _default_hidden(facts: TableFacts) -> int:
    """A power of two, so that lanes divide it: larger for a wider table, and for a longer one."""
    wanted = max(2 * math.sqrt(facts.inputs * facts.outputs), math.sqrt(facts.rows) / 2)
    if facts.truth_table:
        wanted = max(wanted, 4 * facts.inputs)
    return int(np.clip(2 ** round(math.log2(wanted)), 8 if facts.truth_table else 16, 64))
