"""The backward pass through one layer: from its deltas to those of the layer below."""

from amaranth.hdl import Const, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.numbers.formats import tree_latency
from gateprop.golden.pipelined.config import PipelinedConfig
from gateprop.golden.pipelined.fold import Fold
from gateprop.hdl.lib.activations import Slope
from gateprop.hdl.lib.clocked import delay
from gateprop.hdl.lib.rounding import floor_shift
from gateprop.hdl.lib.trees import sum_tree
from gateprop.hdl.pipelined.deltas import HiddenDelta, delta_shape, times_delta
from gateprop.hdl.pipelined.queue import Queue
from gateprop.hdl.pipelined.turns import gather
from gateprop.hdl.pipelined.wires import assign


class Backward(wiring.Component):
    """Passes a layer's deltas back through its weights, to the layer below. One slot a clock.

    Later updates move the weights before a sample's deltas arrive. So it keeps the weights that
    the forward pass saw, with the inputs, which are the outputs of the layer below.

    keep                in   `weights` and `values` are a slot of a sample to be learned from
    fetch, first_group  in   the oldest such slot's turn has come
    deltas              in   `Queue.latency` clocks after `fetch`: that slot's
    below               out  `latency` clocks after a sample's first `fetch`: the deltas below
    saturated           out  with them: whose error had to be held
    """

    def __init__(self, core: PipelinedConfig, fold: Fold) -> None:
        self._core, self._fold = core, fold
        network, stage = core.network, fold.stage
        self._below = network.stages[stage.index - 1]
        self._partial_latency = 1 + tree_latency(fold.back_terms(network.power_of_two_deltas))
        self._error_latency = self._partial_latency + (fold.groups > 1)
        self.latency = Queue.latency + self._error_latency + HiddenDelta.latency + fold.slots
        super().__init__(
            {
                "keep": In(1),
                "weights": In(signed(stage.weight.width)).array(fold.input_lines, fold.columns),
                "values": In(signed(stage.input.width)).array(fold.input_lines),
                "fetch": In(1),
                "first_group": In(1),
                "deltas": In(delta_shape(network, stage)).array(fold.columns),
                "below": Out(delta_shape(network, self._below)).array(stage.fan_in),
                "saturated": Out(1).array(stage.fan_in),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        fold, lines = self._fold, self._fold.input_lines
        kept = [*self.values, *(weight for line in self.weights for weight in line)]
        depth = self._core.samples_before_lesson(fold.stage.index) * fold.slots
        seen = m.submodules.seen = Queue([each.shape() for each in kept], depth)
        m.d.comb += [seen.push.eq(self.keep), *assign(seen.tail, kept), seen.pop.eq(self.fetch)]
        first_group = delay(
            m, self.first_group, seen.latency + self._partial_latency, "first_group"
        )

        units = []
        for line in range(lines):
            weights = seen.head[lines + line * fold.columns :][: fold.columns]
            error = self._error(m, weights, first_group, f"line{line}")
            unit = HiddenDelta(self._core.network, self._below, len(error))
            m.submodules[f"delta{line}"] = unit
            m.d.comb += [unit.error.eq(error), unit.slope.eq(self._slope(m, seen.head[line], line))]
            units.append(unit)

        size = fold.turns, fold.stage.fan_in
        deltas = gather(m, None, [unit.delta for unit in units], *size, "gathered")
        flags = gather(m, None, [unit.saturated for unit in units], *size, "was_held")
        m.d.comb += [*assign(self.below, deltas), *assign(self.saturated, flags)]
        return m

    def _error(self, m: Module, weights: list[Value], first_group: Value, name: str) -> Value:
        network, fold = self._core.network, self._fold
        products = [
            times_delta(m, network, fold.stage, weight, delta, f"{name}_product{column}")
            for column, (weight, delta) in enumerate(zip(weights, self.deltas, strict=True))
        ]
        words, carries = [word for word, _ in products], [carry for _, carry in products]
        shift = network.error_shift(self._below)
        half = Const((1 << max(shift, 0)) >> 1)
        if fold.groups > 1:
            # Each turn has a total of its own, and they go round once for each group.
            shape = signed(max(network.back_sum_bits(fold.stage), len(half)) + 1)
            total = Signal(shape, name=f"{name}_total", reset_less=True)
            before = delay(m, total, fold.turns - 1, f"{name}_earlier_total")
            partial = sum_tree(m, words + carries * network.power_of_two_deltas, f"{name}_sum")
            m.d.sync += total.eq(Mux(first_group, half, before) + partial)
        else:
            # The half that rounds to nearest shares an adder with a carry, if there is one.
            first, *others = carries if network.power_of_two_deltas else [Const(0)]
            total = sum_tree(m, [*words, Mux(first, half.value + 1, half), *others], f"{name}_sum")
        return floor_shift(total, shift)

    def _slope(self, m: Module, output: Value, line: int) -> Value:
        unit = Slope([self._below], self._core.network.power_of_two_deltas)
        m.submodules[f"slope{line}"] = unit
        m.d.comb += unit.output.eq(output)
        return delay(m, unit.slope, self._error_latency - unit.latency, f"line{line}_slope")
