"""The pipelined core's inventory. Logic follows from widths, by factors fitted to real designs."""

from gateprop.golden.network.layers import Stage
from gateprop.golden.numbers import dither
from gateprop.golden.numbers.formats import index_bits
from gateprop.golden.numbers.sigmoid import sigmoid_table
from gateprop.golden.pipelined.config import PipelinedConfig
from gateprop.golden.pipelined.fold import Fold, share
from gateprop.golden.pipelined.unrolled import Unrolled
from gateprop.hdl.inventory import Inventory, Memory
from gateprop.hdl.pipelined.deltas import delta_shape
from gateprop.hdl.pipelined.queue import queue_memory


def pipelined_inventory(core: PipelinedConfig) -> Inventory:
    total, schedule = _ends(core), core.schedule
    for index, fold in enumerate(schedule.folds):
        total += _forward(core, fold)
        if index in schedule.learners:
            total += _update(core, fold)
        if index <= schedule.last and index - 1 in schedule.learners:
            total += _backward(core, fold)
    return total + (_output_deltas(core) if core.learning else Inventory())


def _logic(luts: float, flip_flops: float) -> Inventory:
    return Inventory(luts=luts, flip_flops=flip_flops)


def _multiplier(a: int, b: int) -> Inventory:
    return Inventory(multipliers=((a, b),), dsp_flip_flops=2 * (a + b))


def _queue(depth: int, width: int) -> Inventory:
    bits = index_bits(depth)
    return Inventory(
        memories=(queue_memory(depth, width),), luts=2 * bits, flip_flops=width + 2 * bits
    )


def _relay(core: PipelinedConfig, bits: int, clocks: int) -> Inventory:
    return _logic(0, bits * share(clocks, core.interval))


def _times_delta(core: PipelinedConfig, stage: Stage, bits: int) -> Inventory:
    if not core.network.power_of_two_deltas:
        return _multiplier(bits, stage.delta.width)
    steps = index_bits(stage.delta.width)
    return _logic(steps * bits + 1.6 * stage.delta.width, bits + stage.delta.width)


def _forward(core: PipelinedConfig, fold: Fold) -> Inventory:
    network, stage = core.network, fold.stage
    weight, value = stage.weight.width, stage.input.width
    total, is_folded = network.product_sum_bits(stage), fold.slots > 1
    bank = Inventory(memories=(Memory(fold.slots, weight),) * is_folded, luts=2, flip_flops=weight)
    product = _multiplier(value, weight) + _logic(value + weight, total / 3)
    column = _logic(2 * total * (fold.turns > 1) + weight, total * (1 + (fold.turns > 1)))
    inputs = _logic(value * (fold.turns > 1), value * is_folded) * stage.fan_in
    found = bank * fold.cells + product * fold.multipliers + column * fold.columns + inputs
    found += _logic(25 * is_folded + 2 * (stage.rows + stage.neurons), 70)
    if isinstance(fold, Unrolled):
        bits, adders = fold.graph.adder_bits, len(fold.graph.adders)
        found = _logic(bits + 4 * adders, bits)  # Entering and leaving a carry chain takes LUTs.
    if stage.index == len(network.layers):
        return found
    activation = _logic(3 * stage.output.width + 10, 3 * stage.output.width)
    if stage.activation.has_table:
        table = sigmoid_table(stage.table_frac)
        roms = (
            Memory(len(rom), int(rom.max()).bit_length(), False)
            for rom in (table.coarse, table.fine)
        )
        activation += Inventory(memories=tuple(roms), luts=20, flip_flops=20)
    return found + activation * fold.columns + _logic(0, stage.output.width * stage.neurons)


def _update(core: PipelinedConfig, fold: Fold) -> Inventory:
    network, stage = core.network, fold.stage
    dropped = network.dropped_bits(stage)
    value, delta = stage.input.width - dropped, delta_shape(network, stage).width
    adder = _logic(2 * stage.weight.width + max(stage.update_shift - dropped, 0) + 7, 5)
    found = adder * fold.cells + _times_delta(core, stage, value) * fold.multipliers
    depth = core.waiting_updates * fold.slots
    found += _queue(depth, value * fold.input_lines) + _queue(depth, delta * fold.columns)
    found += _logic(delta * (fold.groups > 1), delta * (1 + (fold.slots > 1))) * stage.neurons
    return (
        found + _relay(core, dither.BITS, core.schedule.forward[stage.index].start) + _logic(15, 60)
    )


def _backward(core: PipelinedConfig, fold: Fold) -> Inventory:
    network, stage = core.network, fold.stage
    below, total = network.stages[stage.index - 1], network.back_sum_bits(stage)
    delta, curved = below.delta.width, below.activation.has_table
    product = _times_delta(core, stage, stage.weight.width) + _logic(total, total / 3)
    line = _logic(
        2 * delta + total * (fold.groups > 1), 3 * delta + total * (fold.groups > 1) * fold.turns
    )
    if network.power_of_two_deltas:
        line += _logic(
            4 * delta + 8 * delta * (not below.has_plain_slope), 2 * delta * (1 + curved)
        )
    else:
        line += _multiplier(delta, delta) * (not below.has_plain_slope)
        line += _multiplier(below.table_frac + 2, below.table_frac + 2) * curved
    width = fold.multipliers * stage.weight.width + fold.input_lines * stage.input.width
    seen = _queue(core.samples_before_lesson(stage.index) * fold.slots, width)
    return product * fold.multipliers + line * fold.input_lines + seen


def _output_deltas(core: PipelinedConfig) -> Inventory:
    network, last = core.network, core.network.stages[-1]
    error, rate = network.sample_bits + 1, network.rate.width
    if network.power_of_two_deltas:
        unit = _logic(4 * (error + rate), 2 * (error + rate)) * (1 + 2 * network.output_has_slope)
    else:
        unit = _multiplier(error, rate) + _logic(2 * last.delta.width, 0)
        unit += _multiplier(rate, last.delta.width) * network.output_has_slope
        curved = network.output_has_slope and last.activation.has_table
        unit += _multiplier(last.table_frac + 2, last.table_frac + 2) * curved
    found = unit * core.schedule.output_units + _logic(2 * error, 2 * error) * network.outputs
    found += _queue(core.waiting_updates, dither.BITS) + _logic(350, 250)
    found += _relay(core, rate, core.schedule.verdict)
    if core.has_target_stream:
        waiting = Memory(core.waiting_updates, rate + 2 * error * network.outputs)
        found += Inventory(memories=(waiting,), luts=60, flip_flops=2 * waiting.width)
    return found


def _ends(core: PipelinedConfig) -> Inventory:
    """The ports, the front end, and the verdict on the outputs."""
    network, schedule = core.network, core.schedule
    value, total = network.sample_bits, schedule.total_bits
    results = Memory(schedule.result_places, value * network.outputs + 8, at_once=True)
    found = Inventory(memories=(results,), luts=200, flip_flops=300)
    found += _logic(value, 2 * value) * core.sample_values
    found += _relay(core, value * network.signals, 3) + _logic(0, value * network.inputs)
    found += _relay(core, value * network.outputs, schedule.verdict)
    found += _logic(2 * (total + 2 * value), total + 2 * value) * (network.outputs - 1)
    found += _logic(value * len(network.levels), 2 * value) * network.outputs
    square = _multiplier(value + 1, value + 1) + _logic(3 * value, 2 * value)
    return found + square * (schedule.output_units * network.reconstruct)
