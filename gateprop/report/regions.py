"""What a network of one or two inputs answers everywhere, and how that moved in training."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure, FigureBase
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from gateprop.data import Encoding, Examples
from gateprop.data.wording import counted
from gateprop.model import Model
from gateprop.report.mistakes import class_numbers, in_target_units
from gateprop.report.rows import sample
from gateprop.report.style import CLASSES, INK, canvas, label

PANELS = 5
_GRID_WORK, _COARSEST_GRID, _FINEST_GRID = 20_000_000, 24, 140
_NEURON_WORK = 10  # An activation costs about this many multiplications.
_MOST_DOTS = 400
_MARGIN = 0.08


def regions_figure(models: Mapping[int, Model], rows: Examples) -> Figure:
    figure = canvas(2.9)
    draw_moments(figure, models, rows)
    return figure


def draw_moments(figure: FigureBase, models: Mapping[int, Model], rows: Examples) -> None:
    """A panel for each of `models`, which are keyed by their number of epochs."""
    panels = figure.subplots(1, len(models), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (epochs, model) in zip(panels, models.items(), strict=True):
        draw_regions(axes, model, rows)
        axes.set_title(f"After {counted(epochs, 'epoch')}" if epochs else "At the start")
        axes.label_outer()
    encoding = model.encoding
    if encoding.task == "regress":
        return
    labels = encoding.labels if encoding.task == "classify" else encoding.labels[0]
    if len(labels) <= len(CLASSES):
        dots = [Line2D([], [], color=c, marker="o", linestyle="") for c in CLASSES[: len(labels)]]
        names = [label(name, 16) for name in labels]
        figure.legend(dots, names, loc="outside lower center", ncols=5, handletextpad=0)


def draw_regions(axes: Axes, model: Model, rows: Examples) -> None:
    """The model's answers for its first target, behind `rows`, in the user's units."""
    encoding, rows = model.encoding, sample(rows, _MOST_DOTS)
    network = model.network
    work = network.weight_count + _NEURON_WORK * sum(network.shape[1:])
    side = int(np.clip((_GRID_WORK / work) ** 0.5, _COARSEST_GRID, _FINEST_GRID))
    low, high = rows.inputs.min(axis=0), rows.inputs.max(axis=0)
    few = len(rows) <= 16
    margin = np.where(high > low, high - low, 1) * (4 * _MARGIN if few else _MARGIN)
    ticks = np.linspace(low - margin, high + margin, side)  # (side, inputs)
    grid = np.stack(np.meshgrid(*ticks.T), axis=-1).reshape(-1, network.inputs)
    sums, outputs = model.evaluate(grid)
    places, points = _in_input_units(encoding, ticks), _in_input_units(encoding, rows.inputs)
    area = min(220 / len(rows) ** 0.5, 90)
    dots = {"s": area, "edgecolors": "white", "linewidths": area**0.5 / 8}

    if encoding.task == "regress":
        answers = in_target_units(encoding, outputs)[:, 0]
        _draw_values(axes, places, answers, points, in_target_units(encoding, rows.targets), dots)
    else:
        used = slice(None if encoding.task == "classify" else 1)
        _draw_classes(axes, places, sums[:, used], points, rows.targets[:, used], dots)
    names = (*encoding.input_names, encoding.target_names[0])
    axes.set(xlabel=label(names[0], 22), ylabel=label(names[1], 22), xlim=places[[0, -1], 0])
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5], integer=True))
    if network.inputs == 1 and encoding.task != "regress":
        axes.set(yticks=[], ylabel="")
    axes.set_box_aspect(1)


def _draw_values(
    axes: Axes,
    places: np.ndarray,
    answers: np.ndarray,
    points: np.ndarray,
    targets: np.ndarray,
    dots: dict,
) -> None:
    right = targets[:, 0]
    if places.shape[1] == 1:
        axes.scatter(points[:, 0], right, **dots)
        axes.plot(places[:, 0], answers, color=CLASSES[1])
        return
    scale: dict = {"vmin": right.min(), "vmax": right.max(), "cmap": "viridis"}
    axes.imshow(answers.reshape(len(places), -1), **_covering(places), **scale)
    axes.scatter(points[:, 0], points[:, 1], c=right, **dots, **scale)


def _draw_classes(
    axes: Axes,
    places: np.ndarray,
    sums: np.ndarray,
    points: np.ndarray,
    targets: np.ndarray,
    dots: dict,
) -> None:
    palette, right = to_rgba_array(CLASSES), class_numbers(targets, 0.5)
    winners = class_numbers(sums).reshape(-1, len(places))
    if places.shape[1] == 1:  # Each class gets a height of its own.
        heights = np.linspace(-1, max(targets.shape[1], 2), len(places))
        places, points = np.c_[places, heights], np.c_[points, right]
        sums, winners = np.tile(sums, (len(places), 1)), np.tile(winners, (len(places), 1))
    scores = (sums if sums.shape[1] > 1 else np.c_[np.zeros(len(sums)), sums]).T
    runner_up, best = np.partition(scores, -2, axis=0)[-2:].reshape(2, *winners.shape)

    # The colour fades towards a border, where the winning class leads by little.
    lead = (best - runner_up) / max(np.median(best - runner_up), 1e-9)
    depth = 0.1 + 0.24 * np.tanh(1.5 * lead)[..., None]
    axes.imshow(1 + depth * (palette[winners % len(palette), :3] - 1), **_covering(places))
    present = np.unique(winners)
    for winner in present[1:] if len(present) <= len(palette) else ():
        own = scores[winner].reshape(winners.shape)
        ahead = np.where(winners == winner, own - runner_up + 1e-9, own - best - 1e-9)
        axes.contour(*places.T, ahead, [0], colors=INK, linewidths=0.9)
    axes.scatter(points[:, 0], points[:, 1], c=palette[right % len(palette)], **dots, zorder=3)


def _covering(places: np.ndarray) -> dict:
    extent = places[[0, -1]].T.ravel()
    return {"extent": extent, "origin": "lower", "aspect": "auto", "interpolation": "bilinear"}


def _in_input_units(encoding: Encoding, scaled: np.ndarray) -> np.ndarray:
    return scaled / encoding.scale + encoding.offset
