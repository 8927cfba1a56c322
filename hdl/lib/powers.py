"""Signed powers of two: twins of golden `power_of_two`, and of `times` with them. None is clocked.

A power travels as a short sign-and-magnitude code. Its top bit is the sign. The bits below count
the place of the power's one bit from 1, so that 3 stands for 4, and 0 for zero.
"""

from amaranth.hdl import Cat, Const, Mux, Value

from gateprop.hdl.lib.selection import or_zero


def power_bits(top: int) -> int:
    """Width of the codes for powers up to `2**top`."""
    return (top + 1).bit_length() + 1


def magnitude(value: Value) -> Value:
    """`abs(value)`, as wide as the signed `value`, in one adder."""
    negative = value[-1]
    return ((value.as_unsigned() ^ negative.replicate(len(value))) + negative)[: len(value)]


def nearest_power(size: Value, negative: Value | None = None) -> Value:
    """The code of the power nearest to the unsigned `size`; ties go up.

    It is at most `2**(len(size) - 1)`, which no `magnitude` passes.
    """
    # Two ones in a row at the top round up, just as if the bit above them were set.
    rounded = (size | (size & size.shift_left(1)).shift_left(1))[: len(size)]
    place = _leading_place(Cat(Const(0, 1), rounded))
    return Cat(place, Const(0, 1) if negative is None else negative)


def _leading_place(bits: Value) -> Value:
    """Which is the highest one of `bits`, from 0. By halves, which keeps the logic shallow."""
    if len(bits) == 1:
        return Const(0, 0)
    width = (len(bits) - 1).bit_length()
    low, high = bits[: 1 << (width - 1)], bits[1 << (width - 1) :]
    in_high = high.any()
    return Cat(Mux(in_high, _leading_place(high), _leading_place(low)), in_high)


def power_product(a: Value, b: Value, shift: int, top: int) -> tuple[Value, Value]:
    """The code of `a * b / 2**shift`, held to at most `2**top`, and whether it had to be held."""
    place = a[:-1] + b[:-1] + Const(-1 - shift)
    exists = a[:-1].any() & b[:-1].any() & (place > 0)
    too_high = place > top + 1
    held = or_zero(exists, Mux(too_high, top + 1, place))[: power_bits(top) - 1]
    return Cat(held, a[-1] ^ b[-1]), exists & too_high


def times_power(value: Value, power: Value, top: int) -> tuple[Value, Value]:
    """The signed `value` times a power of at most `2**top`, as a word and a carry to add to it.

    Negating takes an adder, and the caller has one that the carry can join.
    """
    place, negative = power[:-1], power[-1]
    width = len(value) + top
    shifted = (value << place)[1 : width + 1]
    flipped = shifted ^ negative.replicate(width)
    return or_zero(place.any(), flipped).as_signed(), negative & place.any()


def power_word(power: Value, top: int) -> Value:
    """The signed word that a code stands for."""
    place, negative = power[:-1], power[-1]
    # The negative of a power of two has ones from that power's place up.
    shifted = (Cat(1, negative).as_signed() << place)[1 : top + 3]
    return or_zero(place.any(), shifted).as_signed()


def rounded_to_power(value: Value) -> Value:
    """Twin of golden `power_of_two`, from a signed word to one that is a bit wider."""
    return power_word(nearest_power(magnitude(value), value[-1]), len(value) - 1)
