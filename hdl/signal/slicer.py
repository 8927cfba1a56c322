"""Twin of golden `nearest_level`."""

from collections.abc import Sequence

from amaranth.hdl import Const, Module, Shape, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.network.shape import Network
from gateprop.golden.numbers.formats import index_bits
from gateprop.hdl.lib.clocked import register
from gateprop.hdl.lib.selection import is_less, or_zero, select


class Slicer(wiring.Component):
    """Finds the level nearest to an output, on every clock.

    place   in   which of the `outputs` that it serves, from 0. With only one, leave it open
    output  in   that output's word
    level   out  the nearest level's word, `latency` clocks later, through logic
    symbol  out  with `level`: the same level as a port carries it
    """

    latency = 1

    def __init__(self, network: Network, outputs: Sequence[int]) -> None:
        self._symbols = network.levels
        self._words = network.level_words[list(outputs)].T.tolist()  # By level, then by output.
        word = signed(network.layers[-1].output.width)
        symbol_bits = max((level ^ (level >> 63)).bit_length() + 1 for level in network.levels)
        super().__init__(
            {
                "place": In(index_bits(len(outputs))),
                "output": In(word),
                "level": Out(word),
                "symbol": Out(signed(symbol_bits)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        reached = []
        for index in range(1, len(self._words)):
            pairs = zip(self._words[index - 1], self._words[index], strict=True)
            boundary = select(self.place, [(below + above + 1) >> 1 for below, above in pairs])
            reached.append(register(m, ~is_less(self.output, boundary), f"reaches_level{index}"))

        place = register(m, self.place, "sliced_place")
        word, symbol = self.level.shape(), self.symbol.shape()
        words = [select(place, each, lambda raw: Const(raw, word)) for each in self._words]
        symbols = [Const(level, symbol) for level in self._symbols]
        m.d.comb += [
            self.level.eq(_highest_reached(reached, words, word)),
            self.symbol.eq(_highest_reached(reached, symbols, symbol)),
        ]
        return m


def _highest_reached(reached: Sequence[Value], choices: Sequence[Value], shape: Shape) -> Value:
    """Each level reached flips the bits in which it differs from the one below."""
    result = choices[0]
    for flag, below, above in zip(reached, choices, choices[1:], strict=False):
        result ^= or_zero(flag, below ^ above)
    return result[: shape.width].as_signed()
