"""The main job, end to end."""

import json

import pytest

import gateprop
from gateprop import verification
from gateprop.api import run as running
from gateprop.hdl.build_core import build_core
from gateprop.hdl.emit.verilog import to_verilog
from gateprop.sim.drivers.by_name import open_driver


def assert_checked_whole(result):
    summary = result.summary()
    assert result.passed
    assert result.share_checked == 1
    assert (
        summary["lockstep"]["samples"] == summary["training"]["epochs"] * summary["rows"]["train"]
    )
    assert summary["lockstep"]["weights_sha256"] == summary["training"]["weights_sha256"]


@pytest.mark.parametrize("bipolar", [False, True])
@pytest.mark.parametrize("gate", ["and", "or", "nand", "xor"])
def test_a_perceptron_learns_a_gate_in_hardware(gate, bipolar):
    result = gateprop.run(gate, perceptron=True, bipolar=bipolar)
    assert_checked_whole(result)
    assert result.training.converged == (gate != "xor")
    assert result.training.fixed.accuracy == (0.75 if gate == "xor" else 1)


def test_backpropagation_learns_xor_in_hardware():
    result = gateprop.run("xor")
    assert_checked_whole(result)
    assert result.model.predict([[0, 0], [0, 1], [1, 0], [1, 1]]).tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize("lanes", [1, 3, 8, 32])
def test_lanes_and_stalls_change_no_weight(lanes):
    trained = gateprop.train("iris", hidden=8).model.state.weights_sha256
    for stall in (0, 0.4):
        result = gateprop.run("iris", hidden=8, lanes=lanes, stall=stall, check_all=True)
        assert_checked_whole(result)
        assert result.verification.lockstep.state.weights_sha256 == trained


def test_the_command_of_the_readme(cli, tmp_path):
    status, out, _ = cli("run", "digits", "--hidden", 32, "--lanes", 8, "-o", tmp_path, "--json")
    summary = json.loads(out)
    assert (status, summary["lockstep"]["mismatches"]) == (0, 0)
    assert summary["rows"] == {"train": 1257, "test": 540}
    assert min(summary["accuracy"].values()) > 0.96
    learned, total = summary["lockstep"]["samples"], 1257 * summary["training"]["epochs"]
    assert 2 * 1257 <= learned == pytest.approx(summary["lockstep"]["share"] * total)
    assert summary["lockstep"]["cycles"] > learned * summary["core"]["train_cycles"]

    model = gateprop.Model.load(tmp_path / "model.safetensors")
    assert model.state.weights_sha256 == summary["lockstep"]["weights_sha256"]
    verilog = (tmp_path / "verilog" / "gateprop_core.v").read_text()
    assert verilog == to_verilog(build_core(model.core(8), model.state))


@pytest.mark.parametrize("budget", [50_000, 600_000])
def test_a_partial_check_ends_on_the_trained_weights(monkeypatch, budget):
    monkeypatch.setitem(verification._BUDGETS, "cxxrtl", budget)
    result = gateprop.run("iris", hidden=8, lanes=3, epochs=30)
    assert result.passed
    assert 0 < result.share_checked < 0.5
    assert result.verification.lockstep.state.weights_sha256 == result.model.state.weights_sha256


def test_a_mismatch_fails_the_run_and_spares_the_earlier_model(cli, tmp_path, monkeypatch, earlier):
    def with_a_stuck_input(*arguments):
        driver = open_driver(*arguments)
        run = driver.run
        driver.run = lambda stimulus: run(stimulus | [0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0])
        return driver

    monkeypatch.setattr(running, "start_driver", lambda *given: lambda: with_a_stuck_input(*given))
    (tmp_path / "model.safetensors").write_bytes(earlier)
    status, out, _ = cli("run", "and", "--perceptron", "-o", tmp_path)
    assert status == 1
    assert "FAILED" in out
    assert "sample 0" in out
    assert (tmp_path / "model.safetensors").read_bytes() == earlier
    assert "lane0_accumulator" in (tmp_path / "mismatch.vcd").read_text()
    assert not (tmp_path / "verilog").exists()
