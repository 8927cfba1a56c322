"""A slot: one clock's order to the lanes. It moves one lane further with every clock."""

from collections.abc import Sequence
from typing import NamedTuple

from amaranth.hdl import Module, Signal, signed
from amaranth.lib import data

from gateprop.golden.lanes.config import CoreConfig
from gateprop.golden.numbers import dither
from gateprop.golden.numbers.formats import index_bits


class Slot(NamedTuple):
    """Apart, because only `control` needs a reset."""

    control: data.View
    operands: data.View


def layer_bits(core: CoreConfig) -> int:
    return index_bits(len(core.network.layers))


def update_shift(core: CoreConfig) -> int:
    """Lanes align every layer's update to this many fractional bits beyond a weight's."""
    return max(0, *(stage.update_shift for stage in core.network.stages)) * core.learning


def input_bits(core: CoreConfig) -> int:
    """Width that holds an input of any layer."""
    network = core.network
    return max([network.sample_bits, *(layer.output.width for layer in network.layers[:-1])])


def control_layout(core: CoreConfig) -> data.StructLayout:
    """Flags rather than an opcode, so that every lane's selects come straight from registers."""
    return data.StructLayout(
        {
            "read": 1,  # Read the weight. If not, it counts as zero.
            "write": 1,
            "accumulate": 1,  # Add the product to this lane's accumulator,
            "chain": 1,  # or to the accumulator of the lane before.
            "finish": 1,  # The accumulator then holds a neuron's sum.
            "backward": 1,  # Multiply the weight by the delta,
            "update": 1,  # or the delta by the input. Otherwise, the weight by the input.
            "load_delta": 1,
            "first_group": 1,
            "last_group": 1,
            "host": 1,  # Only lane `lane` takes part. Otherwise, all up to it.
            "host_register": 1,
            "lane": index_bits(core.lanes),
            "layer": layer_bits(core),
        }
    )


def operands_layout(core: CoreConfig) -> data.StructLayout:
    return data.StructLayout(
        {
            "address": core.bank_address_bits,
            "value": signed(max(input_bits(core), core.network.weight_bits)),  # Or a host's word.
            "dither": max(1, min(update_shift(core), dither.BITS)),  # Its top bits.
        }
    )


def new_slot(core: CoreConfig, name: str) -> Slot:
    return Slot(
        Signal(control_layout(core), name=f"{name}_control"),
        Signal(operands_layout(core), name=f"{name}_operands", reset_less=True),
    )


def slot_line(m: Module, core: CoreConfig, first: Slot, length: int) -> Sequence[Slot]:
    """`first`, and what it was on each earlier clock. Stage s of lane k uses entry k + s."""
    line = [first]
    for age in range(1, length):
        slot = new_slot(core, f"slot{age}")
        m.d.sync += [slot.control.eq(line[-1].control), slot.operands.eq(line[-1].operands)]
        line.append(slot)
    return line
