"""Keeps the inputs of two samples, each as a list with no gaps where zeros were left out."""

from typing import NamedTuple

from amaranth.hdl import Array, Cat, Const, Module, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.lanes.config import LaneConfig
from gateprop.golden.numbers.formats import index_bits
from gateprop.hdl.lanes import links
from gateprop.hdl.lib.clocked import delay, register
from gateprop.hdl.lib.interfaces import assign
from gateprop.hdl.lib.ram import add_ram
from gateprop.hdl.lib.selection import any_of, or_zero


class _Write(NamedTuple):
    enable: Value
    address: Value
    row: Value
    value: Value


class InputList(wiring.Component):
    """There is a memory for each value of a beat, and entry `e` is in memory `e mod values`.

    So the entries of one beat never meet in a memory, and a beat can enter on every clock.

    words    in   a beat's inputs
    kept     in   which of them enter the list
    beat     in   the beat's number in its frame
    ends     in   the frame ends with this beat. Its list can be read `latency` + 1 clocks later
    done     in   the older list is no longer needed
    entries  out  the length of the older list
    entry    in   looks an entry of it up
    """

    def __init__(self, core: LaneConfig) -> None:
        self._core, self._values = core, core.values_per_beat
        self._place_bits = (self._values - 1).bit_length()
        self._beats = core.frame_beats(targets=False)
        self.latency = 0 if self._values == 1 else 2
        network = core.network
        super().__init__(
            {
                "words": In(signed(network.input.width)).array(self._values),
                "kept": In(self._values),
                "beat": In(index_bits(self._beats)),
                "ends": In(1),
                "done": In(1),
                "entries": Out(index_bits(network.inputs + 1)),
                "entry": In(links.entry_lookup(core)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        length = Signal(max(len(self.entries), self._place_bits))
        if self._values == 1:
            ends, added = self.ends, self.kept
            writes = [_Write(self.kept, length, self.beat + 1, self.words[0])]
        else:
            ends = delay(m, self.ends, 1, "ends", reset=True)
            added, writes = self._deal(m, length)

        # Which of the two lists is being filled, and which read.
        filling = Signal()
        reading = Signal()
        lengths = Array(
            Signal.like(self.entries, name=f"length{n}", reset_less=True) for n in range(2)
        )
        m.d.sync += [length.eq(length + added), reading.eq(reading ^ self.done)]
        with m.If(ends):
            m.d.sync += [length.eq(0), filling.eq(~filling), lengths[filling].eq(length + added)]
        m.d.comb += self.entries.eq(lengths[reading])

        written = filling if self._values == 1 else register(m, filling, "written")
        found = [self._store(m, n, write, written, reading) for n, write in enumerate(writes)]
        rows, values = zip(*found, strict=True)
        m.d.comb += assign(self.entry, row=any_of(rows), value=any_of(values))
        return m

    def _deal(self, m: Module, length: Value) -> tuple[Value, list[_Write]]:
        """How many values a beat keeps, a clock later; and each memory's write, two later."""
        places, bits = range(self._values), self._place_bits
        kept = delay(m, self.kept, 1, "kept", reset=True)
        added = delay(m, sum(self.kept, Const(0)), 1, "added", reset=True)
        beat = register(m, self.beat, "dealt_beat")
        words = [register(m, self.words[k], f"word{k}") for k in places]
        ahead = [register(m, sum(self.kept[:k], Const(0)), f"kept_before{k}") for k in places]
        memories = [(length[:bits] + ahead[k])[:bits] for k in places]

        writes = []
        for n in places:
            takes = [kept[k] & (memories[k] == n) for k in places]
            place = any_of([or_zero(takes[k], k) for k in places])[:bits]
            value = any_of([or_zero(takes[k], words[k]) for k in places])
            wrapped = length[:bits] > n if n < self._values - 1 else 0
            write = _Write(
                enable=delay(m, any_of(takes), 1, f"takes{n}", reset=True),
                address=register(m, length[bits:] + wrapped, f"address{n}"),
                row=register(m, Cat(place, beat), f"input{n}") + 1,
                value=register(m, value, f"value{n}"),
            )
            writes.append(write)
        return added, writes

    def _store(
        self, m: Module, n: int, write: _Write, filling: Value, reading: Value
    ) -> tuple[Value, Value]:
        """Memory `n`. Returns the row and the value that were looked up, if it has them."""
        entry, bits = self.entry, self._place_bits
        word = Cat(write.value, write.row)[: len(entry.value) + len(entry.row)]
        reader, writer = add_ram(m, f"inputs{n}", len(word), 2 * self._beats)
        has_it = entry.enable & (entry.index[:bits] == n)
        m.d.comb += assign(writer, en=write.enable, addr=Cat(filling, write.address), data=word)
        m.d.comb += assign(reader, en=has_it, addr=Cat(reading, entry.index[bits:]))
        found = or_zero(delay(m, has_it, 1, f"has_read{n}", reset=True), reader.data)
        value, row = found[: len(entry.value)].as_signed(), found[len(entry.value) :]
        return register(m, row, f"found_row{n}"), register(m, value, f"found_value{n}")
