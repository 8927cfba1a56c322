"""Score against memory: the whole range, and close to float."""

from collections import defaultdict

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter

from gateprop.report.style import BLUE, FLOAT, GREEN, INK, MUTED, PURPLE, canvas
from gateprop.sweeping.comparison import Comparison
from gateprop.sweeping.trials import Point

_COLOURS = {"dither": BLUE, "nearest": GREEN, "truncate": PURPLE}
_MARKERS = "os^vDP*X"


def sweep_figure(sweep: Comparison) -> Figure:
    """Call it inside `report.style.styled`."""
    figure = canvas(4.2)
    whole, close = figure.subplots(1, 2, sharex=True)
    fracs = sorted({point.candidate.activation_frac for point in sweep.points}, reverse=True)
    markers = {frac: _MARKERS[at % len(_MARKERS)] for at, frac in enumerate(fracs)}
    for axes in (whole, close):
        _draw(axes, sweep, markers)
    whole.set(title="Every format", ylabel=f"validation {sweep.measure}, %")
    whole.set_ylim(bottom=max(whole.get_ylim()[0], -5))  # R2 has no floor.
    level, reach = 100 * sweep.float_score, max(2 * sweep.max_loss, 1)
    close.set(title="Close to float", ylim=(level - 2.5 * reach, level + reach))

    if best := sweep.recommended:
        spot = (best.memory_bits, 100 * best.score)
        close.plot(*spot, "o", markersize=13, fillstyle="none", color=INK)
        words = f"{best.candidate.weight_bits}-bit weights"
        close.annotate(words, spot, (-8, 8), textcoords="offset points", ha="right")
    roundings = dict.fromkeys(point.candidate.rounding for point in sweep.points)
    keys = [Line2D([], [], color=FLOAT, label="float")]
    keys += [Line2D([], [], color=_COLOURS[name], label=name) for name in roundings]
    keys += [
        Line2D([], [], color=MUTED, marker=marker, linestyle="", label=f"activation frac {frac}")
        for frac, marker in markers.items()
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=min(len(keys), 7))
    return figure


def _draw(axes: Axes, sweep: Comparison, markers: dict[int, str]) -> None:
    level = 100 * sweep.float_score
    axes.axhspan(level - sweep.max_loss, level, color=FLOAT, alpha=0.15, linewidth=0)
    axes.axhline(level, color=FLOAT)
    lines: dict[tuple[str, int], list[Point]] = defaultdict(list)
    for point in sweep.points:
        lines[point.candidate.rounding, point.candidate.activation_frac].append(point)
    for (rounding, frac), points in lines.items():
        axes.plot(
            [point.memory_bits for point in points],
            [100 * point.score for point in points],
            color=_COLOURS[rounding],
            marker=markers[frac],
            markersize=4,
            linewidth=1,
        )
    axes.set_xlabel("memory, bits")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(True)
