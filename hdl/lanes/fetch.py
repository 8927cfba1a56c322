"""Turns what the sequencer issues, or the host asks for, into a slot with all its operands."""

from amaranth.hdl import Const, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from gateprop.golden.bench.address_map import HOST_DATA_BITS
from gateprop.golden.lanes.config import CoreConfig
from gateprop.golden.lanes.schedule import Phase
from gateprop.golden.network.shape import Rounding
from gateprop.hdl.lanes.host import request_layout
from gateprop.hdl.lanes.intake import entry_layout
from gateprop.hdl.lanes.sequencer import hidden_neurons, issue_layout
from gateprop.hdl.lanes.slot import control_layout, input_bits, new_slot
from gateprop.hdl.lib.clocked import register
from gateprop.hdl.lib.dither import rounding_fraction, step_key
from gateprop.hdl.lib.ram import add_ram
from gateprop.hdl.lib.selection import or_zero, select


class Fetch(wiring.Component):
    """`slot` follows `issue` by three clocks, and `request` by two. `entry` follows `issue` by one.

    Also keeps the hidden layers' outputs, which arrive in order on `hidden_valid`.
    """

    def __init__(self, core: CoreConfig) -> None:
        self._core = core
        self.slot = new_slot(core, "slot0")
        super().__init__(
            {
                "issue": In(issue_layout(core)),
                "entry": In(entry_layout(core)),
                "request": In(request_layout(core)),
                "seed": In(HOST_DATA_BITS),
                "step": In(HOST_DATA_BITS),
                "hidden_valid": In(1),
                "hidden_output": In(signed(core.output_bits)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        core, network, request = self._core, self._core.network, self.request
        issued = Signal(issue_layout(core))
        m.d.sync += issued.eq(self.issue)

        control = Signal(control_layout(core))
        forward = issued.phase == Phase.FORWARD
        backward = (issued.phase == Phase.BACKWARD) & core.learning
        update = (issued.phase == Phase.UPDATE) & core.learning
        host_read = request.valid & ~request.write
        to_bank = request.valid & ~request.is_register
        # A host's word must pass the saturation of the layer that it is taken to be in.
        widest = max(network.stages, key=lambda stage: stage.weight.width).index
        m.d.sync += [
            control.read.eq(issued.live | (to_bank & ~request.write)),
            control.write.eq((issued.live & update) | (to_bank & request.write)),
            control.accumulate.eq(forward & ~issued.first),
            control.chain.eq((issued.live & backward) | host_read),
            control.finish.eq(forward & issued.last),
            control.backward.eq(issued.live & backward),
            control.update.eq(update),
            control.load_delta.eq(issued.first & (backward | update)),
            control.first_group.eq(issued.first_group | request.valid),
            control.last_group.eq(issued.last_group),
            control.host.eq(request.valid),
            control.host_register.eq(request.valid & request.is_register),
            control.lane.eq(Mux(request.valid, request.lane, issued.last_lane)),
            control.layer.eq(Mux(request.valid, widest, issued.layer)),
        ]
        m.d.sync += self.slot.control.eq(control)

        # Memories are slow to answer, so each goes straight to a register. All but one hold zero.
        operands = self.slot.operands
        entry = Signal.like(self.entry, name="sample_entry", reset_less=True)
        m.d.sync += entry.eq(or_zero(issued.from_sample, self.entry.as_value()))
        hidden = register(m, or_zero(issued.from_hidden, self._hidden_output(m)), "hidden_value")
        bias = select(issued.layer, [stage.input.one * network.bias for stage in network.stages])
        # A host's read multiplies the weight by a raw 1, and takes it from the end of the chain.
        host_value = Mux(request.write, request.data, 1)
        fixed_value = Mux(request.valid, host_value, or_zero(issued.bias, bias))
        fixed_value = register(m, fixed_value, "fixed_value", operands.value.shape())
        counted_row = register(m, or_zero(issued.from_hidden, issued.row), "counted_row")
        address = register(m, Mux(request.valid, request.address, issued.first_address), "address")

        row = entry.row | counted_row
        m.d.sync += [
            operands.address.eq(address + row),
            operands.value.eq(entry.value | hidden | fixed_value),
            operands.dither.eq(self._dither(m, control.layer, row)[-len(operands.dither) :]),
        ]
        return m

    def _hidden_output(self, m: Module) -> Value:
        count = hidden_neurons(self._core)
        if not count:
            return Const(0, signed(1))
        width = min(input_bits(self._core), self._core.output_bits)
        read, write = add_ram(m, "hidden", signed(width), count)
        stored = Signal.like(write.addr, name="hidden_stored")
        with m.If(self.hidden_valid):
            m.d.sync += stored.eq(Mux(stored == count - 1, 0, stored + 1))
        m.d.comb += [
            write.en.eq(self.hidden_valid),
            write.addr.eq(stored),
            write.data.eq(self.hidden_output),
            read.en.eq(self.issue.from_hidden),
            read.addr.eq(self.issue.source),
        ]
        return read.data

    def _dither(self, m: Module, layer: Value, row: Value) -> Value:
        network = self._core.network
        dithers = self._core.learning and network.rounding is Rounding.DITHER
        key = step_key(m, self.seed, self.step) if dithers else Const(0)
        return rounding_fraction(network, key, layer, row)
