"""The examples that put a core into an Amaranth design and into a LiteX computer."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_iris

import gateprop
from gateprop.golden.network.learner import FixedLearner
from gateprop.sim.drivers.verilog_simulators import find_program

EXAMPLES = Path(__file__).parents[2] / "examples/hardware"


@pytest.mark.parametrize("core", ["lanes", "pipelined"])
def test_the_lamp_learns_and(core, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["example", core])
    names = runpy.run_path(str(EXAMPLES / "amaranth_design.py"))
    assert names["untrained"].predict(names["ROWS"]).tolist() != names["shown"] == [0, 0, 0, 1]


def test_a_risc_v_learns_iris_through_the_header_to_the_golden_models_weights(tmp_path):
    folders = f"{Path(find_program('verilator')).parent}:{os.environ['PATH']}"
    command = [sys.executable, EXAMPLES / "litex_soc.py", tmp_path]
    printed = subprocess.check_output(command, text=True, env=os.environ | {"PATH": folders})

    model = gateprop.train("iris", hidden=4, epochs=0).model
    iris, learner = load_iris(), FixedLearner(model.network, model.state)
    inputs = learner.encode_inputs(model.read_inputs(iris.data))
    targets = learner.encode_targets(np.eye(3)[iris.target])
    order = np.random.default_rng(0).permutation(150)
    learner.learn(inputs, targets, np.tile(order, 2), model.rate)
    learned = gateprop.Model.load(tmp_path / "learned.safetensors")
    assert learned.state.weights_sha256 == learner.state.weights_sha256
    right = (learned.predict(iris.data) == iris.target_names[iris.target]).sum()
    assert right > 120
    assert f"on the chip: {right}\n" in printed
