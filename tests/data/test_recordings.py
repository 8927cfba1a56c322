"""Rows as samples of signals: windows, lags, codes, and reading them a block at a time."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import wavfile

from gateprop.data import blocks, file_bytes, load_dataset, load_inputs
from gateprop.data.excerpts import Recording
from gateprop.errors import InputError
from tests.signals import channel

COUNTS = pl.DataFrame({"x": np.arange(40.0) ** 1.5, "y": 100.5 + np.arange(40) % 23})
EQUALISER = {"target": "symbol", "task": "regress", "taps": 4, "lag": 2, "raw_inputs": True}


def unscaled(dataset, rows):
    encoding = dataset.encoding
    inputs = rows.inputs / encoding.scale + encoding.offset
    return inputs, rows.targets / encoding.target_scale + encoding.target_offset


@settings(max_examples=25)
@given(st.integers(1, 6), st.integers(0, 8))
def test_the_window_that_ends_at_row_n_has_the_target_of_row_n_minus_lag(taps, lag):
    dataset = load_dataset(COUNTS, taps=taps, lag=lag, task="regress")
    train, test = unscaled(dataset, dataset.train), unscaled(dataset, dataset.test)
    inputs, targets = map(np.vstack, zip(train, test, strict=True))
    ends = np.arange(max(taps - 1, lag), 40)
    x, y = COUNTS.to_numpy().T
    np.testing.assert_allclose(inputs, x[ends[:, None] + np.arange(1 - taps, 1)], atol=1e-4)
    np.testing.assert_allclose(targets[:, 0], y[ends - lag], atol=1e-4)


def test_a_lone_signal_is_learned_from_its_own_past(tmp_path):
    days = pl.date_range(pl.date(2020, 1, 1), pl.date(2020, 2, 9), eager=True)
    pl.DataFrame({"day": days, "level": COUNTS["x"]}).write_csv(path := tmp_path / "levels.csv")
    dataset = load_dataset(path, taps=3, holdout=0)
    inputs, targets = unscaled(dataset, dataset.train)
    np.testing.assert_allclose(inputs[:, -1], COUNTS["x"][2:-1], atol=1e-4)
    np.testing.assert_allclose(targets[:, 0], COUNTS["x"][3:], atol=1e-4)
    again = load_dataset(path, encoding=dataset.encoding, holdout=0).train
    assert np.array_equal(again.targets, dataset.train.targets)
    assert np.array_equal(load_inputs(path, dataset.encoding)[0][2:-1], dataset.train.inputs)


def test_raw_inputs_need_only_a_subtraction_and_a_shift():
    encoding = load_dataset(channel(500, 500), **EQUALISER).encoding
    assert encoding.levels == (-3, -1, 1, 3)
    for offset in (encoding.offset, encoding.target_offset):
        assert (offset % 1 == 0).all()
    for scale in (encoding.scale, encoding.target_scale):
        assert (np.log2(scale) % 1 == 0).all()


def test_a_wild_sample_spoils_neither_the_scale_nor_the_windows_that_are_learned():
    table = channel(500, 500)
    clean = load_dataset(table, **EQUALISER)
    spoilt = load_dataset(table.with_columns(table["adc"].scatter(100, 999_999)), **EQUALISER)
    assert spoilt.encoding.scale == clean.encoding.scale
    assert len(spoilt.train) == len(clean.train) - 4
    assert np.abs(spoilt.train.inputs).max() < 2


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (COUNTS[:3], {"taps": 7}, "shorter than its window: it has 3 rows, and needs 7"),
        (COUNTS.with_columns(COUNTS["x"].clone().scatter(4, None)), {"taps": 2}, "row 5, .* a gap"),
        (COUNTS, {"raw_inputs": True}, "row 3, column 'x': 2.828.* is no code"),
        (COUNTS, {"lag": 1}, "needs --taps"),
        (COUNTS, {"taps": 0}, "1 to 65,536 taps"),
        (COUNTS, {"taps": 2, "lag": -1}, "cannot be negative"),
        (COUNTS[["x"]], {"taps": 2, "lag": 1}, "their own targets"),
        (COUNTS[["x"]], {}, "--taps N learns it from its own past"),
    ],
)
def test_what_is_no_signal_is_refused_in_one_line(table, options, message):
    with pytest.raises(InputError, match=message):
        load_dataset(table, **options)


def test_a_recording_that_runs_backward_is_refused(tmp_path):
    days = pl.date_range(pl.date(2020, 1, 1), pl.date(2020, 2, 9), eager=True)
    COUNTS.select(days.reverse().alias("day"), "x", "y").write_csv(tmp_path / "newest_first.csv")
    with pytest.raises(InputError, match="runs backward in time"):
        load_dataset(tmp_path / "newest_first.csv", taps=2)


def test_an_empty_line_in_a_lone_signal_is_a_gap(tmp_path):
    (path := tmp_path / "lone.csv").write_text("level\n1.5\n2.5\n\n4.5\n5.5\n")
    with pytest.raises(InputError, match="row 4: a signal cannot have a gap"):
        load_dataset(path, taps=2)


def excerpted(source, encoding, rows=97):
    parts = list(Recording(source, encoding, need_targets=True).excerpts(rows))
    assert [part.first_row for part in parts] == [0, *np.cumsum(list(map(len, parts)))[:-1]]
    fields = [(p.rows.inputs, p.rows.targets * p.known[:, None], p.known) for p in parts]
    return [np.concatenate(each).tolist() for each in zip(*fields, strict=True)]


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 700)
    monkeypatch.setattr(file_bytes, "HEAD_BYTES", 3000)


@pytest.mark.parametrize("kind", ["csv", "headerless", "title and total", "npy", "wav"])
@pytest.mark.parametrize("own_past", [False, True])
def test_blocks_give_what_the_whole_table_gives(kind, own_past, tmp_path, small_blocks):
    table, path = channel(2000, 2000)[:, : 1 if own_past else 2], tmp_path / "recording"
    encoding = load_dataset(table, **{"taps": 3} if own_past else EQUALISER).encoding
    with path.open("wb") as file:
        if kind == "npy":
            np.save(file, table.to_numpy())
        elif kind == "wav":
            wavfile.write(file, 8000, table.to_numpy().astype(np.int16))
        elif kind == "title and total" and not own_past:
            text = table.write_csv(separator=";", line_terminator="\r\n")
            file.write(f"Bench 3\r\n\r\n{text}Total;0\r\n{' ' * 800}\r\n".encode())
        else:
            table.write_csv(file, include_header=kind != "headerless")
    assert len(list(blocks.read_blocks(path, blocks.Hints()))) > 4
    inputs, targets, known = excerpted(path, encoding)
    assert [inputs, targets, known] == excerpted(table, encoding, rows=5000)
    assert inputs == load_inputs(table, encoding)[0].tolist()
    learned = load_dataset(table, encoding=encoding, holdout=0).train
    assert np.array(targets)[known].tolist() == learned.targets.tolist()


def test_a_fault_in_a_late_block_is_named_by_its_row_in_the_file(tmp_path, small_blocks):
    table = channel(2000, 2000)
    encoding = load_dataset(table, **EQUALISER).encoding
    table.with_columns(table["adc"].scatter(1500, None)).write_csv(tmp_path / "gap.csv")
    with pytest.raises(InputError, match="row 1502, column 'adc': a signal cannot have a gap"):
        excerpted(tmp_path / "gap.csv", encoding)
