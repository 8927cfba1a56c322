"""The host's encodings, and what the board makes of frames that no good host sends."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateprop.board.framing import END, FrameReader, to_wire
from gateprop.board.requests import Requests, from_bytes, pack_runs, to_bytes
from gateprop.board.session import Session
from gateprop.golden.lanes.architecture import LaneArchitecture
from gateprop.hdl.link.protocol import HEADER, STATUS, Command, LinkConfig, Outcome, SampleFlag
from tests.designs import make_network

awkward_bytes = st.lists(st.sampled_from([0xC0, 0xDB, 0xDC, 0xDD, 0, 7])).map(bytes)


def test_a_frame_ends_with_the_published_check_value():
    assert to_wire(b"123456789") == b"123456789" + (0xCBF43926).to_bytes(4, "little") + b"\xc0"


@given(st.lists(awkward_bytes | st.binary()), st.integers(1, 9))
def test_frames_come_back_from_pieces_of_any_size(frames, size):
    wire, reader = b"".join(map(to_wire, frames)), FrameReader()
    pieces = [wire[at : at + size] for at in range(0, len(wire), size)]
    assert [frame for piece in pieces for frame in reader.feed(piece)] == frames


@given(st.integers(1, 4), st.data())
def test_words_come_back_with_their_signs(size, data):
    half = 2 ** (8 * size - 1)
    words = np.array(data.draw(st.lists(st.integers(-half, half - 1), min_size=1)))
    assert from_bytes(to_bytes(words, size), size).tolist() == words.tolist()


def test_runs_match_worked_examples():
    assert pack_runs(np.array([0, 0, 5, 256, 0]), 2) == (True, bytes([2 << 3 | 2, 5, 0, 1 << 3]))
    assert pack_runs(np.array([-2, 257]), 2) == (False, bytes([2, 0xFF, 0xFE, 1, 1]))


def test_zeros_cost_a_byte_for_every_31():
    assert len(pack_runs(np.zeros(31 * 25, int), 2)[1]) == 25


@given(st.lists(st.sampled_from([0, 1, -300]), min_size=2, max_size=400))
def test_no_sample_is_longer_than_one_without_zeros(values):
    size = len(pack_runs(np.array(values), 2)[1])
    assert size <= len(pack_runs(np.full(len(values), -300), 2)[1])


@given(st.integers(1, 40), st.integers(1, 20), st.integers(1, 9))
def test_blocks_cover_the_state_once_and_fit_the_buffer(inputs, hidden, lanes):
    link = LinkConfig(LaneArchitecture(make_network(inputs, hidden, 2), lanes), 10)
    requests, addresses = Requests(link), link.core.state_addresses
    blocks = list(requests.blocks())
    assert sorted(np.concatenate([b.positions for b in blocks])) == list(range(len(addresses)))
    for block in blocks:
        assert (addresses[block.positions] == block.address + np.arange(len(block.positions))).all()
        assert len(requests.write(block, addresses).arguments) + 9 < link.buffer_depth


LEARN = Command.SAMPLE | SampleFlag.LEARN


class Raw:
    """Sends frames just as they are given, to a board that holds a model."""

    def __init__(self, port, model):
        self._port, self._model = port, model
        Session(port, model).load(model.state)
        self.number = self.send(to_wire(HEADER.pack(Command.HELLO, 0)))[0][1]

    def send(self, wire):
        """The outcome and the next number of each reply."""
        self._port.write(wire + 100 * END)
        heard = b"".join(self._port.read(wait=True) for _ in range(3 + len(wire) // 256))
        return [STATUS.unpack(f[-STATUS.size :])[:2] for f in FrameReader().feed(heard)]

    def frame(self, command, arguments, skip=0):
        return to_wire(HEADER.pack(command, (self.number + skip) % 2**16) + arguments)

    def learn(self, beats=7, skip=0):
        runs = pack_runs(np.resize([100, -50, 0, 30, 256, 0, 0], beats), 2)[1]
        return self.frame(LEARN, b"\x10\x00" + runs, skip)

    def samples_learned(self):
        state = Session(self._port, self._model).read_state()
        assert (state.step > 0) == (state.weights_sha256 != self._model.state.weights_sha256)
        return state.step


@pytest.fixture
def raw(port, iris):
    return Raw(port, iris)


def test_a_frame_with_any_one_bit_flipped_is_not_answered_or_learned(raw):
    wire = raw.learn()
    damaged = (int.from_bytes(wire) ^ 1 << bit for bit in range(8 * len(wire)))
    assert raw.send(END.join(bits.to_bytes(len(wire)) for bits in damaged)) == []
    assert raw.send(wire) == [(Outcome.DONE, raw.number + 1)]
    assert raw.samples_learned() == 1


def test_a_repeated_frame_and_one_after_a_gap_are_refused(raw):
    replies = raw.send(raw.learn() + raw.learn() + raw.learn(skip=2))
    assert replies == [(Outcome.DONE, raw.number + 1)] + [(Outcome.OUT_OF_TURN, raw.number + 1)] * 2
    assert raw.samples_learned() == 1


@pytest.mark.parametrize("beats", [0, 1, 4, 6, 8, 50])
def test_a_sample_of_the_wrong_length_is_not_learned_and_the_next_is(raw, beats):
    replies = raw.send(raw.learn(beats) + raw.learn(skip=1))
    assert [outcome for outcome, _ in replies] == [Outcome.MALFORMED, Outcome.DONE]
    assert raw.samples_learned() == 1


@pytest.mark.parametrize(
    ("command", "arguments"),
    [(0x86, b"\x10\x00\x38"), (Command.MARK, b"\x01"), (Command.READ, b""), (LEARN, b"1")],
)
def test_unknown_commands_and_missing_arguments_are_reported(raw, command, arguments):
    assert raw.send(raw.frame(command, arguments)) == [(Outcome.MALFORMED, raw.number + 1)]
    assert raw.samples_learned() == 0


def test_a_frame_too_long_for_the_buffer_is_dropped_whole(raw, iris_link):
    assert raw.send(raw.frame(LEARN, bytes(iris_link.buffer_depth))) == []
    assert raw.send(raw.learn()) == [(Outcome.DONE, raw.number + 1)]
