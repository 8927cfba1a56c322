"""Twin of golden `moved_weight`. It is not clocked."""

from amaranth.hdl import Cat, Const, Value

from gateprop.hdl.lib.rounding import floor_shift


def moved_weight(
    weight: Value, change: Value, fraction: Value, shift: int, carry: Value | None = None
) -> Value:
    """`weight` plus `change`, before saturation, in one adder.

    `change` is `delta * input`, with `shift` more fractional bits than the weight. `fraction` is
    `rounding_fraction`, or at least its top `shift` bits. `carry` is one bit that is yet to be
    added to `change`.
    """
    if shift <= 0:
        return weight + (change if carry is None else change + carry).shift_left(-shift)
    # The fraction fills the places below the weight's last, so it needs no adder of its own.
    fraction = fraction[-shift:]
    widened = Cat(Const(0, shift - len(fraction)), fraction, weight).as_signed()
    if carry is None:
        return floor_shift(widened + change, shift)
    # Below both words, two copies of the carry make it the adder's carry in.
    return floor_shift(Cat(carry, widened).as_signed() + Cat(carry, change).as_signed(), shift + 1)
