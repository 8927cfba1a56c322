"""Whether a recording's two outputs follow its two inputs when their common phase is turned."""

import math
from dataclasses import replace

import numpy as np

from gateprop.data import Examples
from gateprop.golden.learning.plan import Plan
from gateprop.golden.learning.turning import Plane, Turning
from gateprop.model import Model
from gateprop.training.cross_validation import trained_copy

_TRIAL_SAMPLES, _TRIAL_ROWS = 200_000, 25_000
_ROWS_TO_TURN = range(1000, 250_000)  # Fewer cannot tell, and more are not learned by heart.
_TURNS = range(1, 9)
_TOLERANCE = 1.025  # An image of the signal that is 16 dB below the error just passes.


def find_turning(model: Model, rows: Examples) -> Turning | None:
    """A copy of the model learns briefly. Held-out rows must then suit it as well when turned."""
    network, encoding = model.network, model.encoding
    is_two_pairs = network.signals == network.outputs == 2
    if not (network.linear and is_two_pairs) or encoding.levels or len(rows) not in _ROWS_TO_TURN:
        return None
    turning = Turning(
        _plane(rows.inputs[:, -2:], encoding.scale), _plane(rows.targets, encoding.target_scale)
    )
    count = min(len(rows), _TRIAL_ROWS)
    split = count * 3 // 4
    epochs = _TRIAL_SAMPLES // split
    brief = Plan(rate=model.plan.rate, decay=10 / epochs, epochs=epochs)
    learner = trained_copy(replace(model, plan=brief), rows.take(slice(split)))[0]
    held = rows.take(slice(split, count))

    def error(inputs: np.ndarray, targets: np.ndarray) -> float:
        """Not squared, or a few peaks would decide."""
        return float(np.abs(learner.predict(inputs)[1] - targets).mean())

    recorded = held.inputs, held.targets
    turned = np.mean([error(*turning.rows(network, *recorded, n)) for n in _TURNS])
    return turning if turned <= _TOLERANCE * error(*recorded) else None


def _plane(pairs: np.ndarray, scales: np.ndarray) -> Plane:
    """About the mean, so that an offset at either end stays where it is."""
    i, q = (round(math.fsum(column.tolist()) / len(column), 6) for column in pairs.T)
    return Plane((i, q), float(scales[0] / scales[1]))
