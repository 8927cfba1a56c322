"""Keeps the targets of two samples."""

from amaranth.hdl import Cat, Module, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from gateprop.golden.lanes.config import LaneConfig
from gateprop.golden.numbers.formats import index_bits
from gateprop.hdl.lanes import links
from gateprop.hdl.lib.clocked import register
from gateprop.hdl.lib.interfaces import assign
from gateprop.hdl.lib.ram import add_ram


class TargetStore(wiring.Component):
    """Stores whole beats of words of `bits` bits. The first target is word `first` of beat 0.

    words   in  a beat
    write   in  store it
    beat    in  its number
    ends    in  the frame ends on this clock
    done    in  the older frame's targets are no longer needed
    target  in  looks one of those up
    """

    def __init__(self, core: LaneConfig, bits: int, first: int) -> None:
        values = core.values_per_beat
        self._first, self._beats = first, -(-(first + core.network.outputs) // values)
        super().__init__(
            {
                "words": In(signed(bits)).array(values),
                "write": In(1),
                "beat": In(index_bits(self._beats)),
                "ends": In(1),
                "done": In(1),
                "target": In(links.target_lookup(core)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        # Which of the two buffers is being filled, and which read.
        filling = Signal()
        reading = Signal()
        m.d.sync += [filling.eq(filling ^ self.ends), reading.eq(reading ^ self.done)]

        whole_beat, place_bits = Cat(self.words), (len(self.words) - 1).bit_length()
        read, write = add_ram(m, "targets", len(whole_beat), 2 * self._beats)
        position = self.target.index + self._first
        m.d.comb += assign(write, en=self.write, addr=Cat(filling, self.beat), data=whole_beat)
        m.d.comb += assign(read, en=self.target.enable, addr=Cat(reading, position[place_bits:]))

        word = read.data
        if place_bits:
            word = word.word_select(register(m, position[:place_bits], "place"), len(self.words[0]))
        m.d.comb += self.target.value.eq(register(m, word.as_signed(), "found"))
        return m
