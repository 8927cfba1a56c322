"""Real runs of Yosys and nextpnr, on the smallest designs that show each point."""

import collections
import json

import pytest

from gateprop.errors import DoesNotFitError
from gateprop.fpga.devices import DEVICES
from gateprop.fpga.estimate import estimate
from gateprop.fpga.fit import Fitter
from gateprop.fpga.flow import NETLIST, place_and_route, synthesize, write_verilog
from gateprop.fpga.tools import run_tool
from gateprop.golden.lanes.architecture import LaneArchitecture
from gateprop.golden.network.shape import Activation
from gateprop.golden.numbers.formats import Format
from gateprop.hdl.build_core import build_core, inventory_of
from gateprop.hdl.emit.verilog import DEFAULT_MODULE, to_verilog
from tests.designs import make_network, random_state

UP5K, ECP5 = DEVICES["up5k"], DEVICES["ecp5-25k"]
LEARNER = LaneArchitecture(make_network(200, 4, 2), lanes=2)


def core_module(folder):
    return json.loads((folder / NETLIST).read_text())["modules"][DEFAULT_MODULE]


def cell_counts(folder):
    return collections.Counter(cell["type"] for cell in core_module(folder)["cells"].values())


def read_into_netlist(folder, *commands):
    script = "; ".join(["read_verilog core.v", *commands, f"write_json {NETLIST}"])
    run_tool("yosys", ["-q", "-p", script], folder)


def wide_perceptron(lanes, **options):
    network = make_network(2, lanes, output=Activation.STEP, weight=Format(20, 16))
    return LaneArchitecture(network, lanes, learning=False, **options)


def test_ecp5_infers_every_multiplier_and_the_large_memories(tmp_path):
    synthesize(LEARNER, random_state(LEARNER.network), ECP5, tmp_path)
    cells, expected = cell_counts(tmp_path), estimate(inventory_of(LEARNER), ECP5.family)
    assert cells["MULT18X18D"] == expected.dsp == LEARNER.multipliers == 4
    assert cells["DP16KD"] == expected.ram == 3  # Two banks, and the samples.
    assert cells["TRELLIS_FF"] == pytest.approx(expected.ff, rel=0.15)


def test_xilinx_infers_dsp48s_and_block_rams(tmp_path):
    (tmp_path / "core.v").write_text(to_verilog(build_core(LEARNER, random_state(LEARNER.network))))
    read_into_netlist(
        tmp_path, "synth_xilinx -flatten -run :map_ffram", "delete =A:blackbox =A:whitebox"
    )
    cells = cell_counts(tmp_path)
    assert cells["DSP48E1"] == LEARNER.multipliers
    assert cells["RAMB18E1"] == 3


def test_yosys_finds_the_exported_weights_in_the_hex_files(tmp_path):
    state = random_state(LEARNER.network)
    write_verilog(to_verilog(build_core(LEARNER, state)), tmp_path / "core.v")
    assert "bank[0] =" not in (tmp_path / "core.v").read_text()
    read_into_netlist(tmp_path, "proc", "flatten", "memory_collect")
    for lane, weights in enumerate(LEARNER.banks(state)):
        contents = core_module(tmp_path)["cells"][f"lane{lane}.bank"]["parameters"]["INIT"]
        assert contents == "".join(f"{weight & 0xFFFF:016b}" for weight in weights[::-1])


def test_an_ice40_gets_no_fmax_unless_its_dsps_hold_their_registers(tmp_path):
    core = wide_perceptron(1, single_port=True)
    synthesize(core, random_state(core.network), UP5K, tmp_path)
    placement, expected = (
        place_and_route(core, Fitter(core.network, UP5K), tmp_path),
        estimate(inventory_of(core), UP5K.family),
    )
    assert (placement.fmax_mhz, placement.critical_path) == (None, None)
    assert (placement.used.dsp, placement.used.spram) == (expected.dsp, expected.spram) == (2, 2)


def test_a_design_that_only_nextpnr_finds_too_large_is_refused_alike(tmp_path):
    core = wide_perceptron(5)
    synthesize(core, random_state(core.network), UP5K, tmp_path)
    with pytest.raises(DoesNotFitError, match=r"needs 10 DSPs \(there are 8\); --lanes \d"):
        place_and_route(core, Fitter(core.network, UP5K), tmp_path)
