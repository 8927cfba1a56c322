"""How the numbers sit in their formats, and how true the activation's table is."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from gateprop.golden.network.shape import Network, Stage
from gateprop.report.layer_study import LayerStudy, table_error
from gateprop.report.style import FIXED, FLOAT, INK, MUTED, PALE, canvas

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_OVERHANG = 4  # Powers of two that are shown on either side of the formats.
_BAND = 0.84  # Of the distance between layers.
_MOST_VALUES = 50_000


def spread_figure(layers: Sequence[LayerStudy]) -> Figure:
    figure = canvas(min(1.3 + 0.75 * len(layers), 12))
    weights, sums, deltas = figure.subplots(1, 3, sharey=True, width_ratios=[1, 1.3, 1])

    weights.set_title("Weights")
    bins = _draw_bands(weights, [(x.stage.weight.width, x.stage.weight.frac) for x in layers])
    _draw_histograms(weights, bins, [x.weights for x in layers], fc=FIXED)
    _draw_histograms(weights, bins, [x.float_weights for x in layers], fc="none", ec=FLOAT)
    sums.set_title("Sums")
    bins = _draw_bands(sums, [(x.sum_bits, x.stage.sum_frac) for x in layers])
    _draw_histograms(sums, bins, [x.last.sums for x in layers], fc=FIXED)
    deltas.set_title("Deltas")
    bins = _draw_bands(deltas, [(x.stage.delta.width, x.stage.delta.frac) for x in layers])
    _draw_histograms(deltas, bins, [x.last.deltas for x in layers], fc=FIXED)
    _draw_histograms(deltas, bins, [x.first.deltas for x in layers], fc="none", ec=INK)

    named = range(0, len(layers), 1 + len(layers) // 20)
    weights.set_yticks([at - _BAND / 2 for at in named], [layers[at].name for at in named])
    weights.set_ylim(len(layers) - 0.95, -_BAND - 0.05)
    key = {
        "the format's range": Patch(color=PALE),
        "after training": Patch(color=FIXED),
        "float's weights": Line2D([], [], color=FLOAT, linewidth=1.2),
        "deltas at the start": Line2D([], [], color=INK, linewidth=1.2),
    }
    figure.legend(key.values(), key, loc="outside lower center", ncols=len(key))
    return figure


def table_figure(network: Network, stage: Stage) -> tuple[Figure, float]:
    """With the largest error, in steps of the output's last place."""
    sums, table, true = table_error(network, stage)
    steps = (table - true) * stage.output.one
    figure = canvas(2.6)
    curve, error = figure.subplots(1, 2, width_ratios=[1, 1.6])
    curve.plot(sums, table, color=FIXED, linewidth=2.4, label="table")
    curve.plot(sums, true, color=FLOAT, linestyle=(0, (3, 2)), label=f"true {stage.activation}")
    curve.set(title="Output", xlabel="sum")
    curve.legend(loc="upper left")
    error.axhspan(-0.5, 0.5, color=PALE, linewidth=0)
    error.plot(sums, steps, color=FIXED, linewidth=0.6)
    error.set(title=f"Error, in steps of 1/{stage.output.one:,}", xlabel="sum", ylim=(-1.1, 1.1))
    return figure, float(np.abs(steps).max())


def _draw_bands(axes: Axes, formats: Sequence[tuple[int, int]]) -> np.ndarray:
    """A band a layer, from a format's last place to its limit. Returns the exponents in view."""
    ends = np.array([(-frac, width - 1 - frac) for width, frac in formats])
    bands = [
        [(low, at), (high, at), (high, at - _BAND), (low, at - _BAND)]
        for at, (low, high) in enumerate(ends)
    ]
    axes.add_collection(PolyCollection(bands, fc=PALE))
    bins = np.arange(ends.min() - _OVERHANG, ends.max() + _OVERHANG + 1)
    axes.set(xlim=bins[[0, -1]], xlabel="magnitude")
    axes.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 4, 8], integer=True))
    axes.xaxis.set_major_formatter(lambda x, _: "2" + str(int(x)).translate(_SUPERSCRIPTS))
    axes.tick_params("x", labelsize=10)
    axes.tick_params("y", length=0)
    axes.spines["left"].set_visible(False)
    return bins


def _draw_histograms(
    axes: Axes, bins: np.ndarray, by_layer: Sequence[np.ndarray], **look: str
) -> None:
    """A bar for each power of two. Values out of view join the outermost bars."""
    outlines = []
    for at, values in enumerate(by_layer):
        values = values.ravel()[:: 1 + values.size // _MOST_VALUES]
        magnitudes = np.abs(values[np.isfinite(values) & (values != 0)])
        # The most negative code is a power of two, and belongs to the bar below it.
        exponents = np.log2(magnitudes)
        exponents[exponents == bins[-1] - _OVERHANG] -= 0.5
        counts = np.histogram(np.clip(exponents, bins[0], bins[-1]), bins)[0]
        if not counts.any():
            if look["fc"] != "none":
                axes.text(
                    bins.mean(), at - _BAND / 2, "all zero", c=MUTED, ha="center", va="center"
                )
            continue
        first, last = np.flatnonzero(counts)[[0, -1]]
        heights = 0.9 * _BAND * counts[first : last + 1] / counts.max()
        edges = bins[first : last + 2].repeat(2)
        outlines.append(np.c_[edges, at - np.r_[0, heights.repeat(2), 0]])
    axes.add_collection(PolyCollection(outlines, closed=False, linewidths=1.2, **look))
