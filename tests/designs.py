"""Networks, states and samples for tests, made from a seed."""

import itertools

import numpy as np

from gateprop.golden.bench.actions import Samples
from gateprop.golden.network.shape import Activation, Layer, Network
from gateprop.golden.network.state import State
from gateprop.golden.numbers.formats import Format


def make_network(*shape, hidden=Activation.SIGMOID, output=Activation.SIGMOID, **options):
    """A network at the usual widths. `weight`, `value` and `delta` override a format everywhere."""
    weight = options.pop("weight", Format(16, 12))
    value = options.pop("value", Format(10, 8))
    delta = options.pop("delta", Format(16, 14))
    activations = [hidden] * (len(shape) - 2) + [output]
    layers = tuple(
        Layer(neurons=n, activation=a, weight=weight, output=value, delta=delta)
        for n, a in zip(shape[1:], activations, strict=True)
    )
    return Network(inputs=shape[0], layers=layers, **({"input": value, "rate": delta} | options))


def random_state(network, seed=0, spread=0.25):
    """Weights uniform over `spread` of each format's range."""
    rng = np.random.default_rng(seed)
    weights = tuple(
        (rng.integers(s.weight.lowest, s.weight.highest + 1, (s.rows, s.neurons)) * spread).astype(
            int
        )
        for s in network.matrices
    )
    return State(weights, seed=int(rng.integers(2**32)), step=int(rng.integers(2**32)))


def random_samples(network, count, seed=0, zeros=0.3, **options):
    """Inputs within +-1, some zero, and one-hot targets. They are learned from at rate 0.5."""
    rng = np.random.default_rng(seed)
    one, last = network.input.one, network.layers[-1]
    inputs = rng.integers(1, one + 1, (count, network.inputs)) * rng.choice([-1, 1], network.inputs)
    inputs *= rng.random(inputs.shape) >= zeros
    hot = rng.integers(max(network.outputs, 2), size=(count, 1)) == np.arange(network.outputs)
    targets = np.where(hot, 1, last.activation.low) * last.output.one
    rate = min(network.rate.one // 2, network.rate.highest)
    return Samples(inputs, targets, **({"learn": True, "rate": rate} | options))


def truth_table(inputs):
    return np.array(list(itertools.product([0, 1], repeat=inputs)))
