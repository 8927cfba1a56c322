import numpy as np
import pytest

import gateprop
from gateprop.golden.network.learner import FixedLearner
from gateprop.report.layer_study import replay, study_layers, table_error
from gateprop.training import prepare, raw_examples


def study(**options):
    return study_layers(gateprop.train("iris", epochs=5, hidden=5, rate=0.125, **options))


def test_a_replay_moves_the_weights_as_training_does():
    start = prepare("iris", hidden=[5, 4], weight_bits=8)
    model, rows, order = start.model, start.dataset.train, np.arange(50)
    learner = FixedLearner(model.network, model.state)
    learner.learn(*raw_examples(model, rows), order, 0.1)
    after = model.with_state(learner.state).real_weights
    replays = replay(model, model.state, 0.1, rows, order)
    for layer, old, new in zip(replays, model.real_weights, after, strict=True):
        assert np.array_equal(layer.moved, new - old)
        assert np.array_equal(layer.sums[0], layer.inputs[0] @ old)


def test_weights_that_hold_every_update_lose_none():
    for layer in study(weight_bits=32, weight_frac=27, delta_bits=12):
        assert (layer.last.lost_updates, layer.last.update_error) == (0, 0)


def test_dither_loses_updates_like_nearest_but_makes_up_for_them():
    dither, nearest = (study(weight_bits=8, rounding=how)[0].first for how in ("dither", "nearest"))
    assert min(dither.lost_updates, nearest.lost_updates) > 0.5
    assert dither.update_error < nearest.update_error


def test_narrow_deltas_round_to_zero():
    wide, narrow = (study(delta_bits=bits)[0].last.zero_deltas for bits in (16, 4))
    assert wide < 0.2 < 0.9 < narrow


def test_the_error_against_float_follows_the_activations_last_place():
    for frac in (3, 8):
        assert 0.1 < study(activation_frac=frac)[0].output_error * 2**frac < 1


def test_saturations_are_counted_by_layer_and_kind():
    counts = [layer.saturations for layer in study(weight_frac=16)]
    assert all(count["weight"] > 0 and count["output"] == 0 for count in counts)


@pytest.mark.parametrize(
    ("activation", "function"), [("sigmoid", lambda z: 1 / (1 + np.exp(-z))), ("tanh", np.tanh)]
)
def test_the_table_is_drawn_from_end_to_end(activation, function):
    network = prepare("iris", activation=activation).model.network
    stage = network.stages[0]
    sums, table, true = table_error(network, stage)
    assert np.allclose(true, function(sums))
    assert (table[0], table[-1]) == (stage.activation.low, 1)
    assert 0.5 < np.abs(table - true).max() * stage.output.one < 1
