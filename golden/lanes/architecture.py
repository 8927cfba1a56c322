"""The lane core, as the rest of gateprop sees it."""

from dataclasses import dataclass
from typing import Any

from gateprop.golden.bench.actions import Stalls
from gateprop.golden.bench.activity import Activity, Shown
from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.lanes.chart import lane_activity
from gateprop.golden.lanes.config import MAX_LANES, LaneConfig
from gateprop.golden.lanes.schedule import FRAME_LATENCY, RESULT_QUEUE_LATENCY, Schedule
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
        last_slot = FRAME_LATENCY + self.sample_clocks(learning=False) - 1
        last_lane = self.last_group_size(self.network.stages[-1]) - 1
        return last_slot + last_lane + Schedule(self).latencies.output + RESULT_QUEUE_LATENCY

    @property
    def multipliers(self) -> int:
        """One for each lane; to learn, one for deltas and up to two for slopes."""
        if not self.learning:
            return self.lanes
        return self.lanes + 1 + self.needs_slope_multiplier + self.network.output_has_slope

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
