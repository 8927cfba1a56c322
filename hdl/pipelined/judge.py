"""What a sample's outputs stand for: its class, its levels and its score."""

from amaranth.hdl import Cat, Module, Mux, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.numbers.formats import index_bits
from gateprop.golden.pipelined.config import PipelinedConfig
from gateprop.hdl.lib.clocked import register
from gateprop.hdl.lib.output_error import clearance
from gateprop.hdl.pipelined.relay import Relay
from gateprop.hdl.pipelined.turns import deal, in_turns
from gateprop.hdl.pipelined.winner import Winner
from gateprop.hdl.pipelined.wires import assign
from gateprop.hdl.signal.score import Score, is_fault
from gateprop.hdl.signal.slicer import Slicer


def answer_signature(core: PipelinedConfig) -> wiring.Signature:
    """What a lesson needs to know of a sample, each for every output.

    outputs  the network's
    cleared  `clearance` of its sum
    targets  what it should have been
    """
    network, count = core.network, core.network.outputs
    return wiring.Signature(
        {
            "outputs": Out(signed(network.layers[-1].output.width)).array(count),
            "cleared": Out(2).array(count),
            "targets": Out(signed(network.layers[-1].output.width)).array(count),
        }
    )


class Judge(wiring.Component):
    """Finds the class, the levels and the score that a sample's outputs stand for.

    It takes a sample once in `interval` clocks. All its outputs come at the schedule's `verdict`.

    valid, totals, targets  in   at the last layer's `totals`
    outputs                 in   at the last layer's `outputs`
    answer                  out  the same, for a lesson
    winner, mistake         out  the winning class; the targets ask for another class or level
    decided                 out  the targets that the answer stands for
    symbols                 out  with levels: each output's nearest, as a port carries it
    score, fault            out  of a network that reconstructs
    """

    def __init__(self, core: PipelinedConfig) -> None:
        self._core, network, count = core, core.network, core.network.outputs
        self._at, self._verdict = core.schedule.forward[core.schedule.last], core.schedule.verdict
        output = signed(network.layers[-1].output.width)
        members = {
            "valid": In(1),
            "totals": In(signed(core.schedule.total_bits)).array(count),
            "targets": In(signed(network.layers[-1].output.width)).array(count),
            "outputs": In(output).array(count),
            "answer": Out(answer_signature(core)),
            "winner": Out(index_bits(count)),
            "mistake": Out(1),
            "decided": Out(output).array(count),
        }
        if network.levels:
            members["symbols"] = Out(signed(core.target_bits)).array(count)
        if network.reconstruct:
            members |= {"score": Out(network.score_bits), "fault": Out(1)}
        super().__init__(members)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        network, at, verdict = self._core.network, self._at, self._verdict
        sample = Relay(m, self.valid, at.totals, self._core.interval, "sample")
        targets = sample.values(self.targets, at.totals, at.outputs, "target")
        cleared = [clearance(network, total) for total in self.totals]
        m.d.comb += [
            *assign(
                self.answer.outputs, sample.values(self.outputs, at.outputs, verdict, "output")
            ),
            *assign(self.answer.cleared, sample.values(cleared, at.totals, verdict, "cleared")),
            *assign(self.answer.targets, sample.values(targets, at.outputs, verdict, "target")),
        ]

        best = m.submodules.winner = Winner(network, len(self.totals[0]))
        known = at.totals + best.latency
        m.d.comb += [*assign(best.totals, self.totals), *assign(best.targets, self.targets)]
        m.d.comb += self.winner.eq(sample.value(best.winner, known, verdict, "winner"))
        if network.levels:
            self._slice(m, sample, targets)
        else:
            self._decide_class(m)
        if network.reconstruct:
            self._score(m, sample, targets)
        elif not network.levels:
            m.d.comb += self.mistake.eq(sample.value(best.mistake, known, verdict, "mistake"))
        return m

    def _decide_class(self, m: Module) -> None:
        last = self._core.network.layers[-1]
        one, low = last.output.one, last.activation.low * last.output.one
        for number, target in enumerate(self.decided, start=len(self.decided) == 1):
            m.d.comb += target.eq(Mux(self.winner == int(number), one, low))

    def _slice(self, m: Module, sample: Relay, targets: list[Value]) -> None:
        sliced, verdict = self._at.outputs + Slicer.latency, self._verdict
        missed = []
        for n, target in enumerate(sample.values(targets, self._at.outputs, sliced, "wanted")):
            slicer = m.submodules[f"slicer{n}"] = Slicer(self._core.network, [n])
            m.d.comb += [
                slicer.output.eq(self.outputs[n]),
                self.decided[n].eq(sample.value(slicer.level, sliced, verdict, f"level{n}")),
                self.symbols[n].eq(sample.value(slicer.symbol, sliced, verdict, f"symbol{n}")),
            ]
            missed.append(slicer.level != target)
        m.d.comb += self.mistake.eq(Cat(sample.values(missed, sliced, verdict, "missed")).any())

    def _score(self, m: Module, sample: Relay, targets: list[Value]) -> None:
        network, schedule = self._core.network, self._core.schedule
        pairs = enumerate(zip(targets, self.outputs, strict=True))
        errors: list[Value] = [register(m, t - output, f"error{n}") for n, (t, output) in pairs]
        clock = self._at.outputs + 1
        if schedule.output_turns > 1:
            hands = in_turns(errors, schedule.output_units)
            errors, clock = deal(m, sample.pulse(clock), None, hands, "squared"), clock + 1
        unit = m.submodules.score = Score(network, schedule.output_units)
        m.d.comb += [unit.first.eq(sample.pulse(clock)), *assign(unit.errors, errors)]
        known = clock + schedule.output_turns - 1 + unit.latency
        fault = is_fault(network, unit.score)
        m.d.comb += self.score.eq(sample.value(unit.score, known, self._verdict, "score"))
        m.d.comb += self.fault.eq(sample.value(fault, known, self._verdict, "fault"))
