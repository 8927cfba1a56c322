"""Twins of the golden roundings, and small helpers for pipelines.

`.eq()` drops high bits silently, so every narrowing goes through `round_shift` or `saturate`.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from amaranth.hdl import Const, Module, Mux, Shape, Signal, Value, signed

Key = TypeVar("Key", bound=Hashable)


def floor_shift(value: Value, shift: int) -> Value:
    """`value / 2**shift`, rounded down. A negative shift is exact."""
    if shift >= len(value):
        return value[-1].as_signed()
    return value.shift_right(shift)


def round_shift(value: Value, shift: int) -> Value:
    """Twin of golden `round_shift`, for a signed `value`."""
    if shift <= 0:
        return value.shift_left(-shift)
    # Bits below the half cannot carry into the result, so they stay out of the adder.
    return floor_shift(floor_shift(value, shift - 1) + 1, 1)


def saturate(value: Value, width: int) -> tuple[Value, Value]:
    """Twin of golden `saturate`: a signed `value` held within `width` bits, and whether it hit."""
    if len(value) <= width:
        return value, Const(0)
    sign, excess = value[-1], value[width - 1 : -1]
    too_low, too_high = sign & ~excess.all(), ~sign & excess.any()
    highest = Const((1 << (width - 1)) - 1, signed(width))
    # One limit at a time: in front of a register, the outer one becomes its set or reset.
    held = Mux(too_high, highest, value[:width].as_signed())
    return Mux(too_low, Const(~highest.value, signed(width)), held), too_low | too_high


def is_less(a: Value, b: Value) -> Value:
    """`a < b` in one carry chain. Given the operator, Yosys may add a test for equality."""
    return (a - b)[-1]


def select(index: Value, choices: Sequence[Key], build: Callable[[Key], Value] = Const) -> Value:
    """`build(choices[index])`. Equal choices share one piece of logic, and need no multiplexer."""
    first, *others = dict.fromkeys(choices)
    result = Value.cast(build(first))
    for choice in others:
        matches = [i for i, other in enumerate(choices) if other == choice]
        result = Mux(index.matches(*matches), build(choice), result)
    return result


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


def or_zero(condition: Value, value: Value) -> Value:
    """`value` or zero. In front of a register this costs no logic: it becomes the reset."""
    return Mux(condition, value, 0)


def countdown(limit: int, name: str, init: int = -1) -> Signal:
    """A counter that has run out when it is negative, so that its top bit is the flag."""
    return Signal(signed(max(limit, 1).bit_length() + 1), name=name, init=init)
