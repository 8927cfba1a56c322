"""The arguments of each command, and how long the board takes over it."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gateprop.golden.bench.actions import Samples, TargetSource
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
    SampleFlag,
)

_RUN = re.compile(rb"(\x00{0,%d})(\x01{0,%d})" % (2**RUN_ZERO_BITS - 1, 2**RUN_VALUE_BITS - 1))
_FRAME_CLOCKS = 64  # Covers the pipelines that a frame and its reply pass through.
_WORD_CLOCKS = 6  # Of the board's state machine, for a word that is written or read.
# As plain numbers, which combine many times faster than flags do.
_SAMPLE, (_NARROW, _LEARN, _ANSWER, _DECIDED) = int(Command.SAMPLE), map(int, SampleFlag)


class Request(NamedTuple):
    command: int
    arguments: bytes
    work: int  # The wire carries at most this many bytes while the board is busy with it.
    answered: bool = False  # Whether the host wants what the reply holds.
    repeatable: bool = False  # It changes nothing, so a lost answer can be asked for again.

    @property
    def teaches(self) -> bool:
        return self.command & (_SAMPLE | _LEARN) == _SAMPLE | _LEARN


class Block(NamedTuple):
    """Words of the state at consecutive addresses."""

    address: int
    positions: np.ndarray  # In `Architecture.state_words`.
    word_bytes: int


class Requests:
    """Makes requests for one bitstream."""

    def __init__(self, link: LinkConfig) -> None:
        core = link.core
        self._link, self._sample_clocks = link, functools.cache(core.sample_clocks)
        self._byte_clocks = BITS_A_BYTE * link.bit_clocks
        self._value_bytes, self._rate_bytes = link.value_bytes, link.rate_bytes
        self._answer_bytes = core.result_beats * link.beat_bytes + link.verdict_bytes
        self._gap = np.zeros(core.first_target - core.network.signals, np.int64)
        # Behind a front end, the values on the wire do not show which inputs are zero.
        self._zeros_show = not core.network.is_for_signals
        self._table: np.ndarray | None = None
        self._packed: dict[tuple[int, int], Request] = {}  # By row of that table, and flags.
        # A lone sample also pays for filling the core's pipeline. The link then takes a clock for
        # each value that goes in, and two for each beat that comes out.
        filling = max(core.latency - core.sample_clocks(learning=False), 0)
        values = core.frame_beats(targets=True) * core.sample_values
        self._around_sample = filling + values + 2 * core.result_beats
        # A host request waits until every update has landed.
        waiting = core.network.update_delay * core.sample_clocks(learning=core.learning)
        self._before_block = filling + waiting + core.host_read_clocks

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
        clocks = self._before_block + len(block.positions) * _WORD_CLOCKS
        arguments = self._place(block.address, len(block.positions)) + words
        return self._request(Command.WRITE, arguments, clocks)

    def read(self, block: Block) -> Request:
        read = self._read(block.address, len(block.positions), block.word_bytes)
        return read._replace(repeatable=True)

    def settle(self) -> Request:
        """Any host request lands the updates that wait. To repeat it later would land others."""
        read = self._read(self._link.core.step_address, 1, self._link.register_bytes)
        return read._replace(answered=False)

    def samples(self, samples: Samples, answered: bool | np.ndarray) -> Iterator[Request]:
        """A request for each sample. A table's rows are packed once, for all of its epochs."""
        if samples.inputs is not self._table:
            self._table, self._packed = samples.inputs, {}
        each = samples[:]
        decided = each.learn & (each.source == TargetSource.DECIDED)
        all_flags = each.learn * _LEARN + decided * _DECIDED + answered * _ANSWER
        columns = (np.asarray(column).tolist() for column in (each.order, all_flags, each.rate))
        for row, flags, rate in zip(*columns, strict=True):
            if (request := self._packed.get((row, flags))) is None:
                request = self._packed[row, flags] = self._sample(each, row, flags)
            if flags & _LEARN:
                arguments = rate.to_bytes(self._rate_bytes) + request.arguments[self._rate_bytes :]
                request = Request(request.command, arguments, request.work, request.answered)
            yield request

    def answers(self, outputs: np.ndarray, verdicts: np.ndarray) -> np.ndarray:
        """A row of bytes for each sample: what the board must answer it with."""
        link, core, rows = self._link, self._link.core, len(outputs)
        padded = np.zeros((rows, core.result_beats * core.result_values), np.int64)
        padded[:, : outputs.shape[1]] = outputs
        beats = padded.reshape(rows * core.result_beats, core.result_values)
        said = _side_by_side(beats, core.network.layers[-1].output.width)
        verdict = _side_by_side(verdicts[:, None], link.verdict.width)
        return np.hstack([said.reshape(rows, core.result_beats * link.beat_bytes), verdict])

    def _sample(self, samples: Samples, row: int, flags: int) -> Request:
        """If it is learned from, its rate is still zero."""
        network, learning = self._link.core.network, bool(flags & _LEARN)
        values = signals = samples.inputs[row]
        if learning and not (flags & _DECIDED or network.reconstruct):
            assert samples.targets is not None
            values = np.concatenate([signals, self._gap, samples.targets[row]])
        narrow, runs = pack_runs(values, self._value_bytes)
        nonzero = int(np.count_nonzero(signals)) if self._zeros_show else None
        return self._request(
            _SAMPLE | flags | _NARROW * narrow,
            bytes(self._rate_bytes * learning) + runs,
            self._around_sample + self._sample_clocks(learning=learning, nonzero_inputs=nonzero),
            self._answer_bytes if flags & _ANSWER else 0,
        )

    def _read(self, address: int, count: int, word_bytes: int) -> Request:
        clocks = self._before_block + count * (self._link.core.host_read_clocks + _WORD_CLOCKS)
        return self._request(Command.READ, self._place(address, count), clocks, count * word_bytes)

    def _place(self, address: int, count: int) -> bytes:
        return address.to_bytes(self._link.address_bytes) + bytes([count])

    def _request(
        self, command: int, arguments: bytes, clocks: int = 0, answer_bytes: int = 0
    ) -> Request:
        clocks += _FRAME_CLOCKS + BYTE_CLOCKS * (HEADER.size + len(arguments))
        reply = answer_bytes + STATUS.size + CRC_BYTES + 1
        return Request(
            command, arguments, -(-clocks // self._byte_clocks) + reply, bool(answer_bytes)
        )


def _side_by_side(values: np.ndarray, bits: int) -> np.ndarray:
    """Each row as one number with its first value in the lowest bits, highest byte first."""
    octets = np.ascontiguousarray(values, "<i8")[..., None].view(np.uint8)
    kept = np.unpackbits(octets, axis=-1, count=bits, bitorder="little")
    return np.packbits(kept.reshape(len(values), -1), axis=1, bitorder="little")[:, ::-1]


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


def from_bytes(data: bytes, size: int) -> np.ndarray:
    """Signed words of `size` bytes each."""
    octets = np.frombuffer(data, np.uint8).reshape(-1, size).astype(np.int64)
    words = octets @ (256 ** np.arange(size, dtype=np.int64)[::-1])
    return words - (words >> (8 * size - 1) << 8 * size)
