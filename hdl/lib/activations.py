"""Twins of the golden activations and their slopes, for one neuron at a time.

Each family of the golden table has its logic here. A new row in a known family needs none.
"""

from collections.abc import Callable, Sequence
from typing import assert_never

from amaranth.hdl import Const, Module, Mux, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.network.activations import LEAK_FRAC, Family
from gateprop.golden.network.layers import Stage
from gateprop.golden.numbers.formats import index_bits
from gateprop.golden.numbers.sigmoid import sigmoid_table
from gateprop.hdl.lib.clocked import delay, register
from gateprop.hdl.lib.powers import nearest_power, power_product, power_word
from gateprop.hdl.lib.rounding import floor_shift, round_shift, saturate
from gateprop.hdl.lib.selection import is_less, or_zero, select
from gateprop.hdl.lib.sigmoid import SigmoidTail

_LEAK_LATENCY = 2


class Activate(wiring.Component):
    """Twin of golden `activate` with its saturation. It takes a sum on every clock.

    total      in   a neuron's sum
    output     out  its output, `latency` clocks later, through logic that wants a register next
    saturated  out  with `output`: it did not fit its format
    """

    longest_latency = SigmoidTail.latency

    def __init__(self, stage: Stage, total_bits: int) -> None:
        self._stage = stage
        self._leaks = 0 < stage.leak < 1 << LEAK_FRAC
        match stage.activation.family:
            case Family.THRESHOLD:
                self.latency, self._build = 0, self._threshold
            case Family.CURVE:
                self.latency, self._build = SigmoidTail.latency, self._curve
            case Family.RAMP:
                self.latency, self._build = 1 + _LEAK_LATENCY * self._leaks, self._ramp
            case unknown:
                assert_never(unknown)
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
        value = round_shift(self.total, stage.sum_frac - stage.output.frac)
        value = register(m, value if stage.leak else or_zero(~self.total[-1], value), "rounded")
        if self._leaks:
            leaked = _leaked(m, value, stage.leak)
            value = delay(m, value, _LEAK_LATENCY, "unleaked")
            value = Mux(value[-1], leaked, value)
        output, saturated = saturate(value, stage.output.width)
        if stage.ceiling is None:
            return output, saturated
        clipped = is_less(Const(stage.ceiling), value)
        return Mux(clipped, stage.ceiling, output), saturated & ~clipped


def _leaked(m: Module, value: Value, leak: int) -> Value:
    """`value` times the leak, rounded, `_LEAK_LATENCY` clocks later. Adders spare a multiplier."""
    # Each run of ones in the leak becomes one addition and one subtraction, as 7 is 8 - 1.
    added, subtracted = (3 * leak & ~leak) >> 1, (leak & ~(3 * leak)) >> 1

    def multiple(ones: int, start: int) -> Value:
        terms = (value.shift_left(n) for n in range(ones.bit_length()) if ones >> n & 1)
        return sum(terms, Const(start))

    more = register(m, multiple(added, 1 << (LEAK_FRAC - 1)), "leak_added")
    less = register(m, multiple(subtracted, 0), "leak_subtracted")
    return register(m, floor_shift(more - less, LEAK_FRAC), "leaked")


class Slope(wiring.Component):
    """Twin of golden `slope`. All of `stages` share it, and its one multiplier.

    With `powers`, a curve's two factors are rounded to powers of two, and it needs no multiplier.

    layer   in   which of `stages`, counted from 0. With only one, leave it open
    output  in   a neuron's output
    slope   out  its slope, `latency` clocks later, through logic that wants a register next
    """

    longest_latency = 2

    def __init__(self, stages: Sequence[Stage], powers: bool = False) -> None:
        self._stages, self._powers = stages, powers
        self._curves = [stage for stage in stages if stage.activation.has_table]
        self.latency = self.longest_latency if self._curves else 0
        super().__init__(
            {
                "layer": In(index_bits(len(stages))),
                "output": In(signed(max(stage.output.width for stage in stages))),
                "slope": Out(signed(max(stage.delta.width for stage in stages))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        parabola = self._parabola(m) if self._curves else lambda _: Const(0)
        positive = delay(m, self.output > 0, self.latency, "positive")

        def slope(stage: Stage) -> Value:
            match stage.activation.family:
                case Family.THRESHOLD:
                    return Const(0)
                case Family.CURVE:
                    return parabola(stage)
                case Family.RAMP:
                    rising = self._is_under_ceiling(m, stage).shift_left(stage.slope_frac)
                    return Mux(positive, rising, stage.leak_slope)
                case unknown:
                    assert_never(unknown)

        # Layers that agree in these share their logic.
        kinds = [(s.traits, s.output, s.slope_frac) for s in self._stages]
        users = dict(zip(kinds, self._stages, strict=True))
        layer = delay(m, self.layer, self.latency, "layer")
        m.d.comb += self.slope.eq(select(layer, kinds, lambda kind: slope(users[kind])))
        return m

    def _is_under_ceiling(self, m: Module, stage: Stage) -> Value:
        if stage.ceiling is None:
            return Const(1)
        under = is_less(self.output, Const(stage.ceiling))
        return delay(m, under, self.latency, f"under_ceiling{stage.index}")

    def _parabola(self, m: Module) -> Callable[[Stage], Value]:
        """`(output - low) * (one - output)` two clocks later, as a slope of a given layer."""
        # A layer that is no curve ignores the product, so it uses the first curve's ends.
        ends = [_ends(s if s in self._curves else self._curves[0]) for s in self._stages]
        low = select(self.layer, [low for low, _ in ends])
        one = select(self.layer, [one for _, one in ends])
        factor = signed(max(stage.table_frac for stage in self._curves) + 2)
        above_low = register(m, self.output - low, "above_low", factor)
        below_one = register(m, one - self.output, "below_one", factor)

        def shift(stage: Stage) -> int:
            return 2 * stage.output.frac - stage.slope_frac

        if not self._powers:
            product = register(m, above_low * below_one, "parabola")
            return lambda stage: round_shift(product, shift(stage))
        a = register(m, nearest_power(above_low[:-1]), "above_low_power")
        b = register(m, nearest_power(below_one[:-1]), "below_one_power")
        return lambda s: power_word(power_product(a, b, shift(s), s.slope_frac)[0], s.slope_frac)


def _ends(stage: Stage) -> tuple[int, int]:
    """The raw outputs that mean "no" and "yes"."""
    return stage.activation.low * stage.output.one, stage.output.one
