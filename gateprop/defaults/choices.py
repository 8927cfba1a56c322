"""What users choose about a new network, and which of their choices cannot go together."""

import math
from typing import Any

from gateprop.declaration import only, with_defaults
from gateprop.errors import InputError
from gateprop.options import RecipeOptions

MAX_RATE = 1024.0

_Fields: Any = with_defaults(RecipeOptions)


class Recipe(_Fields):
    """What users choose: a field for each of `RecipeOptions`. `None` leaves it to the data."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options | only(RecipeOptions, options))
        if self.hidden_sizes and min(self.hidden_sizes) < 1:
            raise InputError(f"a hidden layer needs a unit or more, not {min(self.hidden_sizes)}")
        if self.perceptron and (self.hidden_sizes or self.activation or self.loss):
            raise InputError("a perceptron has no hidden layers, activation or loss to choose")
        if self.rate is not None and not 0 < self.rate <= (1 if self.perceptron else MAX_RATE):
            limit = "1 for a perceptron" if self.perceptron else f"{MAX_RATE:g}"
            raise InputError(f"the rate must be above 0 and at most {limit}, not {self.rate}")
        if self.linear_rate is not None and not 0 < self.linear_rate <= MAX_RATE:
            raise InputError(f"the linear path's rate must be above 0, not {self.linear_rate}")
        if not 0 <= (self.margin or 0) < math.inf or (self.margin and not self.perceptron):
            raise InputError("a margin is for a perceptron, and cannot be negative")
        if self.dead_zone and self.perceptron:
            raise InputError("a perceptron has no dead zone: it skips every row that it gets right")

    @property
    def hidden_sizes(self) -> tuple[int, ...] | None:
        if self.hidden is None:
            return None
        sizes = (self.hidden,) if isinstance(self.hidden, int) else tuple(self.hidden)
        return () if sizes == (0,) else sizes
