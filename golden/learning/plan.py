"""How long to train, and at what rate in each epoch."""

import math
from dataclasses import dataclass, replace

from gateprop.errors import InputError
from gateprop.golden.learning.turning import Turning


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Epochs are counted from 0, over all the runs that a model has had."""

    rate: float
    decay: float = 0.0  # After e epochs of decay, the rate is `rate / (1 + decay * e)`.
    epochs: int  # How many to run, unless told otherwise or `goal` is reached.
    goal: float = 0.0  # An epoch with no mistake and at most this error ends training.
    decay_epochs: int = 0  # If not 0, the decay takes so many epochs, and ends with the run.
    hold: int = 0  # Epochs before the decay begins; below 0, it has begun before the first.
    # An import's: each run's rows set the rate anew, and a short run gets the end of the decay.
    follows_rows: bool = False
    straight: bool = False  # Over `decay_epochs`, the rate falls to the same end in equal steps.
    turning: Turning | None = None

    def __post_init__(self) -> None:
        if not 0 < self.rate < math.inf:
            raise InputError(f"the rate must be above 0, not {self.rate}")
        if not 0 <= self.decay < math.inf:
            raise InputError(f"the rate's decay must be 0 or more, not {self.decay}")
        if not 0 <= self.goal < math.inf or min(self.epochs, self.decay_epochs) < 0:
            raise InputError("a plan's epochs and its goal cannot be negative")

    def rate_at(self, epoch: int) -> float:
        decayed = max(epoch - self.hold, 0)
        if self.decay_epochs:
            decayed = min(decayed, self.decay_epochs)
            if self.straight:
                return self.rate * (1 - self.decay * decayed / (1 + self.decay * self.decay_epochs))
        return self.rate / (1 + self.decay * decayed)

    def ending_at(self, epoch: int) -> "Plan":
        """The plan for a run that stops before `epoch`. Extra epochs get the full rate."""
        hold = epoch - self.decay_epochs if self.decay_epochs else 0
        hold = hold if self.follows_rows else max(hold, 0)
        return self if hold == self.hold else replace(self, hold=hold)
