"""Runs the `*_bench.py` files, in which cocotb's bus models drive an exported top in Icarus."""

import json
import sys
from pathlib import Path

import pytest
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

import gateprop
from tests import signals
from tests.bundle.bundles import BUS_USER, compile_header, random_model
from tests.designs import make_network

MODEL = random_model(make_network(4, 4, 3), spread=1.0)
PIPELINED = {"core": "pipelined", "interval": 3}


@pytest.fixture
def simulate(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{sys.prefix}/simulators/bin", prepend=":")
    monkeypatch.syspath_prepend(Path(__file__).parents[2])

    def run(model, bus, benches, tests=".", **options):
        """How many cocotb tests ran, and how many failed."""
        model.save(tmp_path / "model.safetensors")
        exported = gateprop.export(model, tmp_path, bus=bus, **options)
        if "header" in benches:
            compile_header(tmp_path, BUS_USER)
        runner = get_runner("icarus")
        top = {"hdl_toplevel": exported.top, "build_dir": tmp_path}
        sources = [tmp_path / "gateprop_core.v", tmp_path / f"{exported.top}.v"]
        runner.build(sources=sources, timescale=("1ns", "1ps"), **top)
        environment = {"CORE_OPTIONS": json.dumps(options), "COCOTB_LOG_LEVEL": "WARNING"}
        environment["COCOTB_REWRITE_ASSERTION_FILES"] = "*_bench.py hosts.py"
        environment["PYTHONWARNINGS"] = "ignore::DeprecationWarning"  # From the bus models.
        modules = [f"tests.bundle.{name}_bench" for name in benches.split()]
        return get_results(runner.test(modules, test_filter=tests, extra_env=environment, **top))

    return run


def test_axi_under_random_stalls(simulate):
    assert simulate(MODEL, "axi", "axi register", r"\.(?!wishbone)\w+(/|$)", lanes=3) == (9, 0)


def test_wishbone_under_random_stalls(simulate):
    assert simulate(MODEL, "wishbone", "register", lanes=3) == (4, 0)


def test_a_pipeline_on_axi_takes_a_sample_on_every_clock(simulate, tmp_path):
    model = random_model(make_network(2, 2))
    assert simulate(model, "axi", "axi", "datasheet", core="pipelined") == (2, 0)
    assert "| 1 | 50,000,000 |" in (tmp_path / "gateprop_core_datasheet.md").read_text()


def test_the_header_drives_a_core_whose_banks_start_empty(simulate, tmp_path):
    gates = {
        gate: gateprop.train(gate, perceptron=True, compare_float=False).model
        for gate in ("and", "or")
    }
    gates["or"].save(tmp_path / "or.safetensors")
    assert simulate(gates["and"], "axi", "header axi", "gates|datash", single_port=True) == (3, 0)


@pytest.mark.parametrize(("bus", "options"), [("wishbone", PIPELINED), ("axi", {"lanes": 2})])
def test_the_header_drives_an_equaliser(simulate, tmp_path, bus, options):
    recording = signals.channel(420, 420)
    chosen = {"task": "regress", "taps": 3, "raw_inputs": True, "hidden": 2, "linear_path": True}
    model = gateprop.train(recording[:400], **chosen, epochs=3, compare_float=False).model
    recording[400:].write_csv(tmp_path / "live.csv")
    assert simulate(model, bus, "header", "equaliser", **options) == (1, 0)


def test_the_header_drives_a_watchdog(simulate, tmp_path):
    recording = signals.sensors(406, 406, fault=slice(403, None))
    chosen = {"task": "reconstruct", "hidden": 2, "epochs": 30, "compare_float": False}
    model = gateprop.train(recording[:400], **chosen).model
    recording[400:].write_csv(tmp_path / "live.csv")
    assert simulate(model, "wishbone", "header", "watchdog", core="pipelined", interval=8) == (1, 0)
