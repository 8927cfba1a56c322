"""The lane core: wires the units together. docs/architecture.md has a picture.

Intake -> Sequencer -> Fetch -> lanes -> Gather -> ActivationUnit -> Judge -> ResultQueue
             ^          ^  ^     ^  |                  |               |
             |   HostPort  +-----|--|------------------+               v
             |                   |  +-> BackSum -----+             ErrorUnit <- LateTargets
             |                   |                   v              |     |
             |                   +-- DeltaStore <- DeltaUnit <------+     |
             +--------------------------- Gate <--------------------------+
"""

from amaranth.hdl import Const, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import connect

from gateprop.golden.lanes.config import LaneConfig
from gateprop.golden.lanes.schedule import Schedule
from gateprop.golden.network.state import State
from gateprop.hdl.lanes.activation_unit import ActivationUnit
from gateprop.hdl.lanes.back_sum import BackSum
from gateprop.hdl.lanes.delta_store import DeltaStore
from gateprop.hdl.lanes.delta_unit import DeltaUnit
from gateprop.hdl.lanes.error_unit import ErrorUnit
from gateprop.hdl.lanes.fetch import Fetch
from gateprop.hdl.lanes.gate import Gate
from gateprop.hdl.lanes.gather import Gather, LinearMerge
from gateprop.hdl.lanes.host import HostPort
from gateprop.hdl.lanes.intake import Intake
from gateprop.hdl.lanes.judge import Judge
from gateprop.hdl.lanes.lane import Lane
from gateprop.hdl.lanes.late_targets import LateTargets
from gateprop.hdl.lanes.result_queue import ResultQueue
from gateprop.hdl.lanes.sequencer import Sequencer
from gateprop.hdl.lanes.slot import SlotLine
from gateprop.hdl.lib.clocked import delay
from gateprop.hdl.lib.interfaces import assign, pass_through
from gateprop.hdl.lib.outside import port_members, probe_signals, refuse_during_reset


class Core(wiring.Component):
    """A network that learns. Its ports are listed in `Interface`, its timing in `Schedule`.

    It holds `state` at power-on, or zeros. Single-port banks always start empty.
    """

    def __init__(self, config: LaneConfig, state: State | None = None) -> None:
        self.config, self._state = config, state
        self._schedule = Schedule(config)
        super().__init__(port_members(config))
        self.probes = probe_signals(config)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        self._saturations: list[Value] = []
        self._add_control(m)
        self._add_lanes(m)
        self._add_answers(m)
        if self.config.learning:
            self._add_learning(m)
        else:  # A net that nothing drives would be missing from the Verilog.
            self._probe(m, delta_valid=Const(0), delta_output=Const(0))
        m.d.sync += self.saturations.eq(sum(self._saturations, Const(0)))
        refuse_during_reset(m, self)
        return m

    def _expect(self, **latencies: int) -> None:
        """The golden schedule cannot ask the units, so it states their latencies itself."""
        for name, latency in latencies.items():
            assumed = getattr(self._schedule.units, name)
            assert latency == assumed, f"{name} takes {latency} clocks, and not {assumed}"

    def _probe(self, m: Module, **values: Value) -> None:
        m.d.comb += [self.probes[name].eq(value) for name, value in values.items()]

    def _add_control(self, m: Module) -> None:
        """From the ports to the slots."""
        config, schedule, state = self.config, self._schedule, self._state
        seed, step = (state.seed, state.step) if state else (0, 0)
        m.submodules.intake = intake = self._intake = Intake(config)
        m.submodules.host = host = self._host = HostPort(schedule, seed, step)
        m.submodules.sequencer = sequencer = self._sequencer = Sequencer(schedule)
        m.submodules.fetch = fetch = self._fetch = Fetch(config)
        pass_through(m, self, intake)
        pass_through(m, self, host)
        connect(m, intake.frame, sequencer.frame)
        connect(m, sequencer.progress, intake.progress, host.progress)
        connect(m, sequencer.issue, fetch.issue)
        connect(m, host.request, fetch.request)
        connect(m, fetch.entry, intake.entry)
        m.d.comb += assign(fetch, seed=host.seed, step=host.step)

        self._probe(m, issue_phase=sequencer.issue.phase, issue_layer=sequencer.issue.layer)
        if config.clips_values:
            self._saturations.append(intake.saturated)
        self._expect(intake=intake.latency, beat_saturation=intake.saturation_latency)
        self._expect(sequencer=sequencer.latency, fetch=fetch.latency)
        self._expect(host_answer=host.answer_latency)

    def _add_lanes(self, m: Module) -> None:
        config = self.config
        banks = config.banks(self._state).tolist() if self._state else [()] * config.lanes
        self._slots = SlotLine(m, self._fetch.slot)
        self._lanes = lanes = [Lane(config, index, bank) for index, bank in enumerate(banks)]
        for index, lane in enumerate(lanes):
            m.submodules[f"lane{index}"] = lane
            self._slots.feed(lane, index)
            if index:
                m.d.comb += lane.neighbour.eq(lanes[index - 1].accumulator)
            nets = ("accumulator", "write_enable", "write_addr", "write_data")
            self._probe(m, **{f"lane{index}_{net}": getattr(lane, net) for net in nets})
        self._slots.feed(self._host, config.lanes - 1)
        m.d.comb += self._host.accumulator.eq(lanes[-1].accumulator)
        self._expect(lane_sum=Lane.sum_latency, lane_write=lanes[0].write_latency)

    def _add_answers(self, m: Module) -> None:
        """From the lanes' sums to the results."""
        config, sequencer, intake = self.config, self._sequencer, self._intake
        m.submodules.activation = activation = ActivationUnit(config)
        m.submodules.judge = judge = Judge(config)
        connect(m, self._gather_sums(m), activation.sums)
        connect(m, activation.outputs, self._fetch.outputs, judge.outputs)
        connect(m, activation.last_sums, judge.sums)
        connect(m, intake.frame, judge.frame)
        connect(m, judge.target, intake.target)
        if config.has_errors:
            self._add_errors(m, judge)

        wait = ErrorUnit.latency + self._gate.latency if config.shows_score else 0
        m.submodules.results = results = ResultQueue(config, wait)
        pass_through(m, self, results)
        connect(m, judge.answer, results.answer)
        connect(m, sequencer.progress, judge.progress, results.progress)
        if config.shows_score:
            connect(m, self._gate.score, results.score)
        m.d.comb += sequencer.may_start.eq(results.room & self._host.quiet)

        outputs = activation.outputs
        self._probe(m, activation_valid=outputs.valid, activation_output=outputs.value)
        self._saturations.append(activation.saturated)
        self._expect(activation=activation.latency, judge=judge.latency, results=results.latency)

    def _gather_sums(self, m: Module) -> wiring.PureInterface:
        config = self.config
        m.submodules.gather = gather = Gather(config.lanes, config.part_bits)
        for lane, port in zip(self._lanes, gather.lanes, strict=True):
            m.d.comb += assign(port, valid=lane.finished, total=lane.accumulator)
        if not config.network.linear:
            self._expect(gather=gather.latency)
            return gather.sums
        m.submodules.merge = merge = LinearMerge(config)
        connect(m, gather.sums, merge.parts)
        self._expect(gather=gather.latency + merge.latency)
        return merge.sums

    def _add_errors(self, m: Module, judge: Judge) -> None:
        """From the answers to their errors, and the verdict on them."""
        config, frame = self.config, self._intake.frame
        m.submodules.error_unit = unit = ErrorUnit(config)
        connect(m, frame, unit.frame)
        connect(m, judge.answer, unit.answer)
        self._errors = unit.errors
        self._expect(error=unit.latency, replay=unit.replay_latency)
        if config.live and config.learning:
            m.d.comb += assign(self, error_valid=unit.errors.learning, error_data=unit.errors.error)

        if config.has_target_stream:
            m.submodules.late_targets = late = LateTargets(config)
            pass_through(m, self, late)
            connect(m, unit.late, late.target)
            m.d.comb += late.begin.eq(self._sequencer.progress.start & frame.learning & frame.late)
            m.d.comb += assign(unit, late_complete=late.complete, late_skipped=late.skipped)
            self._saturations.append(late.saturated)
            self._expect(late_targets=late.latency)

        if config.has_verdict:
            m.submodules.gate = gate = self._gate = Gate(config)
            connect(m, unit.errors, gate.errors)
            connect(m, gate.verdict, self._sequencer.verdict)
            self._expect(gate=gate.latency)

    def _add_learning(self, m: Module) -> None:
        """From the errors back to the lanes."""
        config, lanes = self.config, self._lanes
        m.submodules.delta_unit = unit = DeltaUnit(config)
        m.submodules.delta_store = store = DeltaStore(config)
        connect(m, self._errors, unit.output_errors)
        connect(m, unit.deltas, store.deltas)
        connect(m, self._sequencer.issue, store.issue)
        m.d.comb += [lane.delta_bus.eq(store.bus) for lane in lanes]
        if config.has_verdict:
            rejected = self._gate.verdict.valid & ~self._gate.verdict.learn
            m.d.comb += store.restart.eq(delay(m, rejected, unit.latency, "rejected", reset=True))

        self._probe(m, delta_valid=unit.deltas.valid, delta_output=unit.deltas.value)
        self._saturations += [unit.saturated, self._count_saturated_writes(m)]
        self._expect(delta=unit.latency, delta_read=store.read_latency)
        assert store.latency == Fetch.latency + Lane.delta_latency

        if config.passing_back:
            m.submodules.back_sum = back = BackSum(config)
            self._slots.feed(back, config.lanes - 1)
            m.d.comb += back.accumulator.eq(lanes[-1].accumulator)
            connect(m, back.errors, unit.hidden_errors)
            self._saturations.append(back.saturated)
            self._expect(back_sum=back.latency, back_sum_spacing=back.spacing)

    def _count_saturated_writes(self, m: Module) -> Value:
        """The count travels down the lanes beside its slot."""
        writes: Value = Const(0)
        for index, lane in enumerate(self._lanes):
            count = Signal(range(index + 2), name=f"saturated_writes{index}")
            m.d.sync += count.eq(writes + lane.saturated)
            writes = count
        self._expect(lane_saturation=Lane.saturation_latency)
        return writes
