"""A run is called converged only if it did, and otherwise the cause is named."""

import numpy as np
import pytest

from gateprop import train
from gateprop.data import load_dataset
from gateprop.training.verdict import Outcome


def blobs(flipped=False):
    rows = np.random.default_rng(0).normal(size=(400, 2))
    return rows, (rows.sum(axis=1) > 0) != flipped


def checkerboard():
    rows = np.random.default_rng(1).uniform(0, 4, (300, 2))
    return rows, rows.astype(int).sum(axis=1) % 2


def outcome(data, **options):
    return train(data, compare_float=False, **options).outcome


@pytest.fixture(scope="module")
def digits():
    return load_dataset("digits")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, Outcome.CONVERGED),
        ({"delta_bits": 12}, Outcome.CONVERGED),
        ({"delta_bits": 4}, Outcome.FROZEN),
        ({"delta_bits": 6}, Outcome.FROZEN),
        ({"delta_bits": 8}, Outcome.FROZEN),
        ({"weight_bits": 7, "rounding": "nearest"}, Outcome.STUCK),
        ({"dead_zone": 1}, Outcome.STUCK),
        ({"weight_frac": 17}, Outcome.SATURATED),
        ({"rate": 0.01, "decay": 5}, Outcome.DECAYED),
        ({"rate": 0.002}, Outcome.UNFINISHED),
        ({"epochs": 1}, Outcome.UNFINISHED),
        ({"epochs": 0}, Outcome.UNFINISHED),
    ],
    ids=str,
)
def test_the_cause_is_named(digits, options, expected):
    assert outcome(digits, hidden=16, **options) is expected


def test_noise_stalls_and_a_huge_rate_diverges():
    random = np.random.default_rng(4)
    rows = random.normal(size=(4000, 2))
    assert outcome((rows, random.integers(2, size=4000)), epochs=12) is Outcome.STALLED
    assert outcome((rows, rows.prod(axis=1)), rate=2) is Outcome.DIVERGED


def test_a_hard_table_gets_its_extra_epochs_at_the_full_rate():
    table = checkerboard()
    options = {"test": table, "hidden": 24, "epochs": 1500, "compare_float": False}
    long = train(table, **options)
    assert long.fixed.accuracy > 0.9
    plan = long.model.plan
    assert plan.rate_at(1500 - plan.epochs) == plan.rate
    assert plan.rate_at(1500) == pytest.approx(plan.rate / 6) == plan.rate_at(10**6)

    faded = train(table, decay=1, **options)
    assert faded.fixed.accuracy < 0.75
    assert faded.outcome is Outcome.DECAYED


@pytest.mark.parametrize("options", [{}, {"perceptron": True}], ids=str)
@pytest.mark.parametrize("epochs", [0, 1, 2])
def test_a_resumed_run_is_judged_on_its_own_rows(options, epochs):
    first = train(blobs(), **options)
    assert first.converged
    assert outcome(blobs(flipped=True), resume=first.model, epochs=epochs) is Outcome.UNFINISHED


@pytest.mark.parametrize("stop", [8, 150])
def test_a_run_in_two_parts_is_judged_as_the_whole(stop):
    begun = train("iris", epochs=stop - 2).model
    assert outcome("iris", resume=begun, epochs=2) is outcome("iris", epochs=stop)
    assert (outcome("iris", epochs=stop) is Outcome.CONVERGED) == (stop == 150)


def test_a_rate_that_is_too_high_only_for_the_update_delay_is_named():
    rows = np.random.default_rng(0).normal(size=(400, 3))
    table, options = (rows, rows.sum(axis=1)), {"hidden": 0, "epochs": 12, "decay": 0}
    assert outcome(table, rate=0.1, **options) is Outcome.CONVERGED
    assert outcome(table, rate=0.1, update_delay=40, **options) is Outcome.DELAYED
    assert outcome(table, update_delay=40, **options) is Outcome.CONVERGED
    assert outcome(table, rate=2, update_delay=40, **options) is not Outcome.DELAYED
