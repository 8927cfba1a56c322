import contextlib
import json
import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gateprop
from gateprop import board
from gateprop.board.baud import DEFAULT_BAUD
from gateprop.errors import InputError, LinkError
from gateprop.golden.bench.actions import Load
from gateprop.golden.choose_core import choose_core
from gateprop.golden.network.activations import Activation
from gateprop.golden.network.state import State
from gateprop.hdl.build_core import build_core, inventory_of
from gateprop.hdl.link.protocol import LinkConfig
from gateprop.sim.drivers.by_name import open_driver
from gateprop.sim.drivers.serial_port import QUICK_BIT_CLOCKS, SimulatedPort
from tests.bundle.bundles import compile_header, make
from tests.designs import make_network, random_state
from tests.verification.random_designs import random_constant_pipeline, start_state, stress

NETWORK = make_network(3, 4, 2, hidden=Activation.RELU, frozen=1)
STATE = random_state(NETWORK)


def core_of(state=STATE, network=NETWORK, **options):
    return choose_core(network, constant_weights=True, weights=state.weights, **options)


def nudged(index):
    weights = [matrix.copy() for matrix in STATE.weights]
    weights[index][-1, -1] += 1
    return replace(STATE, weights=tuple(weights))


def stressed(simulator, core, seed):
    with contextlib.closing(open_driver(simulator, core, start_state(core, seed))) as driver:
        return stress(driver, core, seed, rounds=3, burst=3, longest_stall=10)


@pytest.fixture(scope="module")
def trained():
    start = gateprop.train("iris", hidden=3, activation="relu", weight_bits=8, epochs=5)
    return gateprop.train("iris", resume=start.model, freeze=1, epochs=0).model


@settings(max_examples=8)
@given(st.integers(0, 9999))
def test_any_design_stays_in_lockstep(seed):
    core = random_constant_pipeline(random.Random(seed), largest=3)
    assert stressed("amaranth", core, seed).mismatches == ()


@pytest.mark.parametrize(("simulator", "seed"), [("icarus", 0), ("verilator", 1), ("cxxrtl", 3)])
def test_every_simulator_agrees(simulator, seed):
    result = stressed(simulator, random_constant_pipeline(random.Random(seed), largest=4), seed)
    assert result.mismatches == ()
    assert result.samples >= 3


def test_for_inference_there_is_no_multiplier_and_no_stored_weight():
    core = core_of(inference_only=True)
    assert (core.multipliers, core.memory_bits, inventory_of(core).multipliers) == (0, 0, ())
    assert core.sample_clocks(learning=False) == 1
    assert core.state_words(STATE).tolist() == [STATE.seed, STATE.step]


def test_the_host_has_only_the_layers_that_learn():
    core = core_of()
    words = core.state_words(STATE)
    assert words.tolist() == [*STATE.weights[1].ravel(), STATE.seed, STATE.step]
    assert len(set(core.state_addresses)) == len(words)
    assert core.state_from_words(words).weights_sha256 == STATE.weights_sha256


def test_the_identity_follows_the_constants_and_no_other_weights():
    assert core_of().identity == core_of(nudged(1)).identity != core_of(nudged(0)).identity
    assert choose_core(NETWORK, weights=STATE.weights, **core_of().options) == core_of()


@pytest.mark.parametrize(
    "load",
    [
        lambda core, state: core.state_words(state),
        lambda core, state: core.tracer(state),
        lambda core, state: list(core.tracer(STATE).trace([Load(state)])),
        build_core,
    ],
)
def test_other_constants_cannot_be_loaded(load):
    with pytest.raises(InputError, match="other weights built into layer 0"):
        load(core_of(), nudged(0))


def test_a_neuron_that_never_fires_costs_the_next_layer_nothing():
    first, second = np.zeros((4, 4), np.int64), STATE.weights[1]
    first[0] = -1
    assert core_of(State((first, second)), inference_only=True).adders == 0


def test_what_cannot_be_constant_is_refused():
    with pytest.raises(InputError, match=r"--inference-only.*--freeze"):
        core_of(network=replace(NETWORK, frozen=0))
    with pytest.raises(InputError, match="only the pipelined core"):
        core_of(core="lanes")
    vast = make_network(784, 64, 10)
    with pytest.raises(InputError, match="gateprop sweep"):
        core_of(random_state(vast), vast, inference_only=True).latency  # noqa: B018


def test_training_is_that_of_stored_weights_with_the_same_delay(trained):
    constant = gateprop.train("iris", resume=trained, constant_weights=True, epochs=2).model
    delay = trained.core(constant_weights=True).network.update_delay
    stored = gateprop.train("iris", resume=trained, update_delay=delay, epochs=2).model
    assert constant.state.weights_sha256 == stored.state.weights_sha256
    assert constant.state.weights_sha256 != trained.state.weights_sha256


def test_a_new_network_trains_with_the_delay_of_its_core():
    model = gateprop.train("iris", hidden=3, freeze=1, constant_weights=True, epochs=1).model
    assert model.network == model.core(constant_weights=True).network


def test_a_dump_without_the_constants_reads_back(trained):
    later = gateprop.train("iris", resume=trained, epochs=1).model
    words = trained.core(constant_weights=True).state_words(later.state)
    assert gateprop.read_back(trained, words).state.weights_sha256 == later.state.weights_sha256


@pytest.mark.parametrize(("bus", "inference_only"), [("stream", False), ("axi", True)])
def test_the_bundle_checks_itself(trained, tmp_path, bus, inference_only):
    options = {"constant_weights": True, "inference_only": inference_only}
    gateprop.export(trained, tmp_path, bus=bus, **options)
    status, output = make(tmp_path)
    assert (status, "PASS" in output) == (0, True)
    compile_header(tmp_path)
    stored = 0 if inference_only else trained.state.weights[1].size
    assert f"_WEIGHTS {stored}\n" in (tmp_path / "gateprop_core.h").read_text()


def test_a_board_learns_under_its_constants_and_refuses_a_model_with_others(trained):
    link = LinkConfig(trained.core(constant_weights=True, interval=4), QUICK_BIT_CLOCKS)
    other = gateprop.train("iris", resume=trained, freeze=0, epochs=1).model
    with contextlib.closing(SimulatedPort(link, DEFAULT_BAUD)) as port:
        with pytest.raises(LinkError, match="other constant weights"):
            board.predict(trained.with_state(other.state), "iris", port=port)
        learned = board.train(trained, "iris", port=port, epochs=1).model
    options = {"constant_weights": True, "interval": 4, "epochs": 1}
    expected = gateprop.train("iris", resume=trained, **options).model
    assert learned.state.weights_sha256 == expected.state.weights_sha256


def test_a_layer_between_constant_ones_keeps_its_multipliers(cli, tmp_path):
    gateprop.train("iris", tmp_path / "model", hidden=[3, 5], activation="relu", epochs=2)
    options = "--constant-weights", "--inference-only", "--interval", 5, "--multiplied-layers"
    status, output, _ = cli("export", tmp_path / "model", *options, 1, "-o", tmp_path, "--json")
    assert (status, json.loads(output)["core"]["multipliers"]) == (0, 3)
    assert "_WEIGHTS 20\n" in (tmp_path / "gateprop_core.h").read_text()
    status, output = make(tmp_path)
    assert (status, "PASS" in output) == (0, True)
    for wrong in ("3", "0,1,2"):
        assert (
            "some of the layers 0 to 2"
            in cli("verify", tmp_path / "model", "iris", *options, wrong)[2]
        )
