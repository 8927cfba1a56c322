"""Default settings learn, on gates, pictures and awkward tables, and say truly how it went."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_digits, make_friedman1

from gateprop import train
from gateprop.data import load_dataset
from gateprop.defaults.choices import Recipe
from gateprop.defaults.new_network import design
from gateprop.defaults.table_facts import TableFacts
from gateprop.golden.network.learner import raw_rate
from gateprop.training import prepare
from gateprop.training.verdict import Outcome


def truth_table(inputs, function):
    rows = np.array(list(itertools.product((0, 1), repeat=inputs)))
    return load_dataset((rows, np.array([function(row) for row in rows], int)))


def runs(dataset, seeds, **options):
    return [train(dataset, seed=seed, compare_float=False, **options) for seed in range(seeds)]


@pytest.fixture(scope="module")
def digits():
    return load_dataset("digits")


@pytest.mark.parametrize("bipolar", [False, True])
@pytest.mark.parametrize("gate", ["and", "or", "nand"])
def test_the_perceptron_learns_a_gate_from_every_seed(gate, bipolar):
    for run in runs(load_dataset(gate, bipolar=bipolar), 200, perceptron=True, bipolar=bipolar):
        assert run.converged
        assert run.fixed.accuracy == 1


def test_the_perceptron_has_room_for_a_wide_and_at_rate_one():
    for run in runs(truth_table(10, all), 3, perceptron=True, rate=1):
        assert (run.converged, run.fixed.accuracy, run.saturations.sum()) == (True, 1, 0)


def test_a_perceptron_without_room_says_so_and_more_bits_cure_it():
    table = truth_table(10, all)
    assert runs(table, 1, perceptron=True, rate=1, weight_bits=4)[0].outcome is Outcome.SATURATED
    assert runs(table, 1, perceptron=True, rate=1, weight_bits=8)[0].converged


@pytest.mark.parametrize("bipolar", [False, True])
@pytest.mark.parametrize("epochs", [None, 100])
def test_the_perceptron_reports_that_xor_does_not_converge(bipolar, epochs):
    run = train("xor", perceptron=True, bipolar=bipolar, epochs=epochs)
    assert run.outcome is Outcome.OSCILLATING
    assert run.summary()["training"]["converged"] is False


def noisy_line(noise):
    random = np.random.default_rng(5)
    rows = random.normal(size=(1500, 20))
    sums = rows @ random.normal(size=20)
    return load_dataset((rows, sums + random.normal(0, noise, 1500) > 0), holdout=0.8)


@pytest.mark.parametrize("data", ["xor", "wine", noisy_line(0)], ids=["xor", "wine", "line"])
def test_gates_and_separable_tables_get_the_plain_perceptron_rule(data):
    default, plain = (train(data, perceptron=True, margin=margin) for margin in (None, 0))
    assert default.model.to_bytes() == plain.model.to_bytes()


def test_a_margin_steadies_the_perceptron_where_classes_overlap():
    default, plain = (runs(noisy_line(3), 10, perceptron=True, margin=m) for m in (None, 0))
    assert {run.outcome for run in default} == {Outcome.OSCILLATING}
    default, plain = ([run.fixed.accuracy for run in each] for each in (default, plain))
    assert np.mean(default) > np.mean(plain)
    assert np.std(default) < np.std(plain)


@pytest.mark.parametrize("bipolar", [False, True])
def test_weights_have_room_where_classes_barely_overlap(bipolar):
    run = train("iris", perceptron=True, bipolar=bipolar)
    assert run.model.network.margin
    assert (run.outcome, run.saturations.sum()) == (Outcome.OSCILLATING, 0)


@pytest.mark.parametrize("formats", [{"weight_bits": 2}, {"weight_bits": 5}, {"weight_frac": 20}])
def test_the_default_margin_stays_within_reach_of_narrow_weights(formats):
    network = train(noisy_line(3), perceptron=True, epochs=1, **formats).model.network
    weight = network.layers[0].weight
    assert 0 < network.real_margin < weight.real(weight.highest) / 2


@pytest.mark.parametrize(
    ("data", "options", "frac"),
    [
        ("iris", {}, 10),
        ("iris", {"activation": "relu"}, 8),
        ("iris", {"activation_frac": 6}, 6),
        ("iris", {"perceptron": True}, 8),
        ("digits", {}, 8),
        ("xor", {"bipolar": True}, 8),
    ],
)
def test_measurements_get_finer_signals_and_layers_share_a_binary_point(data, options, frac):
    network = train(data, epochs=0, **options).model.network
    assert {network.input.frac, *(layer.output.frac for layer in network.layers)} == {frac}


@pytest.mark.parametrize(("hidden", "seeds"), [(None, 50), (2, 20), (3, 20), (4, 20)])
def test_backpropagation_learns_xor(hidden, seeds):
    results = runs(load_dataset("xor"), seeds, hidden=hidden)
    assert sum(run.converged for run in results) >= 0.95 * seeds
    assert all(run.converged == (run.fixed.accuracy == 1) for run in results)


def test_backpropagation_says_when_it_has_not_learned_xor():
    assert train("xor", hidden=1, epochs=1500).outcome is Outcome.STALLED
    assert train("xor", epochs=2).outcome is Outcome.UNFINISHED


@pytest.mark.parametrize("inputs", [4, 6])
def test_parity_is_learned(inputs):
    assert runs(truth_table(inputs, lambda row: row.sum() % 2), 1)[0].converged


def test_digits_keeps_up_with_float_at_16_and_at_8_bits(digits):
    wide = [train(digits, hidden=32, seed=seed) for seed in range(5)]
    reference = np.mean([run.float.accuracy for run in wide])
    assert np.mean([run.fixed.accuracy for run in wide]) >= max(0.975, reference - 0.003)
    assert all(run.converged for run in wide)
    assert len(wide[0].epochs) * len(digits.train) <= 100_000
    narrow = runs(digits, 5, hidden=32, weight_bits=8)
    assert np.mean([run.fixed.accuracy for run in narrow]) >= reference - 0.005


@pytest.mark.parametrize(
    "options",
    [
        {"hidden": (16, 16, 16, 16)},
        {"hidden": (16, 16, 16), "activation": "relu"},
        {"hidden": 16, "loss": "squared"},
        {"hidden": 16, "bipolar": True},
        {"hidden": ()},
    ],
    ids=str,
)
def test_other_networks_learn_digits_at_their_own_default_rate(digits, options):
    assert runs(digits, 1, **options)[0].fixed.accuracy > 0.95


@pytest.mark.parametrize("name", ["iris", "wine", "cancer"])
def test_small_tables_converge(name):
    run = train(name, compare_float=False)
    assert run.converged
    assert run.fixed.accuracy > 0.95


def test_pictures_and_sparse_columns_keep_their_zeros():
    random = np.random.default_rng(0)
    small, labels = load_digits(return_X_y=True)
    pictures = np.pad(
        np.kron(small.reshape(-1, 8, 8), np.full((3, 3), 15)), [(0, 0), (2, 2), (2, 2)]
    )
    counts = random.poisson(0.1, (len(labels), 8)) * 10.0 ** np.arange(8)
    for rows in (small, pictures.reshape(-1, 784).astype(np.uint8), counts):
        inputs = load_dataset((rows, labels), holdout=0).train.inputs
        assert np.array_equal(inputs == 0, rows == 0)


def regression_table(kind):
    random = np.random.default_rng(1)
    if kind == "curved":
        return make_friedman1(600, 5, random_state=0)
    if kind == "heavy tails":
        rows = random.lognormal(0, 1.5, (1000, 6))
        return rows, rows.sum(axis=1)
    if kind == "one input":
        rows = random.uniform(-1, 1, (200, 1))
        return rows, np.sin(3 * rows[:, 0])
    common = random.normal(size=(200, 1))  # Columns that move together are the hardest on a rate.
    return common + 0.3 * random.normal(size=(200, 200)), common[:, 0]


@pytest.mark.parametrize("activation", ["tanh", "relu"])
@pytest.mark.parametrize("kind", ["curved", "heavy tails", "one input", "many inputs"])
def test_regression_does_not_diverge(kind, activation):
    run = train(regression_table(kind), activation=activation, hidden=16)
    assert min(run.fixed.r2, run.float.r2) > 0.8
    assert run.converged


def test_a_tiny_table_is_learned():
    rows = np.array([[1.0, 5.0], [2.0, 3.0], [3.0, 4.5], [7.0, 4.0], [8.0, 5.5], [9.0, 2.5]])
    table = rows, list("aaabbb")
    assert train(table, test=table).fixed.accuracy == 1


def test_a_table_of_1000_columns_is_learned():
    random = np.random.default_rng(2)
    labels = np.arange(200) % 2
    rows = 50 + random.normal(size=(200, 1000)) + 0.3 * labels[:, None]
    assert runs((rows, labels), 1, hidden=16)[0].fixed.accuracy > 0.95


def test_a_long_table_gets_few_epochs_and_room_for_its_weights():
    rows = np.random.default_rng(3).normal(size=(300_000, 2))
    run = train((rows, rows.prod(axis=1) > 0), hidden=8, holdout=0.05)
    assert (len(run.epochs), run.converged) == (4, True)
    assert run.fixed.accuracy > max(0.97, run.float.accuracy - 0.005)  # Its weights grow past 8.


@pytest.mark.parametrize("form", ["tested apart", "repeated", "rows missing", "other values"])
def test_a_truth_table_is_known_by_its_rows(form):
    rows = np.array(list(itertools.product((0, 1), repeat=5)))
    labels = rows.sum(axis=1) % 2
    table, options = {
        "tested apart": ((rows, labels), {"test": (rows[:9], labels[:9])}),
        "repeated": ((np.tile(rows, (6, 1)), np.tile(labels, 6)), {}),
        "rows missing": ((rows[3:], labels[3:]), {"test": (rows[3:], labels[3:])}),
        "other values": ((5 * rows - 2, labels), {"test": (5 * rows - 2, labels)}),
    }[form]
    run = train(table, compare_float=False, **options)
    assert (run.converged, run.fixed.accuracy) == (True, 1)


def test_binary_columns_with_noisy_labels_are_no_truth_table():
    random = np.random.default_rng(0)
    rows = random.integers(2, size=(300, 3))
    run = train((rows, rows[:, 0] ^ (random.random(300) < 0.1)), compare_float=False)
    assert (run.converged, run.model.plan.goal) == (True, 0)


@pytest.mark.parametrize(
    ("inputs", "function", "options"),
    [
        (2, lambda row: row[0] == row[1], {"hidden": 2, "bipolar": True}),
        (2, lambda row: row[0] != row[1], {"hidden": 2, "activation": "relu"}),
        (2, lambda row: (row[0] ^ row[1], row[0] & row[1]), {"hidden": 2}),
        (3, lambda row: row.sum() % 2, {"hidden": 3}),
    ],
    ids=["xnor", "relu", "half adder", "parity"],
)
def test_the_smallest_networks_get_past_local_minima(inputs, function, options):
    assert all(run.converged for run in runs(truth_table(inputs, function), 4, **options))


def test_a_short_noisy_table_gets_a_gentler_rate_and_predicts_better():
    random = np.random.default_rng(6)
    rows = random.normal(size=(2150, 10))
    values = rows[:, 0] - rows[:, 1] + random.normal(size=2150)
    for targets, measure in ((values, "r2"), (values > 0, "accuracy")):
        dataset = load_dataset((rows[:150], targets[:150]), test=(rows[150:], targets[150:]))
        usual = prepare(dataset, rehearse=False).model.plan.rate
        chosen, unchosen = (runs(dataset, 1, rate=rate)[0] for rate in (None, usual))
        assert chosen.model.plan.rate < usual / 7
        assert getattr(chosen.fixed, measure) > getattr(unchosen.fixed, measure) + 0.02


def test_classes_get_a_dead_zone_and_quantities_none(digits):
    default, without = (runs(digits, 1, dead_zone=zone)[0].model for zone in (None, 0))
    assert default.network.dead_zone == default.network.layers[-1].output.one / 16
    assert default.history[-1].corrections < 0.5 * without.history[-1].corrections
    assert not train(regression_table("curved"), epochs=0).model.network.dead_zone


@pytest.mark.parametrize(
    ("name", "released"), [("iris", "6cdfcc98ce52"), ("digits", "bdce46cddb9a")]
)
def test_with_no_dead_zone_the_weights_are_those_of_the_first_release(name, released):
    model = train(name, dead_zone=0, compare_float=False).model
    assert model.state.weights_sha256.startswith(released)


@pytest.mark.parametrize("options", [{"hidden": 3, "rate": 0.1}, {"perceptron": True}])
def test_targets_too_many_to_hold_at_once_give_the_same_weights(monkeypatch, options):
    whole = train("wine", epochs=3, **options)
    monkeypatch.setattr("gateprop.data.examples.BLOCK_TARGETS", 50)
    parts = train("wine", epochs=3, **options)
    assert parts.model.state.weights_sha256 == whole.model.state.weights_sha256
    assert (parts.fixed, parts.float) == (whole.fixed, whole.float)
    assert np.array(parts.model.history) == pytest.approx(np.array(whole.model.history))
    assert "targets" not in vars(parts.dataset.train)


@pytest.mark.parametrize("options", [{}, {"perceptron": True}])
def test_resumed_training_equals_training_straight_through(options):
    whole = train("iris", epochs=30, **options).model
    resumed = train("iris", epochs=19, resume=train("iris", epochs=11, **options).model).model
    assert resumed.to_bytes() == whole.to_bytes()


@settings(max_examples=60)
@given(
    rows=st.integers(1, 10**7),
    inputs=st.integers(1, 5000),
    outputs=st.integers(1, 100),
    peak=st.floats(0, 3000),
    regression=st.booleans(),
    activation=st.sampled_from([None, "tanh", "relu", "linear"]),
    hidden=st.sampled_from([None, (), (8, 8, 8, 8), 256]),
)
def test_default_formats_fit_a_16_by_16_multiplier(
    rows, inputs, outputs, peak, regression, activation, hidden
):
    problem = TableFacts(
        rows=rows,
        inputs=inputs,
        outputs=outputs,
        input_peak=peak,
        input_energy=inputs / 4,
        peak_energy=inputs / 4 + peak**2,
        target_peak=1,
        regression=regression,
        truth_table=False,
        measured=peak > 1,
        overlapping=False,
    )
    problem = replace(problem, target_peak=peak) if regression else problem
    network, plan = design(Recipe(hidden=hidden, activation=activation), problem)
    assert network.sample_bits <= 15
    words = [fmt for layer in network.layers for fmt in (layer.weight, layer.output, layer.delta)]
    assert max(fmt.width for fmt in (*words, network.rate)) <= 16
    assert raw_rate(network, plan.rate_at(plan.epochs - 1)) >= 100  # It decays in fine steps.
