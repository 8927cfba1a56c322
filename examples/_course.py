"""What the lessons share: the check in hardware, and where their pictures go."""

import sys
from pathlib import Path

from matplotlib.figure import Figure

import gateprop
from gateprop.report.regions import draw_regions
from gateprop.report.style import canvas
from gateprop.training import Training

OUTPUT = Path(sys.argv[1] if len(sys.argv) > 1 else "out")


def check_in_hardware(training: Training) -> None:
    """Repeat all of `training` on a simulated core that is checked on every clock."""
    samples = len(training.epochs) * len(training.dataset.train)
    result = gateprop.verify(training.start.model, training.dataset, samples=samples).lockstep
    assert result.passed, result.mismatches[0]
    assert result.state.weights_sha256 == training.model.latest_state.weights_sha256
    print(f"  hardware: all {samples:,} samples learned, {result.cycles:,} cycles, no mismatch")


def latest(training: Training) -> gateprop.Model:
    """A perceptron answers with the best weights it has had. This has the ones it ended on."""
    return training.model.with_state(training.model.latest_state)


def side_by_side(trainings: dict[str, Training]) -> Figure:
    """The decision regions of each, under its title."""
    figure = canvas(3.9)
    for axes, title in zip(figure.subplots(1, len(trainings)), trainings, strict=True):
        draw_regions(axes, trainings[title].model, trainings[title].dataset.train)
        axes.set_title(title)
    return figure


def save(figure: Figure, script: str) -> None:
    path = OUTPUT / f"{Path(script).stem}.png"
    OUTPUT.mkdir(parents=True, exist_ok=True)
    figure.savefig(path)
    print(f"wrote {path}")
