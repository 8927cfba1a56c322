"""Targets, splits, scaling, and which columns are used."""

import datetime

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

from gateprop.data import input_values, load_dataset, load_inputs
from gateprop.errors import InputError

NOISE = np.random.default_rng(0).normal(size=(200, 3)).round(3)
ADDER = [(a, b, c, (a + b + c) % 2, (a + b + c) // 2) for a, b, c in np.ndindex(2, 2, 2)]


def unscaled(data, examples):
    return examples.inputs / data.encoding.scale + data.encoding.offset


def test_the_split_is_scikit_learns_and_only_training_rows_are_fitted():
    x, y = load_breast_cancer(return_X_y=True)
    x_train, x_test, y_train, y_test = train_test_split(
        x, y, stratify=y, test_size=0.3, random_state=0
    )
    data = load_dataset("cancer")
    np.testing.assert_allclose(unscaled(data, data.train), x_train, rtol=1e-5, atol=1e-6)
    np.testing.assert_allclose(unscaled(data, data.test), x_test, rtol=1e-5, atol=1e-6)
    assert data.test.targets[:, 0].tolist() == y_test.tolist()
    alone = load_dataset((x_train, y_train), holdout=0)
    np.testing.assert_allclose(data.encoding.offset, alone.encoding.offset)
    np.testing.assert_allclose(data.encoding.scale, alone.encoding.scale)
    assert len(alone.test) == 0


def test_a_class_of_one_row_is_split_unstratified():
    y = np.r_[2, np.arange(199) % 2]
    data = load_dataset((NOISE, y))
    assert (
        data.test.targets.argmax(1).tolist()
        == train_test_split(y, test_size=0.3, random_state=0)[1].tolist()
    )
    assert "not stratified" in data.notes[-1]


@pytest.mark.parametrize(("bipolar", "low"), [(False, 0), (True, -1)])
def test_a_truth_table_is_trained_and_tested_whole(write, bipolar, low):
    data = load_dataset(write("a,b,y\noff,3,0\noff,5,1\non,3,1\non,5,0\n"), bipolar=bipolar)
    assert data.truth_table and data.test is data.train
    assert data.train.inputs.tolist() == [[low, low], [low, 1], [1, low], [1, 1]]
    assert not load_dataset(write("0,0,0\n0,1,1\n1,0,1\n1,0,0\n")).truth_table


def test_several_two_valued_targets_are_multilabel():
    frame = pl.DataFrame(ADDER, ["a", "b", "c", "sum", "carry"], orient="row")
    data = load_dataset(frame, target=["carry", 4])
    assert (data.encoding.task, data.encoding.output_names) == ("multilabel", ("sum", "carry"))
    assert data.train.targets.tolist() == [list(row[3:]) for row in ADDER]
    again = load_dataset(frame[:, ::-1], target=["sum", "carry"], encoding=data.encoding)
    assert np.array_equal(again.train.targets, data.train.targets)


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (np.arange(200) % 6 + 3, "classify"),
        (np.arange(200) % 2 + 0.5, "classify"),
        (np.arange(200) % 70 * 3, "regress"),
        (np.arange(200) % 3 / 2, "regress"),
        (NOISE[:, :2], "regress"),
    ],
)
def test_the_task_is_guessed_and_said(y, task):
    data = load_dataset((NOISE, y))
    assert data.encoding.task == task
    assert data.notes[0].startswith(f"guessed the task: {task}")


def test_regression_targets_are_standardised_and_come_back_in_the_users_units():
    y = 5000 + 300 * (np.arange(200) % 4)
    data = load_dataset((NOISE, y), task="regress")
    targets = data.train.targets
    assert (targets.mean(), targets.std()) == pytest.approx((0, 1), abs=1e-6)
    expected = train_test_split(y, test_size=0.3, random_state=0)[1]
    np.testing.assert_allclose(data.encoding.decode(None, data.test.targets), expected, rtol=1e-6)


def test_classes_can_be_fixed_in_advance():
    data = load_dataset((NOISE[:2], ["b", "b"]), classes=np.array(["a", "b", "c"]), holdout=0)
    assert data.train.targets.tolist() == [[0, 1, 0]] * 2
    with pytest.raises(InputError, match=r"row 2, .*'d' is not one of the classes 'a', 'b', 'c'"):
        load_dataset((NOISE[:2], ["a", "d"]), encoding=data.encoding, holdout=0)


DAYS = [datetime.datetime(2024, 1, 20) + datetime.timedelta(hours=7 * step) for step in range(200)]


@pytest.mark.parametrize("step", [1, -1], ids=["oldest first", "newest first"])
@pytest.mark.parametrize(
    "spelling", ["%Y-%m-%dT%H:%M", "%d.%m.%Y", "%m/%d/%Y %I:%M %p", "%d %b %Y", "%B %d, %Y"]
)
def test_a_dated_series_holds_out_its_latest_rows(write, spelling, step):
    frame = pl.DataFrame(
        {"on": [f"{day:{spelling}}" for day in DAYS], "u": NOISE[:, 0], "y": NOISE[:, 1]}
    )
    data = load_dataset(write(frame[::step].write_csv()))
    assert data.encoding.input_names == ("u",)
    np.testing.assert_allclose(unscaled(data, data.test)[:, 0], NOISE[140:, 0], atol=1e-5)


@pytest.mark.parametrize(
    ("columns", "series", "tail"),
    [
        ({"Time (s)": np.arange(200) / 8}, None, True),
        ({"before": np.r_[0, NOISE[:-1, 1]]}, None, True),
        ({"time": NOISE[:, 2]}, None, False),
        ({}, True, True),
        ({"t": np.arange(200)}, False, False),
    ],
)
def test_other_signs_of_a_series(columns, series, tail):
    data = load_dataset(
        pl.DataFrame({"u": NOISE[:, 0], **columns, "y": NOISE[:, 1]}), series=series
    )
    assert np.allclose(unscaled(data, data.test)[:, 0], NOISE[140:, 0], atol=1e-5) == tail


def test_ids_and_free_text_are_left_out_with_a_word():
    rows = np.arange(200)
    frame = pl.DataFrame(
        {
            "PatientId": rows[::-1] * 3,
            "name": [f"person {row}" for row in rows],
            "income": 100_000 + rows * 731,
            "source": ["survey"] * 200,
            "unfilled": [None] * 200,
            "y": rows % 2,
        }
    )
    data = load_dataset(frame, task="classify")
    assert data.encoding.input_names == ("income",)
    assert data.notes == (
        "left out column 'PatientId': it looks like an ID",
        "left out column 'name': it looks like an ID or free text",
        "left out column 'source': it says the same in every row",
        "left out column 'unfilled': it is empty in the training rows",
    )
    assert load_dataset(frame, keep=[1]).encoding.input_names == ("PatientId", "income")
    assert load_dataset(frame[["PatientId", "y"]]).encoding.inputs == 1


def test_a_long_list_of_categories_is_cut_to_the_commonest():
    towns = [f"town {row % 100 if row < 500 else row % 64}" for row in range(1000)]
    data = load_dataset(pl.DataFrame({"town": towns, "y": np.arange(1000) % 2}), holdout=0)
    assert set(data.encoding.input_names) == {f"town=town {town}" for town in range(64)}
    assert data.train.inputs[:100].sum(axis=1).tolist() == [1] * 64 + [0] * 36
    assert "100 categories: only the 64 commonest" in data.notes[-1]


def test_gaps_are_filled_from_the_training_rows_alone(write):
    train = write("a,b,y\n1,red,0\n2,blue,1\n9,blue,0\n?,green,1\n")
    data = load_dataset(train, test=write("y,b,a\n0,,\n1,red,100\n", "test.csv"))
    np.testing.assert_allclose(unscaled(data, data.test), [[2, 1, 0, 0], [100, 0, 0, 1]], rtol=1e-6)
    assert data.notes[1:] == (
        "filled 1 missing cell from the training rows: 1 in column 'a'",
        "test rows: filled 2 missing cells from the training rows: "
        "1 in column 'a', 1 in column 'b'",
        "test rows: 1 value outside the trained range by far: 100 in row 3, column 'a'",
    )


def test_pictures_keep_their_zeros():
    data = load_dataset("digits")
    assert (data.encoding.offset == 0).all()
    assert data.train.inputs.max() == 1


def test_a_constant_column_stays_finite():
    data = load_dataset((np.c_[NOISE, np.full(200, 0.1)], np.arange(200) % 2))
    assert (data.train.inputs[:, 3] == 0).all()


def test_blocks_of_rows_change_nothing(write, monkeypatch):
    rng = np.random.default_rng(1)
    columns = {"a": rng.normal(size=3000), "b": rng.choice(["p", "q", "r", ""], 3000)}
    path = write(pl.DataFrame({**columns, "y": rng.integers(3, size=3000)}).write_csv())
    whole = load_dataset(path)
    monkeypatch.setattr(input_values, "_BLOCK_CELLS", 1)
    pieces = load_dataset(path)
    assert (pieces.encoding, pieces.notes) == (whole.encoding, whole.notes)
    assert np.array_equal(pieces.train.inputs, whole.train.inputs)
    everything = {tuple(row) for row in load_inputs(path, whole.encoding)[0]}
    assert everything == {tuple(row) for row in np.r_[pieces.train.inputs, pieces.test.inputs]}


def test_a_saved_encoding_gives_the_same_examples_and_is_not_fitted_again(write):
    frame = pl.DataFrame(
        {"id": range(200), "y": np.arange(200) % 3, "a": NOISE[:, 0], "b": NOISE[:, 1]}
    )
    path = write(frame.write_csv(include_header=False))
    first = load_dataset(path, target=2, drop=[3])
    for options in ({}, {"target": "2", "drop": ["3"]}):
        again = load_dataset(path, encoding=first.encoding, **options)
        assert again.encoding is first.encoding
        assert np.array_equal(again.test.inputs, first.test.inputs)
        assert np.array_equal(again.test.targets, first.test.targets)


def test_take():
    train = load_dataset("xor").train
    assert train.take([3, 1]).inputs.tolist() == [[1, 1], [0, 1]]
    assert (len(train.take([])), train.take(slice(None, None, 2)).inputs.flags.c_contiguous) == (
        0,
        True,
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "kind"}, "no column 'kind': give a number from 1 to 5, or one of 'sepal"),
        ({"target": 0}, "no column 0"),
        ({"drop": [6]}, "no column 6"),
        ({"target": 5, "drop": [5]}, "is the target, so it cannot be dropped"),
        ({"drop": [1, 2, 3, 4]}, "no column to learn from"),
        ({"holdout": 1}, "holdout must be"),
        ({"holdout": 0.999}, "leaves none to learn from"),
        ({"task": "cluster"}, "must be classify, regress or reconstruct"),
        ({"task": "regress"}, "row 1, column 'target': 'setosa' is not a number"),
        ({"target": [1, 5]}, "of several targets each must have two"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        load_dataset("iris", **options)
