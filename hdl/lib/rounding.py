"""Twins of the golden roundings.

`.eq()` drops high bits silently, so every narrowing goes through `round_shift` or `saturate`.
"""

from amaranth.hdl import Const, Mux, Value, signed

from gateprop.hdl.lib.selection import is_less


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


def hold_within(value: Value, lowest: int, highest: int) -> tuple[Value, Value]:
    """The same for any range. That of a two's complement word needs no comparison."""
    if lowest == ~highest and highest & (highest + 1) == 0:
        return saturate(value, highest.bit_length() + 1)
    too_low, too_high = is_less(value, Const(lowest)), is_less(Const(highest), value)
    return Mux(too_low, lowest, Mux(too_high, highest, value)), too_low | too_high
