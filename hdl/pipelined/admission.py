"""Decides, clock by clock, whether a pass begins. Once it has begun, nothing can stall it."""

from amaranth.hdl import Const, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.pipelined.config import PipelinedConfig
from gateprop.golden.pipelined.schedule import FIRST_START
from gateprop.hdl.lib.clocked import countdown
from gateprop.hdl.pipelined.relay import flag


class Admission(wiring.Component):
    """Admits a sample when its result will have room, and the update that is due is ready.

    An update lands in the pass of the first sample that must see it. It has a pass of its own
    when the host asks, or with no update delay.

    valid, ready, last, learn  the core's sample stream. A frame's first beat is the sample
    result_taken  in   a result left the core
    finished      in   from the next clock on, one more update can land
    host_valid, host_busy  in   a request is offered, or is being served
    settled       out  no pass is under way, no update waits, and no sample will be admitted
    taken         out  a sample is admitted on this very clock
    start         out  `latency` clocks after a pass was admitted, with:
    answers       out  it has a sample,
    learns        out  which is well-formed and to be learned from;
    lands         out  it lands the oldest update
    """

    latency = FIRST_START

    def __init__(self, core: PipelinedConfig) -> None:
        self._core = core
        inputs = ("valid", "last", "learn", "result_taken", "finished", "host_valid", "host_busy")
        outputs = ("ready", "settled", "taken", "start", "answers", "learns", "lands")
        super().__init__(dict.fromkeys(inputs, In(1)) | dict.fromkeys(outputs, Out(1)))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        core, schedule = self._core, self._core.schedule
        begins, lands = Signal(name="begins"), Signal(name="begins_to_land")
        paused = flag(m, self.host_valid, "paused")
        spaced = has_waited(m, begins, core.interval, "interval")
        room = _stock(m, schedule.result_places, self.result_taken, self.taken, "result_room")
        can_answer = spaced & ~paused & ~self.host_busy & ~room[-1]

        in_frame = Signal(name="in_frame")
        with m.If(self.valid & self.ready):
            m.d.sync += in_frame.eq(~self.last)
        m.d.comb += self.taken.eq(self.valid & self.ready & ~in_frame)
        m.d.comb += begins.eq(self.taken | lands)
        quiet = has_waited(m, self.start, schedule.pass_clocks - 1, "pass") & ~self.start
        m.d.sync += [self.start.eq(begins), self.answers.eq(self.taken)]
        if not core.learning:
            m.d.comb += [self.ready.eq(can_answer), self.settled.eq(paused & quiet)]
            return m

        learns = self.taken & self.learn & self.last
        places = _stock(m, core.waiting_updates, lands, learns, "update_room")
        finished = _stock(m, core.waiting_updates, self.finished, lands, "finished", full=False)
        is_due, can_land = places[-1], spaced & ~finished[-1]
        if core.network.update_delay:
            m.d.comb += self.ready.eq(can_answer & (~is_due | can_land))
            m.d.comb += lands.eq(self.taken & is_due | paused & can_land)
        else:
            m.d.comb += [self.ready.eq(can_answer & ~is_due), lands.eq(can_land)]
        m.d.sync += [self.learns.eq(learns), self.lands.eq(lands)]
        m.d.comb += self.settled.eq(paused & quiet & (places == core.waiting_updates - 1))
        return m


def has_waited(m: Module, pulse: Value, clocks: int, name: str) -> Value:
    """Whether the last `pulse` was at least `clocks` ago."""
    if clocks == 1:
        return Const(1)
    left = countdown(clocks, f"{name}_clocks_left")
    with m.If(pulse):
        m.d.sync += left.eq(clocks - 2)
    with m.Elif(~left[-1]):
        m.d.sync += left.eq(left - 1)
    return left[-1]


def _stock(m: Module, most: int, add: Value, take: Value, name: str, full: bool = True) -> Signal:
    """One less than a count of up to `most` things, so that its top bit says that there is none."""
    count = countdown(most, name, most - 1 if full else -1)
    # `add` and `take` come late in the clock, so they only choose between two finished sums.
    with m.If(add & ~take):
        m.d.sync += count.eq(count + 1)
    with m.Elif(take & ~add):
        m.d.sync += count.eq(count - 1)
    return count
