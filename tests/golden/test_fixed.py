"""The bit-exact model, held to the float reference and to docs/arithmetic.md."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateprop.errors import InputError
from gateprop.golden.network import many_rows
from gateprop.golden.network.answers import winning_class
from gateprop.golden.network.layers import LinearPath
from gateprop.golden.network.learner import FixedLearner
from gateprop.golden.network.reference import FloatLearner
from gateprop.golden.network.shape import Activation, Loss, Rounding
from gateprop.golden.network.state import State
from gateprop.golden.numbers import dither
from gateprop.golden.numbers.formats import Format
from tests.designs import make_network, random_samples, random_state
from tests.golden import by_the_book

UNITS = [activation for activation in Activation if not activation.is_threshold]
HALVES = slice(5), slice(5, None)


def learn(network, state, samples, rate=0.5):
    learner = FixedLearner(network, state)
    inputs = learner.encode_inputs(network.input.real(samples.inputs))
    targets = learner.encode_targets(network.layers[-1].output.real(samples.targets))
    learner.learn(inputs, targets, np.arange(len(inputs)), rate)
    learner.settle()
    return learner


@st.composite
def networks(draw):
    def sometimes(strategy, otherwise):
        return draw(st.just(otherwise) | strategy)

    value_frac = draw(st.integers(2, 12))
    value = Format(value_frac + draw(st.integers(2, 4)), value_frac)
    shape = draw(st.lists(st.integers(1, 9), min_size=2, max_size=4))
    output = draw(st.sampled_from([*Activation, *[Activation.LINEAR] * 4]))
    weights = st.builds(Format, st.integers(4, 16), st.integers(0, 16))
    paths = st.builds(
        LinearPath, weight=weights, gain_shift=st.integers(0, 6), rate_shift=st.integers(-3, 3)
    )
    some_levels = st.sets(st.integers(-value.one, value.one), min_size=1, max_size=5)
    network = make_network(
        *shape,
        hidden=draw(st.sampled_from(UNITS)),
        output=output,
        weight=draw(weights),
        value=value,
        delta=Format(draw(st.integers(6, 16)), draw(st.integers(2, 5))),
        loss=draw(st.sampled_from(list(Loss))),
        rounding=draw(st.sampled_from(list(Rounding))),
        bias=draw(st.booleans()),
        margin=draw(st.integers(0, 30)) * output.is_threshold,
        dead_zone=sometimes(st.integers(0, value.one), 0),
        frozen=draw(st.integers(0, len(shape) - 2)),
        power_of_two_deltas=draw(st.booleans()),
        update_delay=sometimes(st.integers(1, 14), 0),
        linear=draw(paths) if output is Activation.LINEAR and len(shape) > 2 else None,
        levels=tuple(sorted(sometimes(some_levels, ()))),
    )
    layers = [
        replace(layer, parameter=sometimes(st.floats(0.01, 1), None))
        if layer.activation.traits.parameter
        else layer
        for layer in network.layers
    ]
    return replace(network, layers=tuple(layers))


@settings(max_examples=200)
@given(networks())
def test_learning_is_as_the_docs_state_it(network):
    state, samples = random_state(network, spread=1), random_samples(network, 12)
    learner = learn(network, state, samples)
    weights = [matrix.tolist() for matrix in state.weights]
    rows = zip(samples.inputs.tolist(), samples.targets.tolist(), strict=True)
    by_the_book.learn(network, weights, rows, network.rate.one // 2, state.seed, state.step)
    assert [matrix.tolist() for matrix in learner.weights] == weights

    sums, outputs = learner.infer(samples.inputs)
    last_layers = [by_the_book.forward(network, weights, x)[-1] for x in samples.inputs.tolist()]
    assert list(zip(sums.tolist(), outputs.tolist(), strict=True)) == last_layers
    sums, outputs = learner.infer(np.tile(samples.inputs, (3, 1))[:35])  # So many go as a batch.
    assert list(zip(sums.tolist(), outputs.tolist(), strict=True)) == (3 * last_layers)[:35]


@settings(max_examples=100)
@given(networks(), st.lists(st.booleans(), min_size=12, max_size=12))
def test_following_answers_each_row_before_it_learns_from_it(network, deciding):
    state, samples = random_state(network, spread=0.5), random_samples(network, 12)
    learner = FixedLearner(network, state)
    inputs, targets = samples.inputs.astype(np.int16), samples.targets.astype(np.int16)
    lessons = np.where(deciding, many_rows.DECIDED_TARGETS, many_rows.GIVEN_TARGETS)
    parts = [learner.follow(inputs[at], targets[at], lessons[at], 0.5)[1] for at in HALVES]
    learner.settle()

    weights = [matrix.tolist() for matrix in state.weights]
    given = [None if own else t for own, t in zip(deciding, targets.tolist(), strict=True)]
    rows, rate = zip(inputs.tolist(), given, strict=True), network.rate.one // 2
    answers = by_the_book.learn(network, weights, rows, rate, state.seed, state.step)
    assert np.vstack(parts).tolist() == answers
    assert [matrix.tolist() for matrix in learner.weights] == weights


def test_a_sample_that_scores_as_a_fault_is_not_learned_from():
    network = make_network(3, 2, 3, output=Activation.LINEAR, reconstruct=True)
    state, row = random_state(network, spread=0.05), np.array([[200, -100, 50]], np.int16)
    score = int(np.square(row - FixedLearner(network, state).infer(row)[1]).sum())

    def learned(fault_score):
        learner = FixedLearner(replace(network, fault_score=fault_score), state)
        learner.learn(row, row, np.arange(1), 0.25)
        return learner.state.weights_sha256 != state.weights_sha256

    assert [learned(limit) for limit in (0, score - 1, score)] == [True, False, True]


def test_each_row_may_have_its_own_rate():
    network = make_network(4, 3, 2)
    state, samples = random_state(network), random_samples(network, 3)
    inputs, targets = samples.inputs.astype(np.int16), samples.targets.astype(np.int16)
    at_once, one_by_one = FixedLearner(network, state), FixedLearner(network, state)
    rates, order = np.array([0.5, 0, 0.125]), np.array([2, 0, 1])
    at_once.learn(inputs, targets, order, rates)
    for row in order:
        one_by_one.learn(inputs, targets, np.array([row]), rates[row])
    assert at_once.state.weights_sha256 == one_by_one.state.weights_sha256 != state.weights_sha256


WITH_A_LINEAR_PATH = {
    "output": Activation.LINEAR,
    "linear": LinearPath(weight=Format(28, 24), gain_shift=1, rate_shift=2),
}


@pytest.mark.parametrize(
    "options",
    [
        *({"hidden": hidden, "loss": loss} for hidden in UNITS for loss in Loss),
        WITH_A_LINEAR_PATH,
    ],
)
def test_wide_words_follow_the_float_reference(options):
    wide = {"weight": Format(28, 24), "value": Format(20, 16), "delta": Format(26, 24)}
    network = make_network(6, 5, 4, 3, **wide | options)
    state, samples = random_state(network, spread=0.1), random_samples(network, 40)
    start = tuple(matrix / 2**24 for matrix in state.weights)
    reference = FloatLearner(network, start)
    reference.learn(samples.inputs / 2**16, samples.targets / 2**16, np.arange(40), 0.125)
    learned = learn(network, state, samples, 0.125).weights
    for first, ours, real in zip(start, learned, reference.weights, strict=True):
        assert np.abs(ours / 2**24 - real).max() < 2e-4 < 0.1 * np.abs(first - real).max()


def test_dither_keeps_updates_that_rounding_to_nearest_loses():
    """Each update is a sixteenth of a weight's last place, so 4,096 of them should add 256."""

    def moved(rounding):
        formats = {"weight": Format(16, 0), "rounding": rounding}
        network = make_network(1, 1, output=Activation.STEP, bias=False, **formats)
        learner = FixedLearner(network, State((np.array([[0], [-1000]]),)))
        ones = learner.encode_inputs(np.ones((1, 1)))
        learner.learn(ones, ones, np.zeros(4096, int), 1 / 16)
        return learner.weights[0][1, 0] + 1000

    assert moved(Rounding.NEAREST) == moved(Rounding.TRUNCATE) == 0
    assert abs(moved(Rounding.DITHER) - 256) < 4 * np.sqrt(256)


@pytest.mark.parametrize("seed", [0, 1, 2**32 - 1])
def test_step_keys_are_uniform_and_unrelated(seed):
    keys = np.array([dither.step_key(seed, step) for step in range(40_000)])
    counts = np.bincount(keys >> 10, minlength=64)
    assert np.square(counts - 625).sum() / 625 < 110  # Chi-squared with 63 degrees of freedom.
    for lag in (1, 2, 4, 1257):
        assert abs(np.corrcoef(keys[lag:], keys[:-lag])[0, 1]) < 0.02


def test_the_winner_is_the_first_largest_sum():
    assert winning_class(np.array([-5, 9, 9, 8]), 4) == 1
    assert [winning_class(np.array([total]), 1) for total in (-1, 0, 1)] == [0, 1, 1]


def learned_hash():
    network = make_network(9, 6, 3, loss=Loss.SQUARED)
    return learn(network, random_state(network), random_samples(network, 20)).state.weights_sha256


def test_kernels_give_the_same_bits_with_the_compiler_off():
    program = "from tests.golden.test_fixed import learned_hash; print(learned_hash())"
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    plain = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert plain.strip() == learned_hash()


@pytest.mark.parametrize(
    ("shape", "options", "cause"),
    [
        ((4, 0, 2), {}, "a layer has 1 to"),
        ((2000, 2000), {}, "the limit is 2,000,000"),
        ((4, 2), {"value": Format(8, 7)}, "must hold 1"),
        ((4, 2), {"value": Format(20, 17)}, "1 to 16 fractional bits"),
        ((4, 2), {"margin": 3}, "a margin needs"),
    ],
)
def test_impossible_networks_are_refused(shape, options, cause):
    with pytest.raises(InputError, match=cause):
        make_network(*shape, **options)


@pytest.mark.parametrize("weight", [-(2**15), 2**11, 2**15 - 1])
def test_a_batch_is_exact_where_its_sums_pass_32_bits(weight):
    network = make_network(600, 3, value=Format(15, 8))
    learner = FixedLearner(network, State((np.full((601, 3), weight),)))
    rows = np.random.default_rng(0).integers(2**13, 2**14, (20, 600))
    assert learner.infer(rows)[0][:, 0].tolist() == ((rows.sum(axis=1) + 256) * weight).tolist()
