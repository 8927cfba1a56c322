"""Brings the lanes' finished sums together, and adds those of a linear path to the outputs'."""

from amaranth.hdl import Module, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In, Out

from gateprop.golden.lanes.config import LaneConfig
from gateprop.hdl.lanes import links
from gateprop.hdl.lib.clocked import count_off, delay, register
from gateprop.hdl.lib.interfaces import assign
from gateprop.hdl.lib.rounding import floor_shift
from gateprop.hdl.lib.selection import any_of, or_zero

_RADIX = 4  # What one LUT can merge.


class Gather(wiring.Component):
    """A tree of OR gates, since no two lanes finish on the same clock.

    lanes  in   each lane's accumulator, valid when it holds a whole sum
    sums   out  that sum, `latency` clocks later
    """

    def __init__(self, lanes: int, bits: int) -> None:
        self.latency = 1
        while _RADIX**self.latency < lanes:
            self.latency += 1
        super().__init__(
            {"lanes": In(links.sums(bits)).array(lanes), "sums": Out(links.sums(bits))}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        nodes = [(lane.valid, or_zero(lane.valid, lane.total)) for lane in self.lanes]
        for level in range(self.latency):
            merged = []
            for first in range(0, len(nodes), _RADIX):
                valids, totals = zip(*nodes[first : first + _RADIX], strict=True)
                name = f"level{level}_{first // _RADIX}"
                valid = delay(m, any_of(valids), 1, f"{name}_valid", reset=True)
                merged.append((valid, register(m, any_of(totals), f"{name}_total")))
            nodes = merged
        ((valid, total),) = nodes
        m.d.comb += assign(self.sums, valid=valid, total=total)
        return m


class LinearMerge(wiring.Component):
    """Holds the linear path's sums, which come just before the last layer's, and adds the two.

    parts  in   the hidden layers' sums, the linear path's, and then the last layer's. An output's
                parts are at least 3 clocks apart, as those of two passes always are
    sums   out  the layers' whole sums, `latency` clocks later
    """

    latency = 1

    def __init__(self, core: LaneConfig) -> None:
        self._core = core
        super().__init__(
            {"parts": In(links.sums(core.part_bits)), "sums": Out(links.sums(core.sum_bits))}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        core, network, parts = self._core, self._core.network, self.parts
        sizes = [core.hidden_neurons, network.outputs, network.outputs]
        kind = count_off(m, parts.valid, sizes, "kind")
        is_linear, is_last = kind[0], kind[1]

        linear = parts.total[: network.product_sum_bits(network.matrices[-1])].as_signed()
        linear = floor_shift(linear, network.linear_shift)
        m.submodules.queue = queue = SyncFIFOBuffered(width=len(linear), depth=network.outputs + 1)
        m.d.comb += assign(queue, w_en=parts.valid & is_linear, w_data=linear)

        # Memories are too slow to feed an adder, so the next sum waits in a register.
        upcoming = Signal(signed(len(linear)), reset_less=True)
        has_upcoming = Signal()
        m.d.comb += queue.r_en.eq(~has_upcoming | (parts.valid & is_last))
        with m.If(queue.r_en):
            m.d.sync += [upcoming.eq(queue.r_data), has_upcoming.eq(queue.r_rdy)]

        total = register(
            m, parts.total + or_zero(is_last, upcoming), "total", signed(core.sum_bits)
        )
        m.d.sync += self.sums.valid.eq(parts.valid & ~is_linear)
        m.d.comb += self.sums.total.eq(total)
        return m
