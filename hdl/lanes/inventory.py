"""The lane core's inventory. Logic follows from widths, by factors fitted to packed designs."""

from gateprop.golden.lanes.config import CoreConfig
from gateprop.golden.lanes.schedule import SAMPLES_IN_FLIGHT
from gateprop.golden.numbers.sigmoid import sigmoid_table
from gateprop.hdl.inventory import Inventory, Memory
from gateprop.hdl.lanes.intake import entry_layout
from gateprop.hdl.lanes.results import result_layout
from gateprop.hdl.lanes.sequencer import hidden_neurons
from gateprop.hdl.lanes.slot import control_layout, input_bits, operands_layout, update_shift


def lane_inventory(core: CoreConfig) -> Inventory:
    shared = Inventory(multipliers=_delta_multipliers(core), memories=_shared_memories(core))
    return _lane(core) * core.lanes + shared + _shared_logic(core)


def _lane(core: CoreConfig) -> Inventory:
    weight, total = core.network.weight_bits, core.accumulator_bits
    factors = (weight, input_bits(core))
    luts = 2.8 * total + 10
    flip_flops = control_layout(core).size + operands_layout(core).size + 1.3 * total + weight
    if core.learning:
        factors = (max(weight, core.delta_bits), max(input_bits(core), _back_bits(core)))
        luts += 2 * core.delta_bits + 2 * weight + update_shift(core) + 8
        flip_flops += core.delta_bits + 4 * weight + 10
    return Inventory(
        multipliers=(factors,),
        memories=(Memory(core.bank_depth, weight, single_port=core.single_port),),
        luts=luts,
        flip_flops=flip_flops,
        dsp_flip_flops=2 * sum(factors),
    )


def _back_bits(core: CoreConfig) -> int:
    """Of a delta that is passed back to an earlier layer, if any is."""
    return core.delta_bits if len(core.network.layers) > 1 else 0


def _delta_multipliers(core: CoreConfig) -> tuple[tuple[int, int], ...]:
    if not core.learning:
        return ()
    network, delta, back = core.network, core.delta_bits, _back_bits(core)
    gain = max(network.rate.width, delta if back or network.output_has_slope else 0)
    factors = [(max(back, network.sample_bits + 1), gain)]
    if core.needs_slope_multiplier:
        bits = 2 + max(s.table_frac for s in network.stages if s.activation.has_table)
        factors.append((bits, bits))
    if network.output_has_slope:
        factors.append((delta, network.rate.width))
    return tuple(factors)


def _shared_memories(core: CoreConfig) -> tuple[Memory, ...]:
    network = core.network
    memories = [
        Memory(SAMPLES_IN_FLIGHT * network.inputs, entry_layout(core).size),
        Memory(SAMPLES_IN_FLIGHT * network.outputs, result_layout(core).size),
        Memory(hidden_neurons(core), min(input_bits(core), core.output_bits)),
    ]
    tabled = {(s.activation, s.sum_frac, s.output): s for s in network.stages}
    for stage in tabled.values():
        if stage.activation.has_table:
            table = sigmoid_table(stage.table_frac)
            for rom in (table.coarse, table.fine):
                memories.append(Memory(len(rom), int(rom.max()).bit_length(), writable=False))
    if core.learning:
        grouped = [stage.fan_in for stage in network.stages[1:] if core.groups(stage) > 1]
        memories += [
            Memory(SAMPLES_IN_FLIGHT * network.outputs, network.sample_bits),
            Memory(sum(network.shape[1:]), core.delta_bits),
            Memory(max(grouped, default=0), core.accumulator_bits),
        ]
    return tuple(memories)


def _shared_logic(core: CoreConfig) -> Inventory:
    layers, counters = len(core.network.layers), 35 * core.bank_address_bits
    logic = Inventory(luts=400 + counters, flip_flops=450 + counters + 55 * layers)
    if core.learning:
        logic += Inventory(luts=140, flip_flops=460)
    if core.learning and layers > 1:
        logic += Inventory(luts=400, flip_flops=300)
    return logic
