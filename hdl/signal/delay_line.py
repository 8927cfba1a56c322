"""Twin of golden `windows`."""

from amaranth.hdl import Module, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out


class DelayLine(wiring.Component):
    """Holds the latest samples of some signals. Reset fills it with zeros.

    move    in   `sample` enters the line, and the oldest sample leaves
    sample  in   a word for each signal
    window  out  the samples side by side, the oldest first, `latency` clocks after `move`
    """

    latency = 1

    def __init__(self, word_bits: int, signals: int, taps: int) -> None:
        super().__init__(
            {
                "move": In(1),
                "sample": In(signed(word_bits)).array(signals),
                "window": Out(signed(word_bits)).array(signals * taps),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        line = [Signal.like(word, name=f"tap{place}") for place, word in enumerate(self.window)]
        moved = [*line[len(self.sample) :], *self.sample]
        with m.If(self.move):
            m.d.sync += [tap.eq(word) for tap, word in zip(line, moved, strict=True)]
        m.d.comb += [word.eq(tap) for word, tap in zip(self.window, line, strict=True)]
        return m
