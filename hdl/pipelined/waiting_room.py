"""Amaranth's FIFOs, holding several values an entry, for the two streams that may stall."""

from collections.abc import Sequence

from amaranth.hdl import Assert, Cat, Module, Value
from amaranth.lib.fifo import FIFOInterface


def add_waiting_room(
    m: Module, name: str, fifo: FIFOInterface, push: Value, tail: Sequence[Value], pop: Value
) -> tuple[Value, list[Value]]:
    """Whether `fifo` has an entry, and the oldest one's values.

    The caller makes sure of room for each `push`. A `pop` of nothing does nothing.
    """
    m.submodules[name] = fifo
    m.d.comb += [fifo.w_en.eq(push), fifo.w_data.eq(Cat(tail)), fifo.r_en.eq(pop)]
    m.d.sync += Assert(~push | fifo.w_rdy)
    head, start = [], 0
    for value in tail:
        bits = fifo.r_data[start : start + len(value)]
        head.append(bits.as_signed() if value.shape().signed else bits)
        start += len(value)
    return fifo.r_rdy, head
