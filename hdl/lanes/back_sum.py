"""The end of the backward pass: adds up the groups' sums, and narrows them to errors."""

from collections.abc import Sequence

from amaranth.hdl import Elaboratable, Module, Mux, Signal, Value, signed

from gateprop.golden.lanes.config import CoreConfig
from gateprop.golden.lanes.schedule import BACK_SUM_LATENCY, SUM_STAGE
from gateprop.hdl.lanes.slot import Slot, layer_bits
from gateprop.hdl.lib.clocked import delay, register
from gateprop.hdl.lib.ram import add_ram
from gateprop.hdl.lib.rounding import round_shift, saturate
from gateprop.hdl.lib.selection import or_zero, select


class BackSum(Elaboratable):
    """`slots` and `accumulator` are the last lane's. The outputs follow it by `latency` clocks."""

    latency = BACK_SUM_LATENCY

    def __init__(self, core: CoreConfig, slots: Sequence[Slot]) -> None:
        self._core, self._slots = core, slots
        self.accumulator = Signal(signed(core.accumulator_bits))

        self.valid = Signal()
        self.layer = Signal(layer_bits(core), reset_less=True)
        self.error = Signal(signed(core.delta_bits), reset_less=True)
        self.saturated = Signal()
        # The hidden neuron's output, which rode along in the slot.
        self.output = slots[SUM_STAGE + self.latency].operands.value[: core.output_bits].as_signed()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        network = self._core.network
        hidden = network.stages[:-1]
        total = self._total(m)

        # Slots name the layer that passes the sum back, so entry 0 of each choice is never used.
        shifts = [network.error_shift(stage) for stage in hidden]
        layer = self._slots[SUM_STAGE + 1].control.layer
        rounded = select(layer, shifts[:1] + shifts, lambda shift: round_shift(total, shift))
        rounded = register(m, rounded, "rounded")

        control = self._slots[SUM_STAGE + 2].control
        widths = [stage.delta.width for stage in hidden[:1] + hidden]
        held = {width: saturate(rounded, width) for width in widths}
        valid = control.backward & control.last_group
        m.d.sync += [
            self.valid.eq(valid),
            self.layer.eq(control.layer - 1),
            self.error.eq(select(control.layer, widths, lambda width: held[width][0])),
            self.saturated.eq(valid & select(control.layer, widths, lambda width: held[width][1])),
        ]
        return m

    def _total(self, m: Module) -> Value:
        """One clock after the accumulator: its sum with those of the earlier groups."""
        core = self._core
        shape = signed(max(map(core.network.back_sum_bits, core.network.stages[1:])))
        grouped = [stage.fan_in for stage in core.network.stages[1:] if core.groups(stage) > 1]
        if not grouped:
            return register(m, self.accumulator, "total", shape)

        read, write = add_ram(m, "partial_sums", shape, max(grouped))
        before, reading, has_read, _, writing = (
            slot.control for slot in self._slots[SUM_STAGE - 3 : SUM_STAGE + 2]
        )
        row = Signal.like(read.addr, name="row", reset_less=True)
        m.d.sync += row.eq(Mux(before.load_delta, 0, row + 1))
        earlier = register(m, or_zero(~has_read.first_group, read.data), "earlier")
        total = register(m, self.accumulator + earlier, "total", shape)
        written_row = delay(m, row, 3, "row")
        m.d.comb += [
            read.en.eq(reading.backward & ~reading.first_group),
            read.addr.eq(row),
            write.en.eq(writing.backward & ~writing.last_group),
            write.addr.eq(written_row),
            write.data.eq(total),
        ]
        return total
