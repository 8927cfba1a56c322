"""Registers, delays and counters, each with a name that shows in the Verilog."""

from collections.abc import Sequence

from amaranth.hdl import Module, Mux, Shape, Signal, Value, signed

from gateprop.golden.numbers.formats import index_bits
from gateprop.hdl.lib.selection import select


def named(m: Module, value: Value, name: str) -> Signal:
    """`value` on the same clock. Without a signal of its own, the Verilog makes a name up."""
    result = Signal(value.shape(), name=name)
    m.d.comb += result.eq(value)
    return result


def register(m: Module, value: Value, name: str, shape: Shape | None = None) -> Signal:
    """`value`, one clock later. Data needs no reset, and DSPs absorb only registers without."""
    result = Signal(value.shape() if shape is None else shape, name=name, reset_less=True)
    m.d.sync += result.eq(value)
    return result


def delay(m: Module, value: Value, clocks: int, name: str, *, reset: bool = False) -> Value:
    """`value`, `clocks` later. Flags that start something need `reset`."""
    assert clocks >= 0, f"{name} is needed {-clocks} clocks before it is known"
    for stage in range(1, clocks + 1):
        later = Signal(value.shape(), name=f"{name}_{stage}", reset_less=not reset)
        m.d.sync += later.eq(value)
        value = later
    return value


def countdown(limit: int, name: str, init: int = -1) -> Signal:
    """A counter that has run out when it is negative, so that its top bit is the flag."""
    return Signal(signed(max(limit, 1).bit_length() + 1), name=name, init=init)


def count_off(m: Module, advance: Value, sizes: Sequence[int], name: str) -> Signal:
    """Which group the next item is in, where groups of `sizes` come round in turn."""
    group = Signal(index_bits(len(sizes)), name=name)
    if len(sizes) > 1:
        left = countdown(max(sizes), f"left_in_{name}", sizes[0] - 2)
        with m.If(advance):
            m.d.sync += left.eq(left - 1)
            with m.If(left[-1]):
                m.d.sync += group.eq(Mux(group == len(sizes) - 1, 0, group + 1))
                m.d.sync += left.eq(select(group, [n - 2 for n in (*sizes[1:], sizes[0])]))
    return group
