"""`gateprop board` as users run it: on the port "sim", and through pyserial."""

import json

import pytest
import serial

import gateprop
from gateprop import board
from gateprop.board.ports import SerialPort
from tests.board.wires import Wire, dropping, flipping, golden, pseudo_terminal, serving

SIM = ("--port", "sim", "--lanes", 2, "--single-port")


@pytest.fixture
def terminal(port):
    with pseudo_terminal(serving(port)) as name:
        yield name


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(SerialPort, "latency", 0.01)


@pytest.fixture
def refusal(cli, iris_file):
    """The one line that training in place ends with. The model file must not have changed."""

    def train(*options, model=iris_file):
        before = model.read_bytes()
        status, out, error = cli("board", "train", model, "iris", "-o", model, *options)
        assert (status, out, error.count("\n")) == (2, "", 1)
        assert model.read_bytes() == before
        return error

    return train


def test_training_on_sim_writes_the_file_of_train_resume(cli, iris_file, tmp_path):
    options = ("--epochs", 6, "--rate", 0.25, "--decay", 0.5, "--holdout", 0.2, "--json")
    cli("train", "iris", "--resume", iris_file, "-o", tmp_path / "golden", *options)
    status, out, _ = cli(
        "board", "train", iris_file, "iris", "-o", tmp_path / "board", *SIM, *options
    )
    summary = json.loads(out)
    assert status == 0
    assert (tmp_path / "board").read_bytes() == (tmp_path / "golden").read_bytes()
    assert summary["board"]["weights_sha256"] == summary["training"]["weights_sha256"]
    assert (summary["board"]["samples"], summary["board"]["recoveries"]) == (720, 0)


def test_pulling_from_sim_gives_the_model_back(cli, iris_file, tmp_path):
    status, out, _ = cli("board", "pull", iris_file, "-o", tmp_path / "pulled", *SIM)
    assert (status, "identical to the model's" in out) == (0, True)
    assert (tmp_path / "pulled").read_bytes() == iris_file.read_bytes()


def test_a_perceptron_keeps_its_best_weights_and_goes_on_from_its_latest(cli, tmp_path):
    model = gateprop.train("iris", tmp_path / "some", perceptron=True, margin=0, epochs=5).model
    expected = golden(model, epochs=3)
    assert model.latest_weights is not None
    command = ("board", "train", tmp_path / "some", "iris", "--epochs", 3, "--port", "sim")
    assert cli(*command, "--lanes", 1, "-o", tmp_path / "more")[0] == 0
    assert (tmp_path / "more").read_bytes() == expected.to_bytes()


def test_train_pull_and_predict_through_pyserial(cli, terminal, iris, iris_file, tmp_path):
    trained, port = tmp_path / "trained", ("--port", terminal, "--baud", 115_200)
    status, out, _ = cli("board", "train", iris_file, "iris", "--epochs", 4, "-o", trained, *port)
    assert (status, "identical to the golden model's" in out) == (0, True)
    assert trained.read_bytes() == golden(iris, epochs=4).to_bytes()

    out = cli("board", "pull", iris_file, "--data", "iris", "-o", tmp_path / "pulled", *port)[1]
    assert "420 samples beyond the model" in out
    pulled = gateprop.Model.load(tmp_path / "pulled")
    assert pulled.state.weights_sha256 == gateprop.Model.load(trained).state.weights_sha256

    assert (
        cli("board", "predict", trained, "iris", *port)[:2] == cli("predict", trained, "iris")[:2]
    )


def test_pyserial_over_a_faulty_wire(port, iris):
    wire = Wire(port, down=flipping(1e-3, seed=6), up=dropping(1e-3, seed=7))
    with pseudo_terminal(serving(wire)) as name:
        result = board.train(iris, "iris", port=name, epochs=2)
    assert result.state.weights_sha256 == golden(iris, epochs=2).state.weights_sha256
    assert result.traffic.recoveries


def test_a_missing_port(refusal, tmp_path):
    assert "absent: no such file or directory" in refusal("--port", tmp_path / "absent")


def test_a_file_is_no_port(refusal, iris_file):
    assert "it is not a serial port" in refusal("--port", iris_file)


def test_a_port_that_another_host_has(refusal):
    with pseudo_terminal() as name, serial.Serial(name, exclusive=True):
        assert "another program is using it" in refusal("--port", name)


def test_a_silent_board(refusal, impatient):
    with pseudo_terminal() as name:
        assert f"no board answers on {name} at 3,000,000 baud" in refusal("--port", name)


@pytest.mark.parametrize("serve", [bytes, lambda data: b"login: "], ids=["echo", "chatter"])
def test_another_kind_of_device(refusal, monkeypatch, serve):
    monkeypatch.setattr(SerialPort, "latency", 0.1)
    with pseudo_terminal(serve) as name:
        assert "no gateprop board" in refusal("--port", name)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"hidden": 6}, "for other hidden layers"),
        ({"hidden": 5, "weight_frac": 11}, "number formats"),
        ({"hidden": (5, 5)}, "for a 4-n-3 network, and this model is 4-5-5-3"),
    ],
)
def test_the_wrong_bitstream(refusal, terminal, tmp_path, options, cause):
    gateprop.train("iris", tmp_path / "other", epochs=0, compare_float=False, **options)
    assert cause in refusal("--port", terminal, model=tmp_path / "other")


def test_options_that_cannot_apply(refusal, tmp_path):
    assert "go with --port sim" in refusal("--port", tmp_path / "absent", "--lanes", 2)
    assert "baud rate lies in" in refusal("--port", "sim", "--baud", 0)
    assert "the board is one of icebreaker" in refusal("--port", "sim", "--board", "arty")
