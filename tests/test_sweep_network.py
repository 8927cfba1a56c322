"""`sweep` narrows a trained network, and keeps its answers on rows that it never saw."""

import json

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skl2onnx import to_onnx
from sklearn.datasets import load_digits, make_friedman1
from sklearn.neural_network import MLPClassifier

import gateprop
from gateprop import InputError, Model, sweep
from gateprop.golden.numbers.formats import signed_digits
from gateprop.sweeping.coarse_weights import WeightRounder

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore::gateprop.DataWarning"
)

ORDER = np.random.RandomState(0).permutation(1797)
PIXELS, DIGITS = (each[ORDER] for each in load_digits(return_X_y=True))
KNOWN, NEW = (PIXELS[:1100], DIGITS[:1100]), (PIXELS[1100:], DIGITS[1100:])


@pytest.fixture(scope="module")
def mlp():
    return MLPClassifier((24,), learning_rate_init=0.005, tol=1e-3, random_state=0).fit(*KNOWN)


def cost_at_eight_bits(model):
    steps = [2.0 ** (np.frexp(np.abs(weights).max())[1] - 7) for weights in model.real_weights]
    rounded = (np.round(w[1:] / step) for w, step in zip(model.real_weights, steps, strict=True))
    return sum(8 * int(signed_digits(raw).sum()) for raw in rounded)


def test_one_command_goes_from_onnx_to_half_the_cost_of_eight_bits(cli, tmp_path, mlp):
    net, rows, saved = (tmp_path / name for name in ("net.onnx", "rows.csv", "m.safetensors"))
    onnx.save(to_onnx(mlp, np.float32(PIXELS[:1])), net)
    np.savetxt(rows, np.column_stack(KNOWN), "%d", ",")
    status, out, _ = cli("sweep", net, rows, "-o", saved, "--json")
    result, model = json.loads(out), Model.load(saved)
    assert (status, result["sweep"]["rows"]) == (0, 330)
    assert result["accuracy"]["start"] - result["accuracy"]["fixed"] <= 0.005
    assert np.mean(model.predict(NEW[0]) == NEW[1]) >= mlp.score(*NEW) - 0.005
    assert (
        result["sweep"]["cost"]
        < cost_at_eight_bits(gateprop.import_network(net, data=rows).model) / 2
    )
    assert result["sweep"]["zero_shares"][0] == np.mean(model.state.weights[0][1:] == 0) > 0.2
    assert "points on 330 rows" in cli("sweep", saved, rows)[1]
    assert gateprop.verify(model, (PIXELS[:40], DIGITS[:40]), lanes=2).passed


def test_a_larger_loss_buys_a_smaller_design_and_needs_no_targets(mlp):
    tight, loose = (sweep(KNOWN[0], network=mlp, max_loss=loss) for loss in (0.2, 5))
    assert loose.cost < 0.7 * tight.cost
    assert tight.verdict.after is None
    assert np.mean(loose.model.predict(NEW[0]) == mlp.predict(NEW[0])) >= 0.95


def test_test_rows_report_and_play_no_part(mlp):
    tested = sweep(KNOWN, network=mlp, test=NEW)
    assert tested.model.to_bytes() == sweep(KNOWN, network=mlp).model.to_bytes()
    assert tested.verdict.after.accuracy == np.mean(tested.model.predict(NEW[0]) == NEW[1])


def test_a_layer_that_goes_on_learning_keeps_its_weights(mlp):
    found = sweep(KNOWN, network=mlp, freeze=1)
    first, last = found.model.network.layers
    assert (found.model.network.frozen, last) == (1, found.start.network.layers[1])
    assert first.weight.width < 10
    assert (
        gateprop.train(KNOWN, test=NEW, resume=found.model).fixed.accuracy > mlp.score(*NEW) - 0.01
    )


@pytest.mark.parametrize(
    "options", [{}, {"activation": "leaky-relu", "hidden": (8, 8)}, {"bias": False}], ids=str
)
def test_a_regression_keeps_its_r2(options):
    inputs, values = make_friedman1(1200, 5, noise=0.5, random_state=0)
    model = gateprop.train((inputs[:600], values[:600]), compare_float=False, **options).model
    found = sweep((inputs[:600], values[:600]), network=model)
    before, after = (
        np.square(m.predict(inputs) - values)[600:].mean() for m in (model, found.model)
    )
    assert (after - before) / values.var() < 0.0075
    assert found.cost < found.start_cost / 4


def test_a_signal_keeps_its_small_error():
    signal = np.random.RandomState(0).randn(3000, 1)
    echo = np.convolve(signal[:, 0], [0.9, 0.4, -0.23])[:3000] + 0.02 * signal[:, 0] ** 2
    model = gateprop.train((signal, echo), taps=3, linear_path=True, compare_float=False).model
    found = sweep((signal, echo), network=model)
    assert found.verdict.after.nmse_db < found.verdict.before.nmse_db + 0.03 < -25
    assert found.cost < found.start_cost


def test_a_perceptron_keeps_its_truth_table():
    model = sweep("and", network=gateprop.train("and", perceptron=True).model).model
    assert model.predict([[0, 0], [0, 1], [1, 0], [1, 1]]).tolist() == [0, 0, 0, 1]
    assert model.network.weight_bits <= 4


@given(st.integers(-(2**20), 2**20))
def test_adders_counts_the_fewest_signed_powers_of_two(value):
    def fewest(n):
        return n if n < 2 else fewest(n // 2) if n % 2 == 0 else 1 + fewest(n + (n % 4) - 2)

    assert signed_digits(np.array(value)) == fewest(abs(value))


@settings(max_examples=10, deadline=None, derandomize=True)
@given(seed=st.integers(0, 1000), inputs=st.sampled_from([20, 150]))
def test_correlated_inputs_make_up_for_each_others_rounding(seed, inputs):
    random = np.random.RandomState(seed)
    rows = np.c_[np.ones(300), 3 + random.randn(300, 5) @ random.randn(5, inputs)]
    weights = random.randn(1 + inputs, 6)
    raw = WeightRounder(weights, rows[:, 1:], rows @ weights, np.ones(6), bias=True).rounded(
        2, price=0
    )
    assert np.std(rows @ (raw / 4 - weights)) < 0.7 * np.std(
        rows @ (np.round(4 * weights) / 4 - weights)
    )


def test_weights_make_up_for_errors_of_the_layer_before():
    random = np.random.RandomState(0)
    exact, weights = random.randn(300, 8), random.randn(9, 3)
    given, sums = exact @ (np.eye(8) + 0.1 * random.randn(8, 8)), exact @ weights[1:] + weights[0]
    real = WeightRounder(weights, given, sums, np.ones(3), bias=True).rounded(10, price=0) / 1024
    errors = [np.std(given @ each[1:] + each[0] - sums) for each in (real, weights)]
    assert errors[0] < errors[1] / 5


def test_bad_requests_are_refused_and_lose_nothing(cli, tmp_path):
    saved = tmp_path / "iris.safetensors"
    before = gateprop.train("iris", saved, epochs=1).model.to_bytes()
    for arguments, cause in [
        ([saved], "give the data after it"),
        ([saved, "iris", "-o", saved], "it is an input"),
        ([saved, "iris", "--hidden", 4], "no use for hidden"),
        ([saved, "iris", "--freeze", 2], "can be frozen"),
        ([saved, "wine"], "column"),
        ([tmp_path / "absent.onnx", "iris"], "does not exist"),
    ]:
        status, _, error = cli("sweep", *arguments)
        assert (status, error.count("\n")) == (2, 1)
        assert cause in error
    assert saved.read_bytes() == before
    with pytest.raises(InputError, match="needs 10 rows"):
        sweep(np.ones((6, 4)), network=saved)
