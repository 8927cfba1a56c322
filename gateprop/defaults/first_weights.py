"""Where descent starts: Glorot's weights, adjusted to what feeds each layer."""

import math
from collections.abc import Iterator

import numpy as np

from gateprop.defaults.choices import Recipe
from gateprop.defaults.table_facts import TableFacts
from gateprop.errors import InputError
from gateprop.golden.learning.plan import Plan
from gateprop.golden.network.activations import Activation
from gateprop.golden.network.shape import Network
from gateprop.golden.network.state import Weights


def first_weights(
    recipe: Recipe, network: Network, plan: Plan, facts: TableFacts
) -> Iterator[Weights]:
    """One draw of real weights after another. NumPy promises never to change RandomState's."""
    random = np.random.RandomState(recipe.seed)
    while True:
        matrices = [random.random_sample((stage.rows, stage.neurons)) for stage in network.stages]
        if recipe.init != "uniform":
            noise = [2 * draw - 1 for draw in matrices]
            matrices = _scaled(noise, network, plan, facts.truth_table)
        if recipe.init == "spread":
            _spread(matrices, network, facts.input_peak)
        if facts.line and network.linear:
            # The layers start out adding little to the best line.
            matrices[0], matrices[-1] = 0.5 * matrices[0], 0.1 * matrices[-1]
            matrices.append(facts.line.weights.copy())
        elif facts.line and len(matrices) == 1 and recipe.linear_path is not False:
            matrices = [facts.line.weights.copy()]
        for matrix in matrices:
            matrix[0] *= network.bias
        yield tuple(matrices)


def _spread(matrices: list[np.ndarray], network: Network, reach: float) -> None:
    """Nguyen and Widrow's start: steep units, each of which bends in its own part of the range.

    An update then changes the answer mostly near the sample, which suits a function of few inputs.
    """
    if len(matrices) < 2:
        raise InputError("--init spread places hidden units, and this network has none")
    first, hidden = network.stages[0], matrices[0]
    steepness = 0.7 * first.neurons ** (1 / first.fan_in) / max(reach, 1e-3)
    steepness = min(steepness, first.weight.highest / first.weight.one / max(reach, 1))
    hidden[1:] *= steepness / np.linalg.norm(hidden[1:], axis=0) * np.sign(hidden[1])
    places = (2 * np.arange(first.neurons) + 1) / first.neurons - 1
    hidden[0] = steepness * reach * places
    matrices[-1][:] = 0


def _scaled(
    noise: list[np.ndarray], network: Network, plan: Plan, truth_table: bool
) -> list[np.ndarray]:
    """`noise` is uniform in [-1, 1), and has the weights' shapes."""
    if network.is_perceptron:
        return [matrix * plan.rate / 2 for matrix in noise]
    matrices = [
        matrix * math.sqrt(6 / (stage.fan_in + stage.neurons))
        for stage, matrix in zip(network.stages, noise, strict=True)
    ]
    first = network.stages[0]
    if len(matrices) > 1 and first.activation.has_table:
        # On small sums all the units are one straight line, which neither a function of few
        # inputs nor a parity can be built from. But far outliers would saturate them all.
        root, reach = math.sqrt(first.fan_in), -first.input.lowest / first.input.one
        matrices[0] *= 2.5 * root if truth_table else max(min(5 / root, 16 / reach), 1)
        if truth_table and first.activation is Activation.SIGMOID:
            matrices[0][0] -= matrices[0][1:].sum(axis=0) / 2  # Inputs of 0 and 1 centre on a half.
    for below, matrix in zip(network.layers, matrices[1:], strict=False):
        if below.activation is Activation.SIGMOID:
            # Make up for the sigmoid's slope of a quarter, and for its resting output of a half.
            matrix[1:] *= 4
            matrix[0] = -matrix[1:].sum(axis=0) / 2
    return matrices
