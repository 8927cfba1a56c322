"""New rows for a trained model: finding its columns, and saying what is unfamiliar."""

import numpy as np
import pytest

from gateprop.data import Encoding, load_dataset, load_inputs
from gateprop.errors import InputError

TRAINING = """code,Body mass,doors,grade
901,10,2,2
902,20,4,4
903,30,none,2
904,40,5more,4
905,50,5more,4
"""


@pytest.fixture
def encoding(write):
    return load_dataset(write(TRAINING), drop=["code"], holdout=0).encoding


def values(path, encoding):
    inputs, notes = load_inputs(path, encoding)
    return (inputs / encoding.scale + encoding.offset).round(3).tolist(), notes


@pytest.mark.parametrize(
    "text",
    [
        "code,Body mass,doors,grade\n7,20,4,2\n8,30,none,\n",
        "DOORS;remark;body_mass\n4.0;new;20\nNone;old;30\n",
        "7,20,4,2\n8,30,none,4\n",
        "7,20,4\n8,30,none\n",
        "20,4,2\n30,none,4\n",
        "20 4\n30 none\n",
    ],
    ids=["same", "by name", "bare", "no target", "no code", "inputs alone"],
)
def test_columns_are_found(write, encoding, text):
    assert encoding.input_names[1:] == ("doors=2", "doors=4", "doors=5more", "doors=none")
    assert values(write(text), encoding) == ([[20, 0, 1, 0, 0], [30, 0, 0, 0, 1]], ())


@pytest.mark.parametrize("text", ["20,4\n", "20,4", "Body mass,doors\n20,4\n"])
def test_one_row_is_enough(write, encoding, text):
    assert values(write(text), encoding)[0] == [[20, 0, 1, 0, 0]]


def test_every_row_gets_inputs_and_the_unfamiliar_is_reported(write, encoding):
    rows, notes = values(write("Body mass,doors\n99,9\nNA,NA\n1,lorry\n"), encoding)
    assert rows == [[99, 0, 0, 0, 0], [30, 0, 0, 1, 0], [1, 0, 0, 0, 0]]
    assert notes == (
        "filled 2 missing cells from the training rows: "
        "1 in column 'Body mass', 1 in column 'doors'",
        "column 'doors' has unseen categories in 2 rows: '9', 'lorry'",
        "2 values outside the trained range: 2 in column 'Body mass'",
    )


def test_a_huge_value_stays_finite(encoding, write):
    assert load_inputs(write("1e90,2\n"), encoding)[0][0, 0] == np.finfo(np.float32).max


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Body mass,grade\n20,2\n", "no column 'doors', which the model needs"),
        ("kg,n\n20,4\n", "no column 'Body mass', 'doors', which the model needs; it has 'kg', 'n'"),
        ("Body mass,doors,doors\n20,4,2\n", "several columns named 'doors'"),
        ("1,2,3,4,5\n", "has 5 columns, but the model takes 2 or 3 or 4"),
        ("Body mass,doors\n20,2\nheavy,4\n", "row 3, column 'Body mass': 'heavy' is not a number"),
        ("Body mass,doors\ninf,2\n", "row 2, column 'Body mass': infinity"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(write, encoding, text, message):
    with pytest.raises(InputError, match=message):
        load_inputs(write(text), encoding)


def test_an_imported_network_takes_columns_in_order(write):
    plain = Encoding.plain(2, 2, "classify", labels=["n", "p"], offset=[1, 0], scale=[2, 1])
    assert load_inputs(write("a,b,y\n2,3,p\n"), plain)[0].tolist() == [[2, 3]]
    path = write("y,id,a,b\np,1,2,3\nn,2,1,0\n")
    assert load_inputs(path, plain, drop=["y", "id"])[0].tolist() == [[2, 3], [0, 0]]
    train = load_dataset(path, target="y", drop=["id"], encoding=plain, holdout=0).train
    assert (train.inputs.tolist(), train.targets.tolist()) == ([[2, 3], [0, 0]], [[0, 1], [1, 0]])


def test_a_file_one_column_short_is_refused_if_its_cells_do_not_say_which(write):
    rows = "".join(f"{row % 7},{row % 5},{row % 3 + 0.5}\n" for row in range(30))
    encoding = load_dataset(write(rows), drop=[1]).encoding
    with pytest.raises(InputError, match="with the target or with an unused column"):
        load_inputs(write("1,2\n3,1\n"), encoding)
    assert load_inputs(write("1,2\n3,1\n"), encoding, drop=[2])[0].shape == (2, 1)
