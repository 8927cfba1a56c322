"""How the formats that were trained with compare with float."""

import csv
import io
from dataclasses import asdict, dataclass
from typing import Any

from gateprop.data import Dataset
from gateprop.sweeping.trials import Point

_ROUNDING_ERROR = 1e-9  # So that a loss of exactly the limit is within it.


@dataclass(frozen=True, eq=False, kw_only=True)
class Comparison:
    dataset: Dataset
    points: tuple[Point, ...]  # By rising memory.
    float_score: float
    max_loss: float  # In points, which are hundredths of a score.

    @property
    def measure(self) -> str:
        return "R2" if self.dataset.encoding.task == "regress" else "accuracy"

    @property
    def seeds(self) -> int:
        return len(self.points[0].scores)

    @property
    def recommended(self) -> Point | None:
        """The least memory within the loss; of equals, the best score."""
        good = [point for point in self.points if self.is_within(point)]
        return min(good, key=lambda point: (point.memory_bits, -point.score), default=None)

    def loss(self, point: Point) -> float:
        """Points below float."""
        return 100 * (self.float_score - point.score)

    def is_within(self, point: Point) -> bool:
        return self.loss(point) <= self.max_loss + _ROUNDING_ERROR

    def summary(self) -> dict[str, Any]:
        best = self.recommended
        return {
            "measure": self.measure.lower(),
            "seeds": self.seeds,
            "float": self.float_score,
            "max_loss": self.max_loss,
            "recommended": self._record(best) if best else None,
            "points": [self._record(point) for point in self.points],
        }

    def to_csv(self) -> str:
        records = [self._record(point) for point in self.points]
        text = io.StringIO()
        writer = csv.DictWriter(text, records[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(records)
        return text.getvalue()

    def _record(self, point: Point) -> dict[str, Any]:
        return asdict(point.candidate) | {
            "memory_bits": point.memory_bits,
            "score": point.score,
            "lowest": min(point.scores),
            "highest": max(point.scores),
            "loss": self.loss(point),
        }
