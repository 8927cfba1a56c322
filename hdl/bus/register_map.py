"""What software sees of a core on a bus. Hardware, header, testbench and datasheet share it."""

import enum
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gateprop.golden.numbers.formats import index_bits
from gateprop.hdl.bus.word_layout import WORD_BYTES, WordLayout

MIN_ADDRESS_BITS = 12  # Interconnects decode no less than 4 KiB.
_SPARE_CLOCKS = 256


class Register(enum.IntEnum):
    """Byte offsets."""

    ID = 0x00
    LEARN = 0x04
    RATE = 0x08
    CLEAR = 0x0C
    SAMPLES = 0x10
    MISTAKES = 0x14
    SATURATIONS = 0x18
    BAD_FRAMES = 0x1C
    SEED = 0x20
    STEP = 0x24
    BY_REGISTERS = 0x40
    SAMPLE = 0x44
    SAMPLE_LAST = 0x48
    RESULT_VALID = 0x4C
    RESULT = 0x50
    TARGET_SOURCE = 0x54
    TARGET = 0x58
    TARGET_SKIP = 0x5C
    ERROR = 0x60


_MEANINGS = {
    Register.ID: ("R", "Tells this shape, these formats and these core options from others."),
    Register.LEARN: ("RW", "1: samples are learned from. 0 after reset."),
    Register.RATE: ("RW", "The raw learning rate. The model's after reset."),
    Register.CLEAR: ("W", "Any write sets the four counters to zero."),
    Register.SAMPLES: ("R", "Results delivered."),
    Register.MISTAKES: ("R", "Samples that had targets, and were missed."),
    Register.SATURATIONS: ("R", "Values of samples, outputs, deltas and weights that saturated."),
    Register.BAD_FRAMES: ("R", "Frames of the wrong length."),
    Register.SEED: ("RW", "The dither's seed."),
    Register.STEP: ("RW", "Samples learned from."),
    Register.BY_REGISTERS: ("RW", "1: the registers below replace the streams. 0 after reset."),
    Register.SAMPLE: ("W", "The next value of a sample."),
    Register.SAMPLE_LAST: ("W", "The last value of a sample."),
    Register.RESULT_VALID: ("R", "1: RESULT has a word."),
    Register.RESULT: ("R", "The next word of a result."),
    Register.TARGET_SOURCE: (
        "RW",
        "Targets are 0: in the frame, as after reset; 1: late; 2: decided.",
    ),
    Register.TARGET: ("W", "The next late target."),
    Register.TARGET_SKIP: ("W", "Ends a sample's late targets. Nothing is learned from it."),
    Register.ERROR: ("RW", "Write an output's number, then read its latest target less output."),
}


@dataclass(frozen=True)
class RegisterMap(WordLayout):
    """Registers fill the start of the address space's lower half, and weights its upper half."""

    has_streams: bool  # Whether the bus also carries samples and results as streams.

    @cached_property
    def registers(self) -> dict[Register, tuple[str, str]]:
        """Those that this core has, each with its access (R, W or RW) and its meaning."""
        late = (Register.TARGET_SOURCE, Register.TARGET, Register.TARGET_SKIP)
        present = dict.fromkeys(late, self.core.has_target_stream)
        present[Register.ERROR] = "error_data" in self.ports
        present[Register.BY_REGISTERS] = self.has_streams
        meanings = dict(_MEANINGS)
        if not self.core.learning:
            meanings[Register.LEARN] = ("RW", "Stays 0 in this core.")
        return {place: told for place, told in meanings.items() if present.get(place, True)}

    @property
    def address_bits(self) -> int:
        return max(MIN_ADDRESS_BITS, self.core.host_address_bits + index_bits(WORD_BYTES))

    @property
    def weights_offset(self) -> int:
        return 1 << (self.address_bits - 1)

    @property
    def state_offsets(self) -> np.ndarray:
        """The byte offset of each of the core's `state_words`."""
        weights = self.weights_offset + WORD_BYTES * self.core.state_addresses[:-2]
        return np.append(weights, [Register.SEED, Register.STEP])

    @property
    def patience(self) -> int:
        """Clocks after which an access gives up on the core. A core at work never needs so many."""
        core = self.core
        in_flight = core.network.update_delay + 4
        work = in_flight * core.sample_clocks(learning=core.learning) + core.latency
        return 1 << index_bits(work + _SPARE_CLOCKS)

    @property
    def counters_wait(self) -> bool:
        """Whether SATURATIONS and CLEAR pass through the host port, to let an update end first.

        They must not where that would land waiting updates early, or wait for a late target.
        """
        return not (self.core.network.update_delay or self.core.has_target_stream)
