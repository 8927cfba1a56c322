"""`make` passes on every kind of core, and fails on every kind of fault."""

import itertools
import random
import shutil
import sys

import numpy as np
import pytest

import gateprop
from gateprop.bundle.contents import design_files
from gateprop.bundle.design import Design
from gateprop.bundle.folder import write_bundle
from gateprop.golden.network.shape import Activation
from gateprop.golden.numbers.formats import Format
from gateprop.hdl.build_core import build_core
from gateprop.hdl.emit.verilog import to_verilog
from tests.bundle.bundles import compile_header, encoding_for, make, random_model, tool
from tests.designs import make_network
from tests.verification.random_designs import random_config, random_pipeline

BUSES = ["stream", "axi"]  # Wishbone shares all but its own template with AXI.
SMALL = random_model(make_network(2, 2, 2))
WIDE = {"value": Format(18, 12), "weight": Format(20, 14)}
KINDS = {
    "single port": (make_network(3, 3, 2), "classify", {"single_port": True, "lanes": 2}),
    "inference only": (make_network(3, 2, 3), "classify", {"inference_only": True, "lanes": 1}),
    "perceptron": (make_network(1, 1, output=Activation.SIGN), "classify", {"skip_zeros": False}),
    "wide regression": (
        make_network(2, 3, 1, hidden=Activation.RELU, output=Activation.LINEAR, **WIDE),
        "regress",
        {},
    ),
}


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    for bus, module in (("stream", "gateprop_core"), ("axi", "second")):
        gateprop.export(SMALL, folder / bus, bus=bus, module=module)
    return folder


@pytest.fixture(params=BUSES)
def bundle(request, exported, tmp_path):
    """A copy, in a folder that make and shells could trip over."""
    return shutil.copytree(exported / request.param, tmp_path / "moved $to 'a' folder: é")


def one(folder, pattern):
    (path,) = folder.glob(pattern)
    return path


def top_file(folder):
    return next(folder.glob("*_axi.v"), folder / "gateprop_core.v")


def add_to_module(path, statement):
    path.write_text(path.read_text().replace("\nendmodule", f"\n{statement}\nendmodule", 1))


def assert_fails(folder, reason):
    status, output = make(folder)
    assert status != 0
    assert reason in output
    assert "PASS" not in output


def test_make_checks_the_top_wherever_it_is_moved_and_leaves_nothing(bundle):
    before = sorted(bundle.iterdir())
    status, output = make(bundle)
    assert status == 0
    assert output.startswith(f"PASS: {top_file(bundle).stem}: 10 samples inferred, 9 learned")
    assert sorted(bundle.iterdir()) == before


@pytest.mark.parametrize(
    ("kind", "bus"), list(zip([*KINDS] * 2, itertools.cycle(["stream", "axi", "wishbone"])))
)
def test_every_kind_of_core_passes_and_has_a_clean_header(kind, bus, tmp_path):
    network, task, options = KINDS[kind]
    model = random_model(network, task)
    gateprop.export(model, tmp_path, bus=bus, **options)
    status, output = make(tmp_path, "DUMP=dump.hex")
    assert status == 0, output
    changed = gateprop.read_back(model, tmp_path / "dump.hex").state.weights_sha256
    assert (changed == model.state.weights_sha256) == (kind == "inference only")
    compile_header(tmp_path)


@pytest.mark.parametrize("seed", range(3))
def test_a_random_core_passes_on_a_bus_and_is_clean(seed, tmp_path):
    bus = ("stream", "axi", "wishbone")[seed % 3]
    draw = random.Random(seed)
    core = (random_pipeline if seed % 2 else random_config)(draw, largest=3)
    design = Design(
        random_model(core.network, encoding=encoding_for(core.network)), core, bus_name=bus
    )
    write_bundle(tmp_path, design_files(design))
    status, output = make(tmp_path)
    assert status == 0, output
    compile_header(tmp_path)
    lint = ("--lint-only", "-Wall", *design.sources)
    assert "%" not in tool("verilator", *lint, cwd=tmp_path)[1]


def test_a_large_state_passes_the_bus_by_and_one_wrong_weight_is_still_found(tmp_path):
    model = random_model(make_network(260, 4))
    gateprop.export(model, tmp_path, bus="axi", lanes=4, hex_files=True)
    assert make(tmp_path, "DUMP=dump.hex")[0] == 0
    assert gateprop.read_back(model, tmp_path / "dump.hex").state.step > model.state.step
    # In its last place, where no result shows it.
    words = (bank := tmp_path / "gateprop_core__lane2__bank.hex").read_text().split()
    words[100] = f"{int(words[100], 16) ^ 1:04x}"
    bank.write_text("\n".join(words))
    assert_fails(tmp_path, "FAIL: the word read back")


def test_the_core_is_the_one_that_lockstep_checks(exported):
    text = to_verilog(build_core(SMALL.core(), SMALL.state), "second")
    assert (exported / "axi/second.v").read_text() == text


def test_one_wrong_bit_in_any_expected_value_fails(bundle):
    testbench = one(bundle, "*_tb.v")
    assert tool("iverilog", "-g2012", "-o", "sim", *bundle.glob("*.v"), cwd=bundle) == (0, "")
    path = bundle / testbench.name.replace("_tb.v", "_expected.hex")
    lines = path.read_text().splitlines()
    assert len(lines) >= 58
    for index, line in list(enumerate(lines))[::-3][::-1]:
        wrong = f"{int(line, 16) ^ 1 << index % 33:09x}"
        path.write_text("\n".join([*lines[:index], wrong, *lines[index + 1 :]]))
        status, output = tool("vvp", "-n", "sim", cwd=bundle)
        assert status == 1
        assert f"is {line}, but line {index + 1} of {path.name} is {wrong}" in output
    assert_fails(bundle, f"line {len(lines)} of")


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("initial #2000 force result_data = 'bx;", "FAIL: the result or word is"),
        ("initial #2000 force result_valid = 1'bx;", "FAIL: X or Z"),
        ("initial #2000 force result_valid = 0;", "FAIL: hung"),
        ("initial #2000 force host_ready = 0;", "FAIL"),
        ("initial #2000 force result_last = 0;", "FAIL"),
        ("initial #2000 force rate = 0;", "FAIL"),
        ("initial force saturations = 1;", "FAIL: the result or word is"),
        ("initial #2000 $finish;", ""),
    ],
)
def test_faulty_hardware_fails(bundle, statement, reason):
    add_to_module(bundle / top_file(bundle).name.replace("_axi", ""), statement)
    assert_fails(bundle, reason)


@pytest.mark.parametrize("net", ["m_axis_tlast = 0", "m_axis_tkeep = 7", "s_axi_bresp = 2"])
def test_a_faulty_wrapper_fails(exported, tmp_path, net):
    folder = shutil.copytree(exported / "axi", tmp_path / "copy")
    add_to_module(top_file(folder), f"initial force {net};")
    assert_fails(folder, "FAIL")


def test_learning_is_checked_through_the_weights_read_back(exported, tmp_path):
    # One lane's weights come back as they were exported, although every result is right.
    folder = shutil.copytree(exported / "stream", tmp_path / "copy")
    bank = SMALL.core().banks(SMALL.state)[0]
    restore = " ".join(f"dut.lane0.bank[{at}] = {weight};" for at, weight in enumerate(bank))
    statement = f"initial begin wait (checked == STATE_AT); {restore} end"
    add_to_module(folder / "gateprop_core_tb.v", statement)
    assert_fails(folder, "FAIL: the word read back")


@pytest.mark.parametrize("name", ["*_expected.hex", "*_stimulus.hex"])
def test_a_truncated_or_lost_vector_file_fails(bundle, name):
    path = one(bundle, name)
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))
    assert_fails(bundle, "FAIL")
    path.unlink()
    assert_fails(bundle, "FAIL")


def test_the_dump_has_the_state_that_the_golden_model_ends_in(bundle):
    assert make(bundle, "DUMP=my dump.hex", "VCD=wave.vcd")[0] == 0
    state = gateprop.read_back(SMALL, bundle / "my dump.hex").state
    words = [f"{word & 0xFFFFFFFF:09x}\n" for word in SMALL.core().state_words(state).tolist()]
    assert "".join(words) in one(bundle, "*_expected.hex").read_text()
    assert state.step == SMALL.state.step + 9
    assert all(np.any(a != b) for a, b in zip(state.weights, SMALL.state.weights, strict=True))
    assert "$enddefinitions" in (bundle / "wave.vcd").read_text()


def test_two_cores_share_a_design_and_a_program(exported, tmp_path):
    for bus in BUSES:
        shutil.copytree(exported / bus, tmp_path, dirs_exist_ok=True)
    status, output = make(tmp_path)
    assert (status, output.count("PASS")) == (0, 2)
    (tmp_path / "both.v").write_text("module both; gateprop_core a(); second_axi b(); endmodule")
    sources = ["both.v", "gateprop_core.v", "second.v", "second_axi.v"]
    assert tool("iverilog", "-g2005", "-s", "both", *sources, cwd=tmp_path) == (0, "")
    compile_header(tmp_path, '#include "gateprop_core.h"\n#include "second.h"\n')


def test_fusesoc_runs_the_testbench_and_hands_on_the_sources(exported, tmp_path, monkeypatch):
    for variable in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    monkeypatch.setenv("PATH", f"{sys.prefix}/bin:{sys.prefix}/simulators/bin", prepend=":")
    run = ("fusesoc", "--cores-root", exported, "run")
    status, output = tool(*run, "--target=sim", "gateprop:cores:second", cwd=tmp_path)
    assert status == 0, output
    assert "PASS: second_axi" in output

    setup = ("--target=synth", "--tool=vivado", "--setup", "gateprop:cores:second")
    status, output = tool(*run, *setup, "--part=xc7a35tcpg236-1", cwd=tmp_path)
    assert status == 0, output
    script = one(tmp_path, "build/*/synth-vivado/gateprop_cores_second_0.tcl").read_text()
    assert all(
        word in script for word in ("second.v", "second_axi.v", "second.sdc", "top second_axi")
    )
    assert "second_tb" not in script
