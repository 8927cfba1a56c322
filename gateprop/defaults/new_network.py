"""From a user's choices and the facts about a table to a whole network and its plan."""

import math
from dataclasses import replace

from gateprop.defaults.choices import Recipe
from gateprop.defaults.number_formats import (
    HIDDEN_PEAK,
    RESIDUAL_PEAK,
    choose_margin,
    default_frac,
    rate_format,
    value_format,
    weight_format,
)
from gateprop.defaults.rate_and_epochs import choose_plan
from gateprop.defaults.signal_parts import linear_path
from gateprop.defaults.table_facts import SHORT_TABLE, TableFacts
from gateprop.defaults.topology import Topology, choose_topology
from gateprop.golden.learning.plan import Plan
from gateprop.golden.network.activations import Activation
from gateprop.golden.network.layers import Layer
from gateprop.golden.network.shape import Network, Rounding
from gateprop.golden.numbers.formats import Format

DEAD_ZONE, SHORT_TABLES_DEAD_ZONE = 1 / 16, 1 / 64


def design(recipe: Recipe, facts: TableFacts, update_delay: int = 0) -> tuple[Network, Plan]:
    topology = choose_topology(recipe, facts)
    plan = choose_plan(recipe, facts, topology, update_delay)
    return _network(recipe, facts, topology, plan), plan


def _network(recipe: Recipe, facts: TableFacts, topology: Topology, plan: Plan) -> Network:
    frac, rate = recipe.activation_frac or default_frac(facts, topology), plan.rate
    input_format = value_format(facts.input_peak, frac)
    # A bipolar error reaches 2.
    delta = rate_format(rate * (1 - topology.outer.low), recipe.delta_bits)

    def layer(index: int, neurons: int, activation: Activation, peak: float) -> Layer:
        output = Format(frac + 2, frac) if activation.is_bounded else value_format(peak, frac)
        weight = weight_format(recipe, facts, plan, index, beside_line=topology.linear_path)
        return Layer(
            neurons=neurons, activation=activation, weight=weight, output=output, delta=delta
        )

    hidden_peak = max(RESIDUAL_PEAK if topology.linear_path else HIDDEN_PEAK, facts.input_peak)
    layers = (
        *(
            layer(at, neurons, topology.inner, hidden_peak)
            for at, neurons in enumerate(topology.hidden)
        ),
        layer(len(topology.hidden), facts.outputs, topology.outer, facts.target_peak),
    )
    if facts.reconstruction:  # Inputs and targets are the same words.
        layers = (*layers[:-1], replace(layers[-1], output=input_format))
    weight = layers[0].weight
    margin = choose_margin(recipe, facts, plan, reach=-weight.lowest / weight.one)
    return Network(
        inputs=facts.inputs,
        input=input_format,
        layers=layers,
        rate=rate_format(rate),
        loss=topology.loss,
        rounding=Rounding(recipe.rounding),
        bias=recipe.bias,
        margin=math.ceil(margin * weight.one * input_format.one),
        dead_zone=int(_dead_zone(recipe, facts, topology) * layers[-1].output.one),
        frozen=recipe.freeze or 0,
        linear=linear_path(recipe, facts, rate) if topology.linear_path else None,
        reconstruct=facts.reconstruction,
    )


def _dead_zone(recipe: Recipe, facts: TableFacts, topology: Topology) -> float:
    """A class that is nearly right teaches little. Any error in a quantity is worth learning."""
    if recipe.dead_zone is not None:
        return recipe.dead_zone
    # A truth table stops by itself, at a goal that a dead zone would keep it from.
    if facts.regression or facts.truth_table or recipe.perceptron:
        return 0.0
    # A short table has few rows near a boundary, so those further off must help to place it.
    zone = DEAD_ZONE if facts.rows > SHORT_TABLE else SHORT_TABLES_DEAD_ZONE
    return zone * (1 - topology.outer.low)
