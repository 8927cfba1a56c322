"""From samples on the ports to what the network sees, and back."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateprop.errors import InputError
from gateprop.golden.bench.actions import ReadBack, Samples, Settle, TargetSource
from gateprop.golden.bench.frames import make_frames
from gateprop.golden.bench.interface import Interface
from gateprop.golden.bench.replay import through_ports
from gateprop.golden.bench.stretches import split
from gateprop.golden.choose_core import choose_core
from gateprop.golden.network.activations import Activation
from gateprop.golden.network.front_end import FrontEnd, Scaling, to_words, windows
from gateprop.golden.network.learner import FixedLearner
from tests.designs import make_network, random_samples, random_state


def signal_network(scaling, taps=3, **options):
    front_end = FrontEnd(taps=taps, code_bits=14, inputs=(scaling,), targets=(scaling,) * 2)
    return make_network(taps, 2, output=Activation.LINEAR, front_end=front_end, **options)


CORE = choose_core(signal_network(Scaling(100, 2)))


def frames_of(samples, core=CORE):
    line = np.zeros((core.network.front_end.taps - 1, core.network.signals), np.int64)
    return make_frames(core, samples[:], line)


def test_codes_become_windows_and_a_malformed_sample_does_not_move_the_line():
    codes = np.array([[104], [110], [8000], [92]])
    frames = frames_of(Samples(codes, length_error=np.array([0, 1, 0, 0])))
    assert frames.inputs.tolist() == [[0, 0, 1], [0, 1, 3], [0, 1, 511], [1, 511, -2]]
    assert frames.saturated[:, 0].tolist() == [0, 0, 1, 0]


def test_only_targets_that_come_later_use_their_stream_and_a_skip_ends_them():
    source = np.array([0, 1, 1, 1, 2, 1])
    samples = Samples(np.full((6, 1), 100), np.full((6, 2), 8000), learn=True, source=source)
    frames = frames_of(replace(samples, skip=np.array([1, 0, 1, 2, 1, 0]), learn=np.arange(6) < 5))
    assert frames.length.tolist() == [3, 1, 1, 1, 1, 1]
    assert frames.late_length.tolist() == [0, 2, 1, 2, 0, 0]
    assert frames.skipped.tolist() == [False, False, True, True, False, False]
    assert frames.saturated.sum(axis=1).tolist() == [2, 0, 0, 0, 0, 0]
    assert frames.late_saturated.sum(axis=1).tolist() == [0, 2, 0, 1, 0, 0]


def test_a_core_without_the_live_ports_refuses_late_targets():
    samples = Samples(np.zeros((1, 1)), np.zeros((1, 2)), learn=True, source=TargetSource.LATER)
    with pytest.raises(InputError, match="live ports"):
        frames_of(samples, choose_core(CORE.network, live=False))


@given(st.integers(-3, 5), st.integers(-5000, 5000), st.integers(1, 4), st.booleans())
def test_windows_in_any_order_reach_the_network_as_they_were(shift, offset, taps, shuffled):
    network, rng = signal_network(Scaling(offset, shift), taps), np.random.default_rng(0)
    codes = rng.integers(-8192, 8192, (30, 3)) >> rng.integers(9, size=(30, 3))
    words = to_words(codes, network.front_end.inputs * 3, network.input)[0]
    order = rng.permutation(30) if shuffled else np.arange(30)
    rows = Samples(windows(words[:, :1], taps), words[:, 1:], order, learn=True)
    frames = frames_of(through_ports(network, rows), choose_core(network))
    assert frames.inputs[frames.learning].tolist() == rows.inputs[order].tolist()
    assert frames.targets[frames.learning].tolist() == rows.targets[order].tolist()
    assert shuffled or len(frames.length) == 30 + taps - 1


def test_a_stretch_starts_with_the_samples_that_the_line_holds():
    samples = Samples(np.arange(10)[:, None], length_error=np.arange(10) == 2)
    stretches = split(CORE, random_state(CORE.network), [samples], 4)
    assert [each.refill.inputs.ravel().tolist() for each in stretches] == [[], [1, 3], [6, 7]]


def test_no_stretch_starts_while_updates_wait():
    network = make_network(3, 2, update_delay=3)
    state, samples = random_state(network), random_samples(network, 10)
    script = [samples, samples, Settle(), samples, ReadBack(), samples]
    stretches = list(split(SimpleCore(network), state, script, 4))
    assert [len(each.actions) for each in stretches] == [3, 2, 1]
    learner, rows = FixedLearner(network, state), (samples.inputs, samples.targets)
    learner.learn(*(part.astype(np.int16) for part in rows), np.arange(20) % 10, 0.5)
    learner.settle()
    assert stretches[1].state.weights_sha256 == learner.state.weights_sha256


class SimpleCore(Interface):
    """Only the ports that every core has."""

    learning, probes, most_saturations = True, (), 0

    def __init__(self, network):
        self.network = network
