"""The report's pictures, to draw on Matplotlib axes of your own. docs/usage.md lists them."""

import contextlib
import io
from collections.abc import Iterator, Mapping
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase

from gateprop.adapting.error_plot import draw_tracking as tracking
from gateprop.data import Dataset, Examples, Source
from gateprop.errors import InputError
from gateprop.files import PICTURE, PathLike, check_outputs, picture_format, write_files
from gateprop.model import Model
from gateprop.report.clock_chart import draw_timeline, read_timeline
from gateprop.report.curves import draw_curve as curve
from gateprop.report.curves import use_log_scale as log_scale
from gateprop.report.regions import draw_moments, draw_regions
from gateprop.report.style import BLUE, GREEN, INK, MUTED, ORANGE, PALE, RED, canvas, styled
from gateprop.training import as_dataset
from gateprop.verification import Verification

__all__ = [
    "BLUE",
    "GREEN",
    "INK",
    "MUTED",
    "ORANGE",
    "PALE",
    "RED",
    "curve",
    "figure",
    "log_scale",
    "moments",
    "regions",
    "timeline",
    "tracking",
]


@contextlib.contextmanager
def figure(path: PathLike, height: float = 3.5) -> Iterator[Figure]:
    """A figure in the report's style, `height` inches high. It is saved when the block ends."""
    kind = picture_format(path)
    check_outputs((path, PICTURE))
    content = io.BytesIO()
    with styled():
        yield (drawn := canvas(height))
        drawn.savefig(content, format=kind)
    write_files({Path(path): content.getvalue()})


def regions(axes: Axes, model: Model, data: Source | Dataset) -> None:
    """What a model of one or two inputs answers everywhere, behind the rows of `data`."""
    draw_regions(axes, model, _rows(model, data))


def moments(figure: FigureBase, models: Mapping[int, Model], data: Source | Dataset) -> None:
    """The `regions` of several models side by side. Their keys are their numbers of epochs."""
    draw_moments(figure, models, _rows(next(iter(models.values())), data))


def timeline(axes: Axes, verification: Verification) -> None:
    """The first sample's way through the simulated core, clock by clock."""
    waveform = verification.lockstep.waveform
    if waveform is None:
        raise InputError("this verification has kept no clocks to draw")
    draw_timeline(axes, read_timeline(verification.core, waveform, one_sample=True))


def _rows(model: Model, data: Source | Dataset) -> Examples:
    if model.network.inputs > 2:
        raise InputError(f"regions are drawn for one or two inputs, not {model.network.inputs}")
    return as_dataset(data, encoding=model.encoding, holdout=0).train
