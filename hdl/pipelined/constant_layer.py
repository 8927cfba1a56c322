"""One matrix whose weights are constants: a layer that does not learn, or the linear path."""

from dataclasses import replace

from amaranth.hdl import Cat, Module, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.pipelined.config import PipelinedConfig
from gateprop.golden.pipelined.unrolled import Unrolled
from gateprop.hdl.lib.activations import Activate
from gateprop.hdl.lib.clocked import register
from gateprop.hdl.lib.rounding import floor_shift
from gateprop.hdl.pipelined.adders import Adders
from gateprop.hdl.pipelined.relay import Relay
from gateprop.hdl.pipelined.saturation_count import tally
from gateprop.hdl.pipelined.wires import assign


class ConstantLayer(wiring.Component):
    """A layer whose weights are built into its adders. It takes a sample on every clock.

    It has the ports that `Layer` has for a sample. Where there are several `totals`, they may all
    be raised alike, which changes no winner.
    """

    weights = ()  # It has no cells to show.

    def __init__(self, core: PipelinedConfig, fold: Unrolled) -> None:
        network, schedule, stage = core.network, core.schedule, fold.stage
        self._core, self._fold, self._at = core, fold, schedule.forward[stage.index]
        self._joins = bool(network.linear) and stage.index == schedule.last
        self.bypass_at = self._at.sums - 1
        total = signed(network.sum_bits(stage))
        members = {
            "start": In(1),
            "answers": In(1),
            "forward": Out(1),
            "inputs": In(signed(stage.input.width)).array(stage.fan_in),
            "sums": Out(total).array(stage.neurons),
        }
        if stage.index <= schedule.last:
            members["outputs"] = Out(signed(stage.output.width)).array(stage.neurons)
            members["saturated_outputs"] = Out(range(stage.neurons + 1))
        if stage.index >= schedule.last:
            members["totals"] = Out(total).array(stage.neurons)
        if self._joins:
            bypass = signed(network.sum_bits(network.matrices[-1]))
            members["bypass"] = In(bypass).array(stage.neurons)
        super().__init__(members)

    def elaborate(self, platform: object) -> Module:
        m, fold = Module(), self._fold
        adders = m.submodules.adders = Adders(fold.graph)
        assert self._at.sums == self._at.inputs + adders.latency + 1 + self._joins
        m.d.comb += [self.forward.eq(self.answers), *assign(adders.inputs, self.inputs)]
        fresh = [_signed(output) for output in adders.outputs]
        totals: list[Value] = [register(m, value, f"total{n}") for n, value in enumerate(fresh)]
        if self._joins:
            shares = (floor_shift(each, self._core.network.linear_shift) for each in self.bypass)
            pairs = enumerate(zip(totals, shares, strict=True))
            totals = [register(m, own + share, f"joined{n}") for n, (own, share) in pairs]

        m.d.comb += assign(self.sums, [total - fold.half for total in totals])
        if "totals" in self.signature.members:
            m.d.comb += assign(self.totals, totals if len(totals) > 1 else self.sums)
        if "outputs" in self.signature.members:
            self._activate(m, fresh if fold.rounds else totals)
        return m

    def _activate(self, m: Module, totals: list[Value]) -> None:
        stage, at = self._fold.stage, self._at
        if self._fold.rounds:
            # The half is in them, so cutting off bits is all the rounding that is left.
            cut = max(stage.sum_frac - stage.output.frac, 0)
            totals = [floor_shift(total, cut) for total in totals]
            stage = replace(stage, gain_shift=stage.gain_shift - cut)
        sample = Relay(m, self.answers, at.start, self._core.interval, "sample")
        flags = []
        for n, total in enumerate(totals):
            unit = m.submodules[f"activation{n}"] = Activate(stage, len(total))
            m.d.comb += unit.total.eq(total)
            m.d.comb += self.outputs[n].eq(register(m, unit.output, f"output{n}"))
            flags.append(register(m, unit.saturated, f"was_held{n}"))
        done = sample.pulse(at.outputs)
        tally(m, flags, done, done, self.saturated_outputs)


def _signed(value: Value) -> Value:
    return value if value.shape().signed else Cat(value, 0).as_signed()
