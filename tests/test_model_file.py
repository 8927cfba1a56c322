"""The model file: what it holds, damage to it, and files of earlier releases."""

import json
from pathlib import Path

import msgspec
import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

import gateprop
from gateprop import InputError, Model
from gateprop.model_file import Description, checksum

RELEASED = Path(__file__).parent / "models"
EXPECTED = json.loads((RELEASED / "v1_expected.json").read_text())


@pytest.fixture(scope="module")
def model():
    return gateprop.train("wine", hidden=[5, 4], activation="relu", epochs=4, seed=3).model


def rewritten(model, path, change):
    model.save(path)
    with safetensors.safe_open(path, "numpy") as file:
        description = json.loads(file.metadata()["gateprop"])
    tensors = safetensors.numpy.load_file(path)
    change(description, tensors)
    text = json.dumps(description)
    tensors["sha256"] = checksum(text, tensors)
    safetensors.numpy.save_file(tensors, path, {"gateprop": text})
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
    ("change", "cause"),
    [
        (lambda d, t: d.update(format_version=3, novelty=1), "version 3 .* upgrade"),
        (lambda d, t: d["network"]["layers"][1].update(novelty=1), "'novelty', so upgrade"),
        (lambda d, t: d.pop("plan"), "plan"),
        (lambda d, t: d.update(step=-1), "step must lie"),
        (lambda d, t: d["network"]["layers"][0].update(activation="swish"), "swish"),
        (lambda d, t: d["network"]["layers"][0].update(neurons=6), "shape"),
        (lambda d, t: d["network"]["input"].update(width=999), "999"),
        (lambda d, t: t.pop("layer1.weights"), "shape"),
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


@settings(max_examples=300)
@given(st.data())
def test_a_flipped_bit_is_refused(model, tmp_path, data):
    damaged = bytearray(model.to_bytes())
    damaged[data.draw(st.integers(0, len(damaged) - 1))] ^= 1 << data.draw(st.integers(0, 7))
    (tmp_path / "model").write_bytes(damaged)
    with pytest.raises(InputError):
        Model.load(tmp_path / "model")


def members(kind, path=""):
    """A line for each stored member, with the value that it has in a file which lacks it."""
    for inner in getattr(kind, "types", ()):
        yield from members(inner, path)
    if hasattr(kind, "item_type"):
        yield from members(kind.item_type, path)
    for field in getattr(kind, "fields", ()):
        default = "" if field.required else f" = {msgspec.json.encode(field.default).decode()}"
        yield f"{path}{field.name}{default}"
        yield from members(field.type, f"{path}{field.name}.")


def test_the_stored_members_are_those_on_record():
    """Add a line to the record for a new member. To change or drop one breaks saved files."""
    stored = set(members(msgspec.inspect.type_info(Description)))
    assert stored == set((RELEASED / "members.txt").read_text().splitlines())


@pytest.mark.parametrize("name", EXPECTED)
def test_files_of_format_1_predict_and_learn_as_they_did(name, tmp_path):
    """Release 0.1.0 made these files and figures, from invented rows. Never make them again."""
    expected, rows = EXPECTED[name], "xor" if "truth" in name else RELEASED / "insects.csv"
    old = Model.load(RELEASED / f"{name}.safetensors")
    old.save(tmp_path / "upgraded")
    model = Model.load(tmp_path / "upgraded")
    assert (model.state.weights_sha256, len(model.history)) == (
        expected["weights"],
        expected["epochs"],
    )
    assert old.predict(rows).tolist() == model.predict(rows).tolist() == expected["answers"]

    def resumed(epochs):
        return gateprop.train(
            rows, resume=model, epochs=epochs, holdout=0, compare_float=False
        ).model

    assert resumed(3).latest_state.weights_sha256 == expected["after_three_epochs"]
    assert resumed(600).latest_state.weights_sha256 == expected["after_600_epochs"]
    assert resumed(None).state.weights_sha256 == expected["after_its_plan"]
