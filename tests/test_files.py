"""No command loses a file that it was not meant to replace."""

import os
import shutil
from pathlib import Path

import pytest

import gateprop
from gateprop.files import MODEL, WAVEFORM, check_outputs

TABLE = "a,b,out\n0,0,0\n0,1,0\n1,0,0\n1,1,1\n"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    (folder / "own.csv").write_text(TABLE)
    gateprop.train(folder / "own.csv", folder / "model", hidden=2, epochs=1, compare_float=False)
    gateprop.export_onnx(folder / "model", folder / "net.onnx")
    for name in ("other.csv", "dump.hex", "core.v"):
        (folder / name).write_text(TABLE)
    return folder


@pytest.fixture(autouse=True)
def here(made, tmp_path, monkeypatch):
    shutil.copytree(made, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def refused(cli):
    def check(command, cause):
        before = contents()
        status, out, err = cli(*command.split())
        assert (status, out, err.count("\n"), cause in err) == (2, "", 1, True), err
        assert contents() == before

    return check


@pytest.mark.parametrize(
    "command",
    [
        "train own.csv -o own.csv",
        "train own.csv --test other.csv -o other.csv",
        "import net.onnx --input-range 0:1 -o net.onnx",
        "import net.onnx --data own.csv -o own.csv",
        "export-onnx model -o model",
        "readback model dump.hex -o dump.hex",
        "verify model own.csv --vcd own.csv",
        "verify model own.csv --vcd model",
        "verify model own.csv --verilog core.v --vcd core.v",
        "board train model own.csv --port sim -o own.csv",
        "board pull model --data own.csv --port sim -o own.csv",
    ],
)
def test_an_input_is_never_replaced(refused, command):
    refused(command, "it is an input")


@pytest.mark.parametrize(
    "spelling", ["./own.csv", "absent/../own.csv", "soft", "hard", "to/own.csv"]
)
def test_nor_under_another_name(refused, spelling):
    Path("soft").symlink_to("own.csv")
    Path("to").symlink_to(".")
    os.link("own.csv", "hard")
    refused(f"train own.csv -o {spelling}", "it is an input")


@pytest.mark.parametrize(
    ("command", "source", "name"),
    [
        ("run {} -o out", "own.csv", "model.safetensors"),
        ("run {} -o out", "own.csv", "mismatch.vcd"),
        ("run own.csv --test {} -o out", "own.csv", "report.html"),
        ("sweep {} -o out", "own.csv", "sweep.csv"),
        ("sweep {} -o out", "own.csv", "report.html"),
        ("export {} -o out", "model", "gateprop_core_files.sha256"),
        ("synth {} -o out", "model", "netlist.json"),
        ("synth model --data {} -o out", "own.csv", "nextpnr1.log"),
        ("board build {} --board icebreaker -o out", "model", "gateprop.bin"),
    ],
)
def test_nor_inside_a_folder_that_is_filled(refused, command, source, name):
    Path("out").mkdir()
    refused(command.format(shutil.copy(source, f"out/{name}")), "it is an input")


@pytest.mark.parametrize(
    "command",
    [
        "train own.csv -o other.csv",
        "train own.csv -o net.onnx",
        "export-onnx model -o other.csv",
        "verify model own.csv --vcd other.csv",
        "run own.csv -o .",
        "sweep own.csv -o .",
    ],
)
def test_a_file_of_another_kind_is_not_replaced(refused, command):
    Path("report.html").write_text("<!doctype html><title>My own report</title>")
    refused(command, "it holds something other than")


def test_python_refuses_alike():
    model = gateprop.Model.load("model")
    with pytest.raises(gateprop.InputError, match="something other than a gateprop model"):
        model.save("own.csv")
    with pytest.raises(gateprop.InputError, match="it is an input"):
        gateprop.train(Path("own.csv"), Path("own.csv").absolute())
    assert Path("own.csv").read_text() == TABLE


def test_two_outputs_cannot_share_a_place():
    with pytest.raises(gateprop.InputError, match="also the output new"):
        check_outputs(("new", MODEL), ("./new", WAVEFORM))


def test_an_earlier_output_or_an_empty_file_is_replaced():
    Path("empty").touch()
    gateprop.train("own.csv", "model", resume="model", epochs=1).model.save("empty")
    assert Path("empty").read_bytes() == Path("model").read_bytes()
    assert len(gateprop.Model.load("model").history) == 2
    gateprop.export_onnx("model", "net.onnx")
    for _ in range(2):
        gateprop.verify("model", "own.csv", sim="amaranth", samples=1, vcd="wave")
