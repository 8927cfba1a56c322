"""Twin of the golden bipartite table."""

import numpy as np
from amaranth.hdl import Cat, Module, Value, signed, unsigned
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from gateprop.golden.numbers.sigmoid import GUARD_BITS, SigmoidTable
from gateprop.hdl.lib.clocked import delay, register
from gateprop.hdl.lib.rounding import floor_shift
from gateprop.hdl.lib.selection import or_zero


class SigmoidTail(wiring.Component):
    """`tail` is `1 / (1 + exp(|total|))`, for a `total` with `index_shift` bits below the index."""

    latency = 4

    def __init__(self, table: SigmoidTable, total_bits: int, index_shift: int) -> None:
        self._table, self._index_shift = table, index_shift
        super().__init__({"total": In(signed(total_bits)), "tail": Out(table.frac)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        table = self._table
        scaled = floor_shift(self.total, self._index_shift)
        magnitude = (scaled ^ scaled[-1].replicate(len(scaled)))[: len(scaled)]
        index = register(m, magnitude, "index", unsigned(table.index_bits))
        in_range = delay(m, ~magnitude[table.index_bits :].any(), 3, "in_range")

        half_bits = table.offset_bits - 1
        mirrored = index[half_bits]
        offset = index[:half_bits] ^ mirrored.replicate(half_bits)
        segment = index[table.index_bits - table.segment_bits :]
        coarse = _look_up(m, "coarse", table.coarse, index[table.offset_bits :])
        fine = _look_up(m, "fine", table.fine, Cat(offset, segment))

        correction = fine ^ delay(m, mirrored, 2, "mirrored").as_signed()
        tail = or_zero(in_range, (coarse + correction)[GUARD_BITS:])
        m.d.comb += self.tail.eq(register(m, tail, "rounded", self.tail.shape()))
        return m


def _look_up(m: Module, name: str, table: np.ndarray, address: Value) -> Value:
    """The entry, two clocks later: block RAM answers too slowly to feed an adder."""
    width = max(1, int(table.max()).bit_length())
    rom = m.submodules[name] = Memory(shape=width, depth=len(table), init=table.tolist())
    read = rom.read_port()
    m.d.comb += read.addr.eq(address)
    return register(m, read.data, f"{name}_entry")
