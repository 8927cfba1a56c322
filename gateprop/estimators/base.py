"""What the estimators share. All of their training is `gateprop.training`'s."""

# ruff: noqa: N803, N806 (scikit-learn calls the inputs X.)

import warnings
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

import gateprop
from gateprop.errors import InputError
from gateprop.estimators.warm_up import WarmUp
from gateprop.files import PathLike
from gateprop.model import MOST_SATURATED, Model, as_model
from gateprop.options import TrainOptions, only
from gateprop.training import Training, prepare, train_from
from gateprop.verdict import Outcome


class NetworkEstimator(BaseEstimator, ABC):
    """A subclass's parameters are `epochs` and options of `gateprop.train`."""

    epochs: int | None
    rate: float | None
    decay: float | None
    model_: Model
    _warm_up: WarmUp | None
    _fixed_options: ClassVar[dict[str, Any]] = {}

    if TYPE_CHECKING:  # `with_parameters` makes it.

        def __init__(self, *hidden: Any, **parameters: Any) -> None: ...

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.target_tags.multi_output = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def fit(self, X: Any, y: Any) -> Self:
        """Train a new network on all the rows."""
        self.__dict__.pop("model_", None)
        batch = self._inputs(X, reset=True), self._targets(y)
        self._warm_up = None
        training = train_from(
            prepare(batch, **self._options(batch[1], None)), self.epochs, compare_float=False
        )
        self._keep(training)
        if not training.converged:
            warnings.warn(f"training {training.outcome.value}", ConvergenceWarning, stacklevel=2)
        return self

    def _partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        first = not self.__sklearn_is_fitted__()
        batch = self._inputs(X, reset=first), self._targets(y)
        if first:
            self._warm_up = WarmUp(self._options(batch[1], classes))
        warm_up = self._warm_up.including(batch) if self._warm_up else None
        if warm_up and warm_up.needs_replay:
            training, warm_up = warm_up.replay()
        else:
            start = prepare(batch, self.model_, holdout=0, rate=self.rate, decay=self.decay)
            training = train_from(start, 1, compare_float=False)
        self._warm_up = warm_up if warm_up and not warm_up.is_over else None
        self._keep(training)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """What the hardware answers for each row."""
        return self._model.predict(self._inputs(X, reset=False))

    def verify(self, X: Any, y: Any, **options: Any) -> "gateprop.verification.Verification":
        """Let a copy go on learning in simulated hardware; the options are `gateprop.verify`'s."""
        model = self._model
        batch = self._inputs(X, reset=False), self._targets(y)
        options.setdefault("holdout", 0)
        return gateprop.verify(model, batch, **options)

    def export(self, output: PathLike, **options: Any) -> "gateprop.api.export.Export":
        """Write the Verilog and its bundle; the options are `gateprop.export`'s."""
        return gateprop.export(self._model, output, **options)

    def synth(self, *arguments: Any, **options: Any) -> Any:
        """Synthesise, place and route; the arguments are `gateprop.synth`'s after the model."""
        return gateprop.synth(self._model, *arguments, **options)

    def save(self, path: PathLike) -> None:
        """Write the model file that the command line takes."""
        self._model.save(path)

    @classmethod
    def from_model(cls, model: Model | PathLike) -> Self:
        """An estimator that predicts with a saved or imported model, and goes on from it.

        Its parameters are the defaults: they matter only if `fit` starts again.
        """
        estimator = cls()
        estimator.model_ = model = as_model(model)
        estimator._warm_up = None
        estimator.notes_ = ()
        if not estimator._suits(model):
            kind = "perceptron" if model.network.is_perceptron else "backpropagation network"
            raise InputError(f"a {kind} made to {model.encoding.task} is no {cls.__name__}")
        return estimator

    @property
    def coefs_(self) -> list[np.ndarray]:
        """Per layer, the weights as (inputs, neurons). The first layer's inputs are scaled."""
        return [matrix[1:] for matrix in self._model.real_weights]

    @property
    def intercepts_(self) -> list[np.ndarray]:
        return [matrix[0] for matrix in self._model.real_weights]

    @property
    def loss_curve_(self) -> list[float]:
        """Per epoch, the mean over rows of the summed squared errors."""
        return [epoch.error for epoch in self._model.history]

    @property
    def n_iter_(self) -> int:
        """Epochs so far."""
        return len(self._model.history)

    @property
    def _model(self) -> Model:
        check_is_fitted(self)
        return self.model_

    @abstractmethod
    def _suits(self, model: Model) -> bool:
        """Whether `model` is of this estimator's kind."""

    @abstractmethod
    def _target_options(self, y: np.ndarray, classes: Any) -> dict[str, Any]:
        """What the data layer has to be told about the targets."""

    def _targets(self, y: Any) -> np.ndarray:
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        return y

    def _options(self, y: np.ndarray, classes: Any) -> dict[str, Any]:
        chosen = only(TrainOptions, self.get_params()) | self._fixed_options
        return chosen | self._target_options(y, classes) | {"holdout": 0}

    def _inputs(self, X: Any, *, reset: bool) -> Any:
        """A DataFrame stays one, since its columns may hold text."""
        is_frame = hasattr(X, "columns")
        if not reset and not hasattr(self, "n_features_in_"):
            return X  # A loaded model finds its own columns.
        X = validate_data(
            self,
            X,
            reset=reset,
            skip_check_array=is_frame,
            **{} if is_frame else {"accept_sparse": "csr", "ensure_all_finite": False},
        )
        return X.toarray() if sparse.issparse(X) else X

    def _sums(self, X: Any) -> np.ndarray:
        model = self._model
        return model.evaluate(model.read_inputs(self._inputs(X, reset=False)))[0]

    def _keep(self, training: Training) -> None:
        self.model_ = training.model
        self.outcome_: Outcome = training.outcome
        self.notes_: tuple[str, ...] = training.dataset.notes
        share = training.saturated_inputs / training.dataset.train.inputs.size
        if share > MOST_SATURATED and self._warm_up is None:  # A warm-up will scale them anew.
            warnings.warn(
                "inputs saturated: this batch lies far outside the rows that set the scaling",
                stacklevel=4,
            )
