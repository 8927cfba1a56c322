"""The memory that hands deltas to the lanes."""

from amaranth.hdl import Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.bench.activity import Phase
from gateprop.golden.lanes.config import LaneConfig
from gateprop.hdl.lanes import links
from gateprop.hdl.lib.clocked import countdown, register
from gateprop.hdl.lib.interfaces import assign, delayed
from gateprop.hdl.lib.ram import add_ram


class DeltaStore(wiring.Component):
    """Keeps a sample's deltas in the order that they come.

    deltas   in   each must be here a clock before it is read
    restart  in   the sample's other deltas will not come
    issue    in   a run that needs deltas reads lane 0's `read_latency` clocks after its first slot
    bus      out  that delta after `latency` clocks, and then those of the other lanes in turn
    """

    read_latency = 3
    latency = read_latency + links.LOOKUP_LATENCY

    def __init__(self, core: LaneConfig) -> None:
        self._core = core
        super().__init__(
            {
                "deltas": In(links.deltas(core)),
                "restart": In(1),
                "issue": In(links.issue(core)),
                "bus": Out(signed(core.delta_bits)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        deltas, issue, count = self.deltas, self.issue, self._core.learning_neurons
        read, write = add_ram(m, "store", deltas.value.shape(), count)
        stored = Signal.like(write.addr, name="stored")
        with m.If(self.restart):
            m.d.sync += stored.eq(0)
        with m.Elif(deltas.valid):
            m.d.sync += stored.eq(Mux(stored == count - 1, 0, stored + 1))
        m.d.comb += assign(write, en=deltas.valid, addr=stored, data=deltas.value)

        run = delayed(
            m,
            self.read_latency - 1,
            "run",
            valid=issue.first & (issue.phase != Phase.FORWARD),
            first_delta=issue.first_delta,
            last_lane=issue.last_lane,
        )
        address = Signal.like(read.addr, name="address", reset_less=True)
        lanes_left = countdown(self._core.lanes, "lanes_left")
        with m.If(run.valid):
            m.d.sync += [address.eq(run.first_delta), lanes_left.eq(run.last_lane)]
        with m.Elif(~lanes_left[-1]):
            m.d.sync += [address.eq(address + 1), lanes_left.eq(lanes_left - 1)]
        m.d.comb += assign(read, en=~lanes_left[-1], addr=address)
        m.d.comb += self.bus.eq(register(m, read.data, "handed_over"))
        return m
