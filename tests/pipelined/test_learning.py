"""What users are promised of the pipelined core, shown on the simulated hardware."""

from dataclasses import replace

import numpy as np
import pytest

from gateprop.golden.bench.actions import Interrupt, Samples, TargetSource
from gateprop.golden.choose_core import choose_core
from gateprop.golden.network.activations import Activation
from gateprop.golden.network.learner import FixedLearner
from gateprop.hdl.pipelined import backward, cell
from gateprop.sim.lockstep.stress import stress_stalls
from tests.designs import make_network, random_samples, random_state
from tests.verification.benches import answers, simulate, watch

NETWORK = make_network(2, 2, 1, hidden=Activation.RELU, output=Activation.LINEAR)
STATE = random_state(NETWORK, seed=3)
SAMPLES = random_samples(NETWORK, 60, rate=NETWORK.rate.one // 32)


def learned(network, samples=SAMPLES):
    """By the bit-exact model, which knows no core."""
    learner = FixedLearner(network, STATE)
    learner.learn(samples.inputs, samples.targets, np.arange(len(samples)), 1 / 32)
    learner.settle()
    return learner.state.weights_sha256


def clocks_of(result, stream):
    return np.flatnonzero(result.waveform[f"{stream}_valid"] & result.waveform[f"{stream}_ready"])


def test_neither_the_interval_nor_stalls_change_a_result():
    runs = [
        watch(
            choose_core(NETWORK, interval=interval, update_delay=7), STATE, [SAMPLES], stalls=stalls
        )
        for interval, stalls in ((1, None), (1, stress_stalls(1, 30)), (5, stress_stalls(2, 30)))
    ]
    network = replace(NETWORK, update_delay=7, power_of_two_deltas=True)
    assert {run.state.weights_sha256 for run in runs} == {learned(network)}
    assert learned(network) != learned(replace(network, update_delay=8))
    assert answers(runs[0]) == answers(runs[1]) == answers(runs[2])


def test_with_no_delay_the_weights_are_the_lane_cores_even_across_a_reset():
    script = [SAMPLES[:12], Interrupt(replace(SAMPLES, learn=False)[:1], after=0)]
    pipelined = simulate(choose_core(NETWORK, core="pipelined", update_delay=0), STATE, script)
    lanes = simulate(choose_core(NETWORK), STATE, script)
    assert pipelined.state.weights_sha256 == lanes.state.weights_sha256 != STATE.weights_sha256


@pytest.mark.parametrize("interval", [1, 3])
def test_the_default_delay_is_the_least_that_keeps_the_interval(interval):
    core = choose_core(NETWORK, interval=interval)
    run = watch(core, STATE, [SAMPLES])
    taken = clocks_of(run, "sample")
    assert set(np.diff(taken)) == {interval}
    assert set(clocks_of(run, "result") - taken) == {core.latency}

    hastier = core.with_delay(core.network.update_delay - 1)
    taken = clocks_of(watch(hastier, STATE, [SAMPLES]), "sample")
    assert interval < np.diff(taken).mean() <= hastier.sample_clocks(learning=True)


def test_the_core_answers_as_many_samples_ahead_of_a_late_target_as_the_delay():
    core = choose_core(NETWORK, update_delay=3, live=True)
    run = watch(core, STATE, [replace(SAMPLES, source=TargetSource.LATER, late=100)[:8]])
    assert np.count_nonzero(clocks_of(run, "result") < clocks_of(run, "target")[0]) == 1 + 3


def test_samples_that_only_ask_for_an_answer_do_not_bring_an_update_nearer():
    core = choose_core(NETWORK, update_delay=2)
    question = Samples(np.repeat(SAMPLES.inputs[:1], 40, axis=0))
    script = [SAMPLES[:2], question, SAMPLES[2:3], question]
    seen = answers(watch(core, STATE, script))
    assert set(seen[2:42]) == {seen[0]}
    assert len(set(seen[43:]) - {seen[0]}) == 1


def test_a_wrong_delta_is_located(monkeypatch):
    monkeypatch.setattr(backward, "floor_shift", lambda value, shift: value >> (shift + 1))
    network = make_network(2, 2, 1, hidden=Activation.LINEAR, output=Activation.LINEAR)
    result = simulate(choose_core(network, interval=2), STATE, [SAMPLES[:5]])
    assert "sample 0, phase backward, layer 0, neuron 0: layer0_delta0" in str(result.mismatches[0])


def test_a_wrong_update_is_located_at_the_sample_that_first_sees_it(monkeypatch):
    monkeypatch.setattr(cell, "moved_weight", lambda weight, *_: weight)
    result = simulate(choose_core(NETWORK, interval=2, update_delay=2), STATE, [SAMPLES[:5]])
    assert "sample 3, phase update, layer " in str(result.mismatches[0])
