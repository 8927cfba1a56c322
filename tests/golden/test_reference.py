"""The float reference, pinned to finite differences and to scikit-learn."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Perceptron
from sklearn.neural_network import MLPClassifier, MLPRegressor

from gateprop.golden.network.layers import LinearPath
from gateprop.golden.network.reference import FloatLearner
from gateprop.golden.network.shape import Activation, Loss
from gateprop.golden.numbers.formats import Format
from tests.designs import make_network

SMOOTH = [Activation.SIGMOID, Activation.TANH, Activation.LINEAR]


def real_weights(network, rng):
    return tuple(rng.normal(0, 0.7, (stage.rows, stage.neurons)) for stage in network.matrices)


def loss(network, weights, x, t):
    sums, outputs = FloatLearner(network, weights).infer(x)
    activation = network.layers[-1].activation
    if network.loss is Loss.SQUARED or activation is Activation.LINEAR:
        return np.square(t - outputs).sum() / 2
    if activation is Activation.TANH:
        return (np.logaddexp(sums, -sums) - t * sums).sum()
    return (np.logaddexp(0, sums) - t * sums).sum()


@settings(max_examples=40)
@given(
    st.lists(st.integers(1, 4), min_size=2, max_size=5),
    st.sampled_from([a for a in Activation if not a.is_threshold]),
    st.sampled_from(SMOOTH),
    st.sampled_from(list(Loss)),
    st.booleans(),
    st.integers(0, 1000),
)
def test_a_step_goes_down_the_gradient(shape, hidden, output, kind, bias, seed):
    # With no shifts, the linear path is only more weights of the same function.
    linear = LinearPath(weight=Format(16, 12))
    if output is not Activation.LINEAR or len(shape) < 3:
        linear = None
    network = make_network(
        *shape, hidden=hidden, output=output, loss=kind, bias=bias, linear=linear
    )
    rng = np.random.default_rng(seed)
    weights = real_weights(network, rng)
    x, t = rng.normal(size=(1, shape[0])), rng.random((1, shape[-1]))
    learner = FloatLearner(network, weights)
    learner.learn(x, t, np.arange(1), 0.5)

    for matrix, learned in zip(weights, learner.weights, strict=True):
        for at, weight in np.ndenumerate(matrix.copy()):
            losses = []
            for nudge in (1e-6, -1e-6, 0):
                matrix[at] = weight + nudge
                losses.append(loss(network, weights, x, t))
            gradient = (losses[0] - losses[1]) / 2e-6
            assert learned[at] - weight == pytest.approx(-0.5 * gradient, abs=1e-6)


@pytest.mark.parametrize(
    ("estimator", "name", "hidden", "output"),
    [
        (MLPClassifier, "logistic", Activation.SIGMOID, Activation.SIGMOID),
        (MLPRegressor, "tanh", Activation.TANH, Activation.LINEAR),
        (MLPRegressor, "relu", Activation.RELU, Activation.LINEAR),
    ],
)
def test_training_matches_scikit_learn(estimator, name, hidden, output):
    rng = np.random.default_rng(0)
    network = make_network(5, 4, 3, 2, hidden=hidden, output=output)
    weights = real_weights(network, rng)
    # Two 0/1 columns are separate labels to scikit-learn, with logistic outputs like ours.
    x, t = rng.normal(size=(60, 5)), rng.integers(2, size=(60, 2))
    plain = {"solver": "sgd", "batch_size": 1, "momentum": 0, "alpha": 0, "shuffle": False}
    theirs = estimator(hidden_layer_sizes=(4, 3), activation=name, learning_rate_init=0.05, **plain)
    theirs.partial_fit(x, t, **({"classes": [0, 1]} if estimator is MLPClassifier else {}))
    for matrix, bias, ours in zip(theirs.coefs_, theirs.intercepts_, weights, strict=True):
        bias[:], matrix[:] = ours[0], ours[1:]
    theirs.partial_fit(x, t)

    learner = FloatLearner(network, weights)
    learner.learn(x, t.astype(float), np.arange(60), 0.05)
    for matrix, bias, ours in zip(theirs.coefs_, theirs.intercepts_, learner.weights, strict=True):
        np.testing.assert_allclose(ours, np.vstack([bias, matrix]), atol=1e-10)


def test_the_perceptron_matches_scikit_learn():
    rng = np.random.default_rng(0)
    x, t = rng.normal(size=(80, 3)), rng.choice([-1.0, 1.0], (80, 1))
    network = make_network(3, 1, output=Activation.SIGN)
    (start,) = real_weights(network, rng)
    # Its step is `rate * target`, and ours `rate * (target - output)`: twice that.
    theirs = Perceptron(eta0=0.5, max_iter=1, tol=None, shuffle=False)
    theirs.fit(x, t.ravel(), coef_init=start[1:].T.copy(), intercept_init=start[0].copy())
    learner = FloatLearner(network, (start,))
    assert learner.learn(x, t, np.arange(80), 0.25).corrections > 20
    np.testing.assert_allclose(learner.weights[0].ravel(), [*theirs.intercept_, *theirs.coef_[0]])
