"""Decides from a sample's errors whether it is learned from."""

from amaranth.hdl import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.lanes.config import LaneConfig
from gateprop.hdl.lanes import links
from gateprop.hdl.lib.clocked import delay, register
from gateprop.hdl.lib.interfaces import assign
from gateprop.hdl.lib.selection import or_zero
from gateprop.hdl.signal.score import Score, is_fault, leaves_dead_zone


class Gate(wiring.Component):
    """Twin of the verdict of golden `find_errors`. A skipped target also forbids learning.

    errors   in   a sample's, no sooner than the verdict on the one before
    verdict  out  `latency` clocks after the last error, or after they were abandoned
    score    out  with the verdict. It is zero as long after a clock between samples' errors
    """

    def __init__(self, core: LaneConfig) -> None:
        self._network = core.network
        self._score = Score(core.network) if core.keeps_score else None
        self.latency = 1 + (self._score.latency if self._score else 0)
        super().__init__(
            {
                "errors": In(links.output_errors(core)),
                "verdict": Out(links.verdict()),
                "score": Out(links.score(core)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        errors, verdict = self.errors, self.verdict
        ends = (errors.valid & errors.last) | errors.abandoned
        teaches = Signal()
        with m.If(verdict.valid | errors.abandoned):
            m.d.sync += teaches.eq(0)
        with m.If(errors.valid & leaves_dead_zone(self._network, errors.error)):
            m.d.sync += teaches.eq(1)
        m.d.comb += verdict.valid.eq(delay(m, ends, self.latency, "ends", reset=True))
        m.d.comb += verdict.learn.eq(teaches & ~self.score.fault)

        if score := self._score:
            m.submodules.summer = score
            under_way = Signal()
            with m.If(errors.valid):
                m.d.sync += under_way.eq(~errors.last)
            m.d.comb += score.first.eq(~under_way)
            m.d.comb += score.errors[0].eq(or_zero(errors.valid, errors.error))
            m.d.comb += assign(
                self.score,
                total=register(m, score.score, "total"),
                fault=register(m, is_fault(self._network, score.score), "fault"),
            )
        return m
