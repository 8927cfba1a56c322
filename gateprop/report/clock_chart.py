"""One sample's way through the core, drawn from the nets that the simulator showed."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from gateprop.golden.bench.activity import Label, Phase
from gateprop.golden.bench.architecture import Architecture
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
_MOST_COLUMNS = 3000
_NAMED_SHARE = 0.045  # A step that is shorter than this share of the chart has no room for a name.


@dataclass(frozen=True, eq=False)
class Timeline:
    clocks: range
    tracks: dict[str, np.ndarray]  # What each part of the core does on each clock.
    labels: tuple[Label, ...]
    caption: str
    whole: bool  # Whether the trace reaches the sample's end.


def read_timeline(core: Architecture, waveform: Waveform, *, one_sample: bool) -> Timeline:
    """The first sample of `waveform`, or else all of its clocks."""

    def moved(stream: str) -> np.ndarray:
        return STREAM * (waveform[f"{stream}_valid"] & waveform[f"{stream}_ready"])

    activity = core.activity(waveform.__getitem__)
    tracks = {"sample in": moved("sample"), **activity.tracks, "result out": moved("result")}
    end: int | None = len(waveform.clocks)
    if one_sample:
        answered = np.flatnonzero(tracks["result out"] * waveform["result_last"])
        end = activity.first_sample_end if len(answered) else None
        end = None if end is None else max(end, int(answered[0]) + 2)
        # The host's last writes may still be on their way.
        begun = np.any([track == Phase.FORWARD for track in tracks.values()], axis=0).cumsum() > 0
        tracks = {name: t * (begun | (t != Phase.UPDATE)) for name, t in tracks.items()}
    clocks = waveform.clocks[:end]
    tracks = {name: track[:end] for name, track in tracks.items()}
    labels = tuple(label for label in activity.labels if label.clocks.stop <= len(clocks))
    return Timeline(clocks, tracks, labels, activity.caption, whole=end is not None)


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

    for track, clocks, text in timeline.labels:
        if len(clocks) > _NAMED_SHARE * count:
            place = (first + (clocks.start + clocks.stop) / 2, names.index(track) + 0.05)
            axes.text(*place, text, c="white", size=7.5, ha="center", va="center")
    key = [Patch(color=colour, label=name) for name, colour in _COLOURS.items()][1:]
    if mismatch:
        axes.axvline(mismatch.cycle + 0.5, color=RED)
        key.append(Patch(color=RED, label="mismatch"))
    above: dict = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderaxespad": 0}
    axes.legend(handles=key, ncols=len(key), handlelength=1, **above)
