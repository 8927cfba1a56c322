"""Twin of the golden dither hash."""

from amaranth.hdl import Cat, Const, Module, Value, unsigned

from gateprop.golden.numbers.dither import BITS, LAYER_SALT, MASK, ROUNDS
from gateprop.hdl.lib.clocked import register
from gateprop.hdl.lib.selection import select


def step_key(m: Module, seed: Value, step: Value) -> Value:
    """Follows `seed` and `step` within `ROUNDS` clocks: long before any update needs it."""
    x, y = step[:BITS], step[BITS:]
    for round_ in range(ROUNDS):
        key = seed.word_select(round_, BITS) if round_ < 2 else Const(round_)
        mixed = (x.rotate_right(7) + y)[:BITS] ^ key
        x = register(m, mixed, f"hash_x{round_}", unsigned(BITS))
        y = register(m, y.rotate_left(2) ^ mixed, f"hash_y{round_}", unsigned(BITS))
    return y


def row_dither(key: Value, layer: Value, layers: int, row: Value) -> Value:
    salt = select(layer, [(index * LAYER_SALT) & MASK for index in range(layers)])
    return (key ^ salt ^ Cat(Const(0, BITS - len(row)), row[::-1]))[:BITS]
