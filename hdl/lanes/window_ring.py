"""The lane core's delay line. Lanes read one input a clock, so it is a ring in a memory."""

from amaranth.hdl import Module, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from gateprop.golden.lanes.config import LaneConfig
from gateprop.golden.numbers.formats import index_bits
from gateprop.hdl.lanes import links
from gateprop.hdl.lib.clocked import delay, register
from gateprop.hdl.lib.interfaces import assign
from gateprop.hdl.lib.ram import add_ram
from gateprop.hdl.lib.selection import or_zero


class WindowRing(wiring.Component):
    """Twin of golden `windows`. It holds the window that is in use, and one sample more.

    word    in  one signal's newest value
    write   in  store it
    signal  in  which signal it belongs to
    accept  in  the sample that was being written is whole. Otherwise the next one replaces it
    move    in  the window moves on by a sample
    bad     in  the window's newest sample was not accepted, and reads as zeros
    entry   in  looks a value of the window up, the oldest first
    """

    latency = 0

    def __init__(self, core: LaneConfig) -> None:
        self._network = network = core.network
        super().__init__(
            {
                "word": In(signed(network.input.width)),
                "write": In(1),
                "signal": In(index_bits(network.signals)),
                "accept": In(1),
                "move": In(1),
                "bad": In(1),
                "entry": In(links.entry_lookup(core)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        entry, inputs, signals = self.entry, self._network.inputs, self._network.signals
        address_bits = index_bits(inputs + signals)
        read, write = add_ram(m, "ring", self.word.shape(), 1 << address_bits)

        newest = Signal(address_bits, init=inputs - signals)  # Where the next sample goes.
        with m.If(self.accept):
            m.d.sync += newest.eq(newest + signals)
        m.d.comb += assign(write, en=self.write, addr=newest + self.signal, data=self.word)

        # A reset cannot clear a memory, so the values from before it are counted, and not read.
        oldest = Signal(address_bits)
        stale = Signal(range(inputs), init=inputs - signals)
        with m.If(self.move):
            m.d.sync += oldest.eq(oldest + signals)
            m.d.sync += stale.eq(or_zero(stale.any(), stale - signals))
        missing = (entry.index < stale) | (self.bad & (entry.index >= inputs - signals))
        reads = entry.enable & ~missing
        m.d.comb += assign(read, en=reads, addr=oldest + entry.index)

        has_read = delay(m, reads, 1, "has_read", reset=True)
        row = delay(m, or_zero(entry.enable, entry.index + 1), links.LOOKUP_LATENCY, "row")
        m.d.comb += assign(entry, row=row, value=register(m, or_zero(has_read, read.data), "found"))
        return m
