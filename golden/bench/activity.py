"""What the parts of a core do on each clock, as read from a simulation for the report's chart."""

import enum
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

Shown = Callable[[str], np.ndarray]  # A net's value on each clock, by its name.


class Phase(enum.IntEnum):
    IDLE = 0
    FORWARD = 1
    BACKWARD = 2
    UPDATE = 3


class Label(NamedTuple):
    track: str
    clocks: range  # Counted from the first that is shown.
    text: str


class Activity(NamedTuple):
    tracks: dict[str, np.ndarray]  # A `Phase` for each clock.
    caption: str  # How to read them.
    first_sample_end: int | None  # Where its work is done, or None if that is not shown.
    labels: tuple[Label, ...] = ()
