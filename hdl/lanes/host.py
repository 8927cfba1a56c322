"""The host port: reads and writes of weights, seed and step, between samples."""

from amaranth.hdl import Cat, Module, Mux, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.bench.address_map import HOST_DATA_BITS
from gateprop.golden.lanes.config import CoreConfig
from gateprop.golden.lanes.schedule import Schedule
from gateprop.golden.numbers.formats import index_bits
from gateprop.hdl.lib.clocked import countdown


def request_layout(core: CoreConfig) -> data.StructLayout:
    return data.StructLayout(
        {
            "valid": 1,
            "write": 1,
            "address": core.bank_address_bits,
            "lane": index_bits(core.lanes),
            "is_register": 1,
            "data": HOST_DATA_BITS,
        }
    )


class HostPort(wiring.Component):
    """Takes one request a clock while the sequencer is `idle`; `request` follows by one clock.

    A read and a write never share the lanes: a change of kind waits until they are empty. So does
    a sample, which may start only while `quiet`.
    """

    def __init__(self, schedule: Schedule, seed: int, step: int) -> None:
        self._schedule, self._seed, self._step = schedule, seed, step
        core = schedule.core
        super().__init__(
            {
                "valid": In(1),
                "ready": Out(1),
                "write": In(1),
                "addr": In(core.host_address_bits),
                "wdata": In(HOST_DATA_BITS),
                "rvalid": Out(1),
                "rdata": Out(signed(HOST_DATA_BITS)),
                "idle": In(1),
                "quiet": Out(1),
                "request": Out(request_layout(core)),
                "answer_valid": In(1),  # A read has reached the end of the lanes,
                "answer_is_register": In(1),
                "answer_is_step": In(1),
                "answer_weight": In(signed(core.network.weight_bits)),  # with this weight.
                "learned": In(1),
                "seed": Out(HOST_DATA_BITS),
                "step": Out(HOST_DATA_BITS),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        turnaround = self._schedule.latencies.host_turnaround
        busy = countdown(turnaround, "busy")
        wrote = Signal()
        m.d.comb += self.ready.eq(self.valid & self.idle & (busy[-1] | (self.write == wrote)))
        m.d.comb += self.quiet.eq(busy[-1] & ~self.valid)
        with m.If(self.ready):
            m.d.sync += [busy.eq(turnaround - 2), wrote.eq(self.write)]
        with m.Elif(~busy[-1]):
            m.d.sync += busy.eq(busy - 1)

        request = self.request
        taken = Signal()
        payload = Signal(len(request.as_value()) - 1, reset_less=True)
        m.d.sync += [taken.eq(self.ready), payload.eq(Cat(self.write, self.addr, self.wdata))]
        m.d.comb += request.eq(Cat(taken, payload))

        # Like the weights, these outlast a reset.
        seed = Signal(HOST_DATA_BITS, name="seed_register", init=self._seed, reset_less=True)
        step = Signal(HOST_DATA_BITS, name="step_register", init=self._step, reset_less=True)
        m.d.comb += [self.seed.eq(seed), self.step.eq(step)]
        advance = Signal()
        m.d.sync += advance.eq(self.learned)
        sets_register = request.valid & request.write & request.is_register
        with m.If(sets_register & ~request.address[0]):
            m.d.sync += seed.eq(request.data)
        with m.If(sets_register & request.address[0]):
            m.d.sync += step.eq(request.data)
        with m.Elif(advance):
            m.d.sync += step.eq(step + 1)

        register_value = Mux(self.answer_is_step, step, seed)
        m.d.sync += [
            self.rvalid.eq(self.answer_valid),
            self.rdata.eq(Mux(self.answer_is_register, register_value, self.answer_weight)),
        ]
        return m
