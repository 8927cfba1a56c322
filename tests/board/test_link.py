"""Iris trains to the golden model's weights, whatever happens to the wire or the host."""

import contextlib
from dataclasses import replace

import numpy as np
import pytest

from gateprop import board
from gateprop.board.framing import END, FrameReader, to_wire
from gateprop.board.session import Session
from gateprop.golden.bench.actions import Samples
from gateprop.golden.lanes.architecture import LaneArchitecture
from gateprop.golden.network.learner import FixedLearner
from gateprop.golden.network.shape import Activation
from gateprop.golden.numbers.formats import Format
from gateprop.hdl.link.protocol import Command, LinkConfig, SampleFlag
from gateprop.sim.drivers.serial_port import QUICK_BIT_CLOCKS, SimulatedPort
from tests.board.wires import (
    BAUD,
    HostDiedError,
    Wire,
    dropping,
    dying,
    flipping,
    golden,
    model_of,
    repeating,
)
from tests.designs import make_network, random_state


@pytest.mark.parametrize("direction", ["down", "up"])
@pytest.mark.parametrize(("fault", "share"), [(flipping, 3e-3), (dropping, 3e-3), (repeating, 0.1)])
def test_a_faulty_wire_changes_nothing(port, iris, direction, fault, share):
    spoil, damaged = fault(share, seed=1), []

    def damage(data):
        damaged.append((passed := spoil(data)) != data)
        return passed

    wire = Wire(port, **{direction: damage})
    result = board.train(iris, "iris", port=wire, epochs=2)
    assert result.state.weights_sha256 == golden(iris, epochs=2).state.weights_sha256
    assert result.state.step == 210
    assert any(damaged)
    assert result.traffic.recoveries or direction == "up"


def test_lost_answers_do_not_put_the_others_out_of_step(port, iris):
    trained = golden(iris, epochs=20)
    wire = Wire(port, down=dropping(2e-3, seed=2), up=flipping(1e-2, seed=3))
    answers = board.predict(trained, "iris", port=wire).answers
    assert answers.tolist() == trained.predict("iris").tolist()
    assert len(set(answers)) == 3


def test_noise_on_the_pin_changes_nothing(port, iris, monkeypatch):
    """This also hits start and stop bits, so that the UART falls out of step."""
    rng, drive = np.random.default_rng(4), port.drive

    def noisy(levels):
        flips = rng.random(len(levels) // QUICK_BIT_CLOCKS) < 4e-4
        return drive(levels ^ np.repeat(flips, QUICK_BIT_CLOCKS))

    monkeypatch.setattr(port, "drive", noisy)
    result = board.train(iris, "iris", port=port, epochs=2)
    assert result.state.weights_sha256 == golden(iris, epochs=2).state.weights_sha256
    assert result.traffic.recoveries > 5


def test_a_host_that_died_in_mid_frame_is_followed_by_a_new_one(port, iris, tmp_path):
    with pytest.raises(HostDiedError):
        board.train(iris, "iris", tmp_path / "model", port=dying(port, after=4000), epochs=3)
    assert not list(tmp_path.iterdir())

    pulled = board.pull(iris, port=port, data="iris")
    assert pulled.matches
    assert 105 < pulled.samples < 210
    with pytest.raises(board.BoardMismatchError, match=r"differ in \d+ of 43 weights"):
        board.pull(iris, tmp_path / "model", port=port, data="iris", rate=0.01)
    assert not board.pull(iris, port=port).matches

    board.train(iris, "iris", tmp_path / "model", port=port, epochs=3)
    assert (tmp_path / "model").read_bytes() == golden(iris, epochs=3).to_bytes()


def test_half_loaded_weights_cannot_be_pulled(port, iris):
    with pytest.raises(HostDiedError):
        board.train(iris, "iris", port=dying(port, after=40), epochs=1)
    with pytest.raises(board.LinkError, match="holds no weights"):
        board.pull(iris, port=port)


def test_weights_for_other_scales_cannot_be_pulled(port, iris):
    Session(port, iris).load(iris.state)
    other = replace(iris, encoding=replace(iris.encoding, offset=iris.encoding.offset + 1))
    with pytest.raises(board.LinkError, match="other data"):
        board.pull(other, port=port)


def test_the_window_hides_the_delay_of_usb(port, iris):
    prompt = board.train(iris, "iris", port=port, epochs=4)
    late = board.train(iris, "iris", port=Wire(port, delay=0.016), epochs=4)
    assert late.traffic.recoveries == 0
    assert late.seconds < prompt.seconds + 2 * 0.016  # Waiting for each reply would take 7 s.


def test_counters_wrap_round(port, iris):
    """The board is made to seem 65,500 frames old, by shifting the numbers on the wire."""
    shift = 65_500 - Session(port, iris).link._next_number
    requests, replies = FrameReader(), FrameReader()

    def moved(frame, at, by):
        number = (int.from_bytes(frame[at : at + 2]) + by) % 2**16
        return frame[:at] + number.to_bytes(2) + frame[at + 2 :]

    def down(data):
        frames = (moved(f, 1, -shift * (f[0] != Command.HELLO)) for f in requests.feed(data))
        return b"".join(10 * END + to_wire(frame) for frame in frames)

    def up(data):
        return b"".join(to_wire(moved(frame, -4, shift)) for frame in replies.feed(data))

    old = iris.with_state(replace(iris.state, step=2**32 - 3))
    assert board.train(old, "iris", port=Wire(port, down, up), epochs=1).state.step == 102


def test_a_wire_that_damages_every_block_is_given_up_on(port, iris):
    def lose_long_frames(data):
        return END.join(frame for frame in data.split(END) if len(frame) < 30)

    with pytest.raises(board.LinkError, match="damaged one frame 50 times"):
        board.train(iris, "iris", port=Wire(port, down=lose_long_frames), epochs=1)


def test_a_board_that_is_reset_in_training_is_reported(iris_link, iris):
    with contextlib.closing(SimulatedPort(iris_link, BAUD)) as port:
        with pytest.raises(board.LinkError, match="holds no weights"):
            board.pull(iris, port=port)
        assert (port.activity, port.mistake) == (False, False)
        board.predict(iris, "iris", port=port)
        assert (port.activity, port.mistake) == (True, False)
        board.train(iris, "iris", port=port, epochs=1)
        assert (port.activity, port.mistake) == (True, True)

        def progress(activity, done, total):
            if activity == "training on the board" and done > 50:
                port.reset()

        with pytest.raises(board.LinkError, match="was reset"):
            board.train(iris, "iris", port=port, epochs=2, progress=progress)


def tampering(port, flag, up=bytes):
    """A fault that the CRC cannot see: one frame of this kind changes before it is sealed."""
    reader, done = FrameReader(), []

    def tamper(data):
        frames = reader.feed(data)
        for at, frame in enumerate(frames):
            if frame[0] == Command.SAMPLE | flag and not done:
                done.append(at)
                frames[at] = frame[:6] + bytes([frame[6] ^ 1]) + frame[7:]
        return b"".join(40 * END + to_wire(frame) for frame in frames)

    return Wire(port, down=tamper, up=up)


def test_a_board_that_learns_wrongly_fails_the_comparison(port, iris, iris_file):
    before = iris_file.read_bytes()
    with pytest.raises(board.BoardMismatchError, match="after 105 samples") as caught:
        board.train(iris_file, "iris", iris_file, port=tampering(port, SampleFlag.LEARN), epochs=1)
    assert caught.value.exit_status == 1
    assert iris_file.read_bytes() == before


def test_a_board_that_answers_wrongly_fails_the_comparison(port, iris):
    with pytest.raises(board.BoardMismatchError, match="1 of 150 rows differently, first row 1"):
        board.predict(iris, "iris", port=tampering(port, SampleFlag.ANSWER))


def test_a_wrong_answer_is_found_even_if_the_wire_loses_it(port, iris):
    reader = FrameReader()

    def lose_answers(data):
        return b"".join(to_wire(frame) for frame in reader.feed(data) if len(frame) != 12)

    with pytest.raises(board.BoardMismatchError, match="an answer that the wire has lost"):
        board.predict(iris, "iris", port=tampering(port, SampleFlag.ANSWER, up=lose_answers))
    board.predict(iris, "iris", port=Wire(port, up=lose_answers))


def test_wide_words_long_frames_and_a_core_slower_than_the_wire():
    network = make_network(
        150,
        9,
        2,
        hidden=Activation.RELU,
        output=Activation.LINEAR,
        weight=Format(19, 15),
        value=Format(17, 9),
    )
    state, rng = random_state(network, spread=0.01), np.random.default_rng(5)
    inputs = rng.integers(-512, 512, (12, 150))
    inputs[0], inputs[1], inputs[2] = 0, -1, 256
    inputs[3:6] = np.abs(inputs[3:6]) // 2 * (rng.random((3, 150)) < 0.1)
    inputs[6:8, 1:-1] = 0
    targets = np.abs(inputs[:, :2])
    order, learner = rng.integers(12, size=40), FixedLearner(network, state)
    expected = learner.learn(inputs, targets, order, 2**-8)
    sums, outputs = learner.infer(inputs)

    model = model_of(network, state)
    link = LinkConfig(LaneArchitecture(network, 1, skip_zeros=False), QUICK_BIT_CLOCKS)
    with contextlib.closing(SimulatedPort(link, BAUD)) as port:
        session = Session(port, model)
        session.load(state)
        batch = Samples(inputs, targets, order, learn=True, rate=network.rate.one >> 8)
        assert session.learn([batch], len(order)) == expected.mistakes
        session.check_answers(Samples(inputs), sums, outputs)
        found = session.read_state()
    assert (found.weights_sha256, found.step) == (learner.state.weights_sha256, learner.state.step)
    assert found.weights_sha256 != state.weights_sha256
    assert session.link.recoveries == 0
