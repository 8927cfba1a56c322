"""A layer's forward sums: a multiplier for each cell, and a tree of adders for each column."""

from amaranth.hdl import Module, Mux, Shape, Signal, Value, signed, unsigned
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.network.shape import Network
from gateprop.golden.numbers.formats import tree_latency
from gateprop.golden.pipelined.fold import Fold
from gateprop.hdl.lib.clocked import delay, register
from gateprop.hdl.lib.selection import or_zero
from gateprop.hdl.lib.trees import sum_tree


def line_shapes(fold: Fold) -> list[Shape]:
    """Of each line's input. That of the bias's own line is a flag, which stands for 1."""
    return [signed(fold.stage.input.width)] * fold.input_lines + [unsigned(1)] * fold.has_bias_line


class Sums(wiring.Component):
    """Multiplies inputs by weights, and adds up each neuron's products. One slot a clock.

    first_turn  in   a new group of neurons begins
    value*      in   each line's input
    muted       in   with them: the columns that take zeros instead
    weights     in   each cell's weight, by line and column
    sums        out  each column's sum since `first_turn`, `latency` clocks later
    """

    def __init__(self, network: Network, fold: Fold) -> None:
        self._fold = fold
        self.latency = 2 + tree_latency(fold.lines) + (fold.turns > 1)
        shapes = line_shapes(fold)
        members = {f"value{line}": In(shape) for line, shape in enumerate(shapes)}
        members["muted"] = In(fold.columns)
        members["weights"] = In(signed(fold.stage.weight.width)).array(fold.lines, fold.columns)
        members["sums"] = Out(signed(network.product_sum_bits(fold.stage))).array(fold.columns)
        super().__init__(members | ({"first_turn": In(1)} if fold.turns > 1 else {}))
        self.values = [getattr(self, f"value{line}") for line in range(fold.lines)]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        fold = self._fold
        if fold.turns > 1:
            first_turn = delay(m, self.first_turn, self.latency - 1, "first_turn")
        for column, shown in enumerate(self.sums):
            products = [self._product(m, line, column) for line in range(fold.lines)]
            total = sum_tree(m, products, f"column{column}_sum")
            if fold.turns > 1:
                partial, total = total, Signal.like(shown, name=f"total{column}", reset_less=True)
                m.d.sync += total.eq(Mux(first_turn, partial, total + partial))
            m.d.comb += shown.eq(total)
        return m

    def _product(self, m: Module, line: int, column: int) -> Value:
        """Each multiplier has registers of its own, so that they can lie next to it."""
        name = f"column{column}_line{line}"
        value = register(m, or_zero(~self.muted[column], self.values[line]), f"{name}_input")
        weight = register(m, self.weights[line][column], f"{name}_weight")
        if line < self._fold.input_lines:
            return register(m, value * weight, f"{name}_product")
        bias = register(m, or_zero(value, weight), f"{name}_bias")
        return bias.shift_left(self._fold.stage.input.frac)
