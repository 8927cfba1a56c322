"""Signals and the pipelined core over the link, against the commands that need no board."""

import contextlib
import functools

import numpy as np
import pytest

import gateprop
from gateprop import board
from gateprop.hdl.link.protocol import LinkConfig
from gateprop.sim.drivers.serial_port import QUICK_BIT_CLOCKS, SimulatedPort
from tests import signals
from tests.board.wires import BAUD, HostDiedError, Wire, dropping, dying, flipping

CHANNEL, SENSORS = signals.channel(260, 150), signals.sensors(160, 100, slice(130, 140))[:, :3]
EQUALISER = {"target": "symbol", "task": "regress", "taps": 3, "lag": 1, "raw_inputs": True}
WORK = {
    "equaliser": (CHANNEL, EQUALISER | {"hidden": 3, "linear_path": True}),
    "autoencoder": (SENSORS, {"task": "reconstruct", "hidden": 2}),
}
PIPELINED = {"core": "pipelined", "interval": 4}


@functools.cache
def model_for(work):
    data, options = WORK[work]
    return gateprop.train(data[:100], epochs=8, compare_float=False, **options).model


@pytest.fixture(
    scope="module",
    params=[
        ("equaliser", {"lanes": 2}),
        ("equaliser", PIPELINED),
        ("autoencoder", {"lanes": 1, "values_per_beat": 2}),  # Its last beat is half full.
    ],
    ids=["equaliser-lanes", "equaliser-pipelined", "autoencoder-wide-beats"],
)
def bench(request):
    """A board that is never reset, so its delay line holds what the last test left there."""
    work, hardware = request.param
    model = model_for(work)
    link = LinkConfig(model.core(**hardware), QUICK_BIT_CLOCKS)
    with contextlib.closing(SimulatedPort(link, BAUD)) as port:
        yield model, WORK[work][0], port, hardware


def faulty(port):
    return Wire(port, down=dropping(2e-3, seed=1), up=flipping(5e-3, seed=2))


def test_predictions_are_those_of_the_model(bench):
    model, data, port, _ = bench
    result = board.predict(model, data, port=port)
    assert result.answers.tolist() == model.predict(data).tolist()
    assert result.traffic.recoveries == 0


@pytest.mark.parametrize("wire", [Wire, faulty])
def test_training_writes_the_file_of_train_resume(bench, wire):
    model, data, port, hardware = bench
    kind = hardware if "core" in hardware else {}
    expected = gateprop.train(data[:100], resume=model, epochs=3, **kind).model
    result = board.train(model, data[:100], port=wire(port), epochs=3)
    assert result.model.to_bytes() == expected.to_bytes()
    assert result.state.weights_sha256 != model.state.weights_sha256
    assert bool(result.traffic.recoveries) == (wire is faulty)
    board.predict(result.model, data[:10], port=port)  # A new fault score needs no new bitstream.


@pytest.mark.parametrize("wire", [Wire, faulty])
def test_adapting_gives_the_answers_and_the_model_of_adapt(bench, wire, monkeypatch):
    monkeypatch.setattr("gateprop.board.adapting.BLOCK_ROWS", 70)
    model, data, port, hardware = bench
    options = {} if model.network.reconstruct else {"decide_after": 120}
    expected, heard = [], []
    golden = gateprop.adapt(
        model, data, answers=expected.append, check=False, **options, **hardware
    )
    result = board.adapt(model, data, port=wire(port), answers=heard.append, **options)
    assert np.concatenate(heard).tolist() == np.concatenate(expected).tolist()
    assert result.model.to_bytes() == golden.model.to_bytes()
    assert result.model.state.weights_sha256 != model.state.weights_sha256
    assert bool(result.traffic.recoveries) == (wire is faulty)


def test_a_training_that_was_cut_short_is_pulled(bench):
    model, data, port, _ = bench
    with pytest.raises(HostDiedError):
        board.train(model, data[:100], port=dying(port, after=5000), epochs=9)
    pulled = board.pull(model, port=port, data=data[:100], epochs=9)
    assert pulled.matches
    assert pulled.samples > 70


def test_adapt_on_sim_writes_the_files_of_adapt(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model_for("equaliser").save("model")
    CHANNEL.drop("symbol").write_csv("live.csv")
    given = ("model", "live.csv", "--decide-after", 0, "--lanes", 2, "--no-compare")
    assert cli("adapt", *given, "-o", "a", "--answers", "a.txt", "--no-check")[0] == 0
    status, out, _ = cli("board", "adapt", *given, "-o", "b", "--answers", "b.txt", "--port", "sim")
    assert (status, "260 rows in" in out) == (0, True)
    for name in ("{}", "{}.txt"):
        assert (tmp_path / name.format("a")).read_bytes() == (
            tmp_path / name.format("b")
        ).read_bytes()


def test_a_bitstream_that_cannot_decide_says_how_to_get_one(port, iris, tmp_path):
    with pytest.raises(board.LinkError, match="another --decide-after"):
        board.adapt(iris, "iris", tmp_path / "model", port=port, decide_after=5)
    assert not list(tmp_path.iterdir())
    golden = gateprop.adapt(iris, "iris", check=False).model
    assert board.adapt(iris, "iris", port=port).model.to_bytes() == golden.to_bytes()
