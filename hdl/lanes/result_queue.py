"""Holds results until the result stream takes them."""

from amaranth.hdl import Module, Signal
from amaranth.lib import data, wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In, Out

from gateprop.golden.lanes.config import LaneConfig
from gateprop.golden.lanes.schedule import SAMPLES_IN_FLIGHT
from gateprop.hdl.lanes import links
from gateprop.hdl.lib.interfaces import assign, delayed


def result_layout(core: LaneConfig) -> data.StructLayout:
    """A word of the queue: every result port of the core but the handshake."""
    nets = (net for net in core.output_ports if net.name.startswith("result_"))
    return data.StructLayout({net.name: net.width for net in nets if net.name != "result_valid"})


class ResultQueue(wiring.Component):
    """The lanes cannot stall, so a sample may start only while there is room for its result.

    result_*  the core's own ports
    progress  in   a `start` books the room
    room      out  for one more result
    answer    in   it is on the ports `latency` clocks later, at the earliest
    score     in   `score_latency` clocks after a sample's last answer, if the core shows one
    """

    def __init__(self, core: LaneConfig, score_latency: int = 0) -> None:
        self._core, self._layout, self._score_latency = core, result_layout(core), score_latency
        self.latency = score_latency + 2
        super().__init__(
            {
                "result_valid": Out(1),
                "result_ready": In(1),
                **{name: Out(field.width) for name, field in self._layout},
                "progress": In(links.progress()),
                "room": Out(1),
                "answer": In(links.answer(core)),
                "score": In(links.score(core)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        depth = SAMPLES_IN_FLIGHT * self._core.network.outputs + 1
        m.submodules.queue = queue = SyncFIFOBuffered(width=self._layout.size, depth=depth)
        answer = self.answer
        values = vars(
            delayed(
                m,
                self._score_latency,
                "answer",
                valid=answer.valid,
                result_data=answer.output,
                result_last=answer.last,
                result_class=answer.winner,
                result_mistake=answer.mistake,
                result_error=answer.malformed,
                result_symbol=answer.symbol,
            )
        )
        values |= {"result_score": self.score.total, "result_fault": self.score.fault}
        written, read = self._layout(queue.w_data), self._layout(queue.r_data)
        for name, _ in self._layout:
            m.d.comb += [written[name].eq(values[name]), getattr(self, name).eq(read[name])]
        m.d.comb += assign(queue, w_en=values["valid"], r_en=self.result_ready)
        m.d.comb += self.result_valid.eq(queue.r_rdy)

        in_flight = Signal(range(SAMPLES_IN_FLIGHT + 1))
        leaves = self.result_valid & self.result_ready & self.result_last
        m.d.sync += in_flight.eq(in_flight + self.progress.start - leaves)
        m.d.comb += self.room.eq(in_flight != SAMPLES_IN_FLIGHT)
        return m
