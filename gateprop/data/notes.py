"""Notes tell the user, in one line each, what was guessed, filled, left out or unfamiliar.

Commands print them. In Python they are warnings.
"""

import inspect
import warnings
from collections.abc import Iterable

from gateprop.errors import DataWarning


class Remark(str):
    """A note that even a clean table may get, and so is no cause for a warning."""


def warn(notes: Iterable[str]) -> None:
    """Each warning points at the user's own call, however deep in gateprop it arose."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "gateprop":
        level, frame = level + 1, frame.f_back
    for note in notes:
        if not isinstance(note, Remark):
            warnings.warn(note, DataWarning, stacklevel=level)
