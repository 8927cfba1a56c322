"""Twin of the golden dither hash."""

from amaranth.hdl import Cat, Const, Module, Value, unsigned

from gateprop.golden.network.shape import Network, Rounding
from gateprop.golden.numbers.dither import BITS, LAYER_SALT, MASK, ROUNDS
from gateprop.hdl.lib.clocked import register
from gateprop.hdl.lib.selection import select


def step_key(m: Module, seed: Value, step: Value) -> Value:
    """Twin of golden `step_key`, `ROUNDS` clocks after `step`, for a `seed` that holds still."""
    x, y = step[:BITS], step[BITS:]
    for round_ in range(ROUNDS):
        key = seed.word_select(round_, BITS) if round_ < 2 else Const(round_)
        mixed = (x.rotate_right(7) + y)[:BITS] ^ key
        x = register(m, mixed, f"hash_x{round_}", unsigned(BITS))
        y = register(m, y.rotate_left(2) ^ mixed, f"hash_y{round_}", unsigned(BITS))
    return y


def rounding_fraction(network: Network, key: Value, layer: Value, row: Value) -> Value:
    """What an update adds before it is cut, in 65,536ths of a weight's last place. Not clocked.

    `key` is the sample's `step_key`. `layer` and `row` may be constants.
    """
    if network.rounding is not Rounding.DITHER:
        return Const((network.rounding is Rounding.NEAREST) << (BITS - 1), BITS)
    salt = select(layer, [(stage.index * LAYER_SALT) & MASK for stage in network.matrices])
    return (key ^ salt ^ Cat(Const(0, BITS - len(row)), row[::-1]))[:BITS]
