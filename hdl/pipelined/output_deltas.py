"""The start of a lesson: from outputs and targets to the last layer's deltas."""

from amaranth.hdl import Cat, Module, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.pipelined.config import PipelinedConfig
from gateprop.hdl.lib.clocked import register
from gateprop.hdl.lib.output_error import output_error
from gateprop.hdl.lib.selection import or_zero
from gateprop.hdl.pipelined.deltas import OutputDelta, delta_shape
from gateprop.hdl.pipelined.judge import answer_signature
from gateprop.hdl.pipelined.relay import Relay, flag
from gateprop.hdl.pipelined.saturation_count import tally
from gateprop.hdl.pipelined.turns import deal, gather, in_turns
from gateprop.hdl.pipelined.wires import assign
from gateprop.hdl.signal.score import leaves_dead_zone


def lesson_signature(core: PipelinedConfig) -> wiring.Signature:
    """A sample that is to be learned from.

    valid    for one clock, with all the others
    answer   its outputs and targets
    rate     its rate, or zero if it scored as a fault
    skipped  it has no targets after all
    """
    return wiring.Signature(
        {
            "valid": Out(1),
            "answer": Out(answer_signature(core)),
            "rate": Out(core.network.rate.width - 1),
            "skipped": Out(1),
        }
    )


class OutputDeltas(wiring.Component):
    """Finds the outputs' errors and deltas.

    It takes a lesson once in `interval` clocks. One that teaches nothing gets a rate of zero.

    lesson       in
    error_valid  out  on the next clock, unless it was skipped, with
    errors       out  each target less its output
    deltas       out  `latency` clocks after the lesson
    saturated    out  as `tally` gives it from that clock: how many deltas had to be held
    """

    def __init__(self, core: PipelinedConfig) -> None:
        self._core, network, schedule = core, core.network, core.schedule
        self._units = [OutputDelta(network) for _ in range(schedule.output_units)]
        self._dealt = schedule.errors_judged + (schedule.output_turns > 1)
        self.latency = self._dealt + self._units[0].latency + schedule.output_turns
        super().__init__(
            {
                "lesson": In(lesson_signature(core)),
                "error_valid": Out(1),
                "errors": Out(signed(network.sample_bits + 1)).array(network.outputs),
                "deltas": Out(delta_shape(network, network.stages[-1])).array(network.outputs),
                "saturated": Out(range(network.outputs + 1)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        network, schedule, units = self._core.network, self._core.schedule, self._units
        lesson = Relay(m, self.lesson.valid, 0, self._core.interval, "lesson")
        judged = schedule.errors_judged
        rate = self._find_errors(m)
        errors = lesson.values(self.errors, 1, judged, "error")
        outputs = lesson.values(self.lesson.answer.outputs, 0, judged, "output")
        if schedule.output_turns > 1:
            load = lesson.pulse(judged)
            errors = deal(m, load, None, in_turns(errors, len(units)), "dealt_error")
            outputs = deal(m, load, None, in_turns(outputs, len(units)), "dealt_output")
            rate = lesson.value(rate, judged, self._dealt, "rate")
        for n, unit in enumerate(units):
            m.submodules[f"delta{n}"] = unit
            m.d.comb += [unit.error.eq(errors[n]), unit.output.eq(outputs[n]), unit.rate.eq(rate)]

        size = schedule.output_turns, network.outputs
        m.d.comb += assign(
            self.deltas, gather(m, None, [u.delta for u in units], *size, "gathered")
        )
        flags = gather(m, None, [unit.saturated for unit in units], *size, "was_held")
        done = lesson.pulse(self.latency)
        tally(m, flags, done, done, self.saturated)
        return m

    def _find_errors(self, m: Module) -> Value:
        """Drives `errors`. Returns the rate to learn at, on the schedule's `errors_judged`."""
        network, lesson, answer = self._core.network, self.lesson, self.lesson.answer
        for n, shown in enumerate(self.errors):
            error = output_error(network, answer.outputs[n], answer.cleared[n], answer.targets[n])
            m.d.comb += shown.eq(register(m, error, f"error{n}", shown.shape()))
        m.d.comb += self.error_valid.eq(flag(m, lesson.valid & ~lesson.skipped, "has_errors"))
        rate = register(m, or_zero(~lesson.skipped, lesson.rate), "given_rate")
        if not network.dead_zone:
            return rate
        matters = Cat(leaves_dead_zone(network, error) for error in self.errors).any()
        return register(m, or_zero(matters, rate), "gated_rate")
