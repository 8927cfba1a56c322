"""Reads the lane core's activity from its probes."""

import numpy as np

from gateprop.golden.bench.activity import Activity, Label, Phase, Shown
from gateprop.golden.lanes.schedule import Schedule

_MOST_LANES = 16
_CAPTION = (
    "A lane is coloured on the clocks when its accumulator changes or it writes a weight. "
    "Each lane works a clock after the one before."
)


def lane_activity(schedule: Schedule, shown: Shown) -> Activity:
    lanes, phase = schedule.core.lanes, shown("issue_phase")
    tracks = {"sequencer": phase}
    for lane in np.linspace(0, lanes - 1, min(lanes, _MOST_LANES)).round().astype(int):
        sums = shown(f"lane{lane}_accumulator")
        issued = np.r_[np.zeros(schedule.latencies.accumulator + lane, int), phase][: len(phase)]
        adding = (np.diff(sums, prepend=sums[0]) != 0) & (issued != Phase.UPDATE)
        writing = shown(f"lane{lane}_write_enable") == 1
        tracks[f"lane {lane}"] = np.where(writing, Phase.UPDATE, issued * adding)
    tracks["activation"] = Phase.FORWARD * shown("activation_valid")
    tracks["delta"] = Phase.BACKWARD * shown("delta_valid")

    passes = _passes(phase, shown("issue_layer"))
    end = None if (phase > Phase.FORWARD).any() or tracks["delta"].any() else 0
    last = schedule.passes[-1].layer
    for clocks, layer in reversed(passes):
        # The last lane's last write ends a sample that is learned from.
        if phase[clocks.start] == Phase.UPDATE and layer == last and clocks.stop < len(phase):
            end = clocks.stop + schedule.latencies.write + lanes
    names = [f"layer {stage.index}" for stage in schedule.core.network.stages] + ["linear path"]
    labels = tuple(Label("sequencer", clocks, names[layer]) for clocks, layer in passes)
    return Activity(tracks, _CAPTION, end, labels)


def _passes(phase: np.ndarray, layer: np.ndarray) -> list[tuple[range, int]]:
    """The clocks and the layer of each pass of the sequencer."""
    busy = np.flatnonzero(phase)
    changes = np.flatnonzero(np.diff(phase[busy]) | np.diff(layer[busy])) + 1
    passes = (clocks for clocks in np.split(busy, changes) if len(clocks))
    return [(range(clocks[0], clocks[-1] + 1), layer[clocks[0]]) for clocks in passes]
