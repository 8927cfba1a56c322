"""The dither of weight updates: a hash of seed, step, layer and input row, with no multiplier.

Saved models go on learning with this very hash, so it cannot change.
"""

import numpy as np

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


def mirrored_rows(count: int) -> np.ndarray:
    """Row numbers with their bits in reverse. They spread one sample's dithers evenly, so that
    their errors tend to cancel."""
    places = np.arange(BITS)
    return ((np.arange(count)[:, None] >> places & 1) @ (1 << places[::-1])).astype(np.int32)


@kernel
def row_dither(key: int, layer: int, mirrored_row: int) -> int:
    """The dither of one input row, in 65,536ths of a weight's last place."""
    return key ^ ((layer * LAYER_SALT) & MASK) ^ mirrored_row
