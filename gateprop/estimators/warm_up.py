"""The start of a stream of small batches.

Scaling and number formats come from the training rows, and a first batch of three rows would set
them badly for good. So the first batches are kept, and each time that their rows have doubled,
the network is designed anew from all of them and learns them again in their order.
"""

import copy
import hashlib
import sys
import warnings
from dataclasses import dataclass, field, replace
from typing import Any

import joblib
import numpy as np

from gateprop.errors import DataWarning
from gateprop.estimators.stepwise import Stepwise
from gateprop.estimators.weighting import Batch
from gateprop.training import prepare

ENOUGH_ROWS = 256
_MOST_CALLS = 1024  # A batch that is repeated this often is all the data that there is.


@dataclass(frozen=True, eq=False)
class WarmUp:
    options: dict[str, Any]  # Of `prepare`.
    batches: dict[str, Batch] = field(default_factory=dict)  # By their hash: repeats add no rows.
    calls: tuple[str, ...] = ()
    rows: int = 0
    designed_from: int = 0  # How many rows.

    @property
    def needs_replay(self) -> bool:
        return self.rows >= min(2 * self.designed_from, ENOUGH_ROWS)

    @property
    def is_over(self) -> bool:
        return self.designed_from >= ENOUGH_ROWS or len(self.calls) >= _MOST_CALLS

    def including(self, batch: Batch) -> "WarmUp":
        key = _hash(batch)
        if key in self.batches:
            return replace(self, calls=(*self.calls, key))
        # A caller may fill one buffer again and again.
        batches = self.batches | {key: Batch(*map(copy.deepcopy, batch))}
        rows = self.rows + len(batch.targets)
        return replace(self, batches=batches, calls=(*self.calls, key), rows=rows)

    def replay(self) -> tuple[Stepwise, "WarmUp"]:
        """A network that is designed from all the rows so far, and has learned from each call."""
        batches = self.batches
        # A stream brings new rows, which do not overfit as one batch that is repeated can.
        start = prepare(_joined(list(batches.values())), rehearse=len(batches) == 1, **self.options)
        model, plan, parts = start.model, start.model.plan, len(batches)
        if plan.decay_epochs:
            # The rate falls with each call, and a call is only a part of a pass over these rows.
            plan = replace(plan, decay=plan.decay / parts, decay_epochs=plan.decay_epochs * parts)
        steps = Stepwise(replace(model, plan=plan))
        with warnings.catch_warnings(action="ignore", category=DataWarning):  # `prepare` said all.
            for key in self.calls:
                steps.learn(batches[key])
        steps.notes = start.dataset.notes
        return steps, replace(self, designed_from=self.rows)


def _hash(batch: Batch) -> str:
    parts = [part for part in batch if part is not None]
    if all(isinstance(part, np.ndarray) and not part.dtype.hasobject for part in parts):
        return hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()
    return joblib.hash(parts)  # It takes anything, but ten times as long.


def _joined(batches: list[Batch]) -> tuple[Any, np.ndarray]:
    inputs, targets, _ = zip(*batches, strict=True)
    if isinstance(inputs[0], np.ndarray):
        return np.concatenate(inputs), np.concatenate(targets)
    library = sys.modules[type(inputs[0]).__module__.partition(".")[0]]  # pandas or polars.
    return library.concat(list(inputs)), np.concatenate(targets)
