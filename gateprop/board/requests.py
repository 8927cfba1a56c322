"""The arguments of each command, and how long the board takes over it."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gateprop.golden.lanes.schedule import Schedule
from gateprop.hdl.link.protocol import (
    BITS_A_BYTE,
    BLOCK_BYTES,
    BYTE_CLOCKS,
    COUNTER_BITS,
    CRC_BYTES,
    HEADER,
    NARROW_VALUES,
    RUN_VALUE_BITS,
    RUN_ZERO_BITS,
    STATUS,
    Command,
    LinkConfig,
)

_RUN = re.compile(rb"(\x00{0,%d})(\x01{0,%d})" % (2**RUN_ZERO_BITS - 1, 2**RUN_VALUE_BITS - 1))
_FRAME_CLOCKS = 64  # Covers the pipelines that a frame and its reply pass through.
_WORD_CLOCKS = 6  # Of the board's state machine, for a word that is written or read.


class Request(NamedTuple):
    command: Command
    arguments: bytes
    answer_bytes: int  # If there are any, the request changes nothing and can be made again.
    work: int  # No fewer than the bytes that the wire carries while the board is busy with it.


class Block(NamedTuple):
    """Words of the state at consecutive addresses."""

    address: int
    positions: np.ndarray  # In `LaneArchitecture.state_words`.
    word_bytes: int


class Requests:
    """Makes requests for one bitstream."""

    def __init__(self, link: LinkConfig) -> None:
        self._link, self._schedule = link, Schedule(link.core)
        self._sample_clocks = functools.cache(self._schedule.sample_clocks)
        self._byte_clocks = BITS_A_BYTE * link.bit_clocks
        self._value_bytes, self._rate_bytes = link.value_bytes, link.rate_bytes
        self._inputs, self._outputs = link.core.network.inputs, link.core.network.outputs

    def mark(self, owner: int) -> Request:
        return self._request(Command.MARK, owner.to_bytes(COUNTER_BITS // 8))

    def blocks(self) -> Iterator[Block]:
        link = self._link
        positions = np.argsort(link.core.state_addresses)
        addresses = link.core.state_addresses[positions]
        gaps = (np.diff(addresses) != 1) | (addresses[1:] == link.core.seed_address)
        for stretch in np.split(np.arange(len(addresses)), 1 + np.flatnonzero(gaps)):
            is_register = addresses[stretch[0]] == link.core.seed_address
            size = link.register_bytes if is_register else link.weight_bytes
            for first in range(0, len(stretch), BLOCK_BYTES // size):
                part = stretch[first : first + BLOCK_BYTES // size]
                yield Block(int(addresses[part[0]]), positions[part], size)

    def write(self, block: Block, state_words: np.ndarray) -> Request:
        words = to_bytes(state_words[block.positions], block.word_bytes)
        clocks = self._schedule.latencies.host_turnaround + len(block.positions) * _WORD_CLOCKS
        return self._request(Command.WRITE, self._place(block) + words, clocks)

    def read(self, block: Block) -> Request:
        count, latencies = len(block.positions), self._schedule.latencies
        clocks = latencies.host_turnaround + count * (latencies.host_read + _WORD_CLOCKS)
        return self._request(Command.READ, self._place(block), clocks, count * block.word_bytes)

    def infer(self, inputs: np.ndarray) -> Request:
        narrow, runs = pack_runs(inputs, self._value_bytes)
        answer = self._outputs * self._link.output_bytes + self._link.class_bytes
        command = Command.INFER_NARROW if narrow else Command.INFER
        return self._request(command, runs, self._clocks(inputs, learning=False), answer)

    def learn(self, inputs: np.ndarray, targets: np.ndarray) -> Request:
        """It needs `at_rate` before it is sent. The rest serves every epoch."""
        narrow, runs = pack_runs(np.concatenate([inputs, targets]), self._value_bytes)
        command = Command.LEARN_NARROW if narrow else Command.LEARN
        arguments = bytes(self._rate_bytes) + runs
        return self._request(command, arguments, self._clocks(inputs, learning=True))

    def at_rate(self, learn: Request, rate: int) -> Request:
        arguments = rate.to_bytes(self._rate_bytes) + learn.arguments[self._rate_bytes :]
        return Request(learn.command, arguments, 0, learn.work)

    def _place(self, block: Block) -> bytes:
        return block.address.to_bytes(self._link.address_bytes) + bytes([len(block.positions)])

    def _clocks(self, inputs: np.ndarray, *, learning: bool) -> int:
        """A clock for each beat in, two for each beat out, and the core's own."""
        nonzero = int(np.count_nonzero(inputs))
        beats = self._inputs + 3 * self._outputs
        return beats + self._sample_clocks(learning=learning, nonzero_inputs=nonzero)

    def _request(
        self, command: Command, arguments: bytes, clocks: int = 0, answer_bytes: int = 0
    ) -> Request:
        clocks += _FRAME_CLOCKS + BYTE_CLOCKS * (HEADER.size + len(arguments))
        reply = answer_bytes + STATUS.size + CRC_BYTES + 1
        return Request(command, arguments, answer_bytes, -(-clocks // self._byte_clocks) + reply)


def pack_runs(values: np.ndarray, value_bytes: int) -> tuple[bool, bytes]:
    """Whether the values that are not zero are narrow, and all of them as runs."""
    present = values != 0
    kept = values[present]
    narrow = value_bytes > 1 and bool(((kept > 0) & (kept <= NARROW_VALUES)).all())
    size = 1 if narrow else value_bytes
    words, runs, taken = to_bytes(kept, size), bytearray(), 0
    for zeros, others in _RUN.findall(present.tobytes())[:-1]:  # The last match is empty.
        runs.append(len(zeros) << RUN_VALUE_BITS | len(others))
        runs += words[taken : (taken := taken + size * len(others))]
    return narrow, bytes(runs)


def to_bytes(words: np.ndarray, size: int) -> bytes:
    """The lowest `size` bytes of each word."""
    return words.astype(">u4").view(np.uint8).reshape(-1, 4)[:, -size:].tobytes()


def from_bytes(data: np.ndarray, *, signed: bool) -> np.ndarray:
    """The words whose bytes lie along the last axis."""
    size = data.shape[-1]
    words = data.astype(np.int64) @ (256 ** np.arange(size, dtype=np.int64)[::-1])
    return words - (words >> (8 * size - 1) << 8 * size) if signed else words
