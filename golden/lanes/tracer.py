"""The lane core's timing model: its schedule and its values, clock by clock."""

import numpy as np

from gateprop.golden.bench.actions import Stalls
from gateprop.golden.bench.frames import Frames
from gateprop.golden.bench.nets import UNSPECIFIED
from gateprop.golden.bench.tracer import POWER_ON_RESET_CLOCKS, Place, Tracer
from gateprop.golden.lanes import expectation, places, probes, timeline
from gateprop.golden.lanes.config import LaneConfig
from gateprop.golden.lanes.schedule import Schedule
from gateprop.golden.network.state import State
from gateprop.golden.network.workspace import workspace


class LaneTracer(Tracer):
    core: LaneConfig

    def __init__(self, core: LaneConfig, state: State, stalls: Stalls | None = None) -> None:
        state.check_fits(core.network)
        self._schedule = Schedule(core)
        super().__init__(core, state, stalls, self._schedule.sample_clocks(learning=core.learning))
        self._timing = timeline.timing(self._schedule, self.stalls)
        self._clocks = timeline.clocks_at_rest(POWER_ON_RESET_CLOCKS)
        self._ahead = workspace(core.network, self._work.weights.copy())
        rows = np.zeros(max(core.network.shape) + 1, np.int64)
        self._banks = expectation.Banks(np.array(core.bank_starts), core.leaves_out_zeros, rows)

    @property
    def final(self) -> int:
        return int(self._clocks[0].offer)

    @property
    def quiet(self) -> int:
        return int(self._clocks[0].quiet)

    def wait_until(self, clock: int) -> None:
        self._clocks = timeline.clocks_at_rest(clock)

    def after_reset(self, clock: int) -> None:
        self.wait_until(clock)
        # Multipliers have no reset, so their last products still pass through the accumulators.
        draining = self._schedule.units.lane_sum
        sheet = self.scroll.reserve(clock + draining)
        sheet.probes[:draining, self._lane_columns(probes.ACCUMULATOR)] = UNSPECIFIED

    def trace_frames(self, frames: Frames) -> timeline.Plan:
        if self.core.has_delay_line:
            # The next sample may already have taken a malformed one's place in the line.
            frames.inputs[frames.malformed, -self.core.network.signals :] = 0
        plan = timeline.blank_plan(self._schedule, frames)
        if self.core.has_verdict:
            self._ahead.weights[:] = self._work.weights
            expectation.find_taught(self._timing, frames, plan, self._ahead, self._seed, self._step)
        timeline.plan_frames(self._timing, frames, plan, self._clocks)
        sheet = self.scroll.reserve(self.quiet)
        self._step = expectation.lay_out_frames(
            sheet, self._timing, self._banks, frames, plan, self._work, self._seed, self._step
        )
        return plan

    def plan_requests(self, write: bool, offered: np.ndarray, taken: np.ndarray) -> None:
        timeline.plan_requests(self._timing, write, self._clocks, offered, taken)

    def trace_requests(
        self, write: bool, addresses: np.ndarray, words: np.ndarray, taken: np.ndarray
    ) -> int:
        sheet, latencies = self.scroll.reserve(self.quiet), self._schedule.latencies
        is_weight = addresses < self.core.seed_address
        lane, address = np.divmod(addresses[is_weight], 1 << self.core.bank_address_bits)
        issued, weights = taken[is_weight] - sheet.first_clock, words[is_weight]
        if write:
            rows, first = issued + lane + latencies.write, self._lane_columns(0)[lane]
            sheet.probes[rows, first + probes.WRITE_ENABLE] = 1
            sheet.probes[rows, first + probes.WRITE_ADDR] = address
            sheet.probes[rows, first + probes.WRITE_DATA] = weights
        else:
            # A weight leaves through the accumulators of the lanes after its own.
            for later, column in enumerate(self._lane_columns(probes.ACCUMULATOR)):
                rows = issued + later + latencies.accumulator
                sheet.probes[rows, column] = weights * (lane <= later)
        return latencies.host_read

    def place_of(self, cycle: int, net: str, index: int) -> Place:
        return places.place_of(self._schedule, self.recent, cycle, net)

    def _lane_columns(self, probe: int) -> np.ndarray:
        return probes.FIRST_LANE + probes.LANE_COLUMNS * np.arange(self.core.lanes) + probe
