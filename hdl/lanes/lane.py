"""One lane: a weight bank, a multiplier and an accumulator.

stage    0        1       2        3          4         5              6          7
       decode   read -> weight -> operands -> multiply -+-> accumulate -> sum
                          |                             +-> add weight -> saturate -> write
                          +-----------------------------------^
"""

from collections.abc import Sequence

from amaranth.hdl import Cat, Const, Elaboratable, Module, Mux, Signal, Value, signed
from amaranth.lib.memory import Memory

from gateprop.golden.lanes.schedule import SUM_STAGE, Schedule
from gateprop.hdl.inventory import EMPTY_BANK
from gateprop.hdl.lanes.slot import Slot, input_bits, update_shift
from gateprop.hdl.lib.clocked import delay, register
from gateprop.hdl.lib.ram import add_ram
from gateprop.hdl.lib.rounding import saturate
from gateprop.hdl.lib.selection import or_zero, select
from gateprop.hdl.lib.update import moved_weight


class Lane(Elaboratable):
    """`slots[s]` is the slot in stage s. Inputs: `delta_bus`, `neighbour`. The rest are outputs."""

    def __init__(
        self, schedule: Schedule, index: int, slots: Sequence[Slot], weights: Sequence[int]
    ) -> None:
        self._schedule, self._index, self._slots, self._weights = schedule, index, slots, weights
        core = self._core = schedule.core
        self.delta_bus = Signal(signed(core.delta_bits))
        self.neighbour = Signal(signed(core.accumulator_bits))  # The lane before's accumulator.

        self.accumulator = Signal(signed(core.accumulator_bits))
        self.finished = Signal()  # The accumulator holds a neuron's sum.
        self.saturated = Signal()  # In stage 7.
        self.write_enable = Signal()
        self.write_addr = Signal(core.bank_address_bits)
        self.write_data = Signal(signed(core.network.weight_bits), reset_less=True)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        control = [slot.control for slot in self._slots]
        write_stage = self._schedule.write_stage

        first = control[0]
        chosen = Mux(
            first.host, first.lane == self._index, self._index == 0 or first.lane >= self._index
        )
        taking_part = Signal(write_stage)  # Bit s is for stage s; bit 0 is not a register.
        later = Signal(write_stage - 1)
        m.d.sync += later.eq(taking_part)
        m.d.comb += taking_part.eq(Cat(chosen, later))

        reading = delay(m, chosen & first.read, 1, "reading", reset=True)
        m.d.sync += self.write_enable.eq(taking_part[-1] & control[write_stage - 1].write)
        m.d.comb += self.write_addr.eq(self._slots[write_stage].operands.address)
        stored = self._bank(m, reading)
        weight = register(m, or_zero(delay(m, reading, 1, "has_read"), stored), "weight")

        product = self._multiply(m, weight)
        addend = or_zero(control[5].accumulate, self.accumulator)
        addend |= or_zero(control[5].chain, self.neighbour)
        m.d.sync += self.accumulator.eq(or_zero(~control[5].update, addend + product))
        m.d.sync += self.finished.eq(taking_part[SUM_STAGE - 1] & control[SUM_STAGE - 1].finish)

        new_weight, overflow = self._new_weight(m, weight, product)
        m.d.sync += self.saturated.eq(overflow & taking_part[6] & control[6].write)
        m.d.sync += self.write_data.eq(delay(m, new_weight, write_stage - 7, "new_weight"))
        return m

    def _bank(self, m: Module, reading: Value) -> Value:
        """The word that was read in the clock before."""
        core, slots = self._core, self._slots
        word = signed(core.network.weight_bits)
        if core.single_port:
            bank = Memory(shape=word, depth=max(core.bank_depth, 2), init=[])
            m.submodules[EMPTY_BANK] = bank
            read = bank.read_port()
            write = bank.write_port()
            next_write = slots[self._schedule.write_stage - 1]
            address = Mux(
                next_write.control.write, next_write.operands.address, slots[0].operands.address
            )
            address = register(m, address, "address")
            m.d.comb += [read.addr.eq(address), read.en.eq(~self.write_enable)]
        else:
            read, write = add_ram(m, "bank", word, core.bank_depth, self._weights)
            address = self.write_addr
            m.d.comb += [read.addr.eq(slots[1].operands.address), read.en.eq(reading)]
        m.d.comb += [
            write.en.eq(self.write_enable),
            write.addr.eq(address),
            write.data.eq(self.write_data),
        ]
        return read.data

    def _multiply(self, m: Module, weight: Value) -> Value:
        control = self._slots[3].control
        left, right = weight, self._slots[3].operands.value[: input_bits(self._core)].as_signed()
        if self._core.learning:
            delta = Signal.like(self.delta_bus, name="delta", reset_less=True)
            with m.If(self._slots[2].control.load_delta):
                m.d.sync += delta.eq(self.delta_bus)
            left = Mux(control.update, delta, left)
            if len(self._core.network.layers) > 1:
                right = Mux(control.backward, delta, right)
        return register(m, register(m, left, "left") * register(m, right, "right"), "product")

    def _new_weight(self, m: Module, weight: Value, product: Value) -> tuple[Value, Value]:
        """In stage 6: the word to write, and whether it saturated."""
        core, slots = self._core, self._slots
        host_word = slots[6].operands.value[: core.network.weight_bits].as_signed()
        if not core.learning:
            return host_word, Const(0)

        old = delay(m, weight, 2, "old")
        shift, stages = update_shift(core), core.network.stages
        # In an update the product has only a delta's and an input's bits.
        change = product[: core.delta_bits + input_bits(core)].as_signed()
        alignments = [shift - stage.update_shift for stage in stages]
        change = select(slots[5].control.layer, alignments, change.shift_left)
        moved = register(m, moved_weight(old, change, slots[5].operands.dither, shift), "moved")
        # A host's word joins here, where it shares the saturation's LUTs.
        moved = Mux(slots[6].control.host, host_word, moved)

        layer, widths = slots[6].control.layer, [stage.weight.width for stage in stages]
        held = {width: saturate(moved, width) for width in widths}
        return (
            select(layer, widths, lambda width: held[width][0]),
            select(layer, widths, lambda width: held[width][1]),
        )
