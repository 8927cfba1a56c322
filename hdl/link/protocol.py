"""What a host and a board agree on. docs/boards.md describes the protocol.

request:  command, sequence number, arguments,              CRC-32, END
reply:    answer, outcome, next sequence number, mistakes,  CRC-32, END

Frames are escaped as in SLIP. Numbers are big-endian; the CRC is zlib's, lowest byte first.
"""

import enum
import struct
from dataclasses import dataclass
from typing import NamedTuple

from gateprop.golden.bench.address_map import HOST_DATA_BITS
from gateprop.golden.lanes.architecture import LaneArchitecture
from gateprop.golden.numbers.formats import index_bits

VERSION = 1
BITS_A_BYTE = 10  # On the wire.
END, ESCAPE, ESCAPED_END, ESCAPED_ESCAPE = 0xC0, 0xDB, 0xDC, 0xDD
CRC_BYTES = 4
HEADER = struct.Struct(">BH")  # Command, sequence number.
STATUS = struct.Struct(">BHH")  # Outcome, next sequence number, mistakes so far.
COUNTER_BITS = 16  # Of sequence numbers, the count of mistakes, and the owner's mark.
GREETING = struct.Struct(">HH")  # The sequence number of the HELLO, and the owner's mark.
IDENTITY = struct.Struct(">BIB???HHBH")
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
    INFER = 4  # Runs of inputs.
    INFER_NARROW = 5  # The same with narrow values.
    LEARN = 6  # Rate, then runs of inputs and targets.
    LEARN_NARROW = 7


class Outcome(enum.IntEnum):
    DONE = 1
    GREETED = 2
    OUT_OF_TURN = 3  # A repeat, or a frame after a lost one: it was ignored.
    MALFORMED = 4  # An unknown command, or arguments of the wrong length.


class Identity(NamedTuple):
    """What a bitstream says of itself, after the greeting."""

    version: int
    fingerprint: int
    lanes: int
    learning: bool
    skip_zeros: bool
    single_port: bool
    inputs: int
    outputs: int
    layers: int
    bit_clocks: int


@dataclass(frozen=True)
class LinkConfig:
    """A core behind a UART, and the sizes in bytes that follow."""

    core: LaneArchitecture
    bit_clocks: int

    @property
    def identity(self) -> Identity:
        core, network = self.core, self.core.network
        return Identity(
            *(VERSION, core.identity, core.lanes, core.learning, core.skip_zeros, core.single_port),
            *(network.inputs, network.outputs, len(network.layers), self.bit_clocks),
        )

    @property
    def value_bytes(self) -> int:
        return _bytes(self.core.network.sample_bits)

    @property
    def rate_bytes(self) -> int:
        return _bytes(self.core.network.rate.width - 1)

    @property
    def output_bytes(self) -> int:
        return _bytes(self.core.network.layers[-1].output.width)

    @property
    def class_bytes(self) -> int:
        return _bytes(index_bits(self.core.network.outputs))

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
        values = self.core.network.inputs + self.core.network.outputs
        runs = -(-values // (2**RUN_VALUE_BITS - 1))
        sample = self.rate_bytes + runs + values * self.value_bytes
        block = self.address_bytes + 1 + BLOCK_BYTES
        return 1 << (HEADER.size + max(sample, block) + CRC_BYTES + 1).bit_length()


def _bytes(bits: int) -> int:
    return -(-bits // 8)
