"""The rate at which a trained network goes on learning from rows that have drifted.

One update moves an output's sum by the rate, times the error, times the *leverage*: the energy of
the inputs of each layer that learns, weighted by how strongly that layer reaches the output. So the
rate is a step that suits the kind of output, over the leverage.
"""

from dataclasses import replace

import numpy as np

from gateprop.defaults.update_delay import rate_for_delay
from gateprop.golden.learning.plan import Plan
from gateprop.golden.network.activations import real_outputs, real_slopes
from gateprop.golden.network.shape import Network
from gateprop.golden.network.state import Weights
from gateprop.golden.numbers.formats import Format

# In the first of the planned epochs. A logistic unit's slope damps its steps; a linear output that
# steps by more than 2 swings ever wider.
_LOGISTIC_STEP, _LINEAR_STEP = 6.0, 0.7
# Following a recording, every answer counts, so steps must leave little noise. A reconstruction
# takes smaller ones still, so that a fault which slips past the gate is not soon learned.
_TRACKING_STEPS = {"classes": 2.0, "quantities": 0.05, "reconstruction": 0.025}
_TRACKED_CLASS_SHARE = 0.1  # Of an error, what such a step removes through a logistic's slope.
_EPOCHS, _DECAY = 10, 0.4  # The last epoch's step is the one that suits a single pass.
_HIDDEN_SHARE = 1 / 3  # Rows use different hidden neurons, so these disturb each other less.
_RATE_ROOM = 8  # What the formats hold, over the rate of the last layer learning alone.
_LEAST_GAIN = 0.25
_MOST_VALUES = 1 << 21  # Rows times units, to measure the leverage on.


def adapting_plan(network: Network, weights: Weights, inputs: np.ndarray) -> Plan:
    """For real `weights`, and scaled `inputs` like those to be learned from."""
    plan = Plan(rate=1, decay=_DECAY, epochs=_EPOCHS, decay_epochs=_EPOCHS, follows_rows=True)
    return with_rate_for(plan.ending_at(1), network, weights, inputs)


def with_rate_for(plan: Plan, network: Network, weights: Weights, inputs: np.ndarray) -> Plan:
    """A plan that follows the rows, with the rate for these and for the layers that learn."""
    if not plan.follows_rows or not len(inputs):
        return plan
    rate = _rate(network, _passed_back(network, weights, inputs)[0][network.frozen :])
    return replace(
        plan, rate=min(float(f"{rate:.2g}"), float(network.rate.real(network.rate.highest)))
    )


def tracking_rate(network: Network, plan: Plan, weights: Weights, inputs: np.ndarray) -> float:
    """For one pass in time order over rows like `inputs`."""
    if network.is_perceptron:  # Its rate only scales its weights.
        return plan.rate
    last = network.layers[-1].activation
    kind = (
        "classes" if last.is_bounded else "reconstruction" if network.reconstruct else "quantities"
    )
    leverage = _leverage(_passed_back(network, weights, inputs)[0][network.frozen :]).mean()
    if network.linear:
        energy = 1 + np.square(inputs, dtype=np.float64).sum(axis=1).mean()
        leverage += energy / 2.0**network.linear.rate_shift
    rate = _TRACKING_STEPS[kind] / (1 - last.low) ** 2 / leverage
    step = _TRACKED_CLASS_SHARE if last.is_bounded else _TRACKING_STEPS[kind]
    rate = rate_for_delay(rate, network.update_delay, step)
    return min(float(f"{rate:.2g}"), float(network.rate.real(network.rate.highest)))


def with_room_to_learn(
    network: Network, weights: Weights, inputs: np.ndarray, rate: float | None = None
) -> Network:
    """With formats for the rate and the deltas that hold any rate that is likely to be used."""
    leverages, gains = _passed_back(network, weights, inputs)
    top = (
        _RATE_ROOM * _rate(network, leverages[-1:])
        if rate is None
        else min(16 * rate, max(2 * rate, 2))
    )
    layers = tuple(
        replace(layer, delta=Format.holding(top * max(gain, _LEAST_GAIN), layer.delta.width))
        for layer, gain in zip(network.layers, gains, strict=True)
    )
    return replace(network, layers=layers, rate=Format.holding(top, network.rate.width))


def _rate(network: Network, leverages: np.ndarray) -> float:
    """`leverages` has a row for each layer that learns."""
    leverage = _leverage(leverages)
    last = network.layers[-1].activation
    if last.is_bounded:
        # Outputs from -1 have twice the error and twice the slope.
        return _LOGISTIC_STEP / (1 - last.low) ** 2 / leverage.mean()
    # Nothing damps a large row's overshoot, so large rows count for more.
    return _LINEAR_STEP / np.average(leverage, weights=leverage)


def _leverage(of_layers: np.ndarray) -> np.ndarray:
    return of_layers[-1] + _HIDDEN_SHARE * of_layers[:-1].sum(axis=0)


def _passed_back(
    network: Network, weights: Weights, inputs: np.ndarray
) -> tuple[np.ndarray, list[float]]:
    """An error of 1 at one output of each row, passed back through the layers.

    Returns each layer's leverage on each row, and the largest error that reaches each layer.
    """
    stride = -(-len(inputs) // max(_MOST_VALUES // sum(network.shape), 64))
    fmt = network.input
    signals = [fmt.real(fmt.quantize(inputs[::stride]))]
    for layer, matrix in zip(network.layers[:-1], weights, strict=False):
        signals.append(real_outputs(layer.traits, signals[-1] @ matrix[1:] + matrix[0]))
    rows = np.arange(len(signals[0]))
    errors = np.zeros((len(rows), network.outputs))
    errors[rows, rows % network.outputs] = 1
    leverages, gains = np.zeros((len(signals), len(rows))), [1.0]
    for index in reversed(range(len(signals))):
        energy = 1 + np.square(signals[index]).sum(axis=1)
        leverages[index] = np.square(errors).sum(axis=1) * energy
        if index:
            errors = errors @ weights[index][1:].T
            gains.insert(0, float(np.abs(errors).max()))
            errors *= real_slopes(network.layers[index - 1].traits, signals[index])
    return leverages, gains
