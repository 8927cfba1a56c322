"""The activation unit, which all lanes and layers share."""

from typing import NamedTuple

from amaranth.hdl import Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.lanes.config import CoreConfig
from gateprop.golden.lanes.schedule import ACTIVATION_LATENCY
from gateprop.golden.network.activations import Traits
from gateprop.golden.network.layers import Stage
from gateprop.golden.numbers.formats import Format
from gateprop.hdl.lanes.slot import layer_bits
from gateprop.hdl.lib.activations import Activate
from gateprop.hdl.lib.clocked import countdown, delay
from gateprop.hdl.lib.selection import select


class _Function(NamedTuple):
    """Layers that agree in these share their logic."""

    traits: Traits
    sum_frac: int
    output: Format


class ActivationUnit(wiring.Component):
    """Twin of golden `activate`. Sums arrive in order, layer by layer, at most one a clock."""

    latency = ACTIVATION_LATENCY

    def __init__(self, core: CoreConfig) -> None:
        self._core = core
        super().__init__(
            {
                "total_valid": In(1),
                "total": In(signed(max(map(core.network.sum_bits, core.network.stages)))),
                "total_is_output": Out(1),  # With `total_valid`: it belongs to the last layer.
                "valid": Out(1),
                "hidden_valid": Out(1),
                "output": Out(signed(core.output_bits)),
                "saturated": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        stages = self._core.network.stages
        layer = self._count_layers(m)
        is_output = layer == len(stages) - 1
        m.d.comb += self.total_is_output.eq(self.total_valid & is_output)

        functions = [_Function(s.traits, s.sum_frac, s.output) for s in stages]
        users = dict(zip(functions, stages, strict=True))
        results = {function: self._apply(m, stage) for function, stage in users.items()}

        valid = delay(m, self.total_valid, self.latency - 1, "valid", reset=True)
        layer = delay(m, layer, self.latency - 1, "layer")
        m.d.sync += [
            self.valid.eq(valid),
            self.hidden_valid.eq(valid & (layer != len(stages) - 1)),
            self.output.eq(select(layer, functions, lambda function: results[function][0])),
            self.saturated.eq(valid & select(layer, functions, lambda f: results[f][1])),
        ]
        return m

    def _count_layers(self, m: Module) -> Value:
        sizes = self._core.network.shape[1:]
        layer = Signal(layer_bits(self._core))
        if len(sizes) > 1:
            left = countdown(max(sizes), "neurons_left", sizes[0] - 2)
            with m.If(self.total_valid):
                m.d.sync += left.eq(left - 1)
                with m.If(left[-1]):
                    m.d.sync += layer.eq(Mux(layer == len(sizes) - 1, 0, layer + 1))
                    m.d.sync += left.eq(select(layer, [n - 2 for n in (*sizes[1:], sizes[0])]))
        return layer

    def _apply(self, m: Module, stage: Stage) -> tuple[Value, Value]:
        """A layer's output, and whether it saturated, one clock before they are due."""
        name = f"layer{stage.index}"
        unit = m.submodules[name] = Activate(stage, len(self.total))
        m.d.comb += unit.total.eq(self.total)
        wait = self.latency - 1 - unit.latency
        assert wait >= 0
        output = delay(m, unit.output, wait, f"{name}_output")
        return output, delay(m, unit.saturated, wait, f"{name}_saturated")
