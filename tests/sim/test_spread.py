"""Lockstep in stretches gives what one long simulation gives."""

import functools
from dataclasses import replace

import joblib
import numpy as np
import pytest

from gateprop.golden.bench import stretches
from gateprop.golden.choose_core import choose_core
from gateprop.golden.network.front_end import FrontEnd, Scaling
from gateprop.sim.drivers.by_name import start_driver
from gateprop.sim.lockstep.compare import lockstep
from gateprop.sim.lockstep.spread import spread_lockstep
from gateprop.sim.lockstep.stress import stress_script
from gateprop.workers import workers
from tests.designs import make_network, random_state
from tests.sim.test_lockstep import CORE, SAMPLES, STATE


@pytest.fixture(scope="module")
def opener():
    return start_driver("cxxrtl", CORE, STATE)


def spread(opener, script=(SAMPLES,), jobs=2, **options):
    parallel = joblib.Parallel(jobs, prefer="threads", return_as="generator")
    options = {"stretch_samples": 70, "parallel": parallel} | options
    return spread_lockstep(opener, CORE, STATE, script, **options)


def facts(result):
    state = result.state
    return result.samples, result.saturations, state.weights_sha256, state.seed, state.step


def test_the_result_is_that_of_one_simulation_on_any_number_of_cores(opener):
    whole = lockstep(opener(), CORE, STATE, [SAMPLES])
    alone, together = spread(opener, jobs=1), spread(opener, jobs=3)
    assert facts(whole) == facts(alone) == facts(together)
    assert whole.cycles < alone.cycles == together.cycles
    assert whole.train_cycles == together.train_cycles
    assert np.array_equal(whole.waveform.observed, together.waveform.observed)


def test_stretches_follow_loads_resets_and_bad_frames(opener):
    script = list(stress_script(CORE, 60, seed=3))
    whole = lockstep(opener(), CORE, STATE, script)
    assert whole.saturations > 0
    assert facts(spread(opener, script, stretch_samples=11)) == facts(whole)


def test_stretches_mind_the_delay_line_and_the_updates_that_wait():
    front_end = FrontEnd(taps=3, code_bits=12, inputs=(Scaling(5, -1),))
    core = choose_core(make_network(3, 1, front_end=front_end), interval=3, update_delay=2)
    state, script = random_state(core.network), list(stress_script(core, 150, seed=1))
    opener = start_driver("cxxrtl", core, state)
    with workers(2, None, threads=True) as parallel:
        cut = spread_lockstep(opener, core, state, script, stretch_samples=5, parallel=parallel)
    whole = lockstep(opener(), core, state, script)
    assert cut.cycles != whole.cycles
    assert facts(cut) == facts(whole)


def test_a_cluster_takes_stretches_too(opener):
    with workers(1, "local", threads=True) as parallel:
        assert facts(spread(opener, parallel=parallel)) == facts(spread(opener))


def deaf_to(value, opener):
    """A simulator that takes one input value for another."""
    driver = opener()
    run, at = driver.run, np.arange(len(CORE.input_ports)) == CORE.columns.sample_data
    driver.run = lambda stimulus: run(np.where(at & (stimulus == value), 1, stimulus))
    return driver


def test_a_mismatch_is_counted_from_the_start_of_the_run(opener):
    inputs = SAMPLES.inputs.copy()
    inputs[[250, 390], 2] = 300  # No other input is as large.
    script = [replace(SAMPLES, inputs=inputs)]
    result = spread(functools.partial(deaf_to, 300, opener), script)
    found = result.mismatches[0]
    assert (found.sample, found.phase, found.layer) == (250, "forward", 0)
    assert result.cycles == found.cycle + 1
    assert result.waveform.clocks == range(found.cycle - 200, found.cycle + 201)

    # The same cycle in a window of a sound core's run shows the value that was expected.
    sound = spread(opener, script, window=range(found.cycle, found.cycle + 1))
    assert sound.waveform[found.signal].tolist() == [found.expected_raw]


def test_a_window_reaches_across_stretches(opener):
    result = spread(opener, window=range(100, 10**5))
    assert result.waveform.clocks == range(100, result.cycles)
    assert np.count_nonzero(np.diff(result.waveform["rst"]) == 1) == 5


def test_a_stretch_that_starts_elsewhere_than_the_last_ended_is_noticed(opener, monkeypatch):
    monkeypatch.setattr(stretches._Follower, "follow", lambda self, actions: None)
    with pytest.raises(AssertionError, match="did not end in the state"):
        spread(opener, jobs=1)
