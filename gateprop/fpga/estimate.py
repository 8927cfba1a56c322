"""What a core will take of a device, without running a tool.

DSPs and RAMs follow Yosys's rules. Logic is counted from the widths of the core's parts, with
factors fitted to packed designs.
"""

import math
from typing import NamedTuple

from gateprop.fpga.devices import ECP5, LUT_RAM_SHAPE, SPRAM_SHAPE, Family, RamShape, Resources
from gateprop.golden.lanes.config import CoreConfig
from gateprop.golden.lanes.schedule import SAMPLES_IN_FLIGHT
from gateprop.golden.numbers.sigmoid import sigmoid_table
from gateprop.hdl.lanes.intake import entry_layout
from gateprop.hdl.lanes.results import result_layout
from gateprop.hdl.lanes.sequencer import hidden_neurons
from gateprop.hdl.lanes.slot import control_layout, input_bits, operands_layout, update_shift


class _Memory(NamedTuple):
    depth: int
    width: int
    writable: bool = True


def estimate(core: CoreConfig, family: Family) -> Resources:
    bank = _Memory(core.bank_depth, core.network.weight_bits)
    if core.single_port and family is not ECP5:
        lane = Resources(spram=_blocks(bank, SPRAM_SHAPE))
    else:
        lane = _memory(bank, family)
    lane += _lane_logic(core, family)
    shared = _shared_logic(core, family)
    for memory in _shared_memories(core):
        shared += _memory(memory, family)
    dsps = sum(math.prod(_pieces(bits, family) for bits in pair) for pair in _factors(core))
    return lane * core.lanes + shared + Resources(dsp=dsps)


def _factors(core: CoreConfig) -> list[tuple[int, int]]:
    """The widths of each multiplier's two factors."""
    network, delta = core.network, core.delta_bits
    if not core.learning:
        return [(network.weight_bits, input_bits(core))] * core.lanes
    back = delta if len(network.layers) > 1 else 0
    factors = [(max(network.weight_bits, delta), max(input_bits(core), back))] * core.lanes
    gain = max(network.rate.width, delta if back or network.output_has_slope else 0)
    factors.append((max(back, network.sample_bits + 1), gain))
    if core.needs_slope_multiplier:
        bits = 2 + max(s.table_frac for s in network.stages if s.activation.has_table)
        factors.append((bits, bits))
    if network.output_has_slope:
        factors.append((delta, network.rate.width))
    return factors


def _pieces(bits: int, family: Family) -> int:
    """A wide factor is cut to fit. A single bit left over is multiplied in LUTs."""
    return 1 + max(0, bits - 2) // family.dsp_bits


def _shared_memories(core: CoreConfig) -> list[_Memory]:
    network = core.network
    memories = [
        _Memory(SAMPLES_IN_FLIGHT * network.inputs, entry_layout(core).size),
        _Memory(SAMPLES_IN_FLIGHT * network.outputs, result_layout(core).size),
        _Memory(hidden_neurons(core), min(input_bits(core), core.output_bits)),
    ]
    tabled = {(s.activation, s.sum_frac, s.output): s for s in network.stages}
    for stage in tabled.values():
        if stage.activation.has_table:
            table = sigmoid_table(stage.table_frac)
            for rom in (table.coarse, table.fine):
                memories.append(_Memory(len(rom), int(rom.max()).bit_length(), writable=False))
    if core.learning:
        grouped = [stage.fan_in for stage in network.stages[1:] if core.groups(stage) > 1]
        memories += [
            _Memory(SAMPLES_IN_FLIGHT * network.outputs, network.sample_bits),
            _Memory(sum(network.shape[1:]), core.delta_bits),
            _Memory(max(grouped, default=0), core.accumulator_bits),
        ]
    return memories


def _memory(memory: _Memory, family: Family) -> Resources:
    """In block RAM or in logic: whichever is cheaper at Yosys's prices."""
    depth, width, writable = memory
    bits = depth * width
    if not bits:
        return Resources()

    def offer(shape: RamShape, price: int, block: Resources) -> tuple[float, Resources]:
        blocks = _blocks(memory, shape)
        multiplexer = (math.ceil(depth / shape.depth) - 1) * width
        return blocks * price + multiplexer / 2, block * blocks + Resources(lut4=multiplexer)

    offers = [offer(shape, family.ram_price, Resources(ram=1)) for shape in family.ram_shapes]
    if not writable:
        offers.append((bits / 16, Resources(lut4=bits // 16, ff=width)))
    elif family is ECP5:
        offers.append(offer(LUT_RAM_SHAPE, 4, Resources(lut4=6)))
    else:
        offers.append((bits, Resources(lut4=2 * bits, ff=bits)))
    return min(offers, key=lambda offer: offer[0])[1]


def _blocks(memory: _Memory, shape: RamShape) -> int:
    """A memory that is too deep is cut into slices, which share blocks byte by byte."""
    slices = math.ceil(memory.depth / shape.depth)
    return math.ceil(slices * math.ceil(memory.width / shape.byte) * shape.byte / shape.width)


def _lane_logic(core: CoreConfig, family: Family) -> Resources:
    weight, total = core.network.weight_bits, core.accumulator_bits
    slot = control_layout(core).size + operands_layout(core).size
    luts = 2.8 * total + 10
    ffs = slot + 1.3 * total + weight
    if core.learning:
        luts += 2 * core.delta_bits + 2 * weight + update_shift(core) + 8
        ffs += core.delta_bits + 4 * weight + 10
    if family is ECP5:  # Its DSPs absorb no registers.
        ffs += 2 * sum(_factors(core)[0])
    return _logic(luts, ffs, family)


def _shared_logic(core: CoreConfig, family: Family) -> Resources:
    layers, counters = len(core.network.layers), 35 * core.bank_address_bits
    luts, ffs = 400 + counters, 450 + counters + 55 * layers
    if core.learning:
        luts, ffs = luts + 140, ffs + 460
    if core.learning and layers > 1:
        luts, ffs = luts + 400, ffs + 300
    return _logic(luts, ffs, family)


def _logic(luts: float, ffs: float, family: Family) -> Resources:
    if family is not ECP5:
        # A logic cell's flip-flop can only follow that cell's LUT, so many take one of their own.
        luts += 0.55 * ffs
    return Resources(lut4=round(luts), ff=round(ffs))
