"""The model's answers against the right ones: by class, by target, or as residuals."""

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from gateprop.data import Encoding, Examples
from gateprop.model import Model
from gateprop.report.rows import sample
from gateprop.report.style import BLUE, INK, MUTED, ORANGE, RED, canvas, label

MOST_NAMES = 20
MOST_RESIDUAL_TARGETS = 3
_MOST_DOTS = 800


def class_numbers(scores: np.ndarray, threshold: float = 0.0) -> np.ndarray:
    """Each row's place among the labels, from its sums, or its targets and a threshold."""
    return scores.argmax(axis=1) if scores.shape[1] > 1 else (scores[:, 0] >= threshold).astype(int)


def confusion(model: Model, rows: Examples) -> tuple[list[str], np.ndarray]:
    """Names and counts by (right, answered). Past a limit, the least confused count as one."""
    right, answered = (
        class_numbers(rows.targets, 0.5),
        class_numbers(model.evaluate(rows.inputs)[0]),
    )
    labels = model.encoding.labels
    wrong = right != answered
    errors = np.bincount(np.r_[right[wrong], answered[wrong]], minlength=len(labels))
    shown = _worst(errors)
    names = [label(labels[at]) for at in shown]
    if len(shown) < len(labels):
        shown, names = shown[:-1], [*names[:-1], "all others"]
    place = np.full(len(labels), len(names) - 1)
    place[shown] = np.arange(len(shown))
    counts = np.zeros((len(names), len(names)), int)
    np.add.at(counts, (place[right], place[answered]), 1)
    return names, counts


def confusion_figure(model: Model, rows: Examples) -> Figure:
    names, counts = confusion(model, rows)
    size, longest = len(names), max(map(len, names))
    slanted = longest * size > 36
    figure = canvas(min(2.2 + 0.24 * size, 6.5) + 0.05 * longest * slanted)
    axes = figure.subplots()
    share = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    strength = np.where(counts, 0.14 + 0.86 * share, 0)
    hue = np.where(np.eye(size, dtype=bool)[..., None], to_rgb(BLUE), to_rgb(RED))
    if size < len(model.encoding.labels):
        hue[-1, -1] = to_rgb(MUTED)  # Right and wrong answers both land here.
    colours = 0.97 + strength[..., None] * (hue - 0.97)
    edges = np.arange(size + 1) - 0.5
    axes.pcolormesh(edges, edges, colours, edgecolors="white", linewidth=1.5)
    for row, column in np.argwhere(counts):
        ink = "white" if strength[row, column] > 0.6 else INK
        count = str(counts[row, column])
        axes.text(column, row, count, ha="center", va="center", c=ink, size=8.5, in_layout=False)
    slant: dict = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    axes.set_xticks(range(size), names, **slant)
    axes.set_yticks(range(size), names)
    axes.set(xlabel="the model's answer", ylabel="right answer", ylim=(size - 0.5, -0.5))
    axes.set_aspect(0.7)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure


def label_errors_figure(model: Model, rows: Examples) -> Figure:
    """For several two-valued targets."""
    answered, right = model.evaluate(rows.inputs)[0] >= 0, rows.targets > 0.5
    missed, invented = (right & ~answered).sum(axis=0), (answered & ~right).sum(axis=0)
    shown = _worst(missed + invented)
    missed, invented, encoding = missed[shown], invented[shown], model.encoding
    figure = canvas(1.3 + 0.3 * len(shown))
    axes = figure.subplots()
    places = np.arange(len(shown))
    axes.barh(places, missed, 0.7, color=BLUE, label="first label given for the second")
    bars = axes.barh(places, invented, 0.7, missed, color=ORANGE, label="second for the first")
    axes.bar_label(bars, [f"{1 - n / len(rows):.1%} right" for n in missed + invented], padding=5)
    pairs = [" / ".join(label(name, 12) for name in pair) for pair in encoding.labels]
    names = [f"{label(encoding.target_names[at])} ({pairs[at]})" for at in shown]
    axes.set_yticks(places, names)
    axes.set(xlabel="wrong rows", xlim=(0, 1.2 * max((missed + invented).max(), 1)))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.invert_yaxis()
    figure.legend(loc="outside upper right", ncols=2)
    return figure


def residuals_figure(model: Model, rows: Examples) -> Figure:
    rows, encoding = sample(rows, _MOST_DOTS), model.encoding
    outputs = model.evaluate(rows.inputs)[1]
    shown = _worst(np.square(outputs - rows.targets).mean(axis=0), MOST_RESIDUAL_TARGETS)
    answered, right = in_target_units(encoding, outputs), in_target_units(encoding, rows.targets)
    figure = canvas(0.4 + 2.6 * len(shown))
    dots = {"linestyle": "", "marker": "o", "markersize": 4, "alpha": 0.5, "markeredgewidth": 0}
    for at, (fit, rest) in zip(shown, figure.subplots(len(shown), 2, squeeze=False), strict=True):
        name, ends = label(encoding.target_names[at]), [right[:, at].min(), right[:, at].max()]
        fit.plot(right[:, at], answered[:, at], **dots)
        fit.plot(ends, ends, color=INK, linewidth=1)
        fit.set(title=f"Answers: {name}", xlabel="right value", ylabel="answer")
        rest.plot(answered[:, at], right[:, at] - answered[:, at], **dots)
        rest.axhline(0, color=INK, linewidth=1)
        rest.set(title=f"Residuals: {name}", xlabel="answer", ylabel="right value minus answer")
    return figure


def scores_figure(model: Model, rows: Examples) -> Figure:
    """For a reconstruction: each row's score, in the rows' order, and how the scores spread."""
    scores = np.maximum(model.answers(rows.inputs), model.network.input.one**-2.0)
    figure = canvas(3)
    by_row, spread = figure.subplots(1, 2, sharey=True, width_ratios=[4, 1])
    shown = slice(None, None, 1 + len(scores) // (2 * _MOST_DOTS))
    by_row.plot(np.arange(len(scores))[shown], scores[shown], ".", markersize=3, alpha=0.6)
    by_row.set(xlabel="row", ylabel="score: summed squared error", yscale="log")
    by_row.yaxis.set_major_formatter("{x:g}")
    by_row.yaxis.set_minor_locator(NullLocator())
    edges = np.geomspace(0.9 * scores.min(), 1.1 * scores.max(), 30)
    spread.stairs(np.histogram(scores, edges)[0], edges, orientation="horizontal", fill=True)
    spread.set_xlabel("rows")
    if model.fault_score:
        faults = np.mean(scores > model.fault_score)
        name = f"a fault from {model.fault_score:.3g} up: {faults:.1%} of these rows"
        by_row.axhline(model.fault_score, color=RED, linewidth=1, label=name)
        figure.legend(loc="outside lower center")
    return figure


def in_target_units(encoding: Encoding, standardised: np.ndarray) -> np.ndarray:
    """(rows, targets), also for a lone target."""
    return encoding.decode(standardised, standardised).reshape(standardised.shape)


def _worst(errors: np.ndarray, count: int = MOST_NAMES) -> np.ndarray:
    """Where the `count` largest are, in their own order."""
    return np.sort(np.argsort(-errors, kind="stable")[:count])
