import json
from dataclasses import replace

import pytest

import gateprop
from gateprop.api import synth as synthesis
from gateprop.fpga.estimate import estimate
from gateprop.fpga.ice40 import ICE40
from gateprop.golden.lanes.schedule import Schedule
from gateprop.hdl.build_core import inventory_of


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("digits") / "digits.safetensors"
    gateprop.train("digits", path, hidden=2, epochs=1, compare_float=False)
    return path


@pytest.fixture(scope="module")
def placed(model):
    """One real run: its result, what it said meanwhile, and the folder that it filled."""
    steps, folder = [], model.parent / "logs"
    result = gateprop.synth(
        model, "up5k", lanes=1, output=folder, progress=lambda *step: steps.append(step)
    )
    return result, steps, folder


@pytest.fixture
def replayed(placed, monkeypatch):
    """Later commands get that run's placement at once, with a made-up Fmax for each seed."""

    def place_and_route(core, device, folder, seed, progress):
        return replace(placed[0].placement, seed=seed, fmax_mhz=[50.0, 30.0, 40.0][seed - 1])

    monkeypatch.setattr(synthesis, "synthesize", lambda *_: None)
    monkeypatch.setattr(synthesis, "place_and_route", place_and_route)


def test_a_learning_core_takes_what_was_estimated(placed):
    result = placed[0]
    expected = estimate(inventory_of(result.core), ICE40)
    assert result.used.dsp == expected.dsp == 3
    assert result.used.ram == expected.ram > 0
    assert result.used.lut4 == pytest.approx(expected.lut4, rel=0.1)
    assert result.used.ff == pytest.approx(expected.ff, rel=0.1)


def test_the_critical_path_explains_the_fmax_in_the_verilogs_names(placed):
    result, _, folder = placed
    path, verilog = result.placement.critical_path, (folder / "core_for_yosys.v").read_text()
    assert result.fmax_mhz > 30
    assert path.logic_ns + path.routing_ns == pytest.approx(1000 / result.fmax_mhz, rel=0.01)
    assert all(f" {name}" in verilog for name in f"{path.start}.{path.end}".split("."))
    assert f"{result.fmax_mhz:.2f} MHz" in (folder / "nextpnr1.log").read_text()


def test_cycles_are_those_of_inputs_without_zeros(placed):
    result = placed[0]
    assert result.train_cycles == Schedule(result.core).sample_clocks(learning=True)
    assert result.infer_cycles == Schedule(result.core).sample_clocks(learning=False)


def test_progress_follows_the_tools(placed):
    steps = placed[1]
    activities = list(dict.fromkeys(activity for activity, _, _ in steps if "once" not in activity))
    assert activities[-4:] == [
        "synthesizing",
        "packing (seed 1)",
        "placing (seed 1)",
        "routing (seed 1)",
    ]
    assert steps[-1][1] == steps[-1][2] > 1000


def test_json_has_the_median_seed_and_the_rate_on_real_rows(cli, model, placed, replayed):
    options = ("--device", "UP5K", "--lanes", 1, "--data", "digits", "--seeds", 3, "--json")
    status, out, _ = cli("synth", model, *options)
    core, synth = json.loads(out)["core"], json.loads(out)["synth"]
    assert status == 0
    assert {"lut4", "ff", "dsp", "ram"} <= synth.keys()
    assert (core["lanes"], core["multipliers"], synth["fmax_mhz"]) == (1, 3, 40)
    assert core["train_cycles"] < 0.8 * placed[0].train_cycles  # Half of the pixels are zero.
    assert synth["train_samples_per_second"] == 40e6 / core["train_cycles"]


def test_people_see_use_against_the_device(cli, model, replayed):
    lines = cli("synth", model, "--device", "up5k", "--lanes", 1)[1].splitlines()
    assert "DSPs 3 of 8 (38%)" in [" ".join(line.split()) for line in lines]
    assert "Fmax        50.0 MHz" in lines


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (("--device", "up5k", "--lanes", 7), 1, "needs 9 DSPs (there are 8)"),
        (("--device", "xc7"), 2, "invalid choice"),
        (("--lanes", 0), 2, "1 to 128 lanes"),
        (("--seeds", 0), 2, "1 to 99 placer seeds"),
        (("--data", "iris"), 2, "column"),
    ],
)
def test_refusals_come_before_any_tool_runs(cli, model, monkeypatch, options, status, message):
    monkeypatch.delattr(synthesis, "synthesize")
    refused, out, err = cli("synth", model, *options)
    assert (refused, out, err.count("\n")) == (status, "", 1)
    assert message in err
