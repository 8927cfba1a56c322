"""Rewrites of a network that keep its answers and suit it to fixed point and to more learning."""

import math
from dataclasses import replace

import numpy as np
from scipy.sparse.linalg import lsqr

from gateprop.data.scaling import standardise
from gateprop.golden.network.activations import Activation
from gateprop.importing.original import Dense, Original, Scaling

_COMFORTABLE_PEAKS = (0.5, 64)
_RIDGE = 0.01  # Relative to the mean variance of the last layer's inputs.


def with_logistic_outputs(original: Original, *, rivals: bool) -> Original:
    """Logistic units on a linear last layer, whose sums are taken for logits."""
    last = original.layers[-1].before(original.target_scaling.inverse)
    last = replace(last, activation=Activation.SIGMOID, grid=None)
    softmax = rivals and original.outputs > 1
    return replace(original.with_layer(-1, last), target_scaling=Scaling(), softmax=softmax)


def with_level_logits(original: Original, rows: np.ndarray) -> Original:
    """A softmax's logits, shifted to put 0 between the best two.

    A softmax ignores whatever is added to all of its logits, so training leaves their level
    anywhere; logistic units would spend their first updates, and the hidden layers, on moving it.
    The shift is one linear function of the layer's inputs, so no winner or softmax changes.
    """
    last, inputs = original.layers[-1], original.signals(rows)[-2]
    weights = last.weights - last.weights.mean(axis=1, keepdims=True)
    between = np.sort(Dense(weights).sums(inputs), axis=1)[:, -2:].mean(axis=1)
    mean = inputs.mean(axis=0)
    # The second term keeps the slopes small when the rows are few.
    damping = math.sqrt(inputs.var(axis=0).mean() * (_RIDGE * len(rows) + 1))
    slopes = lsqr(inputs - mean, between - between.mean(), damping, iter_lim=200)[0]
    weights = weights - np.r_[between.mean() - mean @ slopes, slopes][:, None]
    return original.with_layer(-1, replace(last, weights=weights))


def with_standard_outputs(original: Original, rows: np.ndarray) -> Original:
    """Outputs of deviation 1 on `rows`, as those of a regression trained here have."""
    last = original.layers[-1]
    if not last.is_scalable:
        return original
    outputs = original.signals(rows)[-1]
    offset, scale = standardise(outputs, np.abs(outputs).max(axis=0))
    scaling = Scaling(offset * (last.activation is Activation.LINEAR), scale)
    target_scaling = original.target_scaling.then(scaling)
    return replace(original.with_layer(-1, last.before(scaling)), target_scaling=target_scaling)


def with_moderate_signals(original: Original, rows: np.ndarray) -> Original:
    """Hidden ReLU and linear layers with huge or tiny outputs pass a factor on to the next."""
    for index, outputs in enumerate(original.signals(rows)[1:-1]):
        peak, (lowest, highest) = np.abs(outputs).max(), _COMFORTABLE_PEAKS
        if peak and not lowest <= peak <= highest:
            original = _with_gains(original, index, 8 / peak)
    return original


def with_balanced_neurons(original: Original, rows: np.ndarray) -> Original:
    """Each hidden ReLU or linear neuron is made about as large as the weights that it feeds.

    A layer has one format for its outputs and one for its weights, so a faint neuron with heavy
    weights, beside a loud one with light weights, wastes the precision of both.
    """
    # Gains change no later sum, so each layer's can be found before any is applied.
    layers, signals = original.layers, original.signals(rows)
    for index in range(len(layers) - 1):
        loudness = np.abs(layers[index].sums(signals[index])).max(axis=0)
        weight = np.abs(original.layers[index + 1].weights[1:]).max(axis=1)
        live = (loudness > 0) & (weight > 0)
        gains = np.sqrt(np.divide(weight, loudness, out=np.ones(len(live)), where=live))
        original = _with_gains(original, index, gains)
    return with_moderate_signals(original, rows)


def _with_gains(original: Original, index: int, gains: np.ndarray | float) -> Original:
    """A hidden layer's outputs times the powers of two nearest `gains`, where that is possible."""
    layer, above = original.layers[index : index + 2]
    if not layer.is_scalable:
        return original
    scaling = Scaling(scale=2.0 ** np.round(np.log2(gains)))
    original = original.with_layer(index, layer.before(scaling))
    return original.with_layer(index + 1, above.after(scaling.inverse))
