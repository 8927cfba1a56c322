"""How wrong each learner was along a recording, in the user's terms."""

import numpy as np

from gateprop.adapting.running_sums import RunningSums
from gateprop.data import Encoding
from gateprop.golden.learning.epochs import rows_right
from gateprop.model import Model
from gateprop.scoring import decibels, level_places, powers

FIXED, FLOAT, FROZEN, LMS = "fixed", "float", "frozen", "lms"
TITLES = {FIXED: "fixed point", FLOAT: "float", FROZEN: "frozen", LMS: "LMS"}
_MOST_KINDS = 16  # Of decisions that are counted apart. Further classes share their counts.

Answers = tuple[np.ndarray, np.ndarray]  # The last layer's sums and outputs, as real numbers.


class RunningError:
    """An error rate for classes and levels, and otherwise the errors' power in dB.

    Without `has_targets`, it is the power of the distance to each learner's own decisions.
    """

    def __init__(self, model: Model, *, has_targets: bool) -> None:
        self.model, self.has_targets = model, has_targets
        self.sums = RunningSums()
        self.learners: tuple[str, ...] = ()
        encoding = model.encoding
        self.decides = encoding.has_classes or bool(encoding.levels)
        self.is_rate = self.decides and has_targets

    @property
    def measure(self) -> str:
        """Its key in JSON."""
        return "error_rate" if self.is_rate else "nmse_db"

    @property
    def title(self) -> str:
        if self.is_rate:
            return "Error rate"
        return "Error power" if self.has_targets else "Distance to own decisions"

    def add(
        self, answers: dict[str, Answers], targets: np.ndarray, counted: np.ndarray, overshoots: int
    ) -> None:
        """`targets` are as the outputs should give them. Only the `counted` rows are judged.

        `overshoots` is how many deltas saturated in all of these rows.
        """
        encoding = self.model.encoding
        values = {"rows": counted, "overshoots": np.full(len(counted), overshoots / len(counted))}
        self.learners = tuple(answers)
        for name, (sums, outputs) in answers.items():
            with np.errstate(all="ignore"):  # A float network can diverge.
                values |= self._judge(name, sums, outputs, targets)
            if self.decides and name in (FIXED, FROZEN):
                values |= _kinds(name, _decisions(encoding, sums, outputs))
        if self.is_rate:
            values |= _kinds("target", _decisions(encoding, targets - self._middle, targets))
        if self.model.fault_score:
            scores = np.square(answers[FIXED][1] - targets).sum(axis=1)
            values["faults"] = scores > self.model.fault_score
        if not counted.all():
            values = {name: np.where(counted, each, 0) for name, each in values.items()}
        self.sums.add(len(counted), values)

    def of(self, learner: str, part: range) -> float | None:
        """The error over `part`, if any of its rows was judged."""
        total, rows = self.sums.total(learner, part), self.sums.total("rows", part)
        if not rows:
            return None
        if self.is_rate:
            return total / rows
        return decibels(total, self.sums.total(f"{learner} reference", part))

    def share(self, name: str, part: range) -> float:
        """Of the judged rows in `part`, those that were counted under `name`."""
        return self.sums.total(name, part) / max(self.sums.total("rows", part), 1)

    def decision_shares(self, whose: str, part: range) -> np.ndarray:
        """How often a learner, or the "target", chose each level or class."""
        names = (f"{whose} {kind}" for kind in range(_MOST_KINDS))
        return np.array([self.share(name, part) if name in self.sums else 0 for name in names])

    def shown(self, error: float | None) -> str:
        if error is None:
            return "-"
        return f"{error:.2%}" if self.is_rate else f"{error:.1f} dB"

    @property
    def _middle(self) -> float:
        return (self.model.network.layers[-1].activation.low + 1) / 2

    def _judge(
        self, name: str, sums: np.ndarray, outputs: np.ndarray, targets: np.ndarray
    ) -> dict[str, np.ndarray]:
        encoding = self.model.encoding
        one_hot = encoding.task == "classify" and encoding.outputs > 1
        if self.is_rate and encoding.levels:
            wrong = level_places(encoding, outputs) != level_places(encoding, targets)
            return {name: wrong.any(axis=1)}
        if self.is_rate:
            return {name: ~rows_right(sums, targets, one_hot=one_hot)}
        if not self.has_targets and encoding.levels:
            targets = encoding.scaled_levels[level_places(encoding, outputs)]
        elif not self.has_targets:
            chosen = sums == sums.max(axis=1, keepdims=True) if one_hot else sums >= 0
            targets = self.model.targets_for(chosen.astype(np.float64))
        errors, reference = powers(encoding, outputs - targets), powers(encoding, targets)
        return {name: np.nan_to_num(errors, nan=1e30, posinf=1e30), f"{name} reference": reference}


def _decisions(encoding: Encoding, sums: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """Each row's level or class. Of several targets, the first one's."""
    if encoding.levels:
        return level_places(encoding, outputs[:, 0])
    if encoding.task == "classify" and encoding.outputs > 1:
        return sums.argmax(axis=1) % _MOST_KINDS
    return (sums[:, 0] >= 0).astype(int)


def _kinds(whose: str, decisions: np.ndarray) -> dict[str, np.ndarray]:
    return {f"{whose} {kind}": decisions == kind for kind in range(decisions.max() + 1)}
