"""A cell's weights, and the logic that moves them."""

from collections.abc import Sequence

from amaranth.hdl import Module, Mux, Shape, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.network.layers import Stage
from gateprop.golden.network.shape import Network
from gateprop.golden.numbers import dither
from gateprop.golden.numbers.formats import index_bits
from gateprop.hdl.lib.clocked import delay, register
from gateprop.hdl.lib.ram import add_ram
from gateprop.hdl.lib.rounding import saturate
from gateprop.hdl.lib.selection import or_zero
from gateprop.hdl.lib.update import moved_weight
from gateprop.hdl.pipelined.deltas import delta_shape, delta_word, is_nonzero, times_delta

_DEEPEST_FAST_BANK = 16  # A deeper one may be block RAM, which answers too slowly to feed an adder.


def read_latency(slots: int) -> int:
    """Clocks from asking for a slot's weight to moving it."""
    return 1 + (slots > _DEEPEST_FAST_BANK)


class Cell(wiring.Component):
    """Holds a weight for each slot. On each clock it moves one, writes it back and shows it.

    Clocks count from the one on which the weight is moved. A cell with one slot has no ports to
    read or write a slot, and one that does not learn has none for the update.

    read, read_slot    in   at minus `read_latency`: fetch this slot's weight
    value, delta       in   at -1: the update's factors. A zero delta leaves the weight as it is
    fraction           in   at -1: what the update adds before it is cut
    write, write_slot  in   at 0: keep the moved weight
    overwrite, word    in   at 0: keep `word` in its place. It must stay until 1
    weight, saturated  out  at 1: the moved weight, and whether it had to be held

    A `value_shape` of one bit is the bias input, which is 1 or 0. Any other lacks the network's
    `dropped_bits`. `None` means no learning.
    """

    def __init__(
        self, network: Network, stage: Stage, weights: Sequence[int], value_shape: Shape | None
    ) -> None:
        self._network, self._stage, self._weights = network, stage, weights
        self._learns = value_shape is not None
        word, slot = signed(stage.weight.width), index_bits(len(weights))
        members = {"overwrite": In(1), "word": In(word), "weight": Out(word)}
        if len(weights) > 1:
            members |= {"read": In(1), "read_slot": In(slot), "write_slot": In(slot)}
            members |= {"write": In(1)}
        if self._learns:
            members |= {"value": In(value_shape), "delta": In(delta_shape(network, stage))}
            members |= {"fraction": In(dither.BITS), "saturated": Out(1)}
        super().__init__(members)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        if len(self._weights) > 1:
            self._in_bank(m)
        elif self._learns:
            self._in_register(m)
        else:
            stored = self._stored()
            m.d.sync += stored.eq(Mux(self.overwrite, self.word, stored))
            m.d.comb += self.weight.eq(stored)
        return m

    def _stored(self) -> Signal:
        return Signal(self.weight.shape(), name="stored", init=self._weights[0], reset_less=True)

    def _in_register(self, m: Module) -> None:
        """The sum is stored as it is, with two flags that say what is to take its place.

        Choosing after the register takes one LUT a bit. Before it, it takes two, and more time.
        """
        exact, fmt, stored = self._exact(m, self.weight), self._stage.weight, self._stored()
        m.d.sync += stored.eq(exact)
        overflows = saturate(exact, fmt.width)[1]
        was_held = register(m, overflows, "was_held")
        high_or_word = register(m, Mux(overflows, ~exact[-1], self.overwrite), "high_or_word")
        limit = Mux(high_or_word, fmt.highest, fmt.lowest)
        m.d.comb += self.weight.eq(Mux(was_held, limit, Mux(high_or_word, self.word, stored)))
        m.d.comb += self.saturated.eq(was_held)

    def _in_bank(self, m: Module) -> None:
        slots = len(self._weights)
        read, write = add_ram(m, "bank", self.weight.shape(), slots, self._weights)
        moved, kept = delay(m, read.data, read_latency(slots) - 1, "fetched"), self.word
        if self._learns:
            moved, saturated = saturate(self._exact(m, moved), len(self.weight))
            kept = Mux(self.overwrite, self.word, moved)
            m.d.comb += self.saturated.eq(register(m, saturated, "was_held"))
        m.d.comb += [
            read.en.eq(self.read),
            read.addr.eq(self.read_slot),
            write.en.eq(self.write | self.overwrite),
            write.addr.eq(self.write_slot),
            write.data.eq(kept),
            self.weight.eq(register(m, kept if self._learns else moved, "moved")),
        ]

    def _exact(self, m: Module, weight: Value) -> Value:
        """The moved weight before saturation."""
        network, stage = self._network, self._stage
        dropped = network.dropped_bits(stage)
        if len(self.value) == 1:
            delta = delta_word(network, stage, or_zero(self.value, self.delta))
            change, carry = (
                register(m, delta, "change").shift_left(stage.input.frac - dropped),
                None,
            )
        else:
            change, carry = times_delta(m, network, stage, self.value, self.delta, "change")
        # Zeroing changes no result. It keeps synthesis from merging the copies in all columns into
        # one register, which would be too far from most of their adders.
        moves = is_nonzero(network, self.delta)
        fraction = register(m, or_zero(moves, self.fraction), "dither")
        return moved_weight(weight, change, fraction, stage.update_shift - dropped, carry)
