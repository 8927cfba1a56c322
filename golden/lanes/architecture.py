"""The lane core, as the rest of gateprop sees it."""

from dataclasses import dataclass
from typing import Any

from gateprop.golden.bench.actions import Stalls
from gateprop.golden.bench.activity import Activity, Shown
from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.lanes.chart import lane_activity
from gateprop.golden.lanes.config import MAX_LANES, LaneConfig
from gateprop.golden.lanes.schedule import Schedule
from gateprop.golden.lanes.tracer import LaneTracer
from gateprop.golden.network.state import State

_SHARED_LOGIC = 6  # All but the lanes takes as long to simulate as this many of them.


@dataclass(frozen=True)
class LaneArchitecture(LaneConfig, Architecture):
    kind = "lanes"
    size_option = "lanes"

    def tracer(self, state: State, stalls: Stalls | None = None) -> LaneTracer:
        return LaneTracer(self, state, stalls)

    def sample_clocks(self, *, learning: bool, nonzero_inputs: int | None = None) -> int:
        return Schedule(self).sample_clocks(learning=learning, nonzero_inputs=nonzero_inputs)

    @property
    def latency(self) -> int:
        schedule = Schedule(self)
        last_slot = schedule.units.intake + schedule.forward_clocks()
        return last_slot + schedule.last_answer + schedule.units.results

    @property
    def multipliers(self) -> int:
        """One for each lane and one for any score; to learn, one for deltas and up to two more."""
        count = self.lanes + self.keeps_score
        if self.learning and not self.network.power_of_two_deltas:
            curved = any(stage.activation.has_table for stage in self.sloped)
            count += 1 + curved + self.network.output_has_slope
        return count

    @property
    def simulation_cost(self) -> int:
        return self.lanes + _SHARED_LOGIC

    @property
    def settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = {"lanes": self.lanes}
        if not self.skip_zeros:
            settings["skip_zeros"] = False
        if self.single_port:
            settings["single_port"] = True
        if self.values_per_beat > 1:
            settings["values_per_beat"] = self.values_per_beat
        return settings

    @property
    def sizes(self) -> range:
        """Lanes beyond the widest layer would have no neuron to serve."""
        return range(1, min(MAX_LANES, max(self.network.shape[1:])) + 1)

    @property
    def host_read_clocks(self) -> int:
        return Schedule(self).latencies.host_read

    def activity(self, shown: Shown) -> Activity:
        return lane_activity(Schedule(self), shown)

    def __str__(self) -> str:
        return f"{self.lanes} lane{'s' * (self.lanes > 1)}"
