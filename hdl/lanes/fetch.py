"""Turns what the sequencer issues, or the host asks for, into a slot with all its operands."""

from types import SimpleNamespace

from amaranth.hdl import Const, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.bench.activity import Phase
from gateprop.golden.bench.address_map import HOST_DATA_BITS
from gateprop.golden.lanes.config import LaneConfig
from gateprop.golden.network.shape import Rounding
from gateprop.hdl.lanes import links
from gateprop.hdl.lanes.slot import slot_shapes
from gateprop.hdl.lib.clocked import delay, named, register
from gateprop.hdl.lib.dither import rounding_fraction, step_key
from gateprop.hdl.lib.interfaces import assign, fields, record
from gateprop.hdl.lib.ram import add_ram
from gateprop.hdl.lib.selection import or_zero, select


class Fetch(wiring.Component):
    """Also keeps the hidden layers' outputs, which are the next layers' inputs.

    issue       in   becomes a `slot` after `latency` clocks
    request     in   becomes one a clock sooner
    entry       out  looks up the sample's inputs
    outputs     in   from the activation unit
    seed, step  in   for the dither
    slot        out  as it reaches lane 0
    """

    latency = links.LOOKUP_LATENCY + 1

    def __init__(self, core: LaneConfig) -> None:
        self._core = core
        super().__init__(
            {
                "issue": In(links.issue(core)),
                "request": In(links.request(core)),
                "entry": Out(links.entry_lookup(core)),
                "outputs": In(links.outputs(core)),
                "seed": In(HOST_DATA_BITS),
                "step": In(HOST_DATA_BITS),
                "slot": Out(record(**slot_shapes(core))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        issued = SimpleNamespace(
            **{
                name: delay(m, value, 1, f"issued_{name}", reset=True)
                for name, value in fields(self.issue).items()
            }
        )
        control = {
            name: delay(m, value, 1, f"decoded_{name}", reset=True)
            for name, value in self._decode(m, issued).items()
        }
        m.d.sync += assign(self.slot, **control)
        for name, value in self._operands(m, issued, control["layer"]).items():
            port = getattr(self.slot, name)
            m.d.comb += port.eq(register(m, value, f"fetched_{name}", port.shape()))
        return m

    def _decode(self, m: Module, issued: SimpleNamespace) -> dict[str, Value]:
        core, request = self._core, self.request
        forward = named(m, issued.phase == Phase.FORWARD, "forward")
        backward = named(m, (issued.phase == Phase.BACKWARD) & bool(core.passing_back), "backward")
        update = named(m, (issued.phase == Phase.UPDATE) & core.learning, "update")
        to_bank = named(m, request.valid & ~request.is_register, "to_bank")
        # A host's word must pass the saturation of the layer that it is taken to be in.
        widest = max(core.network.matrices, key=lambda stage: stage.weight.width).index
        return {
            "read": issued.live | (to_bank & ~request.write),
            "write": (issued.live & update) | (to_bank & request.write),
            "accumulate": forward & ~issued.first,
            "chain": (issued.live & backward) | (request.valid & ~request.write),
            "finish": forward & issued.last,
            "backward": issued.live & backward,
            "update": update,
            "load_delta": issued.first & (backward | update),
            "first_group": issued.first_group | request.valid,
            "last_group": issued.last_group,
            "host": request.valid,
            "host_register": request.valid & request.is_register,
            "lane": Mux(request.valid, request.lane, issued.last_lane),
            "layer": Mux(request.valid, widest, issued.layer),
        }

    def _operands(self, m: Module, issued: SimpleNamespace, layer: Value) -> dict[str, Value]:
        """Two clocks after the issue. Of the three sources of a value, two are zero."""
        network, request, entry = self._core.network, self.request, self.entry
        m.d.comb += assign(entry, enable=self.issue.from_sample, index=self.issue.source)
        hidden = register(m, or_zero(issued.from_hidden, self._hidden_output(m)), "hidden_value")

        bias = select(issued.layer, [stage.input.one * network.bias for stage in network.matrices])
        # A host's read multiplies the weight by a raw 1, and takes it from the end of the chain.
        host_value = Mux(request.write, request.data, 1)
        constant = Mux(request.valid, host_value, or_zero(issued.bias, bias))
        constant = register(m, constant, "constant", self.slot.value.shape())

        address = register(m, Mux(request.valid, request.address, issued.first_address), "address")
        row = entry.row | register(m, or_zero(issued.from_hidden, issued.row), "hidden_row")
        dithers = self._core.learning and network.rounding is Rounding.DITHER
        key = step_key(m, self.seed, self.step) if dithers else Const(0)
        return {
            "address": address + row,
            "value": entry.value | hidden | constant,
            "dither": rounding_fraction(network, key, layer, row)[-len(self.slot.dither) :],
        }

    def _hidden_output(self, m: Module) -> Value:
        """A clock after the issue."""
        core, outputs, count = self._core, self.outputs, self._core.hidden_neurons
        if not count:
            return Const(0, signed(1))
        width = max(layer.output.width for layer in core.network.layers[:-1])
        read, write = add_ram(m, "hidden", signed(width), count)
        stored = Signal.like(write.addr, name="hidden_stored")
        with m.If(outputs.hidden):
            m.d.sync += stored.eq(Mux(stored == count - 1, 0, stored + 1))
        m.d.comb += assign(write, en=outputs.hidden, addr=stored, data=outputs.value)
        m.d.comb += assign(read, en=self.issue.from_hidden, addr=self.issue.source)
        return read.data
