"""Model files, and training that goes on from them."""

import json
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

import gateprop
from gateprop import InputError, Model
from gateprop.data import load_inputs
from gateprop.golden.network.state import State

RELEASED = Path(__file__).parent / "models"


@pytest.fixture(scope="module")
def model():
    return gateprop.train("wine", hidden=[5, 4], activation="relu", epochs=4, seed=3).model


def rewritten(model, path, change):
    model.save(path)
    with safetensors.safe_open(path, "numpy") as file:
        description = json.loads(file.metadata()["gateprop"])
    tensors = safetensors.numpy.load_file(path)
    change(description, tensors)
    safetensors.numpy.save_file(tensors, path, {"gateprop": json.dumps(description)})
    return path


def test_a_saved_model_opens_whole(model, tmp_path):
    model.save(tmp_path / "model")
    loaded = Model.load(tmp_path / "model")
    for part in ("network", "encoding", "plan", "history"):
        assert getattr(loaded, part) == getattr(model, part)
    assert (loaded.state.seed, loaded.state.step) == (3, 4 * 124)
    assert loaded.to_bytes() == model.to_bytes()
    assert np.array_equal(gateprop.predict(tmp_path / "model", "wine"), model.predict("wine"))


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


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda d, t: d.update(format_version=2, novelty=1), "version 2 .* upgrade"),
        (lambda d, t: d.pop("plan"), "plan"),
        (lambda d, t: d.update(step=-1), "step must lie"),
        (lambda d, t: d["network"]["layers"][0].update(activation="swish"), "swish"),
        (lambda d, t: d["network"]["layers"][0].update(neurons=6), "shape"),
        (lambda d, t: d["network"]["input"].update(width=999), "999"),
        (lambda d, t: t.pop("layer1.weights"), "layer1.weights"),
        (lambda d, t: t["layer0.weights"].fill(40_000), "outside 16 bits"),
        (lambda d, t: t.update({"layer0.weights": t["layer0.weights"] / 2}), "not raw integers"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(model, tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        Model.load(rewritten(model, tmp_path / "model", change))


@settings(max_examples=40)
@given(st.data())
def test_a_truncated_file_is_refused(model, tmp_path, data):
    whole = model.to_bytes()
    (tmp_path / "model").write_bytes(whole[: data.draw(st.integers(0, len(whole) - 1))])
    with pytest.raises(InputError, match="cut short"):
        Model.load(tmp_path / "model")


def test_another_programs_safetensors_file_is_refused(tmp_path):
    safetensors.numpy.save_file({"weight": np.zeros(3)}, tmp_path / "model")
    with pytest.raises(InputError, match="another program"):
        Model.load(tmp_path / "model")


def test_several_labels_are_decided_as_the_result_port_shows_them():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(4000, 3))
    model = gateprop.train((rows, (rows[:, :2] > 0).astype(int)), hidden=(), epochs=0).model
    model = model.with_state(State((np.array([[0, 0], [90, 0], [0, -70], [5, 5]]),)))
    outputs = model.evaluate(load_inputs(rows, model.encoding)[0])[1]
    assert (outputs == 0.5).sum() > 20
    assert np.array_equal(model.predict(rows), outputs >= 0.5)


@pytest.mark.parametrize(
    ("name", "first_answers", "hash_after_three_epochs"),
    [
        ("v1_classifier", ["bee", "bee", "bee"], "0ea8bc256297"),
        ("v1_perceptron", ["fly", "bee", "bee"], "7581428fef62"),
        ("v1_regressor", pytest.approx([14.684076, 16.498115, 12.076395]), "788d83031e3b"),
    ],
)
def test_released_files_predict_and_learn_as_they_did(name, first_answers, hash_after_three_epochs):
    """The files in tests/models, made from invented rows, must never be made again."""
    model, rows = Model.load(RELEASED / f"{name}.safetensors"), RELEASED / "insects.csv"
    assert model.predict(rows)[:3].tolist() == first_answers
    resumed = gateprop.train(rows, resume=model, epochs=3, holdout=0).model
    assert resumed.latest_state.weights_sha256.startswith(hash_after_three_epochs)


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
