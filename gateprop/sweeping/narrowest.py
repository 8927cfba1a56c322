"""The narrowest formats that keep a trained network's answers, judged on rows held out."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gateprop.data import Examples
from gateprop.errors import InputError
from gateprop.model import Model
from gateprop.progress import Progress
from gateprop.scoring import Score, score
from gateprop.sweeping.narrowing import Narrowing, cost
from gateprop.sweeping.yardstick import Yardstick, probing_rows

_FEWEST_ROWS = 10
# Answers change at boundaries, where many were wrong before, so accuracy falls by less than that.
_CHANGES_PER_LOSS = 1.5
_ROUNDING_ERROR = 1e-9  # So that a loss of exactly the limit is within it.


@dataclass(frozen=True)
class Verdict:
    """How a narrowed model did on some rows. Scores need targets."""

    rows: int
    loss: float  # In points.
    before: Score | None = None
    after: Score | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Narrowed:
    model: Model
    start: Model  # What it was narrowed from.
    verdict: Verdict
    max_loss: float
    notes: tuple[str, ...] = ()

    @property
    def cost(self) -> int:
        return cost(self.model)

    @property
    def start_cost(self) -> int:
        return cost(self.start)

    @property
    def zero_shares(self) -> list[float]:
        """For each layer, the share of its weights that are zero, biases aside."""
        return [float(np.mean(raw[1:] == 0)) for raw in self.model.state.weights]

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        verdict = self.verdict
        sweep = {"max_loss": self.max_loss, "loss": verdict.loss, "rows": verdict.rows}
        sweep |= {"cost": self.cost, "start_cost": self.start_cost}
        summary: dict[str, Any] = {
            "network": self.model.formats_summary(),
            "sweep": sweep | {"zero_shares": self.zero_shares},
        }
        for name, result in (("fixed", verdict.after), ("start", verdict.before)):
            for measure, value in result.measures().items() if result else ():
                summary.setdefault(measure, {})[name] = value
        return summary


def narrowest(
    start: Model, chosen_on: Examples, held_out: Examples, max_loss: float, progress: Progress
) -> Narrowed:
    """The last model of the search that also keeps within `max_loss` on the rows held out."""
    if len(chosen_on) < min(_FEWEST_ROWS, 2**start.network.inputs):
        raise InputError(f"a sweep needs {_FEWEST_ROWS} rows to search on, not {len(chosen_on)}")
    rows = probing_rows(start, chosen_on.inputs)
    yardstick = Yardstick(start, rows, _own_errors(start, chosen_on))
    best, allowed = start, max_loss
    can_tell = len(held_out) * max_loss >= 100  # The loss allowed is one of these rows or more.
    if held_out.outputs and start.encoding.has_classes and can_tell:
        allowed *= _CHANGES_PER_LOSS
    for count, model in enumerate(Narrowing(start, rows, yardstick).steps(allowed)):
        progress("narrowing", count, None)
        if judge(start, model, held_out).loss <= max_loss + _ROUNDING_ERROR:
            best = model
    return Narrowed(
        model=best, start=start, verdict=judge(start, best, held_out), max_loss=max_loss
    )


def judge(start: Model, model: Model, rows: Examples) -> Verdict:
    """By the targets, if the rows have any, and else by the answers of `start`."""
    if not rows.outputs:
        return Verdict(len(rows), Yardstick(start, rows.inputs).measure(model)[1])
    before, after = (score(each.encoding, rows, each.evaluate) for each in (start, model))
    assert before and after
    if before.accuracy is not None and after.accuracy is not None:
        loss = before.accuracy - after.accuracy
    else:
        first, second = (_squared_errors(each, rows) for each in (start, model))
        scale = _own_errors(start, rows)
        scale = rows.targets.var(axis=0) if scale is None else scale
        loss = float(np.mean((second - first) / np.where(scale > 0, scale, 1)))
    return Verdict(len(rows), 100 * loss, before, after)


def _own_errors(model: Model, rows: Examples) -> np.ndarray | None:
    """What a signal's loss is a share of: its error is often a tiny part of its variance."""
    if not rows.outputs or model.encoding.has_classes or not model.encoding.signal:
        return None
    return _squared_errors(model, rows)


def _squared_errors(model: Model, rows: Examples) -> np.ndarray:
    return np.square(model.evaluate(rows.inputs)[1] - rows.targets).mean(axis=0)
