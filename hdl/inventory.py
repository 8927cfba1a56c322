"""What a design is made of, in terms that suit every device. `fpga.estimate` puts a price on it."""

from dataclasses import dataclass
from typing import NamedTuple

# The name of a single-port memory ends with this. Exports drop its initial contents, which SPRAM
# cannot have, and the iCE40 script sends it there.
EMPTY_BANK = "single_port_bank"


class Memory(NamedTuple):
    depth: int
    width: int
    writable: bool = True
    single_port: bool = False
    block: bool = False  # It asks for block RAM.
    at_once: bool = False  # It is read with no clock, which block RAM cannot be.


@dataclass(frozen=True, kw_only=True)
class Inventory:
    """Inventories add up, and multiply by a number of copies."""

    multipliers: tuple[tuple[int, int], ...] = ()  # The widths of each one's two factors.
    memories: tuple[Memory, ...] = ()
    luts: float = 0  # Of four inputs, outside the multipliers and memories.
    flip_flops: float = 0
    dsp_flip_flops: float = 0  # Further ones around the multipliers, which some DSPs take in.

    def __add__(self, other: "Inventory") -> "Inventory":
        return Inventory(**{name: own + getattr(other, name) for name, own in vars(self).items()})

    def __mul__(self, copies: int) -> "Inventory":
        return Inventory(**{name: own * copies for name, own in vars(self).items()})
