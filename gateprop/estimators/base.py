"""What the estimators share. All of their training is `gateprop.training`'s."""

# ruff: noqa: N803, N806 (scikit-learn calls the inputs X.)

import warnings
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

import gateprop
from gateprop.adapting.loop_health import Health
from gateprop.errors import InputError
from gateprop.estimators.stepwise import Stepwise
from gateprop.estimators.warm_up import WarmUp
from gateprop.estimators.weighting import Batch, weighted
from gateprop.files import PathLike
from gateprop.model import MOST_SATURATED, Model, as_model
from gateprop.options import TrainOptions, only
from gateprop.training import prepare, train_from
from gateprop.training.verdict import Outcome


class NetworkEstimator(BaseEstimator, ABC):
    """A subclass's parameters are `epochs`, `random_state` and options of `gateprop.train`."""

    epochs: int | None
    rate: float | None
    decay: float | None
    random_state: Any
    _steps: Stepwise
    _steps_options: tuple[Any, Any] | None  # The rate and decay that `_steps` was made with.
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
        return hasattr(self, "_steps")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train a new network on all the rows."""
        self.__dict__.pop("_steps", None)
        X, y = self._inputs(X, reset=True), self._targets(y)
        batch = weighted(X, y, sample_weight, relative=True)
        start = prepare(batch[:2], **self._options(y, None))
        if batch.rate_shares is not None:
            start = replace(start, rate_shares=batch.rate_shares[start.dataset.train_rows])
        training = train_from(start, self.epochs, compare_float=False)
        self._go_on_from(Stepwise(training.model, training.outcome, start.dataset.notes))
        if not training.converged:
            warnings.warn(f"training {training.outcome.value}", ConvergenceWarning, stacklevel=2)
        return self

    def _partial_fit(self, X: Any, y: Any, sample_weight: Any, classes: Any = None) -> Self:
        first = not self.__sklearn_is_fitted__()
        # scikit-learn's checks take longer than learning a row. Plain rows pass them all.
        plain = None if first or not self._is_as_fitted(X) else self._steps.quickly_read(X, y)
        if plain is None:
            X, y = self._inputs(X, reset=first), self._targets(y)
        batch = weighted(X, np.asarray(y), sample_weight, relative=False)
        warm_up = WarmUp(self._options(y, classes)) if first else self._warm_up
        warm_up = warm_up.including(batch) if warm_up else None
        if warm_up and warm_up.needs_replay:
            self._go_on_from(*warm_up.replay())
        else:
            self._take_new_rate(batch)
            if plain is not None and sample_weight is None:
                saturated = self._steps.learn_rows(plain)
            else:
                saturated = self._steps.learn(batch)
            if saturated > MOST_SATURATED and not warm_up:  # A warm-up will scale them anew.
                warnings.warn(
                    "inputs saturated: this batch lies far outside the rows that set the scaling",
                    stacklevel=3,
                )
            self._warm_up = warm_up
        if self._warm_up and self._warm_up.is_over:
            self._warm_up = None
        return self

    def _go_on_from(self, steps: Stepwise, warm_up: WarmUp | None = None) -> None:
        self._steps, self._warm_up = steps, warm_up
        self._steps_options = self.rate, self.decay

    def _take_new_rate(self, batch: Batch) -> None:
        """As a resumed run would, if `set_params` has changed it or the model was loaded."""
        if self._steps_options != (self.rate, self.decay):
            with warnings.catch_warnings(action="ignore"):  # Learning reads the batch again.
                start = prepare(batch[:2], self.model_, holdout=0, rate=self.rate, decay=self.decay)
            self._go_on_from(Stepwise(start.model), self._warm_up)

    def predict(self, X: Any) -> np.ndarray:
        """What the hardware answers for each row."""
        return self.model_.predict(self._inputs(X, reset=False))

    def adapt(self, X: Any, y: Any = None, **options: Any) -> np.ndarray:
        """Answer each row in turn and then learn from it. Returns the answers.

        The options are `gateprop.adapt`'s, and `adaptation_` is its result.
        """
        X, answers = self._inputs(X, reset=False), list[np.ndarray]()
        options = {"check": False, "compare": False} | options
        data = X if y is None else (X, np.asarray(y))
        self.adaptation_ = gateprop.adapt(self.model_, data, answers=answers.append, **options)
        self._go_on_from(Stepwise(self.adaptation_.model, notes=self.adaptation_.notes))
        if self.adaptation_.health is not Health.TRACKING:
            warnings.warn(self.adaptation_.outcome, ConvergenceWarning, stacklevel=2)
        return np.concatenate(answers)

    def verify(self, X: Any, y: Any, **options: Any) -> "gateprop.verification.Verification":
        """Let a copy go on learning in simulated hardware; the options are `gateprop.verify`'s."""
        model = self.model_
        batch = self._inputs(X, reset=False), self._targets(y)
        options.setdefault("holdout", 0)
        return gateprop.verify(model, batch, **options)

    def export(self, output: PathLike, **options: Any) -> "gateprop.api.export.Export":
        """Write the Verilog and its bundle; the options are `gateprop.export`'s."""
        return gateprop.export(self.model_, output, **options)

    def synth(self, *arguments: Any, **options: Any) -> Any:
        """Synthesise, place and route; the arguments are `gateprop.synth`'s after the model."""
        return gateprop.synth(self.model_, *arguments, **options)

    def save(self, path: PathLike) -> None:
        """Write the model file that the command line takes."""
        self.model_.save(path)

    @classmethod
    def from_model(cls, model: Model | PathLike) -> Self:
        """An estimator that predicts with a saved or imported model, and goes on from it.

        Its parameters are the defaults: they matter only if `fit` starts again.
        """
        estimator = cls()
        model = as_model(model)
        estimator._steps, estimator._steps_options, estimator._warm_up = Stepwise(model), None, None
        if not estimator._suits(model):
            kind = "perceptron" if model.network.is_perceptron else "backpropagation network"
            raise InputError(f"a {kind} made to {model.encoding.task} is no {cls.__name__}")
        return estimator

    @property
    def coefs_(self) -> list[np.ndarray]:
        """Per layer, the weights as (inputs, neurons). The first layer's inputs are scaled."""
        return [matrix[1:] for matrix in self.model_.real_weights]

    @property
    def intercepts_(self) -> list[np.ndarray]:
        return [matrix[0] for matrix in self.model_.real_weights]

    @property
    def loss_curve_(self) -> list[float]:
        """Per epoch, the mean over rows of the summed squared errors."""
        return [epoch.error for epoch in self.model_.history]

    @property
    def n_iter_(self) -> int:
        """Epochs so far."""
        return len(self.model_.history)

    @property
    def model_(self) -> Model:
        return self._fitted().model

    @property
    def outcome_(self) -> Outcome | None:
        """How the latest training ended. A loaded model has had none."""
        return self._fitted().outcome

    @property
    def notes_(self) -> tuple[str, ...]:
        return self._fitted().notes

    def _fitted(self) -> Stepwise:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)  # It raises scikit-learn's own error.
        return self._steps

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
        if (given := self.random_state) is not None:
            is_generator = isinstance(given, np.random.RandomState)
            chosen["seed"] = given.randint(2**31) if is_generator else given
        return chosen | self._target_options(y, classes) | {"holdout": 0}

    def _inputs(self, X: Any, *, reset: bool) -> Any:
        """A DataFrame stays one, since its columns may hold text."""
        is_frame = hasattr(X, "columns")
        if not reset and self._is_as_fitted(X):
            return X
        X = validate_data(
            self,
            X,
            reset=reset,
            skip_check_array=is_frame,
            **{} if is_frame else {"accept_sparse": "csr", "ensure_all_finite": False},
        )
        return X.toarray() if sparse.issparse(X) else X

    def _is_as_fitted(self, X: Any) -> bool:
        """Whether `X` is sure to pass `validate_data` as it is."""
        if not hasattr(self, "n_features_in_"):
            return True  # A loaded model finds its own columns.
        names = vars(self).get("feature_names_in_")
        if names is not None:
            return list(getattr(X, "columns", ())) == names.tolist() and len(X) > 0
        is_numbers = type(X) is np.ndarray and X.dtype.kind in "biuf" and X.size > 0
        return is_numbers and X.shape[1:] == (self.n_features_in_,)

    def _sums(self, X: Any) -> np.ndarray:
        model = self.model_
        return model.respond(self._inputs(X, reset=False), lambda rows: model.evaluate(rows)[0])
