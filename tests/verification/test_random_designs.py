import contextlib
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateprop.golden.bench.actions import Samples
from gateprop.golden.lanes.architecture import LaneArchitecture
from gateprop.sim.drivers.by_name import open_driver
from gateprop.sim.lockstep.stress import stress_script, stress_stalls
from tests.verification.benches import simulate
from tests.verification.random_designs import random_config, random_pipeline, start_state, stress

designs = st.randoms(use_true_random=False).map(lambda source: random_config(source, largest=4))
seeds = st.integers(0, 999)


def stressed(simulator, config, seed, **options):
    with contextlib.closing(open_driver(simulator, config, start_state(config, seed))) as driver:
        return stress(driver, config, seed, **options)


@settings(max_examples=25)
@given(designs, seeds)
def test_any_design_stays_in_lockstep(config, seed):
    assert stressed("amaranth", config, seed, rounds=3, burst=3, longest_stall=20).mismatches == ()


@pytest.mark.parametrize(
    ("simulator", "seed", "largest", "rounds"),
    [("cxxrtl", 1, 6, 400), ("cxxrtl", 2, 9, 400), *(("icarus", n, 4, 3) for n in (3, 4, 27))],
)
def test_seeded_designs_stay_in_lockstep(simulator, seed, largest, rounds):
    config = random_config(random.Random(seed), largest)
    result = stressed(simulator, config, seed, rounds=rounds, longest_stall=20)
    assert result.mismatches == ()
    assert result.samples >= rounds


@settings(max_examples=6)
@given(designs, st.integers(1, 5), seeds)
def test_lanes_banks_skipping_and_stalls_never_change_the_weights(config, lanes, seed):
    plain = LaneArchitecture(config.network, lanes=1, skip_zeros=False)
    other = LaneArchitecture(config.network, lanes, single_port=config.single_port)
    state = start_state(plain, seed)
    # A frame that is cut short leaves out inputs, which count as zeros in any core.
    script = [a for a in stress_script(plain, 2, seed, burst=3) if isinstance(a, Samples)]
    first = simulate(plain, state, script)
    second = simulate(other, state, script, stalls=stress_stalls(seed, 20))
    assert first.state.weights_sha256 == second.state.weights_sha256


@settings(max_examples=10)
@given(st.randoms(use_true_random=False).map(lambda source: random_pipeline(source, 3)), seeds)
def test_any_pipeline_stays_in_lockstep(config, seed):
    assert stressed("amaranth", config, seed, rounds=2, burst=3, longest_stall=20).mismatches == ()


@pytest.mark.parametrize(
    ("simulator", "seed", "rounds"),
    [
        ("cxxrtl", 4, 300),
        ("cxxrtl", 16, 300),
        ("verilator", 1, 300),
        ("icarus", 2, 3),
        ("icarus", 12, 2),
    ],
)
def test_seeded_pipelines_stay_in_lockstep(simulator, seed, rounds):
    config = random_pipeline(random.Random(seed), 3)
    result = stressed(simulator, config, seed, rounds=rounds, longest_stall=20)
    assert result.mismatches == ()
    assert result.samples >= rounds
