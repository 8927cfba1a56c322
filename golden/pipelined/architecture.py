"""The pipelined core, as the rest of gateprop sees it."""

from dataclasses import dataclass, replace
from typing import Any

from gateprop.golden.bench.actions import Stalls
from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.network.state import State
from gateprop.golden.pipelined.config import MAX_INTERVAL, PipelinedConfig
from gateprop.golden.pipelined.tracer import PipelinedTracer
from gateprop.golden.pipelined.unrolled import Unrolled

_SHARED_LOGIC = 10  # All but the cells takes as long to simulate as this many of them.
_ADDERS_A_CELL = 8  # Likewise.


@dataclass(frozen=True)
class PipelinedArchitecture(PipelinedConfig, Architecture):
    kind = "pipelined"
    size_option = "interval"

    def with_delay(self, delay: int | None) -> "PipelinedArchitecture":
        """The same core with another update delay: by default the least that keeps the interval."""
        delay = self.schedule.least_delay if delay is None else delay
        return replace(self, network=replace(self.network, update_delay=delay))

    def tracer(self, state: State, stalls: Stalls | None = None) -> PipelinedTracer:
        return PipelinedTracer(self, state, stalls)

    def sample_clocks(self, *, learning: bool, nonzero_inputs: int | None = None) -> int:
        if not learning:
            return self.interval
        return self.schedule.learning_clocks(self.network.update_delay)

    @property
    def latency(self) -> int:
        return self.schedule.latency

    @property
    def multipliers(self) -> int:
        network, schedule = self.network, self.schedule
        count = sum(fold.multipliers for fold in schedule.folds)
        count += schedule.output_units * network.reconstruct
        if network.power_of_two_deltas or not self.learning:
            return count
        last = network.stages[-1]
        gain = network.output_has_slope * (1 + last.activation.has_table)
        count += schedule.output_units * (1 + gain)
        for index in schedule.learners:
            fold = schedule.folds[index]
            count += fold.multipliers
            if network.frozen < index <= schedule.last:
                below = network.stages[index - 1]
                slope = below.activation.has_table + (not below.has_plain_slope)
                count += fold.multipliers + fold.input_lines * slope
        return count

    @property
    def memory_bits(self) -> int:
        return sum(f.cells * f.slots * f.stage.weight.width for f in self.schedule.folds)

    @property
    def simulation_cost(self) -> int:
        return (
            sum(fold.cells for fold in self.schedule.folds)
            + self.adders // _ADDERS_A_CELL
            + _SHARED_LOGIC
        )

    @property
    def adders(self) -> int:
        """Of the constant weights."""
        return sum(len(f.graph.adders) for f in self.schedule.folds if isinstance(f, Unrolled))

    @property
    def settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = {"interval": self.interval}
        if self.constants:
            settings["constant_weights"] = True
        if multiplied := [index for index, rows in enumerate(self.constants) if not rows]:
            settings["multiplied_layers"] = multiplied
        return settings

    @property
    def options(self) -> dict[str, Any]:
        delay = self.network.update_delay
        # With constants the least delay follows from the solver's graph, which may change.
        is_usual = delay == self.schedule.least_delay and not (self.constants and delay)
        chosen = {} if is_usual else {"update_delay": delay}
        return {"core": self.kind} | super().options | chosen

    @property
    def sizes(self) -> list[int]:
        """Every short interval, and longer ones in steps of about a sixteenth."""
        longest = min(
            max((s.rows * s.neurons for s in self.stored_matrices), default=1), MAX_INTERVAL
        )
        intervals = [1]
        while intervals[-1] < longest:
            intervals.append(min(intervals[-1] + max(1, intervals[-1] // 16), longest))
        return intervals

    @property
    def host_read_clocks(self) -> int:
        return self.schedule.host_read

    def __str__(self) -> str:
        constants = " and constant weights" if self.constants else ""
        return f"a pipeline with interval {self.interval}{constants}"

    def summary(self) -> dict[str, Any]:
        return super().summary() | ({"adders": self.adders} if self.constants else {})
