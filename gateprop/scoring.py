"""How well a network does on rows whose answers are known."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gateprop.data import Encoding, Examples
from gateprop.golden.learning.epochs import rows_right


@dataclass(frozen=True)
class Score:
    """`accuracy` for classes; the others for regression, as means over the targets."""

    accuracy: float | None = None
    rmse: float | None = None  # In the user's units.
    r2: float | None = None

    def measures(self) -> dict[str, float]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def __str__(self) -> str:
        if self.accuracy is not None:
            return f"{self.accuracy:.2%}"
        return f"RMSE {self.rmse:.4g}" + ("" if self.r2 is None else f" (R2 {self.r2:.4f})")


def score(
    encoding: Encoding,
    rows: Examples,
    evaluate: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]],
) -> Score | None:
    """`evaluate` gives the last layer's sums and outputs. No rows have no score."""
    if not len(rows):
        return None
    if encoding.task != "regress":
        one_hot = encoding.task == "classify" and encoding.outputs > 1
        right = sum(
            int(rows_right(evaluate(block.inputs)[0], block.targets, one_hot=one_hot).sum())
            for block in rows.blocks()
        )
        return Score(accuracy=right / len(rows))
    outputs = evaluate(rows.inputs)[1]
    with np.errstate(all="ignore"):  # A float network can diverge, and a target can be constant.
        squared = np.square(outputs - rows.targets).mean(axis=0)
        rmse = np.mean(np.sqrt(squared) / np.abs(encoding.target_scale))
        r2 = np.mean(1 - squared / rows.targets.var(axis=0, dtype=np.float64))
    if not np.isfinite(rmse):
        return None
    return Score(rmse=float(rmse), r2=float(r2) if np.isfinite(r2) else None)
