"""The stored form of an encoding, and the way from outputs back to the user's answers."""

import copy
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateprop.data import Encoding, load_inputs
from gateprop.errors import InputError

# Model files hold this form, so it has to load for ever.
STORED = {
    "task": "classify",
    "named": True,
    "columns": [
        {"kind": "unused", "name": "id"},
        {"kind": "number", "name": "mass", "fill": 4.0, "span": [1.0, 9.0]},
        {"kind": "category", "name": "sex", "categories": ["f", "m"], "fill": 1},
        {"kind": "category", "name": "isle", "categories": ["a", "b", "c"], "fill": 2},
        {"kind": "label", "name": "kind", "labels": [2, 4]},
    ],
    "outputs": 1,
    "offset": [5.0, 0.5, 0.0, 0.0, 0.0],
    "scale": [0.25, 2.0, 1.0, 1.0, 1.0],
}


def changed(path, value):
    document = place = copy.deepcopy(STORED)
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = value
    return document


def test_the_stored_form_keeps_its_meaning(write):
    encoding = Encoding.from_json(STORED)
    assert json.dumps(encoding.to_json()) == json.dumps(STORED)
    assert encoding.input_names == ("mass", "sex=m", "isle=a", "isle=b", "isle=c")
    assert (encoding.labels, encoding.output_names) == ((2, 4), ("4",))
    inputs, _ = load_inputs(write("isle,sex,mass\na,f,9\n?,?,?\nz,z,5\n"), encoding)
    assert inputs.tolist() == [[1, -1, 1, 0, 0], [-0.25, 1, 0, 0, 1], [0, 1, 0, 0, 0]]


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (["task"], "cluster"),
        (["task"], "regress"),
        (["named"], 1),
        (["outputs"], 3),
        (["outputs"], True),
        (["surprise"], 1),
        (["columns"], []),
        (["offset"], [0.0]),
        (["scale", 0], float("nan")),
        (["scale", 0], "1"),
        (["columns", 0, "kind"], "date"),
        (["columns", 0, "name"], "mass"),
        (["columns", 1, "span"], [9, 1]),
        (["columns", 1, "fill"], float("inf")),
        (["columns", 2, "fill"], 2),
        (["columns", 2, "categories"], ["f", "f"]),
        (["columns", 4, "labels"], [2, 2]),
        (["columns", 4, "labels"], [2, None]),
        (["columns", 4, "labels"], [2]),
    ],
)
def test_a_malformed_encoding_is_refused(path, value):
    with pytest.raises(InputError, match="the encoding is not valid"):
        Encoding.from_json(changed(path, value))


PATHS = [[key] for key in STORED] + [
    ["columns", index, key] for index, column in enumerate(STORED["columns"]) for key in column
]
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.sampled_from(PATHS), SCALARS | st.lists(SCALARS, max_size=5))
def test_any_change_is_refused_or_survives_saving(path, value):
    try:
        encoding = Encoding.from_json(changed(path, value))
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert Encoding.from_json(json.loads(json.dumps(encoding.to_json()))) == encoding


@pytest.mark.parametrize(
    ("outputs", "task", "labels", "sums", "answers"),
    [
        (3, "classify", ["a", "b", "c"], [[1, 5, 5], [-3, -2, -1]], ["b", "c"]),
        (1, "classify", [2, 4], [[0], [-1e-9]], [4, 2]),
        (2, "classify", None, [[1, 1], [-2, -1]], [0, 1]),
        (2, "multilabel", [(0, 1), ("no", "yes")], [[0, -1], [-1, 2]], [[1, "no"], [0, "yes"]]),
    ],
)
def test_classes_come_from_the_sums_and_not_the_outputs(outputs, task, labels, sums, answers):
    sums = np.array(sums)
    assert Encoding.plain(1, outputs, task, labels).decode(sums, -sums).tolist() == answers


def test_real_values_come_from_the_outputs():
    stored = changed(["columns", 4], {"kind": "value", "name": "y", "offset": 10, "scale": 0.5})
    encoding = Encoding.from_json(stored | {"task": "regress"})
    assert encoding.decode(np.zeros((2, 1)), np.array([[1.0], [-2.0]])).tolist() == [12, 6]


@pytest.mark.parametrize(
    "options", [{"labels": ["a", "b"]}, {"offset": [1, 2, 3]}, {"task": "sort"}, {"inputs": 0}]
)
def test_plain_refuses_what_does_not_add_up(options):
    with pytest.raises(InputError):
        Encoding.plain(**{"inputs": 2, "outputs": 3, "task": "classify"} | options)
