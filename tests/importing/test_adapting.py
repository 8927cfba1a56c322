"""An import goes on learning after a drift, with no rate to choose."""

import numpy as np
import pytest

import gateprop
from gateprop import import_network
from tests.importing.graphs import random_layers


def shifted(images):
    return np.roll(images.reshape(-1, 8, 8), 1, axis=2).reshape(-1, 64)


@pytest.mark.parametrize(("layers", "epochs"), [(0, 10), (2, 10), (0, 2)])
def test_the_default_rate_is_near_the_best_of_a_sweep(digits, digits_mlp, layers, epochs):
    model = import_network(digits_mlp, data=digits[0]).model
    rows = {"data": (shifted(digits[0]), digits[2]), "test": (shifted(digits[1]), digits[3])}
    rows |= {"freeze": layers, "epochs": epochs}
    default = gateprop.train(**rows, resume=model)
    rates = gateprop.train(**rows | {"epochs": 0}, resume=model).model.plan.rate * 2.0 ** np.arange(
        -4, 3
    )
    best = max(gateprop.train(**rows, resume=model, rate=rate).fixed.accuracy for rate in rates)
    assert default.fixed.accuracy >= best - 0.01
    assert not default.saturations.any()
    assert default.fixed.accuracy > digits_mlp.score(*rows["test"]) + 0.3


def test_the_rate_follows_the_rows_and_the_layers_that_learn_unless_one_is_given():
    rows = np.random.RandomState(0).randn(200, 20)
    source = {"source": random_layers((20, 8, 1)), "activations": ["relu", "linear"], "data": rows}
    model = import_network(**source).model

    def rate(model, gain=1, **options):
        data = gain * rows, rows[:, 0]
        return gateprop.train(data, resume=model, epochs=1, **options).start.model.rate

    assert rate(model) == pytest.approx(model.rate, rel=0.2)
    assert rate(model, gain=3) < rate(model) / 5
    assert rate(model, freeze=1) > 1.5 * rate(model)
    assert rate(model, gain=3, rate=0.001) == 0.001
    assert rate(import_network(**source, rate=0.002).model, gain=3) == 0.002
