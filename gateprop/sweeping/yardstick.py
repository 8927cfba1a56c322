"""How far a narrowed model's answers are from those of the model that it came from, in points."""

import numpy as np

from gateprop.model import Model

_VARIED_ROWS = 6000  # Half a point of these is 30 rows.
_MOST_VALUES = 1 << 21  # Rows times units.
_SWAPPED = 0.1  # The share of a varied row's cells that come from other rows.


class Yardstick:
    """For classes a point is 1% of the answers. For quantities it is 1% of `variance`."""

    def __init__(self, model: Model, rows: np.ndarray, variance: np.ndarray | None = None) -> None:
        self._rows, self._has_classes = rows, model.encoding.has_classes
        sums, outputs = model.evaluate(rows)
        self._answers = model.encoding.decode(sums, outputs) if self._has_classes else None
        self._values = self._compared(model, sums, outputs)
        self._variance = self._values.var(axis=0) if variance is None else variance
        self._variance = np.where(self._variance > 0, self._variance, 1)

    def measure(self, model: Model) -> tuple[float, float]:
        """The strain, which grows smoothly and so can rank small changes; and the loss."""
        sums, outputs = model.evaluate(self._rows)
        errors = self._compared(model, sums, outputs) - self._values
        strain = float(np.mean(np.square(errors).mean(axis=0) / self._variance))
        if self._answers is None:
            return strain, 100 * strain
        changed = model.encoding.decode(sums, outputs) != self._answers
        return strain, 100 * float(changed.reshape(len(changed), -1).any(axis=1).mean())

    def _compared(self, model: Model, sums: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        if not self._has_classes:
            return outputs
        rivals = model.encoding.task == "classify" and sums.shape[1] > 1
        return sums - sums.mean(axis=1, keepdims=True) if rivals else sums


def probing_rows(model: Model, inputs: np.ndarray) -> np.ndarray:
    """Rows for the search. A classifier gets varied copies of them too.

    A network is surer of the rows that it learned than of new ones, and a few hundred rows have too
    few near a boundary to count. Rows with some cells taken from other rows make up for both.
    """
    random = np.random.RandomState(0)
    count = min(_VARIED_ROWS, max(_MOST_VALUES // sum(model.network.shape), 2000))
    own = inputs[random.permutation(len(inputs))[:count]]
    if not model.encoding.has_classes:
        return own
    shape = count - min(len(own), count // 2), inputs.shape[1]
    others = np.take_along_axis(own, random.randint(len(own), size=shape), axis=0)
    varied = np.where(random.rand(*shape) < _SWAPPED, others, np.resize(own, shape))
    return np.vstack([own[: count // 2], varied])
