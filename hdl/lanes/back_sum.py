"""The end of the backward pass: adds up the groups' sums, and narrows them to errors."""

from amaranth.hdl import Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.lanes.config import LaneConfig
from gateprop.hdl.lanes import links
from gateprop.hdl.lanes.lane import Lane
from gateprop.hdl.lanes.slot import Tap, tap_ports
from gateprop.hdl.lib.clocked import delay, register
from gateprop.hdl.lib.interfaces import assign
from gateprop.hdl.lib.ram import add_ram
from gateprop.hdl.lib.rounding import hold_within, round_shift
from gateprop.hdl.lib.selection import or_zero, select

# Its stages, in clocks from the one in which the last lane's accumulator is added.
COUNT, READ, CHOOSE, ADD, ROUND, LIMIT, SHOW = range(-3, 4)


class BackSum(wiring.Component):
    """Stands at the last lane. Each group's run brings a part of every hidden neuron's error.

    (taps)       in   what each stage needs of the slot that it holds
    accumulator  in   the last lane's. Two groups' parts of one error are `spacing` clocks apart
    errors       out  `latency` clocks after the last group's part
    saturated    out  with an error that did not fit
    """

    latency = SHOW - ADD
    spacing = ROUND + 1 - READ

    def __init__(self, core: LaneConfig) -> None:
        self._core = core
        at = Lane.sum_latency
        self.taps = {
            "count": Tap(at + COUNT, ("load_delta",)),
            "read": Tap(at + READ, ("backward", "first_group")),
            "choose": Tap(at + CHOOSE, ("first_group",)),
            "round": Tap(at + ROUND, ("backward", "last_group", "layer")),
            "limit": Tap(at + LIMIT, ("backward", "last_group", "layer")),
            "show": Tap(at + SHOW, ("value",)),  # The hidden neuron's output.
        }
        super().__init__(
            {
                **tap_ports(core, self.taps),
                "accumulator": In(signed(core.accumulator_bits)),
                "errors": Out(links.hidden_errors(core)),
                "saturated": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        network, limit = self._core.network, self.limit
        total = self._total(m)
        # A slot names the layer above the error's. Those that pass nothing back copy the first.
        below = [network.stages[max(s.index - 1, network.frozen)] for s in network.stages]

        shifts = [network.error_shift(stage) for stage in below]
        rounded = select(self.round.layer, shifts, lambda shift: round_shift(total, shift))
        rounded = register(m, rounded, "rounded")

        ranges = [network.delta_range(stage) for stage in below]
        held = {ends: hold_within(rounded, *ends) for ends in ranges}
        error = select(limit.layer, ranges, lambda ends: held[ends][0])
        valid = limit.backward & limit.last_group
        m.d.sync += self.errors.valid.eq(valid)
        m.d.sync += self.saturated.eq(valid & select(limit.layer, ranges, lambda e: held[e][1]))
        m.d.comb += assign(
            self.errors,
            layer=register(
                m, limit.layer - (network.frozen + 1), "layer", self.errors.layer.shape()
            ),
            error=register(m, error, "error", self.errors.error.shape()),
            output=self.show.value,
        )
        return m

    def _total(self, m: Module) -> Value:
        """In the `round` stage: the accumulator, plus the earlier groups' parts."""
        core = self._core
        shape = signed(max(map(core.network.back_sum_bits, core.passing_back)))
        grouped = [stage.fan_in for stage in core.passing_back if core.groups(stage) > 1]
        if not grouped:
            return register(m, self.accumulator, "total", shape)

        read, write = add_ram(m, "partial_sums", shape, max(grouped))
        neuron = Signal.like(read.addr, name="neuron", reset_less=True)
        m.d.sync += neuron.eq(Mux(self.count.load_delta, 0, neuron + 1))
        m.d.comb += assign(read, en=self.read.backward & ~self.read.first_group, addr=neuron)
        earlier = register(m, or_zero(~self.choose.first_group, read.data), "earlier")
        total = register(m, self.accumulator + earlier, "total", shape)
        m.d.comb += assign(
            write,
            en=self.round.backward & ~self.round.last_group,
            addr=delay(m, neuron, ROUND - READ, "neuron"),
            data=total,
        )
        return total
