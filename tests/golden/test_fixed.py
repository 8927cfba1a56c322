"""The bit-exact model, held to the float reference and to docs/arithmetic.md."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateprop.errors import InputError
from gateprop.golden.network import fixed
from gateprop.golden.network.learner import FixedLearner
from gateprop.golden.network.reference import FloatLearner
from gateprop.golden.network.shape import Activation, Loss, Rounding
from gateprop.golden.network.state import State
from gateprop.golden.numbers import dither
from gateprop.golden.numbers.formats import Format
from tests.designs import make_network, random_samples, random_state
from tests.golden import by_the_book

UNITS = [Activation.SIGMOID, Activation.TANH, Activation.RELU, Activation.LINEAR]


def learn(network, state, samples, rate=0.5):
    learner = FixedLearner(network, state)
    inputs = learner.encode_inputs(network.input.real(samples.inputs))
    targets = learner.encode_targets(network.layers[-1].output.real(samples.targets))
    learner.learn(inputs, targets, np.arange(len(inputs)), rate)
    return learner


@settings(max_examples=60)
@given(st.data())
def test_learning_is_as_the_docs_state_it(data):
    pick = data.draw
    value_frac = pick(st.integers(2, 12))
    network = make_network(
        *pick(st.lists(st.integers(1, 9), min_size=2, max_size=4)),
        hidden=pick(st.sampled_from(UNITS)),
        output=(output := pick(st.sampled_from(list(Activation)))),
        weight=Format(pick(st.integers(4, 16)), pick(st.integers(0, 16))),
        value=Format(value_frac + pick(st.integers(2, 4)), value_frac),
        delta=Format(pick(st.integers(6, 16)), pick(st.integers(2, 5))),
        loss=pick(st.sampled_from(list(Loss))),
        rounding=pick(st.sampled_from(list(Rounding))),
        bias=pick(st.booleans()),
        margin=pick(st.integers(0, 30)) * output.is_threshold,
    )
    state, samples = random_state(network, spread=1), random_samples(network, 12)
    learner = learn(network, state, samples)
    weights = [matrix.tolist() for matrix in state.weights]
    for n, (x, t) in enumerate(zip(samples.inputs.tolist(), samples.targets.tolist(), strict=True)):
        step = (state.step + n) % 2**32
        by_the_book.learn(network, weights, x, t, network.rate.one // 2, state.seed, step)
    assert [matrix.tolist() for matrix in learner.weights] == weights

    sums, outputs = learner.infer(samples.inputs)
    last_layers = [by_the_book.forward(network, weights, x)[-1] for x in samples.inputs.tolist()]
    assert list(zip(sums.tolist(), outputs.tolist(), strict=True)) == last_layers


@pytest.mark.parametrize("loss", list(Loss))
@pytest.mark.parametrize("hidden", UNITS[:3])
def test_wide_words_follow_the_float_reference(hidden, loss):
    wide = {"weight": Format(28, 24), "value": Format(20, 16), "delta": Format(26, 24)}
    network = make_network(6, 5, 4, 3, hidden=hidden, loss=loss, **wide)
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
    assert fixed.winning_class(np.array([-5, 9, 9, 8]), 4) == 1
    assert [fixed.winning_class(np.array([total]), 1) for total in (-1, 0, 1)] == [0, 1, 1]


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
