"""The pipelined core: wires the units together.

    samples -> Admission, Intake -> Layer -> Layer -> ... -> Judge -> results
                   ^                  ^        ^               |
                   |                  +-deltas-+- OutputDeltas +- LateTargets <- targets
                   +---- an update is finished ------+

Nothing in between can stall. So each thing happens a fixed number of clocks after its pass or its
lesson began, and a `Relay` carries values from the clock that makes them to the one that uses them.
"""

import numpy as np
from amaranth.hdl import Cat, Const, Module, Mux, Value, unsigned
from amaranth.lib import wiring
from amaranth.lib.fifo import SyncFIFO

from gateprop.golden.network.state import State
from gateprop.golden.numbers import dither
from gateprop.golden.pipelined.config import PipelinedConfig
from gateprop.golden.pipelined.probes import matrix_name
from gateprop.golden.pipelined.unrolled import Unrolled
from gateprop.hdl.lib.clocked import register
from gateprop.hdl.lib.dither import step_key
from gateprop.hdl.lib.outside import port_members, probe_signals, refuse_during_reset
from gateprop.hdl.lib.selection import or_zero
from gateprop.hdl.lib.trees import sum_tree
from gateprop.hdl.pipelined.admission import Admission
from gateprop.hdl.pipelined.constant_layer import ConstantLayer
from gateprop.hdl.pipelined.deltas import delta_word
from gateprop.hdl.pipelined.host import HostPort
from gateprop.hdl.pipelined.intake import Intake
from gateprop.hdl.pipelined.judge import Judge
from gateprop.hdl.pipelined.late_targets import LateTargets
from gateprop.hdl.pipelined.layer import Layer
from gateprop.hdl.pipelined.output_deltas import OutputDeltas
from gateprop.hdl.pipelined.queue import Queue
from gateprop.hdl.pipelined.relay import Relay
from gateprop.hdl.pipelined.waiting_room import add_waiting_room
from gateprop.hdl.pipelined.wires import assign, flat


class PipelinedCore(wiring.Component):
    """A network that learns. Its ports are listed in `Interface`, its timing in `Schedule`.

    It holds `state` at power-on, or zeros.
    """

    def __init__(self, config: PipelinedConfig, state: State | None = None) -> None:
        self.config = config
        zeros = (np.zeros((s.rows, s.neurons), np.int64) for s in config.network.matrices)
        self._state = state or State(tuple(zeros))
        super().__init__(port_members(config))
        self.probes = probe_signals(config)

    def elaborate(self, platform: object) -> Module:
        m = _Assembly(self, self._state).m
        refuse_during_reset(m, self)
        return m


class _Assembly:
    """The units of one core, while they are being joined."""

    def __init__(self, ports: PipelinedCore, state: State) -> None:
        m = self.m = Module()
        core = self.core = ports.config
        self.ports, self.schedule = ports, core.schedule
        self.admission = m.submodules.admission = Admission(core)
        self.intake = m.submodules.intake = Intake(core)
        self.host = m.submodules.host = HostPort(core, state.seed, state.step)
        self.layers = [
            ConstantLayer(core, fold) if isinstance(fold, Unrolled) else Layer(core, index, matrix)
            for index, (fold, matrix) in enumerate(
                zip(core.schedule.folds, state.weights, strict=True)
            )
        ]
        for index, layer in enumerate(self.layers):
            m.submodules[matrix_name(core.network, index)] = layer
        self.judge = m.submodules.judge = Judge(core)
        self.counts = [self.intake.saturated]
        self.passes = self._relay(self.admission.start, "pass")
        self.samples = self._relay(self.admission.answers, "sample")

        self._admit()
        self._serve_host()
        self._forward()
        self._give_results()
        if core.learning:
            self._land_updates()
            self._teach()
        assert len(self.counts) == self.schedule.counters
        m.d.comb += ports.saturations.eq(sum_tree(m, self.counts, "saturations", reset=True))

    def _relay(self, pulse: Value, name: str) -> Relay:
        return Relay(self.m, pulse, Admission.latency, self.core.interval, name)

    def _at_verdict(self, value: Value, name: str) -> Value:
        """What a port showed with a sample's first beat."""
        value = register(self.m, value, f"{name}_at{Admission.latency}")
        return self.samples.value(value, Admission.latency, self.schedule.verdict, name)

    def _probe(self, index: int, kind: str, values: list[Value]) -> None:
        prefix = f"{matrix_name(self.core.network, index)}_{kind}"
        self.m.d.comb += [self.ports.probes[f"{prefix}{n}"].eq(v) for n, v in enumerate(values)]

    def _has_targets(self) -> Value:
        """Whether the beat on the sample stream holds targets that count."""
        ports = self.ports
        in_frame = ports.target_source == 0 if self.core.has_target_stream else Const(1)
        return ports.learn & in_frame if self.core.learning else Const(0)

    def _admit(self) -> None:
        ports, admission, intake = self.ports, self.admission, self.intake
        self.m.d.comb += [
            admission.valid.eq(ports.sample_valid),
            ports.sample_ready.eq(admission.ready),
            admission.last.eq(ports.sample_last),
            admission.learn.eq(ports.learn),
            admission.result_taken.eq(ports.result_valid & ports.result_ready),
            admission.host_valid.eq(ports.host_valid),
            admission.host_busy.eq(self.host.busy),
            intake.taken.eq(admission.taken),
            intake.well_formed.eq(ports.sample_last),
            intake.has_targets.eq(self._has_targets()),
            Cat(intake.values).eq(ports.sample_data),
        ]

    def _serve_host(self) -> None:
        m, ports, host = self.m, self.ports, self.host
        m.d.comb += [
            host.valid.eq(ports.host_valid),
            ports.host_ready.eq(host.ready),
            host.write.eq(ports.host_write),
            host.addr.eq(ports.host_addr),
            host.wdata.eq(ports.host_wdata),
            ports.host_rvalid.eq(host.rvalid),
            ports.host_rdata.eq(host.rdata),
            host.settled.eq(self.admission.settled),
            host.learned.eq(self.admission.learns),
        ]
        for stage in self.core.stored_matrices:
            m.d.comb += host.words[stage.index].eq(self.layers[stage.index].word)
            wiring.connect(m, host.request, self.layers[stage.index].request)

    def _forward(self) -> None:
        m, samples, judge = self.m, self.samples, self.judge
        times, last = self.schedule.forward, self.schedule.last
        for index, (layer, at) in enumerate(zip(self.layers, times, strict=True)):
            inputs, since = self.intake.window, self.intake.latency
            if 0 < index <= last:
                inputs, since = self.layers[index - 1].outputs, times[index - 1].outputs
            name = matrix_name(self.core.network, index)
            m.d.comb += [
                layer.start.eq(self.passes.pulse(at.start)),
                layer.answers.eq(samples.pulse(at.start)),
                *assign(layer.inputs, samples.values(inputs, since, at.inputs, f"{name}_input")),
            ]
            for phase in ["forward", *["backward", "update"] * (index in self.schedule.learners)]:
                m.d.comb += self.ports.probes[f"{name}_{phase}"].eq(getattr(layer, phase))
            self._probe(index, "cell", list(flat(layer.weights)))
            self._probe(index, "sum", layer.sums)
            if index <= last:
                self._probe(index, "output", layer.outputs)
                self.counts.append(layer.saturated_outputs)

        final, at = self.layers[last], times[last]
        if self.core.network.linear:
            totals = self.layers[-1].totals, times[-1].totals
            m.d.comb += assign(final.bypass, samples.values(*totals, final.bypass_at, "bypass"))
        targets = samples.values(self.intake.targets, self.intake.latency, at.totals, "target")
        m.d.comb += [
            judge.valid.eq(samples.pulse(at.totals)),
            *assign(judge.totals, final.totals),
            *assign(judge.targets, targets),
            *assign(judge.outputs, final.outputs),
        ]

    def _give_results(self) -> None:
        m, ports, judge, network = self.m, self.ports, self.judge, self.core.network
        had_targets = self._at_verdict(self._has_targets() & ports.sample_last, "had_targets")
        fields = {
            "result_data": Cat(judge.answer.outputs),
            "result_class": judge.winner,
            "result_mistake": judge.mistake & had_targets,
            "result_error": self._at_verdict(~ports.sample_last, "malformed"),
        }
        if self.core.live and network.levels:
            fields["result_symbol"] = Cat(judge.symbols)
        if self.core.live and network.reconstruct:
            fields |= {"result_score": judge.score, "result_fault": judge.fault}
        push, tail = self.samples.pulse(self.schedule.verdict), list(fields.values())
        # A memory of one word has no address, which Verilog cannot spell.
        fifo = SyncFIFO(width=len(Cat(tail)), depth=max(self.schedule.result_places, 2))
        valid, head = add_waiting_room(m, "results", fifo, push, tail, ports.result_ready)
        m.d.comb += [ports.result_valid.eq(valid), ports.result_last.eq(1)]
        m.d.comb += assign([getattr(ports, name) for name in fields], head)

    def _land_updates(self) -> None:
        """Tell each layer what its pass does, and give it the key of the update that lands."""
        m, admission = self.m, self.admission
        learners, updates = (
            self._relay(admission.learns, "learner"),
            self._relay(admission.lands, "update"),
        )
        self.learners = learners
        keys = m.submodules.keys = Queue([unsigned(dither.BITS)], self.core.waiting_updates)
        m.d.comb += [
            keys.push.eq(learners.pulse(Admission.latency + dither.ROUNDS)),
            keys.tail[0].eq(step_key(m, self.host.seed, self.host.step)),
            keys.pop.eq(admission.lands),
        ]
        for index in self.schedule.learners:
            layer, start = self.layers[index], self.schedule.forward[index].start
            clocks = Admission.latency + keys.latency, start + keys.latency
            m.d.comb += [
                layer.learns.eq(learners.pulse(start)),
                layer.lands.eq(updates.pulse(start)),
                layer.key.eq(updates.lasting(keys.head[0], *clocks, f"key{index}")),
            ]
            self.counts.append(layer.saturated_weights)

    def _teach(self) -> None:
        m, ports, schedule, network = self.m, self.ports, self.schedule, self.core.network
        first = m.submodules.output_deltas = OutputDeltas(self.core)
        assert first.latency == schedule.backward[schedule.last].deltas
        self._begin_lesson(first.lesson)
        if self.core.live:
            m.d.comb += [
                ports.error_valid.eq(first.error_valid),
                ports.error_data.eq(Cat(first.errors)),
            ]

        lessons = Relay(m, first.lesson.valid, 0, self.core.interval, "lesson")
        m.d.comb += self.admission.finished.eq(lessons.pulse(schedule.finished - 1))
        for index, at in schedule.backward.items():
            layer = self.layers[index]
            deltas, count = first.deltas, first.saturated
            if index < schedule.last:
                deltas, count = self.layers[index + 1].below, self.layers[index + 1].saturated_below
            m.d.comb += [layer.teach.eq(lessons.pulse(at.start)), *assign(layer.deltas, deltas)]
            if index <= schedule.last:
                stage = network.stages[index]
                self._probe(index, "delta", [delta_word(network, stage, each) for each in deltas])
                self.counts.append(count)

    def _begin_lesson(self, lesson: wiring.FlippedInterface) -> None:
        m, ports, judge = self.m, self.ports, self.judge
        targets, rate = judge.answer.targets, self._at_verdict(ports.rate, "rate")
        if self.core.network.reconstruct:
            rate = or_zero(~judge.fault, rate)
        if self.core.has_target_stream:
            late = m.submodules.late_targets = LateTargets(self.core)
            assert self.schedule.lesson == self.schedule.verdict + late.latency
            wiring.connect(m, late.complete, lesson)
            lesson, source = late.early, self._at_verdict(ports.target_source, "target_source")
            targets = [Mux(source[1], *pair) for pair in zip(judge.decided, targets, strict=True)]
            m.d.comb += [
                late.is_late.eq(source == 1),
                late.valid.eq(ports.target_valid),
                ports.target_ready.eq(late.ready),
                Cat(late.data).eq(ports.target_data),
                late.skip.eq(ports.target_skip),
            ]
            self.counts += [late.saturated] * bool(self.core.network.front_end.targets)
        m.d.comb += [
            lesson.valid.eq(self.learners.pulse(self.schedule.verdict)),
            lesson.rate.eq(rate),
            *assign(lesson.answer.outputs, judge.answer.outputs),
            *assign(lesson.answer.cleared, judge.answer.cleared),
            *assign(lesson.answer.targets, targets),
        ]
