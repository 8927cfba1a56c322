"""What a test bench does to a core, as a sequence of actions."""

from dataclasses import dataclass, replace

import numpy as np

from gateprop.errors import InputError
from gateprop.golden.network.state import State

MAX_STALL = 0.99
_PATTERN_CLOCKS = 65_521  # Prime, so that the pattern never falls into step with the samples.


@dataclass(frozen=True, eq=False)
class Samples:
    """Stream rows of raw `inputs` in; with `learn`, their raw `targets` follow and are learned.

    `learn`, `rate` and `length_error` hold for all samples, or are arrays like `order`.
    """

    inputs: np.ndarray
    targets: np.ndarray | None = None
    order: np.ndarray | None = None  # Rows to send. By default, each in turn.
    learn: bool | np.ndarray = False
    rate: int | np.ndarray = 0
    length_error: int | np.ndarray = 0  # Beats too many, or if negative too few, in the frame.

    def __len__(self) -> int:
        return len(self.inputs if self.order is None else self.order)

    def __getitem__(self, part: slice) -> "Samples":
        def cut(value: int | np.ndarray) -> np.ndarray:
            return np.broadcast_to(value, len(self))[part]

        order = np.arange(*part.indices(len(self))) if self.order is None else self.order[part]
        learn, rate, length_error = cut(self.learn), cut(self.rate), cut(self.length_error)
        return replace(self, order=order, learn=learn, rate=rate, length_error=length_error)


@dataclass(frozen=True)
class Load:
    """Write weights, seed and step through the host port."""

    state: State


@dataclass(frozen=True)
class ReadBack:
    """Read weights, seed and step through the host port."""


@dataclass(frozen=True)
class Interrupt:
    """Start on `samples`, and reset the core `after` clocks later.

    If any of them was to be learned from, the state from before them is then loaded again.
    """

    samples: Samples
    after: int


Action = Samples | Load | ReadBack | Interrupt


@dataclass(frozen=True, eq=False)
class Stalls:
    """On which clocks the bench holds back. Each pattern repeats."""

    source: np.ndarray  # No new beat or host request is offered.
    sink: np.ndarray  # `result_ready` is low.

    def __post_init__(self) -> None:
        if self.source.all() or self.sink.all():
            raise InputError("a stream that stalls on every clock never ends")

    @classmethod
    def random(cls, probability: float = 0.0, seed: int = 0) -> "Stalls":
        if not 0 <= probability <= MAX_STALL:
            raise InputError(f"a stall probability lies in 0 to {MAX_STALL}, not {probability}")
        return cls(*(np.random.default_rng(seed).random((2, _PATTERN_CLOCKS)) < probability))
