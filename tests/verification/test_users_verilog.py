"""`verify --verilog FILE`: a file as exported, edited, synthesised or broken."""

import json
import re
import tempfile
from pathlib import Path

import pytest

import gateprop
from gateprop.errors import InputError, ToolError
from gateprop.fpga.ice40 import ICE40
from gateprop.golden.lanes.architecture import LaneArchitecture
from gateprop.hdl.build_core import build_core
from gateprop.hdl.emit.memories import with_hex_files
from gateprop.hdl.emit.verilog import DEFAULT_MODULE, to_verilog
from gateprop.sim.drivers import by_name as drivers
from gateprop.sim.drivers import process
from gateprop.sim.drivers.source import read_source
from gateprop.sim.lockstep.stress import stress_script, stress_stalls
from tests.designs import make_network, random_samples, random_state
from tests.verification.benches import simulate
from tests.verification.formal import yosys

CONFIG = LaneArchitecture(make_network(3, 2, 2), lanes=1)
STATE = random_state(CONFIG.network)
PORTS = CONFIG.input_ports + CONFIG.output_ports
SAMPLES = [random_samples(CONFIG.network, 3)]


@pytest.fixture(scope="module")
def text():
    return to_verilog(build_core(CONFIG, STATE))


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "a core.v").write_bytes(text.encode())
        return tmp_path / "a core.v"

    return save


def adding(text, statement):
    return text.replace("endmodule", f"{statement}\nendmodule", 1)


def test_icarus_simulates_the_bytes_that_export_writes_wherever_they_are_moved(
    cli, tmp_path, monkeypatch
):
    model = tmp_path / "model.safetensors"
    assert cli("train", "xor", "--hidden", 3, "--epochs", 5, "-o", model)[0] == 0
    gateprop.export(model, tmp_path / "out", lanes=2)
    moved = (tmp_path / "out/gateprop_core.v").rename(tmp_path / "moved.v")
    sources, source = [], drivers.Source
    monkeypatch.setattr(drivers, "Source", lambda *a: sources.append(source(*a)) or sources[0])

    hashes = set()
    for choice in (["--sim", "icarus"], ["--verilog", moved], ["--sim", "amaranth"]):
        status, out, _ = cli(
            "verify", model, "xor", "--lanes", 2, "--samples", 4, "--json", *choice
        )
        assert status == 0
        hashes.add(json.loads(out)["lockstep"]["weights_sha256"])
    assert len(hashes) == 1
    assert sources[0].text.encode() == moved.read_bytes()


@pytest.mark.parametrize("simulator", ["icarus", "verilator"])
def test_an_edited_weight_is_found_at_the_ports(simulator, text, saved):
    edited = re.sub(r"(bank\[9\] = 16'h)\w+", r"\g<1>7fff", text)
    result = simulate(CONFIG, STATE, SAMPLES, simulator, saved(edited))
    assert [(m.signal, m.sample, m.neuron) for m in result.mismatches] == [("result_data", 0, 0)]


@pytest.mark.parametrize("simulator", ["icarus", "verilator"])
def test_contents_in_hex_files_are_read_from_beside_the_verilog(simulator, tmp_path):
    config = LaneArchitecture(make_network(12, 3, 2), lanes=1)
    state, samples = random_state(config.network), [random_samples(config.network, 2, zeros=0)]
    for name, text in with_hex_files(to_verilog(build_core(config, state)), "a").items():
        (tmp_path / name).write_text(text)
    bank = tmp_path / "a__lane0__bank.hex"
    first, rest = bank.read_text().split(maxsplit=1)

    def mismatches(contents):
        bank.write_text(contents)
        return simulate(config, state, samples, simulator, tmp_path / "a.v").mismatches

    assert not mismatches(f"@1 // Out of order.\n{rest}@0 {first}")
    assert mismatches(f"7fff {rest}")
    with pytest.raises(InputError, match=r"bank.hex has 'weights' where a word in hex belongs"):
        mismatches("weights")
    bank.unlink()
    with pytest.raises(InputError, match=r"cannot read .*bank.hex: No such file"):
        read_source(tmp_path / "a.v", config.input_ports)


def test_a_wrapped_and_resaved_file_passes(text, saved):
    kinds = dict.fromkeys(PORTS, "output") | dict.fromkeys(CONFIG.input_ports, "input")
    ports = ", ".join(f"{kind} [{net.width - 1}:0] {net.name}" for net, kind in kinds.items())
    wrapper = f"// module größe\nmodule mine(input clk, {ports}); gateprop_core u(.*); endmodule\n"
    path = saved(f"\ufeff{text}{wrapper}".replace("\n", "\r\n"))
    assert read_source(path, PORTS).top == "mine"
    assert simulate(CONFIG, STATE, SAMPLES, "icarus", path).state.step == (STATE.step + 3) % 2**32


def test_an_ice40_netlist_with_dsps_and_block_ram_passes(text, saved, tmp_path):
    saved(text).rename(tmp_path / "core.v")
    yosys(
        tmp_path,
        *("read_verilog core.v", 'setattr -set ram_style "block" m:*bank'),
        *ICE40.synthesis_commands(DEFAULT_MODULE),
        *("select -assert-min 3 t:SB_MAC16", "select -assert-min 2 t:SB_RAM40_4K"),
        *("splitnets", "opt_clean -purge", "write_verilog -noattr netlist.v"),
    )
    script, stalls = [*SAMPLES, *stress_script(CONFIG, 2, seed=1, burst=2)], stress_stalls(1, 10)
    result = simulate(CONFIG, STATE, script, "icarus", tmp_path / "netlist.v", stalls=stalls)
    assert result.mismatches == ()


def test_an_undriven_output_is_a_mismatch(text, saved):
    edited = re.sub(r"(?<=\()sample_ready(?=\))", "", text)
    (mismatch,) = simulate(CONFIG, STATE, SAMPLES, "icarus", saved(edited)).mismatches
    assert str(mismatch).endswith("sample_ready is X, expected 1 (1)")


@pytest.mark.parametrize(
    ("action", "what"),
    [("while (n >= 0) n = $random & 7", "timed out after 2 s"), ("$finish", "ended")],
)
@pytest.mark.parametrize("simulator", ["icarus", "verilator"])
def test_a_hung_or_stopped_design_names_the_cycle(
    simulator, action, what, text, saved, monkeypatch, tmp_path
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))  # The log is kept.
    monkeypatch.setattr(process, "PATIENCE_SECONDS", 2)
    trap = f"integer n = 0; always @(posedge clk) if (n == 17) {action}; else n = n + 1;"
    trap += " always @(posedge clk) if (n < 0) $stop;"  # Or Verilator would leave the trap out.
    with pytest.raises(ToolError, match=f"{what} in cycle 17; its log is ") as caught:
        simulate(CONFIG, STATE, SAMPLES, simulator, saved(adding(text, trap)))
    assert caught.value.exit_status == 1
    assert Path(str(caught.value).partition("its log is ")[2]).is_file()


@pytest.mark.parametrize("simulator", ["icarus", "verilator"])
def test_a_syntax_error_gets_one_line_with_the_cause_and_the_log(simulator, text, saved):
    line = text[: text.index("endmodule")].count("\n") + 1
    with pytest.raises(ToolError, match=rf"^\w+ failed \(.*v:{line}:.*syntax error.*build.log$"):
        simulate(CONFIG, STATE, SAMPLES, simulator, saved(adding(text, "assign = ;")))


@pytest.mark.parametrize("simulator", ["icarus", "verilator"])
def test_a_file_for_other_lanes_is_refused(simulator, text, saved):
    with pytest.raises(InputError, match=r"bits, and this core's has \d+: .* these options"):
        simulate(LaneArchitecture(CONFIG.network, 5), STATE, SAMPLES, simulator, saved(text))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: "", "holds no Verilog module"),
        (lambda text: f"/* {text.replace('*/', '')}", "holds no Verilog module"),
        (lambda text: text.replace("host_rdata", "rdata"), "gateprop_core lacks host_rdata"),
        (lambda text: text + text.replace(DEFAULT_MODULE, "twin"), "more than one core"),
    ],
)
def test_a_file_without_one_core_is_refused(edit, message, text, saved):
    with pytest.raises(InputError, match=message):
        read_source(saved(edit(text)), PORTS)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"cannot read .*absent.v: No such file"):
        simulate(CONFIG, STATE, SAMPLES, "icarus", tmp_path / "absent.v")
