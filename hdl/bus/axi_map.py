"""What software sees of the AXI wrapper. Hardware, header, testbench and datasheet share it."""

import enum
from dataclasses import dataclass

import numpy as np

from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.bench.nets import Net
from gateprop.golden.numbers.formats import index_bits

WORD_BITS = 32  # Of AXI4-Lite and of the result stream.
WORD_BYTES = WORD_BITS // 8
MIN_ADDRESS_BITS = 12  # Interconnects decode no less than 4 KiB.
OKAY, SLVERR = 0b00, 0b10

# A result's last beat is a summary, since DMA engines store TDATA alone.
CLASS_BITS, MISTAKE_BIT, ERROR_BIT = 16, 16, 17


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


REGISTER_MEANINGS = {
    Register.ID: ("R", "Tells this shape, these formats and this lane count from others."),
    Register.LEARN: ("RW", "1: frames carry targets and are learned from. 0 after reset."),
    Register.RATE: ("RW", "The raw learning rate. The model's after reset."),
    Register.CLEAR: ("W", "Any write sets the four counters to zero."),
    Register.SAMPLES: ("R", "Results delivered."),
    Register.MISTAKES: ("R", "Samples that were learned from, and had been missed."),
    Register.SATURATIONS: ("R", "Sample beats, outputs, deltas and weights that saturated."),
    Register.BAD_FRAMES: ("R", "Frames of the wrong length."),
    Register.SEED: ("RW", "The dither's seed."),
    Register.STEP: ("RW", "Samples learned from."),
}


def whole_bytes(bits: int) -> int:
    """The width of the narrowest C integer that holds `bits` bits."""
    return max(8, 1 << index_bits(bits))


@dataclass(frozen=True)
class AxiMap:
    """Registers fill the start of the address space's lower half, and weights its upper half."""

    core: Architecture

    @property
    def sample_bits(self) -> int:
        return whole_bytes(self.core.network.sample_bits)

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
    def identity(self) -> int:
        return self.core.identity

    @property
    def inputs(self) -> tuple[Net, ...]:
        return (
            Net("aclk", 1),
            Net("aresetn", 1),
            Net("s_axis_tvalid", 1),
            Net("s_axis_tdata", self.sample_bits),
            Net("s_axis_tlast", 1),
            Net("m_axis_tready", 1),
            Net("s_axi_awvalid", 1),
            Net("s_axi_awaddr", self.address_bits),
            Net("s_axi_awprot", 3),
            Net("s_axi_wvalid", 1),
            Net("s_axi_wdata", WORD_BITS),
            Net("s_axi_wstrb", WORD_BYTES),
            Net("s_axi_bready", 1),
            Net("s_axi_arvalid", 1),
            Net("s_axi_araddr", self.address_bits),
            Net("s_axi_arprot", 3),
            Net("s_axi_rready", 1),
        )

    @property
    def outputs(self) -> tuple[Net, ...]:
        return (
            Net("s_axis_tready", 1),
            Net("m_axis_tvalid", 1),
            Net("m_axis_tdata", WORD_BITS),
            Net("m_axis_tkeep", WORD_BYTES),
            Net("m_axis_tlast", 1),
            Net("s_axi_awready", 1),
            Net("s_axi_wready", 1),
            Net("s_axi_bvalid", 1),
            Net("s_axi_bresp", 2),
            Net("s_axi_arready", 1),
            Net("s_axi_rvalid", 1),
            Net("s_axi_rdata", WORD_BITS),
            Net("s_axi_rresp", 2),
        )
