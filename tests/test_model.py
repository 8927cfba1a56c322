"""Models, and training that goes on from them."""

import json

import numpy as np
import pytest

import gateprop
from gateprop.data import load_inputs
from gateprop.golden.network.state import State


@pytest.mark.parametrize(
    ("data", "options"), [("iris", {"hidden": 5}), ("iris", {"perceptron": True}), ("xor", {})]
)
def test_saved_and_resumed_equals_straight_through(tmp_path, data, options):
    gateprop.train(data, tmp_path / "first", epochs=7, seed=5, **options)
    resumed = gateprop.train(data, epochs=9, resume=tmp_path / "first")
    straight = gateprop.train(data, epochs=16, seed=5, **options)
    assert resumed.model.to_bytes() == straight.model.to_bytes()


def test_the_pocket_holds_the_best_weights_of_any_epoch():
    def accuracies(epochs):
        model = gateprop.train("iris", perceptron=True, holdout=0, epochs=epochs).model
        answers = [m.predict("iris") for m in (model, model.with_state(model.latest_state))]
        truth = np.repeat(model.encoding.labels, 50)
        return [(answer == truth).mean() for answer in answers]

    kept, latest = np.transpose([accuracies(epochs) for epochs in range(25)])
    assert kept.tolist() == np.maximum.accumulate(latest).tolist()
    assert (kept > latest).any()


def test_a_margin_keeps_every_sum_clear_of_zero():
    rows = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], np.float32)
    training = gateprop.train("and", perceptron=True, margin=0.5)
    sums = training.model.evaluate(rows)[0].ravel()
    assert training.converged
    assert sums[:3].max() < -0.5
    assert sums[3] >= 0.5


def test_several_labels_are_decided_as_the_result_port_shows_them():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(4000, 3))
    model = gateprop.train((rows, (rows[:, :2] > 0).astype(int)), hidden=(), epochs=0).model
    model = model.with_state(State((np.array([[0, 0], [90, 0], [0, -70], [5, 5]]),)))
    outputs = model.evaluate(load_inputs(rows, model.encoding)[0])[1]
    assert (outputs == 0.5).sum() > 20
    assert np.array_equal(model.predict(rows), outputs >= 0.5)


@pytest.mark.parametrize("kind", [np.int8, np.int32, np.uint32, np.int64])
def test_numpy_numbers_give_the_same_model_as_pythons(kind):
    options = {"seed": 7, "weight_bits": 20, "weight_frac": 15, "activation_frac": 9, "epochs": 3}
    typed = {name: kind(value) for name, value in options.items()}
    expected = gateprop.train("iris", rate=0.25, **options).model.to_bytes()
    assert gateprop.train("iris", rate=np.float32(0.25), **typed).model.to_bytes() == expected


def test_numpy_numbers_serve_for_hardware_and_import_too(tmp_path):
    model = gateprop.train("xor").model
    checked = gateprop.verify(model, "xor", lanes=np.int32(3), samples=np.int32(5))
    assert json.loads(json.dumps(checked.summary()))["lockstep"]["samples"] == 5
    gateprop.export(model, tmp_path / "typed", lanes=np.int32(3))
    gateprop.export(model, tmp_path / "plain", lanes=3)
    typed, plain = (tmp_path / name / "gateprop_core.v" for name in ("typed", "plain"))
    assert typed.read_text() == plain.read_text()

    gateprop.export_onnx(model, tmp_path / "xor.onnx")
    imported = [
        gateprop.import_network(tmp_path / "xor.onnx", weight_bits=kind(12), seed=kind(3)).model
        for kind in (np.int32, int)
    ]
    assert imported[0].to_bytes() == imported[1].to_bytes()
