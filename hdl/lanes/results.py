"""The last layer's outputs: the winning class, the errors against the targets, the result queue."""

from amaranth.hdl import Array, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In, Out

from gateprop.golden.lanes.config import CoreConfig
from gateprop.golden.lanes.schedule import ACTIVATION_LATENCY, SAMPLES_IN_FLIGHT
from gateprop.golden.numbers.formats import index_bits
from gateprop.hdl.lanes.intake import frame_layout
from gateprop.hdl.lib.clocked import delay, register
from gateprop.hdl.lib.output_error import clearance, means_yes, output_error
from gateprop.hdl.lib.selection import is_less


def result_layout(core: CoreConfig) -> data.StructLayout:
    network = core.network
    return data.StructLayout(
        {
            "data": signed(network.layers[-1].output.width),
            "last": 1,
            "winner": index_bits(network.outputs),
            "mistake": 1,
            "error": 1,
        }
    )


class Results(wiring.Component):
    """Each `output` follows its `total` by the activation's latency, and its error by one more.

    The lanes cannot stall, so a sample may `start` only while the queue has `room` for its result.
    """

    def __init__(self, core: CoreConfig) -> None:
        self._core = core
        network = core.network
        super().__init__(
            {
                "room": Out(1),
                "start": In(1),
                "frame": In(frame_layout(core)),
                "total_valid": In(1),
                "total": In(signed(network.sum_bits(network.stages[-1]))),
                "output": In(signed(network.layers[-1].output.width)),
                "target_enable": Out(1),
                "target_index": Out(index_bits(network.outputs)),
                "target": In(signed(network.sample_bits)),
                "error_valid": Out(1),
                "error": Out(signed(network.sample_bits + 1)),
                "error_output": Out(signed(network.layers[-1].output.width)),
                "valid": Out(1),
                "ready": In(1),
                "result": Out(result_layout(core)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        network = self._core.network
        layout = result_layout(self._core)
        queue = SyncFIFOBuffered(width=layout.size, depth=SAMPLES_IN_FLIGHT * network.outputs + 1)
        m.submodules.queue = queue
        m.d.comb += [self.valid.eq(queue.r_rdy), self.result.eq(queue.r_data)]
        m.d.comb += queue.r_en.eq(self.ready)

        in_flight = Signal(range(SAMPLES_IN_FLIGHT + 1))
        m.d.sync += in_flight.eq(
            in_flight + self.start - (self.valid & self.ready & self.result.last)
        )
        m.d.comb += self.room.eq(in_flight != SAMPLES_IN_FLIGHT)

        # The sequencer may be on the next sample by the time that this one's sums arrive.
        tag = data.StructLayout({"learning": 1, "malformed": 1})
        tags = Array(Signal(tag, name=f"tag{n}") for n in range(SAMPLES_IN_FLIGHT))
        newest = Signal()
        oldest = Signal()
        with m.If(self.start):
            m.d.sync += newest.eq(~newest)
            m.d.sync += tags[newest].learning.eq(self.frame.learning)
            m.d.sync += tags[newest].malformed.eq(self.frame.malformed)

        index = self.target_index
        last = index == network.outputs - 1
        with m.If(self.total_valid):
            m.d.sync += [index.eq(Mux(last, 0, index + 1)), oldest.eq(oldest ^ last)]
        m.d.comb += self.target_enable.eq(self.total_valid & tags[oldest].learning)

        # Comments below count clocks from `total`.
        valid = delay(m, self.total_valid, 1, "valid_at1", reset=True)
        total = register(m, self.total, "total_at1")
        target = register(m, self.target, "target_at2")
        winner, missed = self._judge(m, valid, total, target)  # At 4.

        learning = delay(m, self.target_enable, ACTIVATION_LATENCY, "learning", reset=True)
        cleared = delay(m, clearance(network, total), ACTIVATION_LATENCY - 1, "cleared")
        result = Signal(layout)
        m.d.comb += [
            queue.w_en.eq(delay(m, valid, ACTIVATION_LATENCY - 1, "valid", reset=True)),
            queue.w_data.eq(result),
            result.data.eq(self.output),
            result.last.eq(delay(m, last, ACTIVATION_LATENCY, "last")),
            result.winner.eq(register(m, winner, "winner_at5")),
            result.mistake.eq(learning & register(m, missed, "missed_at5")),
            result.error.eq(delay(m, tags[oldest].malformed, ACTIVATION_LATENCY, "malformed")),
        ]
        target = delay(m, target, 3, "target")
        m.d.sync += [
            self.error_valid.eq(learning),
            self.error.eq(output_error(network, self.output, cleared, target)),
            self.error_output.eq(self.output),
        ]
        return m

    def _judge(self, m: Module, valid: Value, total: Value, target: Value) -> tuple[Value, Value]:
        """Twins of golden `winning_class` and `is_mistake`, over the outputs so far."""
        if self._core.network.outputs == 1:
            fires = register(m, ~total[-1], "fires")
            missed = delay(m, fires != means_yes(self._core.network, target), 2, "missed")
            return delay(m, fires, 2, "winner"), missed

        index = register(m, self.target_index, "index_at1")
        first = register(m, self.target_index == 0, "first_at1")
        best, winner = Signal.like(total, name="best"), Signal.like(index, name="winner")
        leads = valid & (first | _greater(total, best))
        with m.If(leads):
            m.d.sync += [best.eq(total), winner.eq(index)]

        winners_target = Signal.like(target, name="winners_target")
        top_target = Signal.like(target, name="top_target")
        with m.If(register(m, leads, "leads_at2")):
            m.d.sync += winners_target.eq(target)
        valid, first = register(m, valid, "valid_at2"), register(m, first, "first_at2")
        with m.If(valid & (first | is_less(top_target, target))):
            m.d.sync += top_target.eq(target)
        missed = register(m, is_less(winners_target, top_target), "missed")
        return delay(m, winner, 2, "winner"), missed


def _greater(a: Value, b: Value) -> Value:
    """`a > b`, signed, in two short carry chains: this comparison feeds itself every clock."""
    half = len(a) // 2
    high_a, high_b = a[half:].as_signed(), b[half:].as_signed()
    return Mux(is_less(b[:half], a[:half]), ~is_less(high_a, high_b), is_less(high_b, high_a))
