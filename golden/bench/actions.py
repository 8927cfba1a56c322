"""What a test bench does to a core, as a sequence of actions."""

import enum
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from gateprop.errors import InputError
from gateprop.golden.network.state import State

MAX_STALL = 0.99
_PATTERN_CLOCKS = 65_521  # Prime, so that the pattern never falls into step with the samples.


class TargetSource(enum.IntEnum):
    """Where the targets of a sample that is learned from come from. 3 counts as `DECIDED` too."""

    IN_FRAME = 0
    LATER = 1
    DECIDED = 2


@dataclass(frozen=True, eq=False)
class Samples:
    """Stream rows of `inputs` in; with `learn`, their `targets` are learned.

    Both are what the ports carry: a value for each signal, and one for each output. The fields
    after `order` hold for all samples, or are arrays like `order`.
    """

    inputs: np.ndarray
    targets: np.ndarray | None = None
    order: np.ndarray | None = None  # Rows to send. By default, each in turn.
    learn: bool | np.ndarray = False
    rate: int | np.ndarray = 0
    length_error: int | np.ndarray = 0  # Beats too many, or if negative too few, in the frame.
    source: int | np.ndarray = TargetSource.IN_FRAME
    late: int | np.ndarray = 0  # Clocks from offering a sample until offering its late targets.
    skip: int | np.ndarray = 0  # Which late beat, counted from 1, carries `target_skip`. 0: none.

    def __len__(self) -> int:
        return len(self.inputs if self.order is None else self.order)

    def __getitem__(self, part: slice) -> "Samples":
        return self.take(np.arange(*part.indices(len(self))))

    def take(self, places: np.ndarray) -> "Samples":
        """The samples at `places`, with an array in every field."""

        def cut(value: int | np.ndarray) -> np.ndarray:
            return value[places] if isinstance(value, np.ndarray) else np.full(len(places), value)

        order = places if self.order is None else self.order[places]
        return replace(self, order=order, **{name: cut(getattr(self, name)) for name in _EACH})


_EACH = ("learn", "rate", "length_error", "source", "late", "skip")


@dataclass(frozen=True)
class Load:
    """Write weights, seed and step through the host port."""

    state: State


@dataclass(frozen=True)
class ReadBack:
    """Read weights, seed and step through the host port."""


@dataclass(frozen=True)
class Settle:
    """Land the updates that still wait, as any host request does: here, by reading the step."""


@dataclass(frozen=True)
class Interrupt:
    """Start on `samples`, and reset the core `after` clocks later.

    If any of them was to be learned from, the state from before them is then loaded again.
    """

    samples: Samples
    after: int


Action = Samples | Load | ReadBack | Settle | Interrupt


@dataclass(frozen=True, eq=False)
class Stalls:
    """On which clocks the bench holds back. Each pattern repeats."""

    source: np.ndarray  # No new beat or host request is offered.
    sink: np.ndarray  # `result_ready` is low.
    target: np.ndarray = field(default_factory=lambda: np.zeros(1, bool))  # No new late beat.

    def __post_init__(self) -> None:
        if self.worst_share == 1:
            raise InputError("a stream that stalls on every clock never ends")

    @cached_property
    def worst_share(self) -> float:
        """Of the clocks, those on which the slowest stream stalls."""
        return float(max(self.source.mean(), self.sink.mean(), self.target.mean()))

    @classmethod
    def none(cls) -> "Stalls":
        return cls(*np.zeros((2, 1), bool))

    @classmethod
    def random(cls, probability: float = 0.0, seed: int = 0) -> "Stalls":
        check_stall(probability)
        return cls(*(np.random.default_rng(seed).random((3, _PATTERN_CLOCKS)) < probability))


def check_stall(probability: float) -> None:
    if not 0 <= probability <= MAX_STALL:
        raise InputError(f"a stall probability lies in 0 to {MAX_STALL}, not {probability}")
