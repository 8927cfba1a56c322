"""How well a network does on rows whose answers are known."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from gateprop.data import Encoding, Examples
from gateprop.golden.learning.epochs import rows_right


@dataclass(frozen=True)
class Score:
    """`accuracy` for classes; the others for regression, as means over the targets."""

    accuracy: float | None = None
    rmse: float | None = None  # In the user's units.
    r2: float | None = None
    nmse_db: float | None = None  # Of signals: the errors' power over the targets'.
    error_rate: float | None = None  # Of targets that keep to levels: how many were misjudged.

    def measures(self) -> dict[str, float]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def __str__(self) -> str:
        if self.accuracy is not None:
            return f"{self.accuracy:.2%}"
        if self.error_rate is not None:
            return f"{self.error_rate:.2%} of symbols wrong (NMSE {self.nmse_db:.1f} dB)"
        if self.nmse_db is not None:
            return f"NMSE {self.nmse_db:.1f} dB"
        return f"RMSE {self.rmse:.4g}" + ("" if self.r2 is None else f" (R2 {self.r2:.4f})")


def score(
    encoding: Encoding,
    rows: Examples,
    evaluate: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]],
) -> Score | None:
    """`evaluate` gives the last layer's sums and outputs. No rows have no score."""
    if not len(rows):
        return None
    if encoding.has_classes:
        one_hot = encoding.task == "classify" and encoding.outputs > 1
        right = sum(
            int(rows_right(evaluate(block.inputs)[0], block.targets, one_hot=one_hot).sum())
            for block in rows.blocks()
        )
        return Score(accuracy=right / len(rows))
    with np.errstate(all="ignore"):  # A float network can diverge, and a target can be constant.
        outputs = evaluate(rows.inputs)[1]
        squared = np.square(outputs - rows.targets).mean(axis=0)
        rmse = np.mean(np.sqrt(squared) / np.abs(output_scales(encoding)))
        r2 = np.mean(1 - squared / rows.targets.var(axis=0, dtype=np.float64))
    if not np.isfinite(rmse):
        return None
    found = Score(rmse=float(rmse), r2=float(r2) if np.isfinite(r2) else None)
    if encoding.signal:
        errors, targets = powers(encoding, outputs - rows.targets), powers(encoding, rows.targets)
        found = replace(found, nmse_db=decibels(errors.sum(), targets.sum()))
    if encoding.levels:
        wrong = level_places(encoding, outputs) != level_places(encoding, rows.targets)
        found = replace(found, error_rate=float(wrong.any(axis=1).mean()))
    return found


def output_scales(encoding: Encoding) -> np.ndarray:
    """What each output is in the user's units divided by. A score is in the network's own."""
    return encoding.target_scale if encoding.task == "regress" else np.ones(encoding.outputs)


def powers(encoding: Encoding, values: np.ndarray) -> np.ndarray:
    """Each row's summed squares, in the user's units."""
    return np.square(values, dtype=np.float64) @ output_scales(encoding) ** -2.0


def decibels(power: float, reference: float) -> float:
    """Held within +-300, so that silence and divergence still give numbers."""
    ratio = np.nan_to_num(power, nan=np.inf) / max(reference, 1e-300)
    return float(10 * np.log10(np.clip(ratio, 1e-30, 1e30)))


def level_places(encoding: Encoding, values: np.ndarray) -> np.ndarray:
    """For scaled outputs or targets, the place of the nearest level."""
    levels = encoding.scaled_levels
    places = np.zeros(values.shape, np.int8)
    for threshold in (levels[1:] + levels[:-1]) / 2:  # So few are quicker than a search.
        places += values >= threshold
    return places
