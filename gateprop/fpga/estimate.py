"""What an inventory takes of a device, by the rules of Yosys but without running it."""

import math
from collections import Counter

from gateprop.fpga.family import Family, Ram
from gateprop.fpga.resources import Resources
from gateprop.hdl.inventory import Inventory, Memory

_BITS_A_LUT = 16  # Of a constant table.


def estimate(inventory: Inventory, family: Family) -> Resources:
    flip_flops = inventory.flip_flops + inventory.dsp_flip_flops * (not family.dsp_has_registers)
    total = Resources(
        lut4=round(inventory.luts + family.luts_per_flip_flop * flip_flops),
        ff=round(flip_flops),
        dsp=sum(_pieces(a, family) * _pieces(b, family) for a, b in inventory.multipliers),
    )
    for memory, copies in Counter(inventory.memories).items():
        total += _memory(memory, family) * copies
    return total


def _pieces(bits: int, family: Family) -> int:
    """A wide factor is cut to fit. A single bit left over is multiplied in LUTs."""
    return 1 + max(0, bits - 2) // family.dsp_bits


def _memory(memory: Memory, family: Family) -> Resources:
    """In RAM or in logic: whichever is cheaper at Yosys's prices."""
    bits = memory.depth * memory.width
    if not bits:
        return Resources()
    if memory.single_port and (ram := family.single_port_ram):
        return ram.takes * _blocks(memory, ram)

    offers: list[tuple[float, Resources]] = []
    for ram in family.rams:
        suits_luts = memory.writable and not memory.block  # LUT RAM is not used for constants.
        if not memory.at_once if ram.takes.ram else suits_luts:
            blocks = _blocks(memory, ram)
            multiplexer = (math.ceil(memory.depth / ram.shape.depth) - 1) * memory.width
            price = blocks * ram.price + multiplexer / 2
            offers.append((price, ram.takes * blocks + Resources(lut4=multiplexer)))
    if memory.writable:
        offers.append((bits, Resources(lut4=2 * bits, ff=bits)))
    else:
        offers.append((bits / _BITS_A_LUT, Resources(lut4=bits // _BITS_A_LUT, ff=memory.width)))
    return min(offers, key=lambda offer: offer[0])[1]


def _blocks(memory: Memory, ram: Ram) -> int:
    """A memory that is too deep is cut into slices, which share blocks byte by byte."""
    depth, width, byte = ram.shape
    slices = math.ceil(memory.depth / depth)
    return math.ceil(slices * math.ceil(memory.width / byte) * byte / width)
