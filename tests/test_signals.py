"""Training on signals, and following them with `adapt`."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits

import gateprop
from gateprop import verification
from gateprop.adapting.loop_health import Health
from gateprop.adapting.running_sums import RunningSums
from gateprop.golden.learning.row_order import epoch_order
from gateprop.golden.network.front_end import FrontEnd, to_words
from tests.signals import channel, echo, sensors

CHANNEL = channel(22_000, 2000)
TRAINING, LIVE = CHANNEL[:2000], CHANNEL[2000:]
EQUALISER = {"target": "symbol", "task": "regress", "taps": 5, "lag": 2, "raw_inputs": True}


@pytest.fixture(scope="module")
def equaliser():
    return gateprop.train(TRAINING, **EQUALISER).model


@pytest.fixture(scope="module")
def detector():
    return gateprop.train(sensors(2000, 2000), task="reconstruct").model


def follow(model, data, **options):
    parts = []
    result = gateprop.adapt(model, data, answers=parts.append, **{"check": False} | options)
    return result, np.concatenate(parts)


def last_errors(result):
    return result.summary()["running"][-1]


def test_an_equaliser_follows_a_drifting_channel_on_its_own_decisions(equaliser):
    result, answers = follow(equaliser, LIVE, decide_after=0)
    errors = last_errors(result)
    assert errors["fixed"] < 0.002 < 0.1 < errors["frozen"]
    assert abs(errors["fixed"] - errors["float"]) < 0.002
    assert result.health is Health.TRACKING
    symbols = np.clip(2 * np.floor(answers / 2) + 1, -3, 3)
    wrong = symbols[4:] != LIVE["symbol"].to_numpy()[2:-2]
    assert result.summary()["error_rate"]["fixed"] == pytest.approx(wrong.mean())

    blind, same = follow(equaliser, LIVE[["adc"]], decide_after=0)
    assert np.array_equal(same, answers)
    assert (blind.health, blind.summary()["adapting"]["against"]) == (Health.TRACKING, "decisions")


def test_each_row_is_answered_before_it_is_learned_from(equaliser):
    rows = LIVE[:40]
    answers = follow(equaliser, rows, rate=0.1)[1]
    for row in (4, 5, 39):
        so_far = follow(equaliser, rows[:row], rate=0.1)[0].model if row > 4 else equaliser
        assert answers[row] == so_far.predict(rows)[row]
    assert np.array_equal(follow(equaliser, rows, rate=0)[1], equaliser.predict(rows))


def test_an_adapted_model_keeps_the_rate_that_it_followed_at(equaliser):
    result = follow(equaliser, LIVE[:100])[0]
    assert result.model.rate == result.rate != equaliser.rate


def test_rows_without_a_target_are_answered_and_not_learned_from(equaliser):
    pilots = LIVE[:100].with_columns(pl.when(pl.int_range(100) % 10 == 0).then("symbol"))
    result, answers = follow(equaliser, pilots)
    assert (len(answers), result.learned) == (100, 9)
    assert result.model.state.step == equaliser.state.step + 9


def test_the_chip_makes_the_words_that_the_model_was_trained_on(equaliser):
    network, codes = equaliser.network, np.arange(-5000, 9000)[:, None]
    port = 1 << (network.front_end.code_bits - 1)
    on_chip = to_words(codes.clip(-port, port - 1), network.front_end.inputs, network.input)[0]
    assert np.array_equal(on_chip, network.input.quantize(equaliser.read_inputs(codes)[:, -1:]))


def test_a_linear_path_lets_the_network_find_what_a_line_leaves():
    def cancelled(**options):
        return -gateprop.train(echo(6000), taps=4, **options).fixed.nmse_db

    line, alone, both = cancelled(hidden=0), cancelled(linear_path=False), cancelled()
    assert 28 < line < 33
    assert both > max(line + 12, alone + 2)


def test_a_linear_path_is_left_out_where_no_line_fits():
    sent = echo(3000)["sent"]
    model = gateprop.train(pl.DataFrame({"x": sent, "y": sent**2}), taps=2, epochs=1).model
    assert model.network.linear is None
    with pytest.raises(gateprop.InputError, match="for a regression"):
        gateprop.train("iris", linear_path=True)


def test_with_no_hidden_layer_it_is_an_lms_filter():
    table, rate = echo(400), 0.0625
    model = gateprop.train(table, taps=3, hidden=0, linear_path=False, epochs=0).model
    encoding, (weights,) = model.encoding, model.real_weights
    wanted = (table["heard"].to_numpy() - encoding.target_offset) * encoding.target_scale
    for window, target in zip(model.read_inputs(table)[2:], wanted[2:], strict=True):
        x = np.r_[1, window][:, None]
        weights = weights + rate * (target - x.T @ weights) * x
    np.testing.assert_allclose(
        follow(model, table, rate=rate)[0].model.real_weights[0], weights, atol=0.004
    )


def test_a_model_for_signals_survives_its_file(equaliser, detector, tmp_path):
    for model in (equaliser, detector):
        model.save(tmp_path / "model")
        loaded = gateprop.Model.load(tmp_path / "model")
        assert (loaded.network, loaded.encoding) == (model.network, model.encoding)
        assert loaded.state.weights_sha256 == model.state.weights_sha256


def test_windows_are_shuffled_in_stretches():
    order = epoch_order(seed=1, epoch=0, rows=1000, taps=7)
    assert sorted(order) == list(range(1000)) != order.tolist()
    assert np.count_nonzero(np.diff(order) != 1) < 1000 / 7


def test_the_gate_keeps_a_lasting_fault_from_being_learned(detector):
    fault = slice(5000, 6000)
    table, limit = sensors(8000, 0, fault, seed=1), detector.fault_score
    gated, scores = follow(detector, table)
    assert (scores[fault] > limit).mean() > 0.99
    assert (np.delete(scores, fault) > limit).mean() < 0.03
    assert gated.faults == np.count_nonzero(scores > limit)
    assert (follow(detector, table, fault_score=0)[1][fault] > limit).mean() < 0.3
    assert (detector.predict(table)[7000:] > limit).mean() > 0.3  # The drift alone, if frozen.


def test_frozen_layers_keep_their_weights_and_the_last_one_makes_up_for_a_drift():
    inputs, labels = load_digits(return_X_y=True)
    model = gateprop.train((inputs[:1000], labels[:1000]), hidden=32, holdout=0).model
    drifted = 0.5 * inputs + 6 * np.random.default_rng(0).random(64)
    rows, test = (drifted[1000:1300], labels[1000:1300]), (drifted[1300:], labels[1300:])
    every, last = (gateprop.train(rows, resume=model, test=test, freeze=n) for n in (0, 1))
    assert last.fixed.accuracy > max(
        every.fixed.accuracy - 0.02, np.mean(model.predict(test[0]) == test[1])
    )
    for tuned in (last.model, follow(model, rows, freeze=1)[0].model):
        kept = map(np.array_equal, tuned.state.weights, model.state.weights)
        assert list(kept) == [True, False]


def test_units_spread_over_the_range_follow_a_changing_curve_sooner():
    x = np.random.default_rng(0).uniform(-1, 1, 1200)
    table = pl.DataFrame({"x": x, "y": np.sin(5 * x * np.repeat([1, -0.6], 600))})

    def error(init):
        model = gateprop.train(table, hidden=8, init=init, epochs=0).model
        return follow(model, table, rate=0.1)[0].summary()["nmse_db"]["fixed"]

    assert error("spread") < error("glorot") - 3


def test_a_loop_that_fails_says_how(equaliser, detector):
    assert follow(equaliser, LIVE, rate=1.9)[0].health is Health.DIVERGED
    jump = LIVE[:6000].with_columns(pl.col("adc") // 3 + 2200)
    for data in (jump, jump[["adc"]]):
        assert follow(equaliser, data, decide_after=0)[0].health is Health.LOCKED
    assert follow(equaliser, jump, decide_after=3000)[0].health is Health.TRACKING
    broken = sensors(2000, 2000, slice(1000, None))
    assert follow(detector, broken)[0].health is Health.GATED


def test_a_failed_loop_does_not_replace_the_model_that_it_started_from(equaliser, tmp_path):
    equaliser.save(path := tmp_path / "model.safetensors")
    before = path.read_bytes()
    result = gateprop.adapt(path, LIVE[:3000], path, rate=1.9, check=False)
    assert path.read_bytes() == before
    assert "as the loop failed" in result.notes[-1]


def test_the_two_commands(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TRAINING[:300].write_csv("training.csv")
    LIVE[:900].write_csv("live.csv")
    options = "--target symbol --task regress --taps 3 --lag 1 --raw-inputs --hidden 2 --epochs 8"
    assert cli("run", "training.csv", *options.split(), "-o", "out")[0] == 0
    command = "adapt out/model.safetensors live.csv --decide-after 300 -o new.safetensors"
    status, out, _ = cli(*command.split(), "--answers", "answers.txt", "--stall", 0.2, "--json")
    found, adapted = json.loads(out), gateprop.Model.load("new.safetensors")
    assert (status, found["lockstep"]["mismatches"], found["lockstep"]["share"]) == (0, 0, 1)
    assert found["lockstep"]["weights_sha256"] == adapted.state.weights_sha256
    assert found["rows"] == {"answered": 900, "learned": 898}
    assert set(found["error_rate"]) == {"fixed", "float", "frozen", "lms"}
    assert len(np.loadtxt("answers.txt")) == 900
    assert (tmp_path / "new.png").read_bytes().startswith(b"\x89PNG")
    assert "rows 0 to 179" in cli(*command.split(), "--no-check")[1]

    for wrong, message in [
        (("--answers", "live.csv"), "it is an input"),
        (("--freeze", 2), "0 to 1 layers"),
        (("--rate", 100), "rate must be below"),
        (("--fault-score", 1), "is for --task reconstruct"),
        (("--plot", "plot.txt"), "ends in one of .png"),
    ]:
        status, out, err = cli(*command.split(), *wrong)
        assert (status, out, err.count("\n")) == (2, "", 1)
        assert message in err


@pytest.mark.parametrize("core", [{}, {"interval": 4}])
def test_a_long_recording_is_checked_at_its_start_and_its_end(core, monkeypatch):
    monkeypatch.setitem(verification._BUDGETS, "cxxrtl", 100_000)
    model = gateprop.train(TRAINING[:300], **EQUALISER | {"taps": 3, "lag": 1}, hidden=2).model
    result = gateprop.adapt(model, LIVE[:9000], decide_after=0, **core)
    assert result.passed
    assert 0 < result.share_checked < 0.9
    unchecked = gateprop.adapt(model, LIVE[:9000], decide_after=0, check=False, **core)
    assert unchecked.model.state.weights_sha256 == result.model.state.weights_sha256


def test_an_estimator_adapts_as_the_function_does():
    options = {"taps": 5, "lag": 2, "raw_inputs": True}
    estimator = gateprop.MLPRegressor(**options).fit(TRAINING[["adc"]], TRAINING["symbol"])
    expected, answers = follow(estimator.model_, LIVE[["adc"]], decide_after=0)
    assert np.array_equal(estimator.adapt(LIVE[["adc"]], decide_after=0), answers)
    assert estimator.model_.state.weights_sha256 == expected.model.state.weights_sha256

    inputs, labels = load_digits(return_X_y=True)
    classifier = gateprop.MLPClassifier().fit(inputs[:900], labels[:900])
    dim = 0.4 * inputs[900:] + 5
    frozen = classifier.score(dim, labels[900:])
    assert np.mean(classifier.adapt(dim, labels[900:]) == labels[900:]) > frozen + 0.03


def test_quantities_cannot_be_decided():
    model = gateprop.train(echo(200), taps=2, epochs=1).model
    with pytest.raises(gateprop.InputError, match="--decide-after needs classes"):
        gateprop.adapt(model, echo(200), decide_after=0)
    with pytest.raises(gateprop.InputError, match="do not fit"):
        replace(model, network=replace(model.network, front_end=FrontEnd()))


@given(st.lists(st.integers(1, 3000), min_size=1, max_size=8))
def test_running_sums_lose_nothing_when_their_bins_merge(lengths):
    values, sums = np.random.default_rng(0).integers(9, size=sum(lengths)), RunningSums()
    for some in np.split(values, np.cumsum(lengths)[:-1]):
        sums.add(len(some), {"value": some})
    parts = sums.parts(7)
    assert [row for part in parts for row in part] == list(range(len(values)))
    assert [sums.total("value", part) for part in parts] == [values[part].sum() for part in parts]
