"""A queue of any values that shows its oldest entry at once, for streams that may stall."""

from collections.abc import Sequence

from amaranth.hdl import Assert, Cat, Module, Value
from amaranth.lib.fifo import SyncFIFO


def add_waiting_room(
    m: Module, name: str, depth: int, push: Value, tail: Sequence[Value], pop: Value
) -> tuple[Value, list[Value]]:
    """Whether there is an entry, from the clock after its `push`, and the oldest one's values.

    The caller makes sure of room for each `push`. A `pop` of nothing does nothing.
    """
    # A memory of one word has no address, which Verilog cannot spell.
    fifo = m.submodules[name] = SyncFIFO(width=len(Cat(tail)), depth=max(depth, 2))
    m.d.comb += [fifo.w_en.eq(push), fifo.w_data.eq(Cat(tail)), fifo.r_en.eq(pop)]
    m.d.sync += Assert(~push | fifo.w_rdy)
    head, start = [], 0
    for value in tail:
        bits = fifo.r_data[start : start + len(value)]
        head.append(bits.as_signed() if value.shape().signed else bits)
        start += len(value)
    return fifo.r_rdy, head
