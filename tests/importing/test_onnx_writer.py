import json

import numpy as np
import onnx
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, load_wine

import gateprop
from tests.importing.graphs import run

WINE, GRAPES = load_wine(return_X_y=True)


def exported(data, **options):
    model = gateprop.train(data, epochs=10, compare_float=False, **options).model
    document = gateprop.export_onnx(model)
    onnx.checker.check_model(document, full_check=True)
    return model, document


@pytest.mark.parametrize(
    "labels",
    [
        GRAPES,
        np.array(["<script>", "=1+1", "é"])[GRAPES],
        GRAPES == 1,
        np.column_stack([GRAPES == 0, GRAPES < 2]) * [1, 5],
    ],
    ids=["numbers", "words", "two", "multilabel"],
)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"bipolar": True, "bias": False},
        {"hidden": (6, 5), "activation": "relu"},
        {"perceptron": True},
        {"perceptron": True, "bipolar": True},
    ],
    ids=str,
)
def test_onnxruntime_gives_the_models_labels_and_outputs(labels, options):
    model, document = exported((WINE, labels), **options)
    answers, outputs = run(document, WINE)
    assert np.mean(answers == model.predict(WINE)) > 0.99
    _, ours = model.evaluate((WINE - model.encoding.offset) * model.encoding.scale)
    assert np.abs(outputs - ours).mean() < 0.01


def test_a_regression_answers_in_the_users_units_and_can_be_imported_again():
    inputs, values = load_diabetes(return_X_y=True)
    model, document = exported((inputs, values))
    expected = pytest.approx(model.predict(inputs), abs=0.03 * values.std())
    assert run(document, inputs)[0][:, 0] == expected
    assert gateprop.import_network(document).model.predict(inputs) == expected


def test_the_file_names_its_one_hot_inputs(tmp_path):
    table = pd.DataFrame({"size": range(30), "colour": list("rgb") * 10, "ok": list("nyy") * 10})
    model, _ = exported(table)
    gateprop.export_onnx(model, tmp_path / "model.onnx")
    properties = {
        each.key: each.value for each in onnx.load(tmp_path / "model.onnx").metadata_props
    }
    assert json.loads(properties["inputs"]) == ["size", "colour=b", "colour=g", "colour=r"]


@pytest.mark.parametrize(
    ("x_offset", "y_offset", "unit"), [(3e9, 0, 1), (0, -4e10, 1), (52, 13, 1e-5), (0, 0, 1e-42)]
)
def test_values_that_float32_would_blur_go_in_and_out_as_doubles(x_offset, y_offset, unit):
    steps = unit * np.random.RandomState(0).uniform(0, 10, (200, 1))
    model, document = exported((x_offset + steps, y_offset + 2 * steps[:, 0]), task="regress")
    expected = pytest.approx(model.predict(x_offset + steps), rel=0, abs=0.05 * unit)
    assert run(document, x_offset + steps)[0][:, 0] == expected
    assert gateprop.import_network(document).model.predict(x_offset + steps) == expected


def test_ordinary_values_stay_float32():
    graph = exported(load_diabetes(return_X_y=True))[1].graph
    kinds = {each.type.tensor_type.elem_type for each in (*graph.input, *graph.output)}
    assert kinds == {onnx.TensorProto.FLOAT}


@pytest.mark.parametrize("activation", ["relu", "leaky-relu", "clipped-relu", "tanh", "sigmoid"])
def test_coarse_formats_gaps_and_rows_out_of_range_get_predicts_answers(activation):
    inputs, values = load_diabetes(return_X_y=True)
    model, document = exported((inputs, values), activation=activation, activation_frac=3)
    rows = np.vstack([inputs, 50 * inputs])
    rows[::7, 2] = np.nan
    with pytest.warns(UserWarning):
        expected = model.predict(rows)
    assert np.mean(np.abs(run(document, rows)[0][:, 0] - expected) < 0.01) > 0.99


@pytest.mark.parametrize(
    "options", [{"linear_path": True}, {"raw_inputs": True}, {"task": "reconstruct"}], ids=list
)
def test_a_signal_model_takes_a_window(options):
    signals = np.random.RandomState(0).randint(900, 1100, (400, 2)).astype(float)
    echo = np.convolve(signals[:, 0], [1, 0.5, -0.2], "full")[:400].round()
    data = signals if "task" in options else (signals, echo)
    model, document = exported(
        data, **{"taps": 3, "task": "regress", "activation": "relu"} | options
    )
    windows = np.hstack([signals[:-2], signals[1:-1], signals[2:]])
    expected = model.predict(signals)[2:]
    assert run(document, windows)[0][:, 0] == pytest.approx(expected, abs=0.01 * expected.std())
