"""Collects a sample's targets from their own stream."""

from amaranth.hdl import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.lanes.config import LaneConfig
from gateprop.hdl.lanes import links
from gateprop.hdl.lanes.beat_words import BeatWords
from gateprop.hdl.lib.clocked import delay, named, register
from gateprop.hdl.lib.interfaces import assign, delayed
from gateprop.hdl.lib.ram import add_ram


class LateTargets(wiring.Component):
    """Takes one target a clock, from the clock after `begin`.

    target_valid, target_ready, target_data, target_skip   the core's own ports
    begin      in   a sample whose targets come late has started
    complete   out  from `latency` clocks after the sample's last beat, until the next `begin`
    skipped    out  with `complete`: that beat had `target_skip`
    target     in   looks a target up
    saturated  out  `latency` clocks after a target that did not fit
    """

    def __init__(self, core: LaneConfig) -> None:
        self._count = core.network.outputs
        fmt, scalings = core.network.layers[-1].output, core.network.front_end.targets
        self._words = BeatWords(fmt, scalings, core.target_bits, 1, codes=bool(scalings))
        self.latency = self._words.latency + 1
        super().__init__(
            {
                "target_valid": In(1),
                "target_ready": Out(1),
                "target_data": In(core.target_bits),
                "target_skip": In(1),
                "begin": In(1),
                "complete": Out(1),
                "skipped": Out(1),
                "target": In(links.target_lookup(core)),
                "saturated": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        index = Signal.like(self.target.index, name="index")
        taken, skip = named(m, self.target_valid & self.target_ready, "taken"), self.target_skip
        last = named(m, skip | (index == self._count - 1), "is_last")
        with m.If(taken):
            m.d.sync += [index.eq(index + 1), self.skipped.eq(skip)]
            with m.If(last):
                m.d.sync += [index.eq(0), self.target_ready.eq(0)]
        with m.If(self.begin):
            m.d.sync += [self.target_ready.eq(1), self.complete.eq(0)]

        m.submodules.words = words = self._words
        used = delay(m, taken & ~skip, 1, "used", reset=True)
        m.d.comb += assign(words, data=self.target_data, beat=register(m, index, "beat"), used=used)
        m.d.comb += self.saturated.eq(words.saturations)

        beat = delayed(m, words.latency, "converted", valid=taken, index=index, last=last)
        with m.If(beat.valid & beat.last):
            m.d.sync += self.complete.eq(1)
        read, write = add_ram(m, "targets", self.target.value.shape(), self._count)
        m.d.comb += assign(write, en=beat.valid, addr=beat.index, data=words.words[0])
        m.d.comb += assign(read, en=self.target.enable, addr=self.target.index)
        m.d.comb += self.target.value.eq(register(m, read.data, "found"))
        return m
