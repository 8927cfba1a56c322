"""Every kind of file gives the table that its CSV would, and a damaged one gets one line."""

import io
import tracemalloc
import wave

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from scipy import io as scipy_io
from scipy import sparse
from scipy.io import wavfile
from sklearn.datasets import dump_svmlight_file

from gateprop.data import load_dataset, load_inputs
from gateprop.data.header import Hints
from gateprop.data.sources import read_source
from gateprop.errors import InputError

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(30, 3)).round(2) * (RANDOM.random((30, 3)) < 0.7)
Y = np.arange(30) % 2
VECTORS = {"a": X[:, 0], "b": X[:, 1], "c": X[:, 2], "y": Y}
IQ = X[:, 0] + 1j * X[:, 1]


def saved(save):
    content = io.BytesIO()
    save(content)
    return content.getvalue()


def lines(rows, separator):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def mat(variables):
    return saved(lambda file: scipy_io.savemat(file, variables))


def wav(codes, width):
    def save(file):
        with wave.open(file, "wb") as sound:
            sound.setparams((codes.shape[1], width, 8000, 0, "NONE", ""))
            sound.writeframes(codes.astype("<i4").view("u1").reshape(-1, 4)[:, :width].tobytes())

    return saved(save)


ARFF = "% a, b, c\n@RELATION r\n@attribute 'a' real\n@attribute b real\n@attribute c real\n"
FILES = {
    "arff": ARFF + "@attribute y {0,1}\n@data\n" + lines(zip(*X.T, Y, strict=True), ", "),
    "libsvm": saved(lambda file: dump_svmlight_file(X, Y, file, zero_based=False, comment="hi")),
    "libsvm from 0": saved(lambda file: dump_svmlight_file(X, Y, file)),
    "fann": "30 3 1\n" + "".join(lines([x, [y]], " ") for x, y in zip(X, Y, strict=True)),
    "parquet": saved(pl.DataFrame(VECTORS | {"__index_level_0__": X[:, 0]}).write_parquet),
    "mat": mat({"X": X, "y": Y}),
    "sparse mat": mat({"X": sparse.csc_array(X), "Y": Y[:, None]}),
    "mat of vectors": mat({"fs": 48_000, **VECTORS}),
    "mat of a struct": mat({"log": VECTORS}),
    "npz of vectors": saved(lambda file: np.savez(file, **{"y": Y} | VECTORS)),
}


@pytest.mark.parametrize("kind", FILES)
def test_each_format_gives_the_same_rows(write, kind):
    path, plain = write(FILES[kind], "table"), load_dataset((X, Y), holdout=0)
    data = load_dataset(path, holdout=0)
    assert data.encoding.labels == (0, 1)
    assert np.array_equal(data.train.targets, plain.train.targets)
    assert np.array_equal(data.train.inputs, plain.train.inputs)
    assert np.array_equal(load_inputs(path, data.encoding)[0], plain.train.inputs)


@pytest.mark.parametrize("kind", [*FILES, "wav"])
def test_a_damaged_file_is_read_or_refused_in_one_line(write, kind):
    content = FILES.get(kind) or wav(np.arange(60).reshape(30, 2), 2)
    for length in range(1, len(content), len(content) // 25):
        try:
            load_dataset(write(content[:length]), holdout=0)
        except InputError as error:
            assert "\n" not in str(error)


def test_arff_says_which_columns_are_categories(write):
    text = "@relation r\n@attribute n {1,2,3}\n@attribute k {'é x',z}\n@data\n1,'é x'\n2,z\n3,z\n"
    encoding = load_dataset(write(text), holdout=0).encoding
    assert (encoding.input_names, encoding.labels) == (("n=1", "n=2", "n=3"), ("z", "é x"))
    with pytest.raises(InputError, match="line 8 cannot be read as ARFF: bad nominal value"):
        load_dataset(write(text + "4%,z\n"))


@pytest.mark.parametrize(("kind", "row"), [("libsvm", "0 2:0.5"), ("libsvm from 0", "0 1:0.5")])
def test_a_sparse_row_need_not_mention_the_first_or_last_input(write, kind, row):
    encoding = load_dataset(write(FILES[kind])).encoding
    expected = load_inputs([[0, 0.5, 0]], encoding)[0]
    assert np.array_equal(load_inputs(write(row), encoding)[0], expected)


def test_one_row_in_a_mat_file_is_a_row(write):
    encoding = load_dataset((X, Y)).encoding
    assert load_inputs(write(mat({"X": X[:1]})), encoding)[0].shape == (1, 3)


def test_a_fann_file_that_is_cut_short_is_not_taken_for_a_table(write):
    with pytest.raises(InputError, match="starts as a FANN file of 9 rows, but holds 2"):
        load_dataset(write("9 3 3\n" + lines(X[:4], " ")))


def columns(source):
    table = read_source(source, Hints())[0]
    return table.header, np.column_stack(table.columns).tolist()


@pytest.mark.parametrize("width", [1, 2, 3, 4])
def test_a_wav_channel_is_a_column_of_its_own_codes(write, width):
    lowest = 0 if width == 1 else -(1 << (8 * width - 1))
    codes = RANDOM.integers(lowest, lowest + (1 << (8 * width)), (40, 2))
    path = write(wav(codes, width))
    assert columns(path) == (None, codes.tolist())
    assert load_dataset(path).train_rows.tolist() == list(range(28))
    with pytest.raises(InputError, match="truncated"):
        load_dataset(write(wav(codes, width)[: -4 * width]))


def test_a_vector_is_one_column(write):
    sound = saved(lambda file: wavfile.write(file, 8000, X[:, 0]))
    for source in (X[:, 0], write(sound, "wav"), write(saved(lambda f: np.save(f, X[:, 0])))):
        assert columns(source) == (None, X[:, :1].tolist())


def test_a_complex_vector_is_two_columns(write):
    npy = write(saved(lambda file: np.save(file, IQ)), "npy")
    for source in (IQ, npy, write(mat({"x": IQ}))):
        assert columns(source) == (("x_i", "x_q"), X[:, :2].tolist())


def test_both_halves_of_a_complex_target_are_targets(write):
    signals = {"tx": IQ, "rx": 2j * IQ}
    for path in (write(mat(signals), "mat"), write(saved(lambda f: np.savez(f, **signals)))):
        assert load_dataset(path).encoding.target_names == ("rx_i", "rx_q")
        assert load_dataset(path, target="tx").encoding.input_names == ("rx_i", "rx_q")
    assert load_dataset((IQ, 2j * IQ)).encoding.target_names == ("y_i", "y_q")


def test_a_stray_cell_far_from_a_sheets_table_is_named(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate(X):
            sheet.write_row(row, 0, cells)
        sheet.write("BA900000", " ")
    with pytest.raises(InputError, match="91 filled cells that reach as far as BA900000"):
        load_dataset(tmp_path / "book.xlsx")


def test_many_classes_are_kept_as_indices():
    classes = np.arange(20_000) % 4000
    tracemalloc.start()
    rows = load_dataset((classes[:, None], classes), task="classify", holdout=0).train
    order = RANDOM.permutation(20_000)[:3000]
    found = np.concatenate([block.targets.argmax(axis=1) for block in rows.blocks(order)])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(found, classes[order])
    assert peak < 20_000 * 4000  # Under a byte for each class of each row.
