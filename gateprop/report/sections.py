"""The parts of the report: each a figure, with the words that say how to read it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from gateprop.data import Examples
from gateprop.report import mistakes
from gateprop.report.clock_chart import read_timeline, timeline_figure
from gateprop.report.curves import learning_figure
from gateprop.report.diagram import MOST_UNITS, WeightTable, network_figure, weight_tables
from gateprop.report.layer_study import LayerStudy, study_layers
from gateprop.report.mistakes import MOST_NAMES, MOST_RESIDUAL_TARGETS
from gateprop.report.number_ranges import spread_figure, table_figure
from gateprop.report.regions import PANELS, regions_figure
from gateprop.report.rows import describe_rows, judged_rows
from gateprop.report.snapshots import Snapshots, can_be_drawn
from gateprop.report.style import styled, to_svg
from gateprop.training import Training
from gateprop.verification import Verification

NAMES = (
    "network",
    "regions",
    "learning",
    "confusion",
    "label-errors",
    "residuals",
    "scores",
    "formats",
    "sigmoid-table",
    "tanh-table",
    "timeline",
)
# For each task: the section's name and title, its figure, and the most outputs that it shows.
_MISTAKES = {
    "classify": ("confusion", "Confusion matrix", mistakes.confusion_figure, MOST_NAMES),
    "multilabel": ("label-errors", "Errors by target", mistakes.label_errors_figure, MOST_NAMES),
    "regress": ("residuals", "Residuals", mistakes.residuals_figure, MOST_RESIDUAL_TARGETS),
    "reconstruct": ("scores", "Scores", mistakes.scores_figure, math.inf),
}


@dataclass(frozen=True)
class Section:
    name: str  # One of `NAMES`: its anchor in the page, and the stem of its figure's file.
    title: str
    caption: str
    svg: str
    layers: tuple[LayerStudy, ...] = ()  # For a table below the figure,
    weights: tuple[WeightTable, ...] = ()  # or for several.


def training_sections(training: Training, snapshots: Snapshots) -> list[Section]:
    """All that needs no simulation."""
    with styled():
        return [
            _network(training),
            *_regions(training, snapshots),
            *_learning(training),
            _answers(training, judged_rows(training)),
            _formats(training),
            *_tables(training),
        ]


def hardware_sections(verification: Verification) -> list[Section]:
    result = verification.lockstep
    if result.waveform is None:
        return []
    timeline = read_timeline(verification.core, result.waveform, one_sample=result.passed)
    mismatch = result.mismatches[0] if result.mismatches else None
    if mismatch:
        title, what = "The clocks around the mismatch", f"up to and past cycle {mismatch.cycle:,}"
    else:
        title = f"One {'training sample' if verification.learned else 'inference'}, clock by clock"
        what = "for the first sample, while the next ones already stream in"
        what += "" if timeline.whole else f" (its first {len(timeline.clocks):,} clocks)"
    caption = f"The simulated core's own nets, {what}. {timeline.caption}"
    with styled():
        return [Section("timeline", title, caption, to_svg(timeline_figure(timeline, mismatch)))]


def _network(training: Training) -> Section:
    model, caption = training.model, "A wider line is a larger weight within its layer."
    if max(model.network.shape) > MOST_UNITS:
        caption += f" Of more than {MOST_UNITS} units, the first and the last are drawn."
    if linear := model.network.linear:
        caption += f" The last layer's sums count as 1/{2**linear.gain_shift:,} of themselves."
    if tables := weight_tables(model):
        caption += " The tables give every weight, as it applies to scaled inputs."
    return Section("network", "The network", caption, to_svg(network_figure(model)), weights=tables)


def _regions(training: Training, snapshots: Snapshots) -> Iterator[Section]:
    encoding = training.model.encoding
    if not can_be_drawn(training.model.network):
        return
    figure = regions_figure(snapshots.models(training, PANELS), training.dataset.train)
    title = "The fitted function" if encoding.task == "regress" else "Decision regions"
    caption = "What the fixed-point model answers everywhere, with training rows as dots."
    if len(encoding.target_names) > 1:
        caption += f" This is the first target, {encoding.target_names[0]}."
    yield Section("regions", title, caption, to_svg(figure))


def _learning(training: Training) -> Iterator[Section]:
    if not training.model.history:
        return
    caption = (
        "The float network starts from the same weights and sees the same rows in the same order. "
        "Each row is judged just before it is learned from."
    )
    if earlier := training.epochs.start:
        caption += f" This run resumed after epoch {earlier:,}, and float starts there."
    yield Section("learning", "Learning curves", caption, to_svg(learning_figure(training)))


def _answers(training: Training, rows: Examples) -> Section:
    model, task = training.model, training.model.encoding.task
    name, title, draw, most = _MISTAKES[task]
    caption = f"The fixed-point model on {describe_rows(training, rows)}."
    if (outputs := model.network.outputs) > most:
        what = "classes" if task == "classify" else "targets"
        caption += f" Of the {outputs:,} {what}, those with the most error are shown."
    return Section(name, title, caption, to_svg(draw(model, rows)))


def _formats(training: Training) -> Section:
    layers = tuple(study_layers(training))
    caption = (
        "Each bar is one power of two, and so one bit; zeros are left out. Values at a band's "
        "right end are near saturation; if bars reach its left end, smaller values are being "
        "rounded to zero. Sums cannot overflow. Deltas include the learning rate."
    )
    return Section("formats", "Number formats", caption, to_svg(spread_figure(layers)), layers)


def _tables(training: Training) -> Iterator[Section]:
    network = training.model.network
    stages = {stage.activation: stage for stage in reversed(network.stages)}
    for activation, stage in stages.items():
        if activation.has_table:
            figure, worst = table_figure(network, stage)
            caption = (
                f"The table of layer {stage.index} against the true function. The largest error "
                f"found is {worst:.2f} steps; perfect rounding would stay in the grey band."
            )
            yield Section(f"{activation}-table", f"The {activation} table", caption, to_svg(figure))
