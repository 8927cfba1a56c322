"""A serial port with a simulated board on its other end. Every bit crosses the UART's pins."""

import numpy as np

from gateprop.golden.bench.nets import Net
from gateprop.hdl.board.logic import BoardDesign
from gateprop.hdl.emit.netlist import to_rtlil
from gateprop.hdl.link.protocol import BITS_A_BYTE, LinkConfig
from gateprop.sim.drivers.cxxrtl import MODULE, CxxrtlDriver

QUICK_BIT_CLOCKS = 4  # Enough where both ends share a clock, and the quickest to simulate.

_INPUTS = (Net("rst", 1), Net("rx", 1))
_OUTPUTS = (Net("tx", 1), Net("activity", 1), Net("mistake", 1))
_BUSY_BYTES, _IDLE_BYTES = 512, 32  # How long the design runs at a time.


def wire_bits(data: bytes) -> np.ndarray:
    """The level of a UART's line in each bit time."""
    bits = np.zeros((len(data), BITS_A_BYTE), np.uint8)
    bits[:, 1:-1] = np.unpackbits(np.frombuffer(data, np.uint8)[:, None], axis=1, bitorder="little")
    bits[:, -1] = 1
    return bits.ravel()


class SimulatedPort:
    """Time passes only while the host waits to read, so a run is the same on every machine."""

    name = "sim"
    latency = 0.0

    def __init__(self, link: LinkConfig, baud: int) -> None:
        self.baud = baud
        self.clocks = 0
        self.activity = self.mistake = False  # The LEDs.
        self._bit_clocks = link.bit_clocks
        netlist = to_rtlil(BoardDesign(link), MODULE)
        self._driver = CxxrtlDriver(netlist, _INPUTS, _OUTPUTS)
        self.reset()
        self._unsent = bytearray()
        self._undecoded = b""  # Levels of `tx`, from the start of a byte that is not yet whole.

    def reset(self) -> None:
        self._driver.run(np.ones((2, len(_INPUTS))))

    def now(self) -> float:
        return self.clocks / (self._bit_clocks * self.baud)

    def write(self, data: bytes) -> None:
        self._unsent += data

    def read(self, *, wait: bool) -> bytes:
        if not wait:
            return b""
        bits = wire_bits(bytes(self._unsent[:_BUSY_BYTES]))
        del self._unsent[:_BUSY_BYTES]
        if not len(bits):
            bits = np.ones(_IDLE_BYTES * BITS_A_BYTE, np.uint8)
        return self.drive(np.repeat(bits, self._bit_clocks))

    def drive(self, levels: np.ndarray) -> bytes:
        """Hold `rx` at each level for a clock. Returns the bytes that the board finished."""
        stimulus = np.zeros((len(levels), len(_INPUTS)), np.int64)
        stimulus[:, 1] = levels
        observed = self._driver.run(stimulus)
        self.clocks += len(levels)
        self.activity, self.mistake = map(bool, observed[-1, 1:])
        return self._decode(self._undecoded + observed[:, 0].astype(np.uint8).tobytes())

    def close(self) -> None:
        self._driver.close()

    def _decode(self, line: bytes) -> bytes:
        middles = np.arange(BITS_A_BYTE) * self._bit_clocks + self._bit_clocks // 2
        to_stop_bit = int(middles[-1])
        starts, start = [], line.find(0)
        while 0 <= start < len(line) - to_stop_bit:
            starts.append(start)
            start = line.find(0, start + to_stop_bit)
        self._undecoded = line[start:] if start >= 0 else b""
        bits = np.frombuffer(line, np.uint8)[np.array(starts, int)[:, None] + middles]
        return np.packbits(bits[bits[:, -1] == 1, 1:-1], axis=1, bitorder="little").tobytes()
