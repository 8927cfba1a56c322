"""The dither of weight updates: a hash of seed, step, layer and input row, with no multiplier.

Saved models go on learning with this very hash, so it cannot change.
"""

from gateprop.golden.jit import kernel

BITS = 16
MASK = (1 << BITS) - 1
ROUNDS = 6
LAYER_SALT = 0x9E37  # 2**16 over the golden ratio, so that layers' offsets stay far apart.


@kernel
def step_key(seed: int, step: int) -> int:
    """Sixteen random bits for one training sample: add-rotate-xor rounds, keyed by the seed."""
    x, y = step & MASK, (step >> BITS) & MASK
    for round_ in range(ROUNDS):
        key = (seed >> (BITS * round_)) & MASK if round_ < 2 else round_
        x = ((((x >> 7) | (x << 9)) + y) ^ key) & MASK
        y = (((y << 2) | (y >> 14)) ^ x) & MASK
    return y


@kernel
def row_dither(key: int, layer: int, row: int) -> int:
    """The dither of one input row, in 65,536ths of a weight's last place.

    The mirrored row number spreads one sample's dithers evenly, so their errors tend to cancel.
    """
    row = ((row & 0x5555) << 1) | ((row >> 1) & 0x5555)
    row = ((row & 0x3333) << 2) | ((row >> 2) & 0x3333)
    row = ((row & 0x0F0F) << 4) | ((row >> 4) & 0x0F0F)
    row = ((row & 0x00FF) << 8) | ((row >> 8) & 0x00FF)
    return key ^ ((layer * LAYER_SALT) & MASK) ^ row
