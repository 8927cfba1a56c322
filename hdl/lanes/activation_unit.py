"""The activation unit, which all lanes and layers share."""

from amaranth.hdl import Module, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.lanes.config import LaneConfig
from gateprop.golden.network.layers import Stage
from gateprop.hdl.lanes import links
from gateprop.hdl.lib.activations import Activate
from gateprop.hdl.lib.clocked import count_off, delay
from gateprop.hdl.lib.interfaces import assign, delayed
from gateprop.hdl.lib.selection import select


class ActivationUnit(wiring.Component):
    """Applies each layer's activation to its sums. All take equally long, so they stay in order.

    sums       in   layer by layer, at most one a clock
    last_sums  out  those of the last layer, on the same clock
    outputs    out  `latency` clocks later
    saturated  out  with an output that did not fit its format
    """

    latency = Activate.longest_latency + 1

    def __init__(self, core: LaneConfig) -> None:
        self._network = network = core.network
        super().__init__(
            {
                "sums": In(links.sums(core.sum_bits)),
                "last_sums": Out(links.sums(network.sum_bits(network.stages[-1]))),
                "outputs": Out(links.outputs(core)),
                "saturated": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        stages, sums = self._network.stages, self.sums
        last = len(stages) - 1
        layer = count_off(m, sums.valid, self._network.shape[1:], "layer")
        m.d.comb += assign(self.last_sums, valid=sums.valid & (layer == last), total=sums.total)

        # Layers that agree in these share their logic.
        kinds = [(stage.traits, stage.sum_frac, stage.output) for stage in stages]
        users = dict(zip(kinds, stages, strict=True))
        results = {kind: self._apply(m, stage) for kind, stage in users.items()}

        due = delayed(m, self.latency - 1, "sum", valid=sums.valid, layer=layer)
        m.d.sync += assign(
            self.outputs,
            valid=due.valid,
            hidden=due.valid & (due.layer != last),
            value=select(due.layer, kinds, lambda kind: results[kind][0]),
        )
        saturated = select(due.layer, kinds, lambda kind: results[kind][1])
        m.d.sync += self.saturated.eq(due.valid & saturated)
        return m

    def _apply(self, m: Module, stage: Stage) -> tuple[Value, Value]:
        """A layer's output, and whether it saturated, one clock before they are due."""
        name = f"layer{stage.index}"
        unit = m.submodules[name] = Activate(stage, len(self.sums.total))
        m.d.comb += unit.total.eq(self.sums.total)
        wait = self.latency - 1 - unit.latency
        output = delay(m, unit.output, wait, f"{name}_output")
        return output, delay(m, unit.saturated, wait, f"{name}_saturated")
