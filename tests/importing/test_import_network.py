import json

import numpy as np
import onnx
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_iris, load_wine
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import RobustScaler, StandardScaler

import gateprop
from gateprop import InputError, Model, import_network
from gateprop.cli import main
from gateprop.golden.network.shape import Activation
from gateprop.importing import conditioning
from gateprop.importing.original import Scaling
from gateprop.importing.python_readers import read_arrays
from tests.importing.graphs import Chain, random_layers

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def told_of(inputs, with_data):
    return {"data": inputs} if with_data else {"input_range": (inputs.min(), inputs.max())}


def small_mlp():
    return MLPClassifier((8,), solver="lbfgs", alpha=1, max_iter=60, random_state=0)


@pytest.mark.parametrize("with_data", [False, True])
def test_digits_agree_and_every_product_fits_a_multiplier(digits, digits_mlp, with_data):
    result = import_network(digits_mlp, **told_of(digits[0], with_data))
    assert np.mean(result.model.predict(digits[1]) == digits_mlp.predict(digits[1])) >= 0.995
    network = result.model.network
    assert max(network.sample_bits + 1, network.weight_bits, network.rate.width) <= 16
    assert max(max(layer.output.width, layer.delta.width) for layer in network.layers) <= 16
    assert any("logistic outputs" in note for note in result.notes)


def test_the_report_is_the_true_agreement_and_notices_a_poor_one(digits, digits_mlp):
    inputs, labels = digits[1], digits[3]
    result = import_network(digits_mlp, data=(inputs, labels), weight_bits=3)
    ours, theirs = result.model.predict(inputs), digits_mlp.predict(inputs)
    assert result.agreement.classes == np.mean(ours == theirs) < 0.995
    assert result.agreement.accuracy == np.mean(ours == labels)
    assert result.agreement.original_accuracy == np.mean(theirs == labels)
    assert any("strays" in note for note in result.notes)


@pytest.mark.parametrize("with_data", [False, True])
@pytest.mark.parametrize("epochs", [1, 10])
def test_accuracy_holds_when_a_softmax_learns_on_as_logistic_outputs(
    digits, digits_mlp, with_data, epochs
):
    inputs, test_inputs, labels, test_labels = digits
    # A softmax cannot tell that all its logits were raised, and logistic units can.
    layers = list(zip(digits_mlp.coefs_, digits_mlp.intercepts_, strict=True))
    layers[-1] = (layers[-1][0] + 0.5, layers[-1][1] + 20)
    model = import_network(
        layers, activations=["relu", "relu", "softmax"], **told_of(inputs, with_data)
    ).model
    training = gateprop.train(
        (inputs, labels), test=(test_inputs, test_labels), resume=model, epochs=epochs
    )
    assert training.model.state.weights_sha256 != model.state.weights_sha256
    slack = 0.005 if with_data else 0.01  # Random rows place the logits' level less well.
    assert training.fixed.accuracy >= digits_mlp.score(test_inputs, test_labels) - slack


def test_the_default_rate_learns_what_the_original_never_saw(digits):
    inputs, test_inputs, labels, test_labels = digits
    mlp = small_mlp().set_params(hidden_layer_sizes=(24,)).fit(inputs[:60] / 16, labels[:60])
    model = import_network(mlp, data=inputs / 16).model
    test = (test_inputs / 16, test_labels)
    training = gateprop.train((inputs / 16, labels), test=test, resume=model)
    assert training.fixed.accuracy > mlp.score(*test) + 0.05


def test_a_network_of_mixed_formats_learns_in_lockstep():
    inputs, labels = load_iris(return_X_y=True)
    layers = random_layers((4, 6, 5, 4, 3))
    layers[1] = (layers[1][0] / 20, layers[1][1] / 20)
    layers[2] = (layers[2][0] * 9, layers[2][1])
    activations = [("leaky-relu", 0.2), "tanh", "sigmoid", "softmax"]
    model = import_network(layers, activations=activations, data=inputs).model
    assert len({layer.weight for layer in model.network.layers}) > 2
    result = gateprop.verify(model, (inputs, labels), lanes=3, stall=0.2)
    assert result.passed
    assert result.lockstep.state.weights_sha256 != model.state.weights_sha256


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    hidden=st.lists(st.sampled_from(["relu", "tanh", "sigmoid", "linear"]), max_size=3),
    seed=st.integers(0, 1000),
)
def test_conditioning_changes_no_answer(hidden, seed):
    random = np.random.RandomState(seed)
    layers = [(w * 10.0 ** random.randint(-2, 3), b) for w, b in random_layers([4] * 5, seed)]
    original = read_arrays(layers[: len(hidden) + 1], [*hidden, "linear"])
    rows, others = random.randn(2, 50, 4)
    expected = original.evaluate(others)[1]
    close = {"rel": 1e-6, "abs": 1e-6 * np.abs(expected).max()}
    for changed in (
        conditioning.with_moderate_signals(original, rows),
        conditioning.with_balanced_neurons(original, rows),
        conditioning.with_standard_outputs(original, rows),
        original.with_input_scaling(Scaling(random.randn(4), random.rand(4) + 0.1)),
    ):
        assert changed.evaluate(others)[1] == pytest.approx(expected, **close)
    logistic = conditioning.with_logistic_outputs(original, rivals=True)
    shifted = conditioning.with_level_logits(logistic, rows)
    assert shifted.layers[-1].activation is Activation.SIGMOID
    assert np.diff(shifted.evaluate(others)[0]) == pytest.approx(np.diff(expected), **close)


@pytest.mark.parametrize("unit", [1e-6, 1, 1e7])
def test_columns_of_any_size_are_scaled(unit):
    rows = np.random.RandomState(0).randn(1000, 3)
    sizes, offsets = unit * np.array([1000, 1, 0.001]), unit * np.array([0, 5000, -1])
    (weights, bias), last = random_layers((3, 8, 3))
    first = (weights / sizes[:, None], bias - offsets / sizes @ weights)
    expected = (np.maximum(rows @ weights + bias, 0) @ last[0] + last[1]).argmax(axis=1)
    rows = rows * sizes + offsets
    model = import_network([first, last], activations=["relu", "softmax"], data=rows[:300]).model
    assert np.mean(model.predict(rows) == expected) >= 0.995


def test_a_handful_of_rows_leaves_room_for_the_rest(digits, digits_mlp):
    model = import_network(digits_mlp, data=digits[0][:3]).model
    assert np.mean(model.predict(digits[1]) == digits_mlp.predict(digits[1])) >= 0.995


def test_a_range_stands_in_for_data(digits, digits_mlp):
    layers = list(zip(digits_mlp.coefs_, digits_mlp.intercepts_, strict=True))
    layers[0] = (layers[0][0] / 16, layers[0][1])
    result = import_network(layers, activations=["relu", "relu", "softmax"], input_range=(0, 256))
    assert np.mean(result.model.predict(16 * digits[1]) == digits_mlp.predict(digits[1])) >= 0.995


def test_a_pipeline_finds_its_columns_by_name():
    inputs, labels = load_wine(return_X_y=True, as_frame=True)
    pipeline = make_pipeline(RobustScaler(), StandardScaler(), small_mlp()).fit(inputs, labels)
    shuffled = inputs[inputs.columns[::-1]]
    for data in (None, shuffled, shuffled.assign(grape=labels)):
        model = import_network(pipeline, data=data).model
        assert model.predict(shuffled).tolist() == pipeline.predict(inputs).tolist()
    assert model.encoding.target_names == ("grape",)
    assert gateprop.train(data, resume=model, epochs=1).fixed.accuracy > 0.95


def test_a_threshold_unit_stays_a_perceptron():
    table = [[0, 0], [0, 1], [1, 0], [1, 1]]
    model = import_network([([[-2], [-2]], [3])], activations=["step"], data=table).model
    assert model.network.is_perceptron
    assert model.predict(table).tolist() == [1, 1, 1, 0]


PAIR = random_layers((2, 3))


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (PAIR, {}, "need as many activations"),
        (PAIR, {"activations": ["gelu"]}, "not 'gelu'"),
        (PAIR * 2, {"activations": ["relu", "relu"]}, "layer 2 .* 2 x 3 weights, but is given 3"),
        ([np.eye(2)], {"activations": ["relu"]}, "must be a pair"),
        ([(np.eye(2), [1, 2, 3])], {"activations": ["relu"]}, "3 biases"),
        ([(np.zeros((2000, 1001)), None)], {"activations": ["relu"]}, "limits are 2,000,000"),
        (
            PAIR,
            {"activations": ["softmax"], "labels": "ab", "input_range": (0, 1)},
            "needs 3 different labels",
        ),
        (PAIR, {"activations": ["softmax"], "task": "regress"}, "cannot regress"),
        (PAIR, {"activations": ["relu"], "task": "reconstruct"}, "task is one of"),
        (PAIR, {"activations": [("relu", 3)]}, "cannot take the parameter 3"),
        (PAIR, {"activations": [("leaky-relu", 2)], "input_range": (0, 1)}, "leak lies in 0 to 1"),
        (PAIR, {"activations": ["relu"], "task": "classify"}, "cannot classify"),
        (PAIR, {"activations": ["softmax"], "data": np.ones((3, 7))}, "has 7 columns"),
        (PAIR, {"activations": ["softmax"], "data": [[1, "a"], [2, "b"]]}, "not a number"),
        (PAIR, {"activations": ["softmax"], "data": np.arange(15).reshape(5, 3)}, "the --target"),
        (PAIR, {"activations": ["softmax"], "data": [[1, np.inf]]}, "infinity"),
        (PAIR, {"activations": ["softmax"], "input_range": (1, 1)}, "low to high"),
        (
            PAIR,
            {"activations": ["softmax"], "weight_bits": 40},
            "weight_bits must lie between 2 and 32",
        ),
        (PAIR, {"activations": ["softmax"], "rate": 0}, "above 0"),
        (MLPClassifier(), {}, "not fitted"),
        (LogisticRegression(), {}, "cannot import the LogisticRegression"),
        ("absent.onnx", {}, "does not exist"),
    ],
)
def test_bad_input_is_refused(source, options, message):
    with pytest.raises(InputError, match=message):
        import_network(source, **options)


def test_a_pipeline_step_that_is_no_scaler_is_named():
    with pytest.raises(InputError, match="PCA is not supported"):
        import_network(make_pipeline(PCA(2), small_mlp()).fit(*load_iris(return_X_y=True)))


def test_command_line_from_import_to_further_training_and_back(tmp_path, capsys):
    inputs, codes = load_iris(return_X_y=True, as_frame=True)
    mlp = small_mlp().fit(inputs.to_numpy(), codes)
    chain = Chain("n", 4)
    chain.then("Gemm", chain.constant(mlp.coefs_[0]), chain.constant(mlp.intercepts_[0]))
    chain.then("Relu").then(
        "Gemm", chain.constant(mlp.coefs_[1]), chain.constant(mlp.intercepts_[1])
    )
    net, table, saved = (str(tmp_path / name) for name in ("net.onnx", "iris.csv", "m.safetensors"))
    onnx.save(chain.then("Softmax").model(), net)
    names = load_iris().target_names
    first = pd.DataFrame({"id": range(150), "species": names[codes]})
    first.join(inputs).to_csv(table, index=False)

    def gateprop_json(*arguments):
        assert main([*arguments, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    summary = gateprop_json(
        "import", net, "--data", table, "--target", "species", "--drop", "id", "-o", saved
    )
    assert summary["agreement"] == {"rows": 150, "on_data": True, "classes": 1.0}
    assert summary["accuracy"]["float"] == mlp.score(inputs.to_numpy(), codes)
    expected = names[mlp.predict(inputs.to_numpy())].tolist()
    assert gateprop_json("predict", saved, table)["predictions"] == expected
    assert gateprop_json("train", table, "--resume", saved, "-o", saved)["accuracy"]["fixed"] > 0.95
    gateprop_json("export-onnx", saved, "-o", net)
    trained = Model.load(saved)
    assert main(["import", net, "-o", saved]) == 0
    assert "% of classes on 4,000 random rows" in capsys.readouterr().out
    assert Model.load(saved).predict(inputs).tolist() == trained.predict(inputs).tolist()

    assert main(["import", net, "--labels", "3,1,2", "--input-range=-1:8", "-o", saved]) == 0
    assert Model.load(saved).encoding.labels == (3, 1, 2)


def test_a_refused_file_leaves_the_output_alone(tmp_path, capsys, earlier):
    net, saved = tmp_path / "net.onnx", tmp_path / "model.safetensors"
    onnx.save(Chain("n", 2).gemm(2, 2).then("Gelu").model(), net)
    saved.write_bytes(earlier)
    assert main(["import", str(net), "-o", str(saved)]) == 2
    assert capsys.readouterr().err == f"gateprop: {net} uses the unsupported operator 'Gelu'\n"
    assert saved.read_bytes() == earlier


def test_predict_reports_inputs_past_the_range_given(tmp_path, capsys):
    saved, table = tmp_path / "model.safetensors", tmp_path / "rows.csv"
    import_network(PAIR, saved, activations=["softmax"], input_range=(-32, 32))
    table.write_text("1,2\n3,400\n")
    assert main(["predict", str(saved), str(table)]) == 0
    assert "1 value outside the trained range" in capsys.readouterr().err
    with pytest.warns(UserWarning, match="outside the trained range"):
        gateprop.predict(saved, table)
