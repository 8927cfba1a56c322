"""Registers, delays and counters, each with a name that shows in the Verilog."""

from amaranth.hdl import Module, Shape, Signal, Value, signed


def register(m: Module, value: Value, name: str, shape: Shape | None = None) -> Signal:
    """`value`, one clock later. Data needs no reset, and DSPs absorb only registers without."""
    result = Signal(value.shape() if shape is None else shape, name=name, reset_less=True)
    m.d.sync += result.eq(value)
    return result


def delay(m: Module, value: Value, clocks: int, name: str, *, reset: bool = False) -> Value:
    """`value`, `clocks` later. Flags that start something need `reset`."""
    for stage in range(1, clocks + 1):
        later = Signal(value.shape(), name=f"{name}_{stage}", reset_less=not reset)
        m.d.sync += later.eq(value)
        value = later
    return value


def countdown(limit: int, name: str, init: int = -1) -> Signal:
    """A counter that has run out when it is negative, so that its top bit is the flag."""
    return Signal(signed(max(limit, 1).bit_length() + 1), name=name, init=init)
