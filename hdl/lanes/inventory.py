"""The lane core's inventory. Logic follows from widths, by factors fitted to packed designs."""

from gateprop.golden.lanes.config import LaneConfig
from gateprop.golden.lanes.schedule import SAMPLES_IN_FLIGHT
from gateprop.golden.numbers.formats import index_bits
from gateprop.golden.numbers.sigmoid import sigmoid_table
from gateprop.hdl.inventory import Inventory, Memory
from gateprop.hdl.lanes.result_queue import result_layout
from gateprop.hdl.lanes.slot import slot_shapes, update_shift


def lane_inventory(core: LaneConfig) -> Inventory:
    shared = Inventory(multipliers=_shared_multipliers(core), memories=_shared_memories(core))
    return _lane(core) * core.lanes + shared + _shared_logic(core)


def _lane(core: LaneConfig) -> Inventory:
    weight, total = core.network.weight_bits, core.accumulator_bits
    factors = (weight, core.input_bits)
    luts = 2.8 * total + 10
    flip_flops = sum(shape.width for shape in slot_shapes(core).values()) + 1.3 * total + weight
    if core.learning:
        factors = (max(weight, core.delta_bits), max(core.input_bits, _back_bits(core)))
        luts += 2 * core.delta_bits + 2 * weight + update_shift(core) + 8
        flip_flops += core.delta_bits + 4 * weight + 10
    return Inventory(
        multipliers=(factors,),
        memories=(Memory(core.bank_depth, weight, single_port=core.single_port),),
        luts=luts,
        flip_flops=flip_flops,
        dsp_flip_flops=2 * sum(factors),
    )


def _back_bits(core: LaneConfig) -> int:
    """Of a delta that is passed back to an earlier layer, if any is."""
    return core.delta_bits if core.passing_back else 0


def _shared_multipliers(core: LaneConfig) -> tuple[tuple[int, int], ...]:
    network, delta = core.network, core.delta_bits
    error = network.layers[-1].output.width + 1
    factors = [(error, error)] * core.keeps_score
    if core.learning and not network.power_of_two_deltas:
        gain = max(network.rate.width, delta if core.sloped else 0)
        factors.append((max(_back_bits(core), error), gain))
        if curves := [stage.table_frac for stage in core.sloped if stage.activation.has_table]:
            factors.append((max(curves) + 2, max(curves) + 2))
        if network.output_has_slope:
            factors.append((delta, network.rate.width))
    return tuple(factors)


def _intake_memories(core: LaneConfig) -> list[Memory]:
    network, values = core.network, core.values_per_beat
    word, beats = network.input.width, SAMPLES_IN_FLIGHT * core.frame_beats(targets=False)
    if core.has_delay_line:
        ring = Memory(1 << index_bits(network.inputs + network.signals), word)
        inputs, copy = [ring], ring
    else:
        inputs = [Memory(beats, word + index_bits(network.inputs + 1))] * values
        copy = Memory(beats, word * values)
    if network.reconstruct:
        return inputs + [copy] * core.has_errors
    beats = SAMPLES_IN_FLIGHT * -(-(network.signals % values + network.outputs) // values)
    return inputs + [Memory(beats, network.layers[-1].output.width * values)] * core.learning


def _shared_memories(core: LaneConfig) -> tuple[Memory, ...]:
    network = core.network
    hidden_bits = max((layer.output.width for layer in network.layers[:-1]), default=0)
    memories = [
        *_intake_memories(core),
        Memory(SAMPLES_IN_FLIGHT * network.outputs, result_layout(core).size),
        Memory(core.hidden_neurons, hidden_bits),
    ]
    if network.linear:
        memories.append(Memory(network.outputs, core.sum_bits))
    if core.has_target_stream:  # The late targets, and the answers that wait for them.
        memories += [Memory(network.outputs, network.layers[-1].output.width)] * 2
    tabled = {(s.traits, s.sum_frac, s.output): s for s in network.stages}
    for stage in tabled.values():
        if stage.activation.has_table:
            table = sigmoid_table(stage.table_frac)
            for rom in (table.coarse, table.fine):
                memories.append(Memory(len(rom), int(rom.max()).bit_length(), writable=False))
    if core.learning:
        grouped = [stage.fan_in for stage in core.passing_back if core.groups(stage) > 1]
        memories += [
            Memory(core.learning_neurons, core.delta_bits),
            Memory(max(grouped, default=0), core.accumulator_bits),
        ]
    return tuple(memories)


def _shared_logic(core: LaneConfig) -> Inventory:
    layers, counters = len(core.network.layers), 35 * core.bank_address_bits
    logic = Inventory(luts=400 + counters, flip_flops=450 + counters + 55 * layers)
    if core.learning:
        logic += Inventory(luts=140, flip_flops=460)
    if core.passing_back:
        logic += Inventory(luts=400, flip_flops=300)
    return logic
