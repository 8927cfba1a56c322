"""The core: wires the units together.

samples -> Intake -> Sequencer -> Fetch -> lane 0 -> lane 1 -> ... -> BackSum
                        host ------^  ^       |________|____ sums       |
                                      +-- ActivationUnit <--+           v
                          results <--------- Results ------------> DeltaUnit -> lanes
"""

from collections.abc import Sequence

import numpy as np
from amaranth.hdl import Const, Module, Mux, Signal, Value
from amaranth.lib import wiring

from gateprop.golden.lanes.config import CoreConfig
from gateprop.golden.lanes.schedule import BACK_SUM_LATENCY, GATHER_RADIX, SUM_STAGE, Schedule
from gateprop.golden.network.state import State
from gateprop.hdl.lanes.activation import ActivationUnit
from gateprop.hdl.lanes.back_sum import BackSum
from gateprop.hdl.lanes.delta import DeltaStore, DeltaUnit
from gateprop.hdl.lanes.fetch import Fetch
from gateprop.hdl.lanes.host import HostPort
from gateprop.hdl.lanes.intake import Intake
from gateprop.hdl.lanes.lane import Lane
from gateprop.hdl.lanes.results import Results
from gateprop.hdl.lanes.sequencer import Sequencer
from gateprop.hdl.lanes.slot import Slot, slot_line
from gateprop.hdl.lib.clocked import delay, register
from gateprop.hdl.lib.outside import port_members, probe_signals
from gateprop.hdl.lib.selection import or_zero


class Core(wiring.Component):
    """A network that learns. Its ports are listed in `Interface`, its timing in `Schedule`.

    It holds `state` at power-on, or zeros. Single-port banks always start empty.
    """

    def __init__(self, config: CoreConfig, state: State | None = None) -> None:
        self.config, self._state = config, state
        self._schedule = Schedule(config)
        super().__init__(port_members(config))
        self.probes = probe_signals(config)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, schedule, state = self.config, self._schedule, self._state
        seed, step = (state.seed, state.step) if state else (0, 0)
        m.submodules.intake = intake = Intake(config)
        m.submodules.host = host = HostPort(schedule, seed, step)
        m.submodules.sequencer = sequencer = Sequencer(schedule)
        m.submodules.fetch = fetch = Fetch(config)
        m.submodules.activation = activation = ActivationUnit(config)
        m.submodules.results = results = Results(config)
        slots = slot_line(m, config, fetch.slot, config.lanes + SUM_STAGE + BACK_SUM_LATENCY)
        lanes = self._add_lanes(m, slots)
        last_lanes_slots = slots[config.lanes - 1 :]
        total_valid, total = self._gather(m, lanes)
        start = sequencer.idle & intake.waiting & results.room & host.quiet
        answer = last_lanes_slots[SUM_STAGE]

        m.d.comb += [
            intake.valid.eq(self.sample_valid),
            self.sample_ready.eq(intake.ready),
            intake.data.eq(self.sample_data),
            intake.last.eq(self.sample_last),
            intake.learn.eq(self.learn),
            intake.rate.eq(self.rate),
            intake.done.eq(sequencer.done),
            intake.entry_enable.eq(sequencer.issue.from_sample),
            intake.entry_index.eq(sequencer.issue.source),
            intake.target_enable.eq(results.target_enable),
            intake.target_index.eq(results.target_index),
        ]
        m.d.comb += [
            host.valid.eq(self.host_valid),
            self.host_ready.eq(host.ready),
            host.write.eq(self.host_write),
            host.addr.eq(self.host_addr),
            host.wdata.eq(self.host_wdata),
            self.host_rvalid.eq(host.rvalid),
            self.host_rdata.eq(host.rdata),
            host.idle.eq(sequencer.idle),
            host.learned.eq(sequencer.learned),
            host.answer_valid.eq(answer.control.host & answer.control.chain),
            host.answer_is_register.eq(answer.control.host_register),
            host.answer_is_step.eq(answer.operands.address[0]),
            host.answer_weight.eq(lanes[-1].accumulator),
        ]
        m.d.comb += [
            sequencer.start.eq(start),
            sequencer.frame.eq(intake.frame),
            fetch.issue.eq(sequencer.issue),
            fetch.entry.eq(intake.entry),
            fetch.request.eq(host.request),
            fetch.seed.eq(host.seed),
            fetch.step.eq(host.step),
            fetch.hidden_valid.eq(activation.hidden_valid),
            fetch.hidden_output.eq(activation.output),
            activation.total_valid.eq(total_valid),
            activation.total.eq(total),
        ]
        m.d.comb += [
            results.start.eq(start),
            results.frame.eq(intake.frame),
            results.total_valid.eq(activation.total_is_output),
            results.total.eq(total),
            results.output.eq(activation.output),
            results.target.eq(intake.target),
            results.ready.eq(self.result_ready),
            self.result_valid.eq(results.valid),
            self.result_data.eq(results.result.data),
            self.result_last.eq(results.result.last),
            self.result_class.eq(results.result.winner),
            self.result_mistake.eq(results.result.mistake),
            self.result_error.eq(results.result.error),
        ]
        self._probe(
            m,
            issue_phase=sequencer.issue.phase,
            issue_layer=sequencer.issue.layer,
            activation_valid=activation.valid,
            activation_output=activation.output,
        )

        saturations = activation.saturated
        if config.learning:
            saturations += self._add_learning(
                m, intake, sequencer, results, lanes, last_lanes_slots
            )
        else:
            self._probe(m, delta_valid=Const(0), delta_output=Const(0))
        m.d.sync += self.saturations.eq(saturations)
        return m

    def _probe(self, m: Module, **values: Value) -> None:
        m.d.comb += [self.probes[name].eq(value) for name, value in values.items()]

    def _add_lanes(self, m: Module, slots: Sequence[Slot]) -> list[Lane]:
        config = self.config
        banks = config.banks(self._state) if self._state else np.zeros((config.lanes, 0), int)
        lanes: list[Lane] = []
        for index, weights in enumerate(banks):
            name = f"lane{index}"
            lane = m.submodules[name] = Lane(self._schedule, index, slots[index:], weights.tolist())
            if lanes:
                m.d.comb += lane.neighbour.eq(lanes[-1].accumulator)
            lanes.append(lane)
            nets = ("accumulator", "write_enable", "write_addr", "write_data")
            self._probe(m, **{f"{name}_{net}": getattr(lane, net) for net in nets})
        return lanes

    def _gather(self, m: Module, lanes: list[Lane]) -> tuple[Value, Value]:
        """The sum of whichever lane has just finished. No two finish in the same clock."""
        nodes = [(lane.finished, or_zero(lane.finished, lane.accumulator)) for lane in lanes]
        for level in range(self._schedule.gather_latency):
            merged: list[tuple[Value, Value]] = []
            for first in range(0, len(nodes), GATHER_RADIX):
                (valid, total), *others = nodes[first : first + GATHER_RADIX]
                for other_valid, other_total in others:
                    valid, total = valid | other_valid, total | other_total
                name = f"gather{level}_{len(merged)}"
                valid = delay(m, valid, 1, f"{name}_valid", reset=True)
                merged.append((valid, register(m, total, name)))
            nodes = merged
        return nodes[0]

    def _add_learning(
        self,
        m: Module,
        intake: Intake,
        sequencer: Sequencer,
        results: Results,
        lanes: list[Lane],
        last_lanes_slots: Sequence[Slot],
    ) -> Value:
        """The path from errors back to the lanes. Returns its saturations in this clock."""
        config = self.config
        m.submodules.delta_unit = delta = DeltaUnit(self._schedule)
        m.submodules.delta_store = store = DeltaStore(config)
        last_layer = len(config.network.layers) - 1
        m.d.comb += [
            delta.error_valid.eq(results.error_valid),
            delta.layer.eq(last_layer),
            delta.error.eq(results.error),
            delta.output.eq(results.error_output),
            delta.rate.eq(intake.frame.rate),
            store.valid.eq(delta.valid),
            store.delta.eq(delta.delta),
            store.issue.eq(sequencer.issue),
            *(lane.delta_bus.eq(store.bus) for lane in lanes),
        ]
        self._probe(m, delta_valid=delta.valid, delta_output=delta.delta)

        # The count of saturated writes travels down the lanes beside its slot.
        writes: Value = Const(0)
        for index, lane in enumerate(lanes):
            count = Signal(range(index + 2), name=f"saturated_writes{index}")
            m.d.sync += count.eq(writes + lane.saturated)
            writes = count
        if last_layer == 0:
            return writes + delta.saturated

        m.submodules.back_sum = back = BackSum(config, last_lanes_slots)
        m.d.comb += [
            back.accumulator.eq(lanes[-1].accumulator),
            delta.error_valid.eq(results.error_valid | back.valid),
            delta.layer.eq(Mux(back.valid, back.layer, last_layer)),
            delta.error.eq(Mux(back.valid, back.error, results.error)),
            delta.output.eq(Mux(back.valid, back.output, results.error_output)),
        ]
        return writes + (delta.saturated + back.saturated)
