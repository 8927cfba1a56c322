"""The running error of a model that followed a recording."""

import io
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from gateprop.adapting import running_error
from gateprop.adapting.adaptation import Adaptation
from gateprop.report import style

_MOST_POINTS = 60
_FEWEST_ROWS_A_POINT = 25
_LOOKS: dict[str, dict[str, Any]] = {
    running_error.FIXED: {"color": style.FIXED, "linewidth": 2.4, "zorder": 3},
    running_error.FLOAT: {"color": style.FLOAT, "linestyle": (0, (3, 2)), "zorder": 4},
    running_error.FROZEN: {"color": style.MUTED},
    running_error.LMS: {"color": style.GREEN},
}


def draw_tracking(panel: Axes, adaptation: Adaptation) -> None:
    """Each learner's error along the recording."""
    errors = adaptation.errors
    parts = errors.sums.parts(
        int(np.clip(adaptation.rows // _FEWEST_ROWS_A_POINT, 2, _MOST_POINTS))
    )
    middles = [(part.start + part.stop) / 2 for part in parts]
    for learner in errors.learners:
        curve = np.array([errors.of(learner, part) for part in parts], float)
        curve = curve if errors.is_rate else np.minimum(curve, 40)  # Past that, it has diverged.
        panel.plot(middles, curve, label=running_error.TITLES[learner], **_LOOKS[learner])
    if adaptation.decide_after and adaptation.decide_after < adaptation.rows:
        panel.axvline(adaptation.decide_after, color=style.PURPLE, label="own decisions from here")
    if errors.is_rate:
        # The scale is linear up to one error in a part, and logarithmic above.
        panel.set_yscale("symlog", linthresh=10 ** np.floor(-np.log10(len(parts[0]))), linscale=0.3)
        panel.set_ylim(0, 1)
    unit = (lambda y, _: f"{100 * y:g}%") if errors.is_rate else (lambda y, _: f"{y:g} dB")
    panel.yaxis.set_major_formatter(unit)
    panel.xaxis.set_major_formatter("{x:,.0f}")
    panel.set(title=f"{errors.title} along {style.label(adaptation.name)}", xlabel="row")
    panel.set_xlim(0, adaptation.rows)
    panel.grid(axis="y")


def tracking_picture(adaptation: Adaptation, kind: str) -> bytes:
    """`kind` is "png", "svg" or "pdf"."""
    picture = io.BytesIO()
    with style.styled():
        figure = style.canvas(3.6)
        draw_tracking(figure.subplots(), adaptation)
        figure.legend(loc="outside lower center", ncols=5)
        figure.savefig(picture, format=kind)
    return picture.getvalue()
