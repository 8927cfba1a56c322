"""Turns the values of a port's beat into words of the network."""

from collections.abc import Sequence

from amaranth.hdl import Cat, Const, Module, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.network.front_end import Scaling
from gateprop.golden.numbers.formats import Format, index_bits
from gateprop.hdl.lib.clocked import delay, register
from gateprop.hdl.signal.scaler import Scaler


class BeatWords(wiring.Component):
    """Twin of golden `to_words`, for `values` side by side. It takes a beat on every clock.

    `scalings` has an entry for each value of the beats in turn, or none if they carry words.
    With `codes`, the unit takes the time to scale them even so.

    data         in   the port
    beat         in   a clock after `data`: the beat's number
    used         in   a clock after `data`: which of its values count
    words        out  `latency` clocks after `data`
    nonzero      out  with `words`, a bit for each
    saturations  out  a clock after `words`: how many that count did not fit
    """

    def __init__(
        self, fmt: Format, scalings: Sequence[Scaling], bits: int, values: int, *, codes: bool
    ) -> None:
        self._format, self._scalings, self._bits, self._codes = fmt, scalings, bits, codes
        # Codes wait a clock for their beat's number, and their words for the test for zero.
        self.latency = Scaler.latency + 2 * codes
        super().__init__(
            {
                "data": In(values * bits),
                "beat": In(index_bits(-(-len(scalings) // values))),
                "used": In(values),
                "words": Out(signed(fmt.width)).array(values),
                "nonzero": Out(values),
                "saturations": Out(range(values + 1)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        used = delay(m, self.used, self.latency - 1, "used", reset=True)
        saturated = Cat(self._convert(m, place) for place in range(len(self.words)))
        if self._scalings or self._bits > self._format.width:
            m.d.sync += self.saturations.eq(sum(saturated & used, Const(0)))
        return m

    def _convert(self, m: Module, place: int) -> Value:
        """Drives the word at one place of the beat. Returns whether it saturated."""
        scalings: Sequence[Scaling | None] = self._scalings[place :: len(self.words)] or [None]
        scaler = Scaler([(scaling, self._format) for scaling in scalings], self._bits)
        m.submodules[f"scaler{place}"] = scaler
        value = self.data.word_select(place, self._bits)
        if self._codes:
            m.d.comb += scaler.code.eq(register(m, value, f"code{place}"))
            m.d.comb += scaler.column.eq(self.beat)
            word = register(m, scaler.word, f"word{place}")
            saturated = register(m, scaler.saturated, f"saturated{place}")
            value = scaler.word
        else:
            m.d.comb += scaler.code.eq(value)
            word, saturated = scaler.word, scaler.saturated
        m.d.comb += self.words[place].eq(word)
        m.d.comb += self.nonzero[place].eq(register(m, value.any(), f"nonzero{place}"))
        return saturated
