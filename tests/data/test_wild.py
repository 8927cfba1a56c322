"""Wild cells, gaps and blanks: none may spoil its column, and none may lose what it says."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateprop.data import Encoding, load_dataset, load_inputs
from gateprop.data.wild import tame_bounds

RANDOM = np.random.default_rng(0)
X = RANDOM.uniform(1, 9, (200, 2)).round(2)
CLASSES = (X[:, 0] > X[:, 1]).astype(int)
SUMS = X.sum(axis=1)


def with_cells(values, rows, cells):
    changed = values.astype(float)
    (changed[:, 0] if values.ndim == 2 else changed)[rows] = cells
    return changed


def same_examples(one, other):
    return all(
        np.array_equal(a.inputs, b.inputs) and np.array_equal(a.targets, b.targets)
        for a, b in ((one.train, other.train), (one.test, other.test))
    )


@pytest.mark.parametrize("y", [CLASSES, SUMS], ids=["classify", "regress"])
@pytest.mark.parametrize(
    ("rows", "cells"),
    [*(([row], 9999) for row in range(4)), ([5, 9], [-1e30, 510]), (slice(None, None, 7), -999)],
)
def test_a_wild_cell_counts_as_missing_wherever_it_lands(y, rows, cells):
    data = load_dataset((with_cells(X, rows, cells), y))
    assert same_examples(data, load_dataset((with_cells(X, rows, np.nan), y)))
    first = np.arange(200)[rows][0]
    assert f"in row {first + 1}, column 1" in data.notes[-1]


def test_a_saved_model_treats_wild_cells_as_training_did():
    source = with_cells(X, [3], 9999), with_cells(SUMS, [8], 1e6)
    data = load_dataset(source)
    encoding = Encoding.from_json(data.encoding.to_json())
    assert same_examples(data, load_dataset(source, encoding=encoding))
    inputs, notes = load_inputs([[8888, 2], [np.nan, 2], [12, 2]], encoding)
    assert inputs[0, 0] == inputs[1, 0] < inputs[2, 0]
    assert "took 1 wild cell as missing (--keep overrides): 8888 in row 1, column 1" in notes


@pytest.mark.parametrize("rows", [[0], [1], [2], [7, 8], list(range(0, 200, 20))])
def test_a_row_with_a_wild_target_is_left_out_and_named(rows):
    clean, data = load_dataset((X, SUMS)), load_dataset((X, with_cells(SUMS, rows, 9999)))
    assert data.train_rows.tolist() == [row for row in clean.train_rows if row not in rows]
    assert len(data.train) + len(data.test) == 200 - len(rows)
    assert data.encoding.target_scale == pytest.approx(clean.encoding.target_scale, rel=0.05)
    assert f"9999 in row {rows[0] + 1}" in data.notes[1]


def test_a_wild_target_in_the_test_rows_is_left_out_too():
    data = load_dataset((X, SUMS), test=(X, with_cells(SUMS, [4], -9999)))
    assert len(data.test) == 199
    assert "test rows: left out 1 row with a wild target" in data.notes[-1]


def test_a_wild_class_is_named():
    data = load_dataset((X, with_cells(CLASSES, [4], 9999)), holdout=0)
    assert "may be a mistake: 9999 in row 5" in data.notes[-1]


def test_a_format_1_encoding_keeps_every_row():
    stored = load_dataset((X, SUMS)).encoding.to_json()
    del stored["columns"][-1]["keeps_wild"]
    source = X, with_cells(SUMS, [8], 1e6)
    assert len(load_dataset(source, encoding=Encoding.from_json(stored), holdout=0).train) == 200


def test_keep_leaves_wild_cells_as_they_are():
    source = with_cells(X, [3], 9999), with_cells(SUMS, [8], 1e6)
    data = load_dataset(source, keep=[1, 3], holdout=0)
    assert (data.encoding.columns[0].span[1], len(data.train)) == (9999, 200)


def test_spikes_that_mark_a_class_are_data():
    faults = np.arange(200) % 20 == 0
    spikes = with_cells(X, faults, np.linspace(500, 900, 10))
    assert load_dataset((spikes, faults), holdout=0).encoding.columns[0].span[1] == 900


def test_many_different_far_targets_are_data():
    claims = with_cells(SUMS, slice(None, None, 20), np.linspace(500, 900, 10))
    data = load_dataset((X, claims), holdout=0)
    assert len(data.train) == 200
    assert "10 targets lie far from the rest" in data.notes[-1]


@pytest.mark.parametrize(
    "cells",
    [
        RANDOM.lognormal(0, 1.5, 2000),
        RANDOM.exponential(size=2000) * (RANDOM.random(2000) < 0.03),
        np.tile([0, 1, 100], 50),
        np.r_[np.zeros(500), 1],
        np.r_[RANDOM.normal(size=60), RANDOM.normal(1000, 1, 40)],
    ],
    ids=["long tail", "sparse", "three levels", "rare flag", "two clusters"],
)
def test_ordinary_shapes_have_no_far_cells(cells):
    assert tame_bounds(cells) is None


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.floats(-1e100, 1e100) | st.integers(0, 3), min_size=12, max_size=40))
def test_any_column_gives_a_valid_encoding_and_finite_inputs(cells):
    data = load_dataset(
        (np.c_[cells, np.arange(len(cells))], np.array(cells[::-1])), task="regress"
    )
    assert np.isfinite(data.train.inputs).all()
    assert Encoding.from_json(data.encoding.to_json()) == data.encoding


@pytest.mark.parametrize("mark", ["yes", "x", "1", "0"])
def test_a_flag_is_told_from_its_blanks(write, mark):
    rows = "".join(f"{x},{mark * flag},{flag}\n" for x, flag in zip(X[:, 0], CLASSES, strict=True))
    data = load_dataset(write("x,flag,y\n" + rows), holdout=0)
    assert data.train.inputs[:, 1].tolist() == (1 - CLASSES if mark == "0" else CLASSES).tolist()


def test_a_blank_among_categories_is_one_more():
    frame = pl.DataFrame({"garage": ["big", "small", None, "big"], "y": [0, 1, 0, 1]})
    data = load_dataset(frame, holdout=0)
    assert data.encoding.input_names == ("garage=(blank)", "garage=big", "garage=small")
    assert data.train.inputs.argmax(axis=1).tolist() == [1, 2, 0, 1]


@pytest.mark.parametrize("gap", [np.nan, -999])
def test_gaps_get_an_input_only_where_they_go_with_the_target(gap):
    telling = (CLASSES == 1) & (np.arange(200) % 3 == 0)
    data = load_dataset((with_cells(X, telling, gap), CLASSES), holdout=0)
    assert data.encoding.input_names == ("x1", "x1=(blank)", "x2")
    assert data.train.inputs[:, 1].tolist() == telling.tolist()
    by_chance = with_cells(X, slice(None, None, 6), gap)
    assert load_dataset((by_chance, CLASSES)).encoding.input_names == ("x1", "x2")
