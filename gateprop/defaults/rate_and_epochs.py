"""A new network's plan: its rate, the rate's decay, and how many epochs it trains for."""

import math

import numpy as np

from gateprop.defaults.choices import Recipe
from gateprop.defaults.table_facts import TableFacts
from gateprop.defaults.topology import Topology
from gateprop.defaults.update_delay import CLASS_STEP, QUANTITY_STEP, rate_for_delay
from gateprop.golden.learning.plan import Plan
from gateprop.golden.network.activations import Activation
from gateprop.golden.network.shape import Loss

RATE_FALL = 5  # Over the planned epochs, the rate falls to 1 / (1 + this) of its start.
_FAINT_FALL = 100
_LONGEST = 4  # Times the usual epochs.


def choose_plan(recipe: Recipe, facts: TableFacts, topology: Topology, update_delay: int) -> Plan:
    rows = facts.rows
    if recipe.perceptron:
        epochs = int(np.clip(1_000_000 // rows, 10, 1000))
        return Plan(rate=recipe.rate or 0.125, decay=recipe.decay or 0.0, epochs=epochs)
    step = QUANTITY_STEP * facts.likeness if facts.regression else CLASS_STEP
    share = rate_for_delay(1, update_delay, step)
    if facts.truth_table:
        # With a total squared error below a quarter, no output of any row can be wrong.
        goal = min(0.01, 0.2 / min(rows, 2**facts.inputs))
        epochs, decay = int(np.clip(1_000_000 // rows, 10, 5000)), 0.0
    else:
        # A class need only be on the right side of a line; a quantity takes longer to fit.
        samples = int(np.clip(150 * rows, 10_000, 30_000)) * (2 if facts.regression else 1)
        epochs = max(min(samples // rows, 1000), min(1_000_000 // rows, 40), 4)
        if facts.turning:  # Turned rows are always new.
            epochs *= _LONGEST
        elif not facts.windowed:  # A signal that is fitted for longer follows a drift less well.
            epochs = round(epochs * min(1 / share, _LONGEST))  # A lowered rate has as far to go.
        # What a line leaves is so faint that the last steps' noise would hide it.
        decay, goal = (_FAINT_FALL if topology.linear_path else RATE_FALL) / epochs, 0.0
    rate = share * _default_rate(facts, topology)
    return Plan(
        rate=recipe.rate or float(f"{rate:.2g}"),
        decay=decay if recipe.decay is None else recipe.decay,
        epochs=epochs,
        goal=goal,
        decay_epochs=epochs if recipe.decay is None and decay else 0,
        straight=topology.linear_path,
        turning=facts.turning,
    )


def _default_rate(facts: TableFacts, topology: Topology) -> float:
    """One step moves a sum by the rate times the energy of its inputs, so energy sets the rate."""
    energy, depth = 1 + facts.input_energy, max(len(topology.hidden), 1)
    bounded = bool(topology.hidden) and topology.inner.has_table
    hidden_energy = max(topology.hidden) / 4 if bounded else energy
    # Large steps soon learn the noise of a short table, and a very long one has samples to spare.
    pace = min(max((facts.rows / 500) ** 0.25, 1), 1.5, 1.5 * math.sqrt(100_000 / facts.rows))
    if topology.linear_path and not bounded:
        return pace / (8 * energy) / depth  # The layers' targets are small, so steps can be larger.
    if facts.regression:
        rate = 0.3 * pace / (2 * energy + hidden_energy) / depth
        # Nothing limits a linear path, so the most extreme row must not overshoot either.
        return rate if bounded else min(rate, 0.5 / (1 + facts.peak_energy) / depth)

    if facts.truth_table:
        rate = 0.7 / math.sqrt(energy)
    else:
        rate = 0.45 * pace / math.sqrt(energy + hidden_energy)
    if topology.hidden and topology.inner is not Activation.SIGMOID:
        rate /= 4  # These units are four times as steep.
    rate = min(rate, 4 / hidden_energy) / math.sqrt(depth)
    if topology.outer is Activation.TANH:
        rate /= 2  # Its errors are twice as large.
    if topology.loss is Loss.SQUARED:
        # The slope scales every delta down.
        rate *= 4 if topology.outer is Activation.SIGMOID else 2
    return rate
