"""An import has to know how large its inputs are, and then holds all of them."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, StandardScaler

from gateprop import InputError, import_network
from gateprop.importing.bounds import output_bounds
from gateprop.importing.python_readers import read_arrays
from tests.importing.graphs import Chain, random_layers, run

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

ROWS = np.random.RandomState(0).randn(200, 3)


def after(*steps):
    chain = Chain("n", 3)
    for operator, values in steps:
        chain.then(operator, chain.constant(values))
    return chain.gemm(3, 6).then("Relu").gemm(6, 1).model()


def fitted(rows, *scalers):
    mlp = MLPRegressor(hidden_layer_sizes=(6,), solver="lbfgs", max_iter=20, random_state=0)
    return make_pipeline(*scalers, mlp).fit(rows, np.abs(ROWS).sum(axis=1))


@pytest.mark.parametrize(
    "make",
    [
        after,
        lambda: after(("Sub", [5, 6, 7])),
        lambda: after(("Mul", 2)),
        lambda: after(("Mul", [1, 1, 0.001])),
        lambda: fitted(ROWS),
        lambda: fitted(ROWS, StandardScaler(with_std=False)),
    ],
)
def test_a_network_that_says_nothing_of_its_inputs_is_refused(make, tmp_path):
    with pytest.raises(InputError, match=r"--data.*--input-range"):
        import_network(make(), tmp_path / "model")
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize("scaler", [StandardScaler, MinMaxScaler, MaxAbsScaler])
@pytest.mark.parametrize("unit", [1e-4, 1e5])
def test_a_pipeline_gives_the_scale(scaler, unit):
    rows = unit * (ROWS + 3)
    pipeline = fitted(rows, scaler())
    expected = pipeline.predict(rows)
    assert import_network(pipeline).model.predict(rows) == pytest.approx(expected, abs=0.03)


def test_a_change_of_unit_in_the_graph_gives_the_scale():
    document, pixels = after(("Div", 255)), np.random.RandomState(0).randint(256, size=(200, 3))
    expected = run(document, pixels)[0][:, 0]
    assert import_network(document).model.predict(pixels) == pytest.approx(expected, abs=0.01)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    hidden=st.lists(st.sampled_from(["relu", "relu", "tanh", "linear"]), max_size=5),
    low=st.sampled_from([-1, 0, 3]),
    unit=st.sampled_from([1e-4, 1, 30, 1e6]),
    seed=st.integers(0, 1000),
)
def test_every_corner_of_a_range_gets_the_originals_answer(hidden, low, unit, seed):
    layers = random_layers([10, *[12] * len(hidden), 2], seed)
    layers[0] = (layers[0][0] / unit, layers[0][1])
    activations, span = [*hidden, "linear"], (low * unit, (low + 2) * unit)
    corners = np.array(list(itertools.product(span, repeat=10)))
    original = read_arrays(layers, activations)
    _, *signals = original.signals(corners)
    bounds = output_bounds(original, corners[0], corners[-1])
    assert all(np.abs(s).max() <= b + 1e-9 for s, b in zip(signals, bounds, strict=True))
    model = import_network(layers, activations=activations, input_range=span, task="regress").model
    assert model.predict(corners) == pytest.approx(signals[-1], abs=0.02 * signals[-1].std())


def test_the_one_corner_where_hundreds_of_inputs_add_up_is_held():
    signs = np.random.RandomState(0).choice([-1.0, 1.0], (400, 1))
    layers = [(signs, None), ([[0.5]], [1])]
    model = import_network(layers, activations=["relu", "linear"], input_range=(-1, 1)).model
    assert model.predict(np.vstack([signs.T, -signs.T])) == pytest.approx([201, 1], abs=0.05)


def test_words_widen_where_sixteen_bits_would_lose_the_answer():
    # The answer is the small difference of two large neurons.
    layers = [([[1, 1], [0.001, 0]], [2, 2]), ([[1000], [-1000]], None)]
    rows = np.random.RandomState(0).uniform(-1, 1, (200, 2))
    result = import_network(layers, activations=["relu", "linear"], data=rows)
    assert result.model.predict(rows) == pytest.approx(rows[:, 1], abs=0.02)
    assert result.model.network.weight_bits > 16
