"""The clocks that the lane core spends on a sample, counted in simulation."""

from dataclasses import replace

import numpy as np
import pytest

from gateprop.errors import InputError
from gateprop.golden.bench.actions import Samples, TargetSource
from gateprop.golden.choose_core import choose_core
from gateprop.golden.network.activations import Activation
from gateprop.golden.network.front_end import FrontEnd
from gateprop.golden.network.layers import LinearPath
from gateprop.golden.network.learner import FixedLearner
from gateprop.golden.numbers.formats import Format
from tests.designs import make_network, random_samples, random_state
from tests.verification.benches import watch


def own_answers(network, state, samples):
    """The same samples, with targets that the network meets exactly."""
    return replace(samples, targets=FixedLearner(network, state).infer(samples.inputs)[1])


def cycles(core, state, samples, simulator="amaranth"):
    return watch(core, state, [samples], simulator).train_cycles


def test_a_sample_takes_the_clocks_of_its_passes():
    network = make_network(64, 32, 10)
    core, samples = choose_core(network), random_samples(network, 5, zeros=0)
    result = watch(core, random_state(network), [samples, Samples(samples.inputs)], "cxxrtl")
    assert result.train_cycles == core.sample_clocks(learning=True) == 728
    assert result.infer_cycles == core.sample_clocks(learning=False) == 329


def test_a_sample_in_the_dead_zone_costs_little_more_than_inference():
    network = make_network(64, 32, 10, dead_zone=16)
    core, state = choose_core(network), random_state(network)
    samples = random_samples(network, 5, zeros=0, rate=1)
    right = own_answers(network, state, samples)

    def wrong(output):
        return replace(right, targets=right.targets + 20 * (np.arange(10) == output))

    assert cycles(core, state, right, "cxxrtl") == 348
    assert cycles(core, state, wrong(7), "cxxrtl") == 728
    assert cycles(core, state, wrong(8), "cxxrtl") == core.sample_clocks(learning=True) == 747


def test_a_frozen_layer_saves_its_passes():
    network = make_network(64, 32, 10, frozen=1)
    core, state = choose_core(network), random_state(network)
    result = watch(core, state, [random_samples(network, 5, zeros=0)], "cxxrtl")
    assert result.train_cycles == core.sample_clocks(learning=True) == 402
    assert list(map(np.array_equal, result.state.weights, state.weights)) == [True, False]


def test_an_equaliser_decides_a_symbol_and_learns_from_it_in_99_clocks():
    network = make_network(
        7,
        8,
        1,
        hidden=Activation.RELU,
        output=Activation.LINEAR,
        front_end=FrontEnd(taps=7),
        linear=LinearPath(weight=Format(16, 12)),
        levels=(-192, -64, 64, 192),
    )
    core, state = choose_core(network), random_state(network, spread=0.05)
    codes = np.array([[90], [-200], [33], [140]])
    samples = Samples(codes, learn=True, rate=100, source=TargetSource.DECIDED)
    assert cycles(core, state, samples) == core.sample_clocks(learning=True) == 99


@pytest.mark.parametrize("options", [{"output": Activation.STEP}, {"dead_zone": 16}])
def test_without_skipping_a_sample_that_teaches_nothing_takes_its_usual_time(options):
    network = make_network(6, 2, **options)
    state = random_state(network)
    right = own_answers(network, state, random_samples(network, 3, zeros=0))
    quick, steady = choose_core(network), choose_core(network, skip_zeros=False)
    results = [watch(core, state, [right]) for core in (quick, steady)]
    assert results[0].train_cycles < results[1].train_cycles == steady.sample_clocks(learning=True)
    for result in results:
        assert result.state.weights_sha256 == state.weights_sha256
        assert result.state.step == state.step + 3


def test_wider_beats_keep_a_sparse_frame_from_setting_the_pace():
    network = make_network(126, 2)
    state, samples = random_state(network), random_samples(network, 4)
    samples.inputs[:, 2:] = 0
    cores = (choose_core(network, values_per_beat=values) for values in (1, 4))
    narrow, wide = (watch(core, state, [samples]) for core in cores)
    assert narrow.train_cycles == 128
    assert wide.train_cycles < 40
    assert narrow.state.weights_sha256 == wide.state.weights_sha256


@pytest.mark.parametrize(
    ("taps", "values", "message"), [(1, 3, "8 or 16 values, not 3"), (2, 2, "with a delay line")]
)
def test_a_beat_that_cannot_be_built_is_refused(taps, values, message):
    with pytest.raises(InputError, match=message):
        choose_core(make_network(4, 1, front_end=FrontEnd(taps=taps)), values_per_beat=values)
