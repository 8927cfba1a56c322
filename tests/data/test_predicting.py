"""What the `predict` command prints and says, and that Python says the same."""

import io
import sys
import warnings

import numpy as np
import onnxruntime
import pandas as pd
import pytest

import gateprop
from gateprop.cli import main

X = np.random.default_rng(0).uniform(0, 10, 60).round(2)
COLOURS = np.tile(["red", "green", "blue"], 20)
FRAME = pd.DataFrame({"x": X, "colour": COLOURS, "y": X + 10 * (COLOURS == "red")})
NEW = pd.DataFrame({"x": [5, np.nan, 14], "colour": ["rde", "red", "red"]})


def said_by(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call()
    ours = [each for each in caught if each.category is gateprop.DataWarning]
    assert all(each.filename == __file__ for each in ours)
    return [f"note: {each.message}" for each in ours]


def test_python_says_once_what_the_command_says(write, tmp_path, capsys):
    path, new = tmp_path / "model.safetensors", write(NEW.to_csv(index=False))
    model = gateprop.train(FRAME, path, epochs=1).model
    assert said_by(lambda: main(["predict", str(path), str(new)])) == []
    notes = capsys.readouterr().err.splitlines()
    assert [note.split()[1] for note in notes] == ["filled", "column", "1"]
    estimator = gateprop.MLPRegressor.from_model(model)
    assert said_by(lambda: gateprop.predict(path, new)) == notes
    assert said_by(lambda: model.predict(NEW)) == notes
    assert said_by(lambda: estimator.predict(NEW)) == notes


def test_training_warns_of_what_it_did_to_the_data_and_of_nothing_else():
    assert said_by(lambda: gateprop.train(FRAME, epochs=1)) == []
    spoilt = FRAME.assign(x=np.r_[9999, X[1:]])
    note = "note: took 1 wild cell as missing (--keep overrides): 9999 in row 1, column 'x'"
    assert said_by(lambda: gateprop.train(spoilt, epochs=1)) == [note]
    regressor = gateprop.MLPRegressor(epochs=1)
    assert said_by(lambda: regressor.fit(spoilt[["x", "colour"]], spoilt.y)) == [note]


@pytest.mark.parametrize("offset", [0, 1.7e9, -3e12])
def test_answers_are_printed_with_the_digits_that_differ(write, tmp_path, capsys, offset):
    path = tmp_path / "model.safetensors"
    model = gateprop.train((X, X + offset), path, epochs=20).model
    main(["predict", str(path), str(write("1\n2\n2.5\n"))])
    printed = list(map(float, capsys.readouterr().out.split()))
    assert printed == pytest.approx(model.predict([1, 2, 2.5]), rel=0, abs=1e-6)


def test_a_label_that_the_terminal_cannot_show_is_escaped(write, tmp_path, monkeypatch):
    path = tmp_path / "model.safetensors"
    gateprop.train((X, np.where(X > 5, "groß", "é")), path)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert main(["predict", str(path), str(write("9\n1\n"))]) == 0
    assert sys.stdout.buffer.getvalue() == b"gro\\xdf\n\\xe9\n"


def test_onnx_takes_a_wild_cell_as_predict_does():
    unknown = np.arange(60) % 6 == 0
    model = gateprop.train((np.where(unknown, -999, X), np.where(unknown, 20, X)), holdout=0).model
    assert model.encoding.input_names == ("x1", "x1=(blank)")
    session = onnxruntime.InferenceSession(gateprop.export_onnx(model).SerializeToString())
    (answers,) = session.run(None, {"input": np.float32([[-999, 0], [3, 0]])})
    assert answers.ravel() == pytest.approx(model.predict([-999, 3]), abs=0.05)


def test_an_import_reads_new_cells_as_it_read_its_own(write):
    layers = [(np.array([[1.0], [0.001]]), np.zeros(1))]
    rows = write("share;price\n0,5%;1.000,5\n90%;4.000,5\n")
    model = gateprop.import_network(layers, activations=["linear"], data=rows, task="regress").model
    assert model.predict(write("share;price\n50%;3.500\n")) == pytest.approx([4], abs=0.02)
