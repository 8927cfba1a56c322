"""Twin of golden `moved_weight`. It is not clocked."""

from amaranth.hdl import Cat, Const, Value

from gateprop.hdl.lib.rounding import floor_shift


def moved_weight(weight: Value, change: Value, fraction: Value, shift: int) -> Value:
    """`weight` plus `change`, before saturation, in one adder.

    `change` is `delta * input`, with `shift` more fractional bits than the weight. `fraction` is
    `rounding_fraction`, or at least its top `shift` bits.
    """
    if shift <= 0:
        return weight + change.shift_left(-shift)
    # The fraction fills the places below the weight's last, so it needs no adder of its own.
    fraction = fraction[-shift:]
    widened = Cat(Const(0, shift - len(fraction)), fraction, weight).as_signed()
    return floor_shift(widened + change, shift)
