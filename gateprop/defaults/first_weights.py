"""Where descent starts: Glorot's weights, adjusted to what feeds each layer."""

import math

import numpy as np

from gateprop.golden.learning.epochs import Plan
from gateprop.golden.network.shape import Activation, Network, Stage

_NARROW = 3  # A hidden layer of at most so many units has none to spare.
_BEND = {Activation.SIGMOID: (2.0, 0.88), Activation.TANH: (1.0, 0.76)}  # A sum and its output.


def first_weights(network: Network, plan: Plan, noise: list[np.ndarray]) -> list[np.ndarray]:
    """`noise` is uniform in [-1, 1), and has the weights' shapes."""
    if network.is_perceptron:
        return [matrix * plan.rate / 2 for matrix in noise]
    truth_table = plan.goal > 0  # No other table can be learned without error.
    if truth_table and _is_narrow(network):
        return _corner_cutters(network.stages[0], noise)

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


def _is_narrow(network: Network) -> bool:
    first = network.layers[0]
    two_layers = len(network.layers) == 2 and network.outputs == 1
    return two_layers and first.neurons <= _NARROW and first.activation.has_table and network.bias


def _corner_cutters(first: Stage, noise: list[np.ndarray]) -> list[np.ndarray]:
    """Each hidden unit starts on its upper bend with an equal say, and learns to cut off a corner.

    From a random start, units that few often end up on the same corner.
    """
    total, output = _BEND[first.activation]
    hidden, last = 0.3 * total * noise[0], np.full_like(noise[1], total)
    hidden[0], last[0] = total, -first.neurons * total * output
    return [hidden, last]
