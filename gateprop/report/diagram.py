"""A picture of the network: its units, and each weight's sign and size."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from gateprop.data import Encoding
from gateprop.data.wording import counted
from gateprop.golden.network.layers import Stage
from gateprop.model import Model
from gateprop.report.style import BLUE, INK, MUTED, ORANGE, PALE, canvas, label

MOST_UNITS = 12  # Of a larger layer, the first and the last few are drawn.
MOST_LISTED = 160  # Weights, for the tables below the picture.
_MOST_WRITTEN = 12  # Weights, for numbers on the lines themselves.
_MOST_TITLED = 6  # Layers. More leave no room for words above each.
_ALONG = 0.3  # Where on its line a number stands: off the middle, where lines cross.
_GAP = -1  # In place of a unit's number, where some are left out.


class WeightTable(NamedTuple):
    title: str
    neurons: Sequence[str]
    rows: list[tuple[str, list[float]]]  # What each row weighs, and its weights.


def stage_name(model: Model, stage: Stage) -> str:
    return "linear path" if stage is model.network.linear_stage else f"layer {stage.index}"


def weight_tables(model: Model) -> tuple[WeightTable, ...]:
    """Every weight of a small network, and none of a larger one."""
    network, encoding = model.network, model.encoding
    if network.weight_count > MOST_LISTED:
        return ()
    hidden = [[f"unit {n}" for n in range(size)] for size in network.shape[1:-1]]
    names = [encoding.window_names, *hidden, _output_names(encoding)]
    ends = [*itertools.pairwise(names), (names[0], names[-1])]
    return tuple(
        WeightTable(
            stage_name(model, stage),
            neurons,
            list(zip(["bias", *inputs], matrix.tolist(), strict=True))[not network.bias :],
        )
        for stage, matrix, (inputs, neurons) in zip(
            network.matrices, model.real_weights, ends, strict=False
        )
    )


def network_figure(model: Model) -> Figure:
    network, encoding = model.network, model.encoding
    columns = [_shown_units(size) for size in network.shape]
    tallest = max(map(len, columns))
    figure = canvas(1.9 + 0.26 * tallest + 0.4 * bool(network.linear))
    axes = figure.subplots()
    # A column is as tall as it may be, but its units stay within reach of each other.
    heights = [(np.arange(len(c)) - (len(c) - 1) / 2) * min(tallest / len(c), 2) for c in columns]

    for x, (units, ys) in enumerate(zip(columns, heights, strict=True)):
        drawn = units != _GAP
        fill = PALE if x == 0 else "white"
        axes.scatter(np.full(drawn.sum(), x), ys[drawn], 130, c=fill, edgecolors=INK, zorder=3)
        for y in ys[~drawn]:
            axes.scatter([x] * 3, y + np.array([-0.25, 0, 0.25]), 4, c=INK, zorder=3)
        axes.text(x, -tallest / 2 - 0.2, _title(model, x), ha="center", va="bottom", c=INK)
    for x, matrix in enumerate(model.real_weights[: len(network.layers)]):
        written = network.weight_count - sum(network.shape[1:]) <= _MOST_WRITTEN
        _draw_weights(axes, x, matrix[1:], columns[x : x + 2], heights[x : x + 2], written)
    last = len(columns) - 1
    for x, names, side in ((0, encoding.window_names, -1), (last, _output_names(encoding), 1)):
        beside: dict = {"textcoords": "offset points", "va": "center", "size": 8.5}
        beside |= {"xytext": (11 * side, 0), "ha": "left" if side > 0 else "right"}
        for unit, y in zip(columns[x], heights[x], strict=True):
            axes.annotate("" if unit == _GAP else label(names[unit], 22), (x, y), **beside)

    bottom = tallest / 2
    if network.linear:
        bottom += 1.2
        arrow = {"arrowstyle": "->", "color": MUTED, "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", (last, bottom - 0.3), (0, bottom - 0.3), arrowprops=arrow)
        path = "linear path: every input, weighted, is added to every output"
        axes.text(last / 2, bottom - 0.45, path, ha="center", va="bottom", c=MUTED)
    axes.set(xlim=(-0.04 * last, 1.04 * last), ylim=(bottom, -tallest / 2 - 0.2))
    axes.set_axis_off()
    key = [Line2D([], [], color=colour) for colour in (BLUE, ORANGE)]
    figure.legend(key, ["positive weight", "negative weight"], loc="outside lower center", ncols=2)
    return figure


def _output_names(encoding: Encoding) -> tuple[str, ...]:
    if encoding.task == "classify" and encoding.outputs == 1:
        return (f"{encoding.target_names[0]} = {encoding.output_names[0]}",)
    return encoding.output_names


def _shown_units(size: int) -> np.ndarray:
    if size <= MOST_UNITS:
        return np.arange(size)
    ends = MOST_UNITS // 2 - 1
    return np.r_[:ends, _GAP, size - ends : size]


def _title(model: Model, column: int) -> str:
    network = model.network
    size = network.shape[column]
    if len(network.layers) > _MOST_TITLED:
        return str(size)
    if column == 0:
        return counted(size, "input")
    stage = network.stages[column - 1]
    return f"layer {stage.index}{'' if stage.learns else ', frozen'}\n{size:,} {stage.activation}"


def _draw_weights(
    axes: Axes,
    x: int,
    matrix: np.ndarray,
    units: Sequence[np.ndarray],
    heights: Sequence[np.ndarray],
    written: bool,
) -> None:
    """A line for each weight between two columns. Its width is to the scale of its own layer."""
    (sources, left), (neurons, right) = (
        (shown[shown != _GAP], ys[shown != _GAP]) for shown, ys in zip(units, heights, strict=True)
    )
    weights = matrix[np.ix_(sources, neurons)].ravel()
    strength = np.abs(weights) / (np.abs(matrix).max() or 1)
    lines = [[(x, start), (x + 1, end)] for start in left for end in right]
    colours = np.where(weights < 0, ORANGE, BLUE).tolist()
    look = {"linewidths": 0.3 + 2.7 * strength, "alpha": 0.25 + 0.65 * strength}
    axes.add_collection(LineCollection(lines, colors=colours, **look))
    if written:
        box = {"fc": "white", "ec": "none", "pad": 1}
        for (start, end), weight in zip(np.array(lines), weights, strict=True):
            place = start + (end - start) * _ALONG
            axes.text(
                place[0], place[1], f"{weight:.3g}", size=8, ha="center", va="center", bbox=box
            )
