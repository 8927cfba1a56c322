"""Learning in steps. The learner lives on between batches, so that one row takes microseconds."""

from dataclasses import replace
from typing import Any

import numpy as np

from gateprop.data import Encoding, Examples
from gateprop.data.limits import MAX_MAGNITUDE
from gateprop.estimators.weighting import Batch
from gateprop.golden.learning.epochs import Fit, fit
from gateprop.golden.network.learner import FixedLearner, Pass
from gateprop.golden.network.workspace import WEIGHT
from gateprop.model import Model
from gateprop.training import as_dataset, with_fit
from gateprop.training.learner_rows import TrainingRows
from gateprop.training.verdict import Outcome, Run, judge

_FEW_ROWS = 8  # Too few for any target to stand out as wild.


class Stepwise:
    """A model that goes on learning, an epoch for each batch."""

    def __init__(
        self, model: Model, outcome: Outcome | None = None, notes: tuple[str, ...] = ()
    ) -> None:
        self.notes = notes
        self._model, self._outcome = model, outcome
        self._learner: FixedLearner | None = None
        # What has been learned since `_model` was made.
        self._passes: list[Pass] = []
        self._best = self._before = model.state.weights
        self._rows: Examples | None = None
        labels = model.encoding.labels if model.encoding.task == "classify" else ()
        self._class_of = {label: index for index, label in enumerate(labels)}

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle leaves out the learner, whose arrays must stay writable."""
        return Stepwise, (self.model, self.outcome, self.notes)

    @property
    def model(self) -> Model:
        if self._passes and self._learner:
            history = (*self._model.history, *self._passes)
            model = replace(self._model, plan=self._model.plan.ending_at(len(history)))
            self._model = with_fit(model, Fit(history, self._best), self._learner.state)
            self._passes = []
        return self._model

    @property
    def encoding(self) -> Encoding:
        return self._model.encoding

    @property
    def outcome(self) -> Outcome | None:
        if self._outcome is None and self._learner and self._rows is not None:
            run = Run(
                model=self.model,
                rows=self._rows,
                first_epoch=len(self.model.history) - 1,
                before_last_epoch=self._before,
                weights_saturated=bool(self._learner.saturations[:, WEIGHT].any()),
            )
            self._outcome = judge(run)
        return self._outcome

    def learn(self, batch: Batch) -> float:
        """One pass over the batch. Returns the share of its inputs that saturated."""
        model, shares = self._model, batch.rate_shares
        notes: tuple[str, ...] = ()
        rows = self.quickly_read(batch.inputs, batch.targets)
        if rows is None:
            dataset = as_dataset(batch[:2], encoding=model.encoding, holdout=0)
            rows, notes = dataset.train, dataset.notes
            shares = None if shares is None else shares[dataset.train_rows]
        return self.learn_rows(rows, shares, notes)

    def learn_rows(
        self, rows: Examples, shares: np.ndarray | None = None, notes: tuple[str, ...] = ()
    ) -> float:
        model = self._model
        learner = self._learner = self._learner or FixedLearner(model.network, model.latest_state)
        epoch, learner.saturated_inputs = len(model.history) + len(self._passes), 0
        done = fit(
            learner,
            TrainingRows(model, rows, learner, shares),
            model.plan.ending_at(epoch + 1),
            model.state.seed,
            epochs=1,
            earlier=Fit((), self._best),
            first_epoch=epoch,
        )
        self._passes += done.history
        self._before, self._best = self._best, done.weights
        self._rows, self._outcome, self.notes = rows, None, notes
        return learner.saturated_inputs / rows.inputs.size

    def quickly_read(self, inputs: Any, targets: Any) -> Examples | None:
        """A few plain rows with valid targets. `None` leaves them to `gateprop.data`."""
        matrix = self._model.plain_matrix(inputs)
        if matrix is None or len(matrix) > _FEW_ROWS or not isinstance(targets, list | np.ndarray):
            return None
        scaled, unusual = self._model.plain_rows.scaled(matrix, strays=True)
        try:
            return None if unusual.any() else self._examples(scaled, targets)
        except (KeyError, TypeError, ValueError):
            return None

    def _examples(self, inputs: np.ndarray, targets: list | np.ndarray) -> Examples | None:
        encoding, rows = self._model.encoding, len(inputs)
        if len(targets) != rows:
            return None
        if encoding.task == "regress":
            values = np.array(targets, np.float64).reshape(rows, encoding.outputs)
            if not np.abs(values).max() < MAX_MAGNITUDE:
                return None
            return Examples(inputs, encoding.scaled_targets(values))
        classes = np.array([self._class_of[label] for label in targets], np.int32)
        if encoding.outputs == 1:
            return Examples(inputs, classes[:, None].astype(np.float32))
        return Examples(inputs, classes, encoding.outputs)
