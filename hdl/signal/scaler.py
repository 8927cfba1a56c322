"""Twin of golden `to_words`: a port's value becomes a word of the network."""

from collections.abc import Sequence

from amaranth.hdl import Module, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.network.front_end import Scaling
from gateprop.golden.numbers.formats import Format, index_bits
from gateprop.hdl.lib.clocked import register
from gateprop.hdl.lib.rounding import floor_shift, saturate
from gateprop.hdl.lib.selection import select


class Scaler(wiring.Component):
    """Takes an offset from a code, then shifts and saturates it. One code a clock.

    `columns` has the scaling and the format of each that it serves. A column with no scaling
    carries words, which are only saturated.

    column     in   which of `columns`, counted from 0. With only one, leave it open
    code       in   the port's value
    word       out  its word, `latency` clocks later, through logic that wants a register next
    saturated  out  with `word`: it did not fit its format
    """

    latency = 1

    def __init__(self, columns: Sequence[tuple[Scaling | None, Format]], code_bits: int) -> None:
        self._scalings = [scaling or Scaling(0, 0) for scaling, _ in columns]
        self._widths = [fmt.width for _, fmt in columns]
        super().__init__(
            {
                "column": In(index_bits(len(columns))),
                "code": In(signed(code_bits)),
                "word": Out(signed(max(self._widths))),
                "saturated": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        # The half that rounds to nearest joins the offset, so that one adder does both.
        addends = [((1 << max(each.shift, 0)) >> 1) - each.offset for each in self._scalings]
        centred = register(m, self.code + select(self.column, addends), "centred")
        column = register(m, self.column, "centred_column")

        kinds = list(zip([each.shift for each in self._scalings], self._widths, strict=True))
        held = {kind: saturate(floor_shift(centred, kind[0]), kind[1]) for kind in kinds}
        m.d.comb += [
            self.word.eq(select(column, kinds, lambda kind: held[kind][0])),
            self.saturated.eq(select(column, kinds, lambda kind: held[kind][1])),
        ]
        return m
