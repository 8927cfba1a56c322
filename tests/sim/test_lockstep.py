"""The core against the golden trace, and what lockstep says when they differ."""

import io

import numpy as np
import pytest
from vcd.reader import TokenKind, tokenize

from gateprop.golden.bench.actions import Samples, Stalls
from gateprop.golden.bench.nets import UNKNOWN, UNSPECIFIED
from gateprop.golden.lanes.architecture import LaneArchitecture
from gateprop.golden.network import many_rows
from gateprop.golden.network.packing import word_type
from gateprop.golden.network.shape import Activation
from gateprop.golden.network.state import flatten
from gateprop.golden.network.workspace import workspace
from gateprop.sim.drivers.amaranth_sim import AmaranthDriver
from gateprop.sim.drivers.cxxrtl import CxxrtlDriver
from gateprop.sim.lockstep.compare import lockstep
from tests.designs import make_network, random_samples, random_state

NETWORK = make_network(4, 5, 3)
CORE = LaneArchitecture(NETWORK, lanes=2)
STATE = random_state(NETWORK)
SAMPLES = random_samples(NETWORK, 400, zeros=0)
NAMES = [net.name for net in CORE.traced_nets]


class Faulty:
    """A simulator that shows one net wrongly in one cycle."""

    def __init__(self, name, cycle, spoil=lambda bits: bits ^ 1):
        self.real = CxxrtlDriver.for_core(CORE)
        self.nets, self.preloaded = self.real.nets, self.real.preloaded
        self.column, self.cycle, self.spoil = NAMES.index(name), cycle, spoil

    def run(self, stimulus):
        observed = self.real.run(stimulus)
        if 0 <= self.cycle < len(observed):
            observed[self.cycle, self.column] = self.spoil(observed[self.cycle, self.column])
        self.cycle -= len(observed)
        return observed


@pytest.fixture(scope="module")
def clean():
    return lockstep(CxxrtlDriver.for_core(CORE), CORE, STATE, [SAMPLES], window=range(100_000))


def nth_cycle(result, name, n, after=0):
    """The cycle in which `name` is high for the nth time since the first sample began."""
    waveform = result.waveform
    begin = np.flatnonzero(waveform["sample_valid"])[0] + 20 * (name.endswith("enable"))
    return int(begin + np.flatnonzero(waveform[name][begin:])[n]) + after


def test_the_weights_read_back_are_the_bit_exact_models(clean):
    work = workspace(NETWORK, flatten(STATE.weights, word_type(NETWORK)))
    inputs, targets = (rows.astype(np.int16) for rows in (SAMPLES.inputs, SAMPLES.targets))
    many_rows.learn(
        work, inputs, targets, np.arange(400), np.array([SAMPLES.rate]), STATE.seed, STATE.step
    )
    assert clean.passed
    assert flatten(clean.state.weights, int).tolist() == work.weights.tolist()
    assert (clean.state.seed, clean.state.step) == (STATE.seed, STATE.step + 400)
    assert clean.state.weights_sha256 != STATE.weights_sha256


def test_both_simulators_show_the_same_clocks():
    script, stalls = [SAMPLES[:6], Samples(SAMPLES.inputs[:4])], Stalls.random(0.3)
    slow = AmaranthDriver(CORE, STATE)
    slow.preloaded = False
    results = [
        lockstep(driver, CORE, STATE, script, stalls=stalls, window=range(5000))
        for driver in (slow, CxxrtlDriver.for_core(CORE))
    ]
    assert all(result.passed and result.samples == 10 for result in results)
    assert np.array_equal(*(result.waveform.observed for result in results))


# A sample shows 5 + 3 outputs, 3 + 5 deltas and 3 result beats. Lane 1 has neuron 1 of the last
# layer, with 6 rows, and then neurons 1 and 3 of the first, with 5 each.
@pytest.mark.parametrize(
    ("signal", "valid", "n", "place", "frac"),
    [
        ("activation_output", "activation_valid", 8 * 300 + 3, (300, "forward", 0, 3), 8),
        ("activation_output", "activation_valid", 8 * 2 + 7, (2, "forward", 1, 2), 8),
        ("delta_output", "delta_valid", 8 * 5 + 2, (5, "backward", 1, 2), 14),
        ("delta_output", "delta_valid", 8 * 5 + 7, (5, "backward", 0, 4), 14),
        ("result_data", "result_valid", 3 * 399 + 1, (399, "result", 1, 1), 8),
        ("lane1_write_data", "lane1_write_enable", 16 * 7 + 5, (7, "update", 1, 1), 12),
        ("lane1_write_data", "lane1_write_enable", 16 * 7 + 11, (7, "update", 0, 3), 12),
    ],
)
def test_a_mismatch_names_its_place_and_both_values(clean, signal, valid, n, place, frac):
    cycle = nth_cycle(clean, valid, n)
    result = lockstep(Faulty(signal, cycle), CORE, STATE, [SAMPLES])
    (found,) = result.mismatches
    right = int(clean.waveform[signal][cycle])
    assert (found.cycle, found.signal, result.cycles) == (cycle, signal, cycle + 1)
    assert (found.sample, found.phase, found.layer, found.neuron) == place
    assert (found.expected_raw, found.observed_raw) == (right, right ^ 1)
    assert (found.expected_real, found.observed_real) == (right / 2**frac, (right ^ 1) / 2**frac)
    assert str(found).startswith(
        "cycle {}, sample {}, phase {}, layer {}, neuron {}:".format(cycle, *place)
    )
    assert result.state is None


@pytest.mark.parametrize("name", NAMES)
def test_every_net_is_compared(clean, name):
    specified = np.flatnonzero(clean.waveform.expected[:, NAMES.index(name)] != UNSPECIFIED)
    cycle = int(specified[len(specified) // 2])
    (found,) = lockstep(Faulty(name, cycle), CORE, STATE, [SAMPLES]).mismatches
    assert (found.signal, found.cycle) == (name, cycle)


def test_an_x_is_a_mismatch_even_where_any_value_would_do():
    driver = Faulty("result_data", 5, lambda bits: UNKNOWN)
    (found,) = lockstep(driver, CORE, STATE, [SAMPLES[:2]]).mismatches
    assert "result_data is X" in str(found)


def test_the_waveform_surrounds_a_mismatch_wherever_the_chunks_are_cut(clean):
    edges = [chunk.first_clock for chunk in CORE.tracer(STATE).trace([SAMPLES])]
    assert len(edges) > 1
    for cycle in range(edges[1] - 150, edges[1] + 400, 110):
        waveform = lockstep(Faulty("lane0_accumulator", cycle), CORE, STATE, [SAMPLES]).waveform
        assert waveform.clocks == range(cycle - 200, cycle + 201)
        differences = (
            waveform["lane0_accumulator"] != clean.waveform["lane0_accumulator"][waveform.clocks]
        )
        assert np.flatnonzero(differences).tolist() == [200]


def test_the_vcd_holds_hardware_and_golden_values(clean):
    window = range(500, 600)
    waveform = lockstep(
        Faulty("lane0_accumulator", 550), CORE, STATE, [SAMPLES], window=window
    ).waveform
    codes, changes, scope, time = {}, {}, None, None
    for token in tokenize(io.BytesIO(waveform.to_vcd().encode())):
        if token.kind is TokenKind.SCOPE:
            scope = token.scope.ident
        elif token.kind is TokenKind.VAR:
            codes[scope, token.var.reference] = token.var.id_code
        elif token.kind is TokenKind.CHANGE_TIME:
            time = token.time_change
        elif token.kind is TokenKind.CHANGE_VECTOR and time <= 5500:
            changes[token.vector_change.id_code] = token.vector_change.value
    right = int(clean.waveform["lane0_accumulator"][550]) % 2**CORE.accumulator_bits
    assert changes[codes["golden", "lane0_accumulator"]] == right
    assert changes[codes["hardware", "lane0_accumulator"]] == right ^ 1
    assert time == 5995


def test_zeros_cost_no_clocks_unless_asked_to_and_change_no_weight():
    network = make_network(12, 1, output=Activation.LINEAR)
    state, samples = random_state(network), random_samples(network, 4, zeros=0)
    samples.inputs[:, 3:8] = 0
    skipping, steady = (
        lockstep(AmaranthDriver(core, state), core, state, [samples])
        for core in (LaneArchitecture(network, 1), LaneArchitecture(network, 1, skip_zeros=False))
    )
    assert steady.train_cycles - skipping.train_cycles == 2 * 5
    assert steady.state.weights_sha256 == skipping.state.weights_sha256


def test_the_most_lanes():
    network = make_network(2, 130, 2)
    core, state = LaneArchitecture(network, lanes=128), random_state(network)
    result = lockstep(AmaranthDriver(core, state), core, state, [random_samples(network, 1)])
    assert result.passed
    assert (
        result.state.weights_sha256 == result.expected_state.weights_sha256 != state.weights_sha256
    )
