"""What the lessons share: the check in hardware, and where their pictures go."""

import contextlib
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from matplotlib.figure import Figure

import gateprop
from gateprop import plot

OUTPUT = Path(sys.argv[1] if len(sys.argv) > 1 else "out")


def report_hardware(result: gateprop.Verification) -> None:
    """Say how the simulated core compared with the Python model, and stop if they differ."""
    lockstep = result.summary()["lockstep"]
    if not result.passed:
        sys.exit(f"  hardware and model differ: {lockstep['first_mismatch']}")
    learned = f"{lockstep['samples']:,} samples learned, " if lockstep["samples"] else ""
    print(f"  hardware: {learned}{lockstep['cycles']:,} cycles, no mismatch")


def check_in_hardware(training: gateprop.Training) -> None:
    """Repeat all of `training` on a simulated core that is checked on every clock."""
    samples = len(training.epochs) * len(training.dataset.train)
    result = gateprop.verify(training.start.model, training.dataset, samples=samples)
    report_hardware(result)
    if result.summary()["lockstep"]["weights_sha256"] != training.model.latest.state.weights_sha256:
        sys.exit("  the hardware ends with other weights than the training")


@contextlib.contextmanager
def picture(script: str, height: float) -> Iterator[Figure]:
    """A figure that is saved under the name of its script."""
    path = OUTPUT / f"{Path(script).stem}.png"
    with plot.figure(path, height) as figure:
        yield figure
    print(f"wrote {path}")


def side_by_side(figure: Figure, trainings: Mapping[str, gateprop.Training]) -> None:
    """The decision regions of each training, under its title."""
    panels = figure.subplots(1, len(trainings), squeeze=False)[0]
    for axes, (title, training) in zip(panels, trainings.items(), strict=True):
        plot.regions(axes, training.model, training.dataset)
        axes.set_title(title)
