"""The host port: reads and writes of weights, seed and step, between samples."""

from amaranth.hdl import Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.bench.address_map import HOST_DATA_BITS
from gateprop.golden.lanes.schedule import Schedule
from gateprop.hdl.lanes import links
from gateprop.hdl.lanes.lane import Lane
from gateprop.hdl.lanes.slot import Tap, tap_ports
from gateprop.hdl.lib.clocked import countdown, delay, named, register
from gateprop.hdl.lib.interfaces import assign


class HostPort(wiring.Component):
    """Takes one request a clock while the sequencer is idle. It stands at the last lane.

    A read and a write never share the lanes: a change of kind waits until they are empty.

    host_*       the core's own ports
    progress     in   the sequencer's. A sample that was `learned` advances the step
    quiet        out  no request waits or is in the lanes, so a sample may start
    request      out  `latency` clocks after it was taken
    answer       in   a read's slot, as its weight reaches `accumulator`
    accumulator  in   the last lane's. The word is on `host_rdata` after `answer_latency`
    seed, step   out  like the weights, they outlast a reset
    """

    latency = 1
    answer_latency = 1

    def __init__(self, schedule: Schedule, seed: int = 0, step: int = 0) -> None:
        self._turnaround, self._seed, self._step = schedule.latencies.host_turnaround, seed, step
        core = schedule.core
        self.taps = {"answer": Tap(Lane.sum_latency, ("host", "chain", "host_register", "address"))}
        super().__init__(
            {
                "host_valid": In(1),
                "host_ready": Out(1),
                "host_write": In(1),
                "host_addr": In(core.host_address_bits),
                "host_wdata": In(HOST_DATA_BITS),
                "host_rvalid": Out(1),
                "host_rdata": Out(signed(HOST_DATA_BITS)),
                "progress": In(links.progress()),
                "quiet": Out(1),
                "request": Out(links.request(core)),
                **tap_ports(core, self.taps),
                "accumulator": In(signed(core.network.weight_bits)),
                "seed": Out(HOST_DATA_BITS),
                "step": Out(HOST_DATA_BITS),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        self._take_requests(m)
        self._keep_registers(m)
        answer = self.answer
        register_value = Mux(answer.address[0], self.step, self.seed)
        m.d.sync += self.host_rvalid.eq(answer.host & answer.chain)
        m.d.sync += self.host_rdata.eq(Mux(answer.host_register, register_value, self.accumulator))
        return m

    def _take_requests(self, m: Module) -> None:
        busy = countdown(self._turnaround, "busy")
        wrote = Signal()
        may_follow = busy[-1] | (self.host_write == wrote)
        m.d.comb += self.host_ready.eq(self.host_valid & self.progress.idle & may_follow)
        m.d.comb += self.quiet.eq(busy[-1] & ~self.host_valid)
        with m.If(self.host_ready):
            m.d.sync += [busy.eq(self._turnaround - 2), wrote.eq(self.host_write)]
        with m.Elif(~busy[-1]):
            m.d.sync += busy.eq(busy - 1)

        address_bits = len(self.request.address)
        m.d.comb += assign(
            self.request,
            valid=delay(m, self.host_ready, self.latency, "taken", reset=True),
            write=register(m, self.host_write, "taken_write"),
            address=register(m, self.host_addr[:address_bits], "taken_address"),
            lane=register(m, self.host_addr[address_bits:-1], "taken_lane"),
            is_register=register(m, self.host_addr[-1], "taken_is_register"),
            data=register(m, self.host_wdata, "taken_data"),
        )

    def _keep_registers(self, m: Module) -> None:
        request = self.request
        seed = Signal(HOST_DATA_BITS, name="seed_register", init=self._seed, reset_less=True)
        step = Signal(HOST_DATA_BITS, name="step_register", init=self._step, reset_less=True)
        m.d.comb += assign(self, seed=seed, step=step)
        advance = delay(m, self.progress.learned, 1, "advance", reset=True)
        sets_register = named(
            m, request.valid & request.write & request.is_register, "sets_register"
        )
        with m.If(sets_register & ~request.address[0]):
            m.d.sync += seed.eq(request.data)
        with m.If(sets_register & request.address[0]):
            m.d.sync += step.eq(request.data)
        with m.Elif(advance):
            m.d.sync += step.eq(step + 1)
