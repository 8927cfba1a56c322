"""Built-in sets, files of arrays, and data in memory."""

import gzip
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import datasets

from gateprop.data import file_bytes, limits, load_dataset, load_inputs
from gateprop.errors import InputError

PICTURES = np.random.default_rng(0).choice(np.uint8([0, 0, 0, 90, 255]), (30, 5, 5))
LABELS = np.arange(30, dtype=np.uint8) % 3


@pytest.mark.parametrize("name", ["iris", "wine", "cancer", "digits"])
def test_built_in_sets_are_scikit_learns(name):
    bunch = getattr(datasets, "load_" + name.replace("cancer", "breast_cancer"))()
    data = load_dataset(name.upper(), holdout=0)
    encoding = data.encoding
    assert encoding.input_names == tuple(bunch.feature_names)
    assert encoding.labels == tuple(bunch.target_names)
    assert np.array_equal(
        data.train.inputs, np.float32((bunch.data - encoding.offset) * encoding.scale)
    )
    answers = encoding.decode(data.train.targets - 0.5, data.train.targets)
    assert answers.tolist() == bunch.target_names[bunch.target].tolist()


@pytest.mark.parametrize(
    ("name", "column"), {"and": "0001", "or": "0111", "nand": "1110", "xor": "0110"}.items()
)
def test_gates(name, column):
    data = load_dataset(name)
    assert data.train.inputs.tolist() == [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert data.train.targets[:, 0].tolist() == list(map(int, column))


def test_a_file_wins_over_a_built_in_name(write, monkeypatch, tmp_path):
    write("a,b\n1,x\n2,y\n", "iris")
    monkeypatch.chdir(tmp_path)
    assert load_dataset("iris").encoding.labels == ("x", "y")
    with pytest.raises(InputError, match=r"no file 'irs'; the built-in sets are .*iris"):
        load_dataset("irs")


def test_predicting_on_a_built_in_set_imports_nothing_slow():
    script = (
        "import sys; from gateprop.data import Encoding, load_inputs;"
        "load_inputs('iris', Encoding.plain(4, 3, 'classify'));"
        "print({'sklearn', 'polars', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def idx(array):
    return bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()


@pytest.fixture
def idx_folder(write, tmp_path):
    write(gzip.compress(idx(PICTURES[:20])), "train-images-idx3-ubyte.gz")
    write(idx(LABELS[:20]), "train-labels.idx1-ubyte")
    write(idx(PICTURES[20:]), "t10k-images-idx3-ubyte")
    write(idx(LABELS[20:]), "t10k-labels-idx1-ubyte")
    return tmp_path


@pytest.fixture
def keras_npz(tmp_path):
    parts = {"x_train": PICTURES[:20], "y_train": LABELS[:20], "X_test": PICTURES[20:]}
    np.savez_compressed(tmp_path / "set.npz", **parts, y_test=LABELS[20:])
    return tmp_path / "set.npz"


@pytest.mark.parametrize("kind", ["idx_folder", "keras_npz"])
def test_a_source_with_test_rows_of_its_own(request, kind):
    source = request.getfixturevalue(kind)
    data = load_dataset(source)
    expected = np.float32(PICTURES.reshape(30, 25) / 255)
    assert np.array_equal(data.train.inputs, expected[:20])
    assert np.array_equal(data.test.inputs, expected[20:])
    assert data.test.targets.argmax(axis=1).tolist() == LABELS[20:].tolist()
    assert np.array_equal(load_inputs(source, data.encoding)[0], expected[20:])


def test_damaged_idx_files_are_named(idx_folder, write):
    write(idx(LABELS[20:29]), "t10k-labels-idx1-ubyte")
    with pytest.raises(InputError, match="10 rows of inputs but 9 targets"):
        load_dataset(idx_folder)
    write(idx(PICTURES[20:])[:-1], "t10k-images-idx3-ubyte")
    with pytest.raises(InputError, match="t10k-images-idx3-ubyte is truncated"):
        load_dataset(idx_folder)
    (idx_folder / "other").mkdir()
    with pytest.raises(InputError, match="folder with no train-images"):
        load_dataset(idx_folder / "other")


def test_an_npz_is_never_unpickled(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    np.savez(tmp_path / "set.npz", X=np.array([[Trap()]]), y=[1])
    with pytest.raises(InputError, match="pickled objects"):
        load_dataset(tmp_path / "set.npz")
    assert not (tmp_path / "sprung").exists()


def test_unusable_npz_files_are_named(keras_npz, write, tmp_path):
    with pytest.raises(InputError, match=r"cut\.npz is truncated"):
        load_dataset(write(keras_npz.read_bytes()[:-30], "cut.npz"))
    np.savez(tmp_path / "odd.npz", p=PICTURES, q=LABELS)
    with pytest.raises(InputError, match=r"holds 'p' .*, 'q' .*: name the arrays X and y"):
        load_dataset(tmp_path / "odd.npz")


COLUMNS = {"size": [1, None, 3, 8], "colour": ["red", "blue", None, "red"], "y": list("abab")}


@pytest.mark.parametrize(
    "source",
    [
        pl.DataFrame(COLUMNS),
        pl.DataFrame(COLUMNS).cast({"colour": pl.Categorical}),
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).astype({"size": "Int64", "colour": "category"}),
        (pd.DataFrame(COLUMNS)[["size", "colour"]], pd.Series(COLUMNS["y"], name="y")),
        (pl.DataFrame(COLUMNS).drop("y"), COLUMNS["y"]),
    ],
)
def test_frames_read_as_the_file_does(write, source):
    saved = load_dataset(write(pl.DataFrame(COLUMNS).write_csv()), holdout=0)
    data = load_dataset(source, holdout=0)
    assert data.encoding == saved.encoding
    assert np.array_equal(data.train.inputs, saved.train.inputs)


@pytest.mark.parametrize(
    "labels", [[2, 4], [1.0, 2.0], [False, True], ["1", "2"], ["NA", "na"], [2**60, 2**60 + 1]]
)
def test_labels_from_python_come_back_as_they_were(labels):
    encoding = load_dataset((np.eye(2), labels), holdout=0).encoding
    answers = encoding.from_json(encoding.to_json()).decode(np.array([[-1], [1]]), None).tolist()
    assert (answers, type(answers[0])) == (labels, type(labels[0]))


@pytest.mark.parametrize(
    "convert", [np.asfortranarray, np.float32, sparse.csr_array, np.ndarray.tolist]
)
def test_any_kind_of_array_gives_contiguous_float32(convert):
    pictures = PICTURES.reshape(30, 25)
    encoding = load_dataset((pictures, LABELS), holdout=0).encoding
    inputs, notes = load_inputs(convert(pictures), encoding)
    assert (inputs.dtype, inputs.flags.c_contiguous, notes) == (np.float32, True, ())
    assert np.array_equal(inputs, np.float32(pictures / 255))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (np.zeros((3, 2, 2)), r"rows and columns, not the shape \(3, 2, 2\)"),
        (np.zeros((0, 3)), "no data rows"),
        ([[1, 2], [3]], "not a table"),
        ((np.eye(3), [0, 1]), "3 rows of inputs but 2 targets"),
        ((np.float32([[0, 1], [np.inf, 0]]), [0, 1]), "row 2, column 1: infinity"),
        (np.broadcast_to(0.0, (limits.MAX_ROWS + 1, 2)), "rows; the limit is 50,000,000"),
        (np.broadcast_to(0.0, (2, limits.MAX_COLUMNS + 1)), "columns; the limit is 65,536"),
        (np.broadcast_to(0.0, (10**6, 1001)), "cells; the limit is 1,000,000,000"),
        ((np.zeros((5000, 1)), np.arange(5000).astype(str)), "5,000 classes; the limit is 4,096"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_data_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        load_dataset(source, holdout=0)


def test_a_file_that_unpacks_past_the_limit_is_refused(write, monkeypatch):
    monkeypatch.setattr(file_bytes, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="unpacked; the limit is 1,000"):
        load_dataset(write(gzip.compress(b"1,2\n" * 1000)))
