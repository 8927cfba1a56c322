"""Encoded rows: the inputs that a network takes, and the targets that it should give."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

BLOCK_TARGETS = 1 << 22  # Rows times outputs that may be held at once.


@dataclass(frozen=True, eq=False)
class Examples:
    """Where each row is one of many classes, only its index is kept, not a number a class."""

    inputs: np.ndarray  # (rows, inputs) float32, C-contiguous, scaled.
    stored_targets: np.ndarray  # As `targets`; or with `classes`, each row's class.
    classes: int = 0

    def __len__(self) -> int:
        return len(self.inputs)

    @property
    def outputs(self) -> int:
        return self.classes or self.stored_targets.shape[1]

    @property
    def class_indices(self) -> np.ndarray | None:
        """Each row's class, where every class has an output of its own."""
        return self.stored_targets if self.classes else None

    @cached_property
    def targets(self) -> np.ndarray:
        """(rows, outputs) float32: 0 or 1 for classes, else standardised."""
        if not self.classes:
            return self.stored_targets
        targets = np.zeros((len(self), self.classes), np.float32)
        targets[np.arange(len(self)), self.stored_targets] = 1
        return targets

    def take(self, indices: Sequence[int] | np.ndarray | slice) -> "Examples":
        rows = indices if isinstance(indices, slice | np.ndarray) else list(indices)
        inputs, targets = map(np.ascontiguousarray, (self.inputs[rows], self.stored_targets[rows]))
        return Examples(inputs, targets, self.classes)

    def blocks(self, order: np.ndarray | None = None) -> Iterator["Examples"]:
        """The rows, in `order` if given, in parts whose `targets` take little memory."""
        for part in row_blocks(len(self if order is None else order), self.outputs):
            yield self.take(part if order is None else order[part])


def row_blocks(rows: int, outputs: int) -> list[slice]:
    step = max(BLOCK_TARGETS // outputs, 1)
    return [slice(start, start + step) for start in range(0, rows, step)]
