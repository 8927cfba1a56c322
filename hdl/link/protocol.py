"""What a host and a board agree on. docs/boards.md describes the protocol.

request:  command, sequence number, arguments,              CRC-32, END
reply:    answer, outcome, next sequence number, mistakes,  CRC-32, END

Frames are escaped as in SLIP. Numbers are big-endian; the CRC is zlib's, lowest byte first.
"""

import enum
import json
import struct
from dataclasses import dataclass
from typing import Any, NamedTuple

from gateprop.golden.bench.address_map import HOST_DATA_BITS
from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.bench.nets import Net

VERSION = 2
BITS_A_BYTE = 10  # On the wire.
END, ESCAPE, ESCAPED_END, ESCAPED_ESCAPE = 0xC0, 0xDB, 0xDC, 0xDD
CRC_BYTES = 4
HEADER = struct.Struct(">BH")  # Command, sequence number.
STATUS = struct.Struct(">BHH")  # Outcome, next sequence number, mistakes so far.
COUNTER_BITS = 16  # Of sequence numbers, the count of mistakes, and the owner's mark.
GREETING = struct.Struct(">HHH")  # The HELLO's sequence number, the owner's mark, the digest.
_IDENTITY = struct.Struct(">BIHHBHQ")  # The fields of `Identity` but the last.
BLOCK_BYTES = 224  # The most that one frame writes or reads.

# A sample is a row of runs. A run is a byte that counts zeros and then values, and those values.
RUN_ZERO_BITS, RUN_VALUE_BITS = 5, 3
NARROW_VALUES = 256  # Values from 1 to this can go as their lowest byte.
BYTE_CLOCKS = 5  # No byte of a request takes a board longer to use.


class Command(enum.IntEnum):
    HELLO = 0  # Is answered whatever its sequence number, and changes nothing.
    MARK = 1  # Note whose weights the board holds; 0 for nobody's.
    WRITE = 2  # Address, count, words.
    READ = 3  # Address, count.
    SAMPLE = 16  # Plus any of `SampleFlag`. A rate if it is learned from, then runs of values.


class SampleFlag(enum.IntFlag):
    NARROW = 1  # Each value is sent as its lowest byte.
    LEARN = 2
    ANSWER = 4  # The reply has the answer, which also goes into the digest.
    DECIDED = 8  # The frame has no targets, because the core decides its own.


class Outcome(enum.IntEnum):
    DONE = 1
    GREETED = 2
    OUT_OF_TURN = 3  # A repeat, or a frame after a lost one: it was ignored.
    MALFORMED = 4  # An unknown command, or arguments of the wrong length.


class Identity(NamedTuple):
    """What a bitstream says of itself, after the greeting."""

    version: int
    fingerprint: int  # The core's `identity`.
    inputs: int
    outputs: int
    layers: int
    bit_clocks: int
    fault_score: int  # Training changes a model's, which must not make its bitstream useless.
    options: dict[str, Any]  # The core's. They go as JSON.

    def to_bytes(self) -> bytes:
        options = json.dumps(self.options, separators=(",", ":"), default=int)
        return _IDENTITY.pack(*self[:-1]) + options.encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Identity | None":
        """`None` if it is not from this version of the protocol."""
        try:
            told = cls._make([*_IDENTITY.unpack_from(data), json.loads(data[_IDENTITY.size :])])
        except (struct.error, ValueError):
            return None
        return told if told.version == VERSION and isinstance(told.options, dict) else None


@dataclass(frozen=True)
class LinkConfig:
    """A core behind a UART, and the sizes in bytes that follow."""

    core: Architecture
    bit_clocks: int

    @property
    def identity(self) -> Identity:
        core, network = self.core, self.core.network
        return Identity(
            version=VERSION,
            fingerprint=core.identity,
            inputs=network.inputs,
            outputs=network.outputs,
            layers=len(network.layers),
            bit_clocks=self.bit_clocks,
            fault_score=network.fault_score,
            options=core.options,
        )

    @property
    def value_bytes(self) -> int:
        return _bytes(self.core.value_bits)

    @property
    def rate_bytes(self) -> int:
        return _bytes(self.core.network.rate.width - 1)

    @property
    def beat_bytes(self) -> int:
        """Of each beat of outputs in an answer."""
        return _bytes(self.core.result_values * self.core.network.layers[-1].output.width)

    @property
    def verdict(self) -> Net:
        """The port whose value ends an answer: the score if there is one, or else the class."""
        ports = {net.name: net for net in self.core.output_ports}
        return ports.get("result_score", ports["result_class"])

    @property
    def verdict_bytes(self) -> int:
        return _bytes(self.verdict.width)

    @property
    def address_bytes(self) -> int:
        return _bytes(self.core.host_address_bits)

    @property
    def weight_bytes(self) -> int:
        return _bytes(self.core.network.weight_bits)

    @property
    def register_bytes(self) -> int:
        return _bytes(HOST_DATA_BITS)

    @property
    def buffer_depth(self) -> int:
        """A power of two that holds the longest frame: a block, or a sample without a zero."""
        values = self.core.frame_beats(targets=True) * self.core.sample_values
        runs = -(-values // (2**RUN_VALUE_BITS - 1))
        sample = self.rate_bytes + runs + values * self.value_bytes
        block = self.address_bytes + 1 + BLOCK_BYTES
        return 1 << (HEADER.size + max(sample, block) + CRC_BYTES + 1).bit_length()


def _bytes(bits: int) -> int:
    return -(-bits // 8)
