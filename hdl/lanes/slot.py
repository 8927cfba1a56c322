"""A slot: one clock's order to the lanes. It moves one lane further with every clock."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from amaranth.hdl import Module, Shape, Signal, signed, unsigned
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from gateprop.golden.lanes.config import LaneConfig
from gateprop.golden.numbers import dither
from gateprop.golden.numbers.formats import index_bits
from gateprop.hdl.lib.interfaces import fields, record

# Flags rather than an opcode, so that every lane's selects come straight from registers.
_FLAGS = (
    "read",  # Read the weight. If not, it counts as zero.
    "write",  # Write the weight.
    "accumulate",  # Add the product to this lane's accumulator.
    "chain",  # Add the product to the accumulator of the lane before.
    "finish",  # The accumulator then holds a neuron's sum.
    "backward",  # Multiply the weight by the delta, not by the input.
    "update",  # Multiply the delta, not the weight, by the input.
    "load_delta",  # A run begins: take this lane's delta from the bus.
    "first_group",
    "last_group",
    "host",  # Only lane `lane` takes part. Without this flag, all lanes up to `lane` do.
    "host_register",  # The host asks for the seed or the step, not for a weight.
)
OPERANDS = ("address", "value", "dither")  # These fields need no reset.


def update_shift(core: LaneConfig) -> int:
    """Lanes align every layer's update to this many fractional bits beyond a weight's."""
    return max([0, *(stage.update_shift for stage in core.updated)])


def slot_shapes(core: LaneConfig) -> dict[str, Shape]:
    return dict.fromkeys(_FLAGS, unsigned(1)) | {
        "lane": unsigned(index_bits(core.lanes)),
        "layer": unsigned(core.layer_bits),
        "address": unsigned(core.bank_address_bits),
        "value": signed(max(core.input_bits, core.network.weight_bits)),  # Or a host's word.
        "dither": unsigned(max(1, min(update_shift(core), dither.BITS))),  # Its top bits.
    }


class Tap(NamedTuple):
    """A port on which a unit sees some `fields` of each slot, `age` clocks after its lane did."""

    age: int
    fields: tuple[str, ...]


def tap_ports(core: LaneConfig, taps: Mapping[str, Tap]) -> dict[str, wiring.Member]:
    shapes = slot_shapes(core)
    return {
        name: In(record(**{field: shapes[field] for field in tap.fields}))
        for name, tap in taps.items()
    }


class SlotLine:
    """The registers that carry slots down the lanes: each field as far as some unit reads it."""

    def __init__(self, m: Module, first: Any) -> None:
        self._m = m
        self._lines = {field: [signal] for field, signal in fields(first).items()}

    def feed(self, unit: Any, lane: int) -> None:
        """Drive the `taps` of a unit that stands at `lane`."""
        for name, tap in unit.taps.items():
            for field, signal in fields(getattr(unit, name)).items():
                self._m.d.comb += signal.eq(self._aged(field, lane + tap.age))

    def _aged(self, field: str, age: int) -> Signal:
        line = self._lines[field]
        while len(line) <= age:
            name = f"slot{len(line)}_{field}"
            later = Signal(line[-1].shape(), name=name, reset_less=field in OPERANDS)
            self._m.d.sync += later.eq(line[-1])
            line.append(later)
        return line[age]
