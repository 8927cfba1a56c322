"""One sample's way through the core, drawn from the nets that the simulator showed."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from gateprop.golden.bench import signals
from gateprop.golden.lanes.config import CoreConfig
from gateprop.golden.lanes.schedule import Phase, Schedule
from gateprop.report.style import BLUE, GREEN, MUTED, ORANGE, RED, canvas
from gateprop.sim.lockstep.mismatch import Mismatch
from gateprop.sim.lockstep.waveform import Waveform

STREAM = len(Phase)  # A cell of the chart holds this, or a `Phase`.
_COLOURS = {
    "idle": "#f3f5f8",
    "forward": BLUE,
    "backward": ORANGE,
    "update": GREEN,
    "stream": MUTED,
}
_MOST_COLUMNS, _MOST_LANES = 3000, 16
_NAMED_SHARE = 0.045  # A step that is shorter than this share of the chart has no room for a name.


@dataclass(frozen=True, eq=False)
class Timeline:
    clocks: range
    tracks: dict[str, np.ndarray]  # What each part of the core does on each clock.
    layers: np.ndarray  # Which layer the sequencer is at.
    whole: bool  # Whether the trace reaches the sample's end.


def read_timeline(core: CoreConfig, waveform: Waveform, *, one_sample: bool) -> Timeline:
    """The first sample of `waveform`, or else all of its clocks."""
    sent, seen = waveform.stimulus, waveform.observed
    phase, layer = np.maximum(seen[:, signals.ISSUE_PHASE], 0), seen[:, signals.ISSUE_LAYER]
    latency = Schedule(core).latencies.accumulator
    loading = one_sample & (phase.cumsum() == 0)  # The host's last writes are still on their way.
    tracks = {
        "sample in": STREAM * _both(sent[:, signals.SAMPLE_VALID], seen[:, signals.SAMPLE_READY]),
        "sequencer": phase,
    }
    for lane in np.linspace(0, core.lanes - 1, min(core.lanes, _MOST_LANES)).round().astype(int):
        nets = seen[:, signals.FIRST_LANE + lane * signals.LANE_COLUMNS :]
        sums = nets[:, signals.ACCUMULATOR]
        issued = np.r_[np.zeros(latency + lane, int), phase][: len(phase)]
        adding = (np.diff(sums, prepend=sums[0]) != 0) & (issued != Phase.UPDATE)
        writing = (nets[:, signals.WRITE_ENABLE] == 1) & ~loading
        tracks[f"lane {lane}"] = np.where(writing, Phase.UPDATE, issued * adding)
    tracks |= {
        "activation": Phase.FORWARD * (seen[:, signals.ACTIVATION_VALID] == 1),
        "delta": Phase.BACKWARD * (seen[:, signals.DELTA_VALID] == 1),
        "result out": STREAM * _both(seen[:, signals.RESULT_VALID], sent[:, signals.RESULT_READY]),
    }

    end = _end_of_first_sample(core, tracks, layer, seen) if one_sample else len(phase)
    shown = slice(end)
    tracks = {name: track[shown] for name, track in tracks.items()}
    return Timeline(waveform.clocks[shown], tracks, layer[shown], whole=end is not None)


def timeline_figure(timeline: Timeline, mismatch: Mismatch | None = None) -> Figure:
    figure = canvas(1.1 + 0.2 * len(timeline.tracks))
    draw_timeline(figure.subplots(), timeline, mismatch)
    return figure


def draw_timeline(axes: Axes, timeline: Timeline, mismatch: Mismatch | None = None) -> None:
    """Clocks count from the sample's first beat; around a mismatch, from the start of the run."""
    count, names = len(timeline.clocks), list(timeline.tracks)
    first = timeline.clocks.start if mismatch else 0
    cells = np.array(list(timeline.tracks.values()))
    # Where clocks share a column, any work shows.
    cells = np.maximum.reduceat(cells, np.arange(0, count, 1 + count // _MOST_COLUMNS), axis=1)
    extent = (first, first + count, len(names) - 0.5, -0.5)
    image = to_rgba_array(list(_COLOURS.values()))[cells]
    axes.imshow(image, extent=extent, aspect="auto", interpolation="none")
    axes.hlines(np.arange(len(names) + 1) - 0.5, first, first + count, "white", linewidth=2.2)
    axes.set_yticks(range(len(names)), names)
    axes.set_xlabel("clock cycle")
    axes.ticklabel_format(axis="x", style="plain", useOffset=False)
    axes.tick_params("y", length=0)
    axes.spines["left"].set_visible(False)

    for start, stop, layer in _steps(timeline.tracks["sequencer"], timeline.layers):
        if stop - start > _NAMED_SHARE * count:
            place = (first + (start + stop) / 2, names.index("sequencer") + 0.05)
            axes.text(*place, f"layer {layer}", c="white", size=7.5, ha="center", va="center")
    key = [Patch(color=colour, label=name) for name, colour in _COLOURS.items()][1:]
    if mismatch:
        axes.axvline(mismatch.cycle + 0.5, color=RED)
        key.append(Patch(color=RED, label="mismatch"))
    above: dict = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderaxespad": 0}
    axes.legend(handles=key, ncols=len(key), handlelength=1, **above)


def _both(valid: np.ndarray, ready: np.ndarray) -> np.ndarray:
    return (valid == 1) & (ready == 1)


def _steps(phase: np.ndarray, layer: np.ndarray) -> list[tuple[int, int, int]]:
    """The first clock, the clock after the last, and the layer of each step of the sequencer."""
    busy = np.flatnonzero(phase)
    changes = np.flatnonzero(np.diff(phase[busy]) | np.diff(layer[busy])) + 1
    return [(run[0], run[-1] + 1, layer[run[0]]) for run in np.split(busy, changes) if len(run)]


def _end_of_first_sample(
    core: CoreConfig, tracks: dict[str, np.ndarray], layer: np.ndarray, seen: np.ndarray
) -> int | None:
    """Its result is out, and if it was learned from, the last lane has made its last write."""
    phase = tracks["sequencer"]
    answered = np.flatnonzero(tracks["result out"] * (seen[:, signals.RESULT_LAST] == 1))
    if not len(answered):
        return None
    if not (phase > Phase.FORWARD).any():
        return None if tracks["delta"].any() else int(answered[0]) + 2
    for start, stop, index in _steps(phase, layer):
        if phase[start] == Phase.UPDATE and index == 0 and stop < len(phase):
            return max(stop + Schedule(core).latencies.write + core.lanes, int(answered[0]) + 2)
    return None
