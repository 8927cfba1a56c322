"""The pipelined core's timing model: its timeline and its values, clock by clock."""

import numpy as np

from gateprop.golden.bench.actions import Stalls
from gateprop.golden.bench.activity import Phase
from gateprop.golden.bench.frames import Frames
from gateprop.golden.bench.tracer import POWER_ON_RESET_CLOCKS, Place, Tracer
from gateprop.golden.network.state import State
from gateprop.golden.network.workspace import NO_UPDATE
from gateprop.golden.pipelined import expectation, timeline
from gateprop.golden.pipelined.config import PipelinedConfig
from gateprop.golden.pipelined.probes import PHASES, Probe
from gateprop.golden.pipelined.schedule import HOST_WRITE_CLOCKS


class PipelinedTracer(Tracer):
    core: PipelinedConfig

    def __init__(self, core: PipelinedConfig, state: State, stalls: Stalls | None = None) -> None:
        core.check_holds(state)
        delay = core.network.update_delay
        clocks = core.schedule.learning_clocks(delay) if core.learning else core.interval
        super().__init__(core, state, stalls, clocks)
        self._shown = expectation.showings(core)
        self.after_reset(POWER_ON_RESET_CLOCKS)

    @property
    def final(self) -> int:
        return int(self._timeline.clocks[0].offer)

    @property
    def quiet(self) -> int:
        return int(self._timeline.clocks[0].quiet)

    def wait_until(self, clock: int) -> None:
        self._timeline.clocks["offer"] = self._timeline.clocks["quiet"] = clock

    def after_reset(self, clock: int) -> None:
        self._timeline = timeline.timeline_at_rest(self.core, self.stalls, clock)
        self._work.waiting_keys[:-1] = self._due = NO_UPDATE

    def trace_frames(self, frames: Frames) -> timeline.Plan:
        blanks = np.full((len(timeline.Plan._fields), len(frames.length)), timeline.NEVER)
        plan = timeline.Plan(*blanks)
        timeline.plan_frames(self._timeline, frames, plan)
        sheet = self.scroll.reserve(self.quiet)
        self._step, self._due = expectation.show_samples(
            sheet, self._shown, frames, plan, self._work, self._seed, self._step, self._due
        )
        return plan

    def plan_requests(self, write: bool, offered: np.ndarray, taken: np.ndarray) -> None:
        now = self._timeline.clocks[0]
        landings = np.zeros(now.learners - now.landed, np.int64)
        timeline.plan_requests(self._timeline, write, offered, taken, landings)
        sheet = self.scroll.reserve(self.quiet)
        if len(landings):
            expectation.show_landings(sheet, self._shown, self._work, self._due, landings)
            self._due = NO_UPDATE
        served = taken + (HOST_WRITE_CLOCKS if write else self.core.schedule.host_read)
        for first, end in zip(
            offered + 1 - sheet.first_clock, served - sheet.first_clock, strict=True
        ):
            sheet.expected[first:end, sheet.at.sample_ready] = 0

    def trace_requests(
        self, write: bool, addresses: np.ndarray, words: np.ndarray, taken: np.ndarray
    ) -> int:
        return self.core.schedule.host_read

    def place_of(self, cycle: int, net: str, index: int) -> Place:
        for probe in self.core.watched:
            if probe.net.name == net:
                return self._place_of_probe(cycle, probe)
        last = self.core.network.stages[-1]
        for batch in reversed(self.recent):
            if net.startswith("error_"):
                for n in np.flatnonzero(batch.frames.error_shown[:, 0] == cycle).tolist():
                    sample = batch.first_sample + n
                    return Place(sample, "backward", last.index, index, last.output.frac)
            elif admitted := int(np.count_nonzero(batch.frames.taken[:, 0] <= cycle)):
                return Place(batch.first_sample + admitted - 1, "forward")
        return Place()

    def _place_of_probe(self, cycle: int, probe: Probe) -> Place:
        """An update counts with the sample whose pass it lands in, if there is one."""
        phase = PHASES[probe.kind]
        place = Place(None, phase.name.lower(), probe.matrix, None, probe.frac)
        for batch in self.recent:
            begins = batch.plan.lesson if phase is Phase.BACKWARD else batch.frames.taken[:, 0]
            showing = (begins[:, None] + probe.clocks == cycle) & (begins[:, None] >= 0)
            for n, at in np.argwhere(showing).tolist():
                return place._replace(sample=batch.first_sample + n, neuron=int(probe.neurons[at]))
        return place
