"""Twins of the golden activations and their slopes, for one neuron at a time."""

from collections.abc import Sequence

from amaranth.hdl import Const, Module, Mux, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.network.shape import Activation, Stage
from gateprop.golden.numbers.formats import index_bits
from gateprop.golden.numbers.sigmoid import sigmoid_table
from gateprop.hdl.lib.clocked import delay, register
from gateprop.hdl.lib.rounding import round_shift, saturate
from gateprop.hdl.lib.selection import or_zero, select
from gateprop.hdl.lib.sigmoid import SigmoidTail


class Activate(wiring.Component):
    """Twin of golden `activate` with its saturation. It takes a sum on every clock.

    total      in   a neuron's sum
    output     out  its output, `latency` clocks later, through logic that wants a register next
    saturated  out  with `output`: it did not fit its format
    """

    def __init__(self, stage: Stage, total_bits: int) -> None:
        self._stage = stage
        if stage.activation.is_threshold:
            self.latency, self._build = 0, self._threshold
        elif stage.activation.has_table:
            self.latency, self._build = SigmoidTail.latency, self._curve
        else:
            self.latency, self._build = 1, self._ramp
        super().__init__(
            {
                "total": In(signed(total_bits)),
                "output": Out(signed(stage.output.width)),
                "saturated": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        output, saturated = self._build(m)
        m.d.comb += [self.output.eq(output), self.saturated.eq(saturated)]
        return m

    def _threshold(self, m: Module) -> tuple[Value, Value]:
        low, one = _ends(self._stage)
        return Mux(self.total[-1], low, one), Const(0)

    def _curve(self, m: Module) -> tuple[Value, Value]:
        stage = self._stage
        low, one = _ends(stage)
        table = SigmoidTail(sigmoid_table(stage.table_frac), len(self.total), stage.index_shift)
        m.submodules.table = table
        m.d.comb += table.total.eq(self.total)
        negative = delay(m, self.total[-1], table.latency, "negative")
        return Mux(negative, low + table.tail, one - table.tail), Const(0)

    def _ramp(self, m: Module) -> tuple[Value, Value]:
        stage = self._stage
        rounded = round_shift(self.total, stage.sum_frac - stage.output.frac)
        if stage.activation is Activation.RELU:
            rounded = or_zero(~self.total[-1], rounded)
        return saturate(register(m, rounded, "rounded"), stage.output.width)


class Slope(wiring.Component):
    """Twin of golden `slope`. All of `stages` share it, and its one multiplier.

    layer   in   which of `stages`, counted from 0. With only one, leave it open
    output  in   a neuron's output
    slope   out  its slope, `latency` clocks later, through logic that wants a register next
    """

    def __init__(self, stages: Sequence[Stage]) -> None:
        self._stages = stages
        self._curves = [stage for stage in stages if stage.activation.has_table]
        self.latency = 2 if self._curves else 0
        super().__init__(
            {
                "layer": In(index_bits(len(stages))),
                "output": In(signed(max(stage.output.width for stage in stages))),
                "slope": Out(signed(max(stage.delta.width for stage in stages))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        parabola = self._parabola(m) if self._curves else Const(0)
        positive = delay(m, self.output > 0, self.latency, "positive")

        def slope(kind: tuple[Activation, int, int]) -> Value:
            activation, output_frac, slope_frac = kind
            if activation.has_table:
                return round_shift(parabola, 2 * output_frac - slope_frac)
            if activation is Activation.RELU:
                return positive.shift_left(slope_frac)
            return Const((activation is Activation.LINEAR) << slope_frac)

        kinds = [(s.activation, s.output.frac, s.slope_frac) for s in self._stages]
        layer = delay(m, self.layer, self.latency, "layer")
        m.d.comb += self.slope.eq(select(layer, kinds, slope))
        return m

    def _parabola(self, m: Module) -> Value:
        """`(output - low) * (one - output)`, two clocks later."""
        # A layer that is no curve ignores the product, so it uses the first curve's ends.
        ends = [_ends(s if s in self._curves else self._curves[0]) for s in self._stages]
        low = select(self.layer, [low for low, _ in ends])
        one = select(self.layer, [one for _, one in ends])
        factor = signed(max(stage.table_frac for stage in self._curves) + 2)
        above_low = register(m, self.output - low, "above_low", factor)
        below_one = register(m, one - self.output, "below_one", factor)
        return register(m, above_low * below_one, "parabola")


def _ends(stage: Stage) -> tuple[int, int]:
    """The raw outputs that mean "no" and "yes"."""
    return stage.activation.low * stage.output.one, stage.output.one
