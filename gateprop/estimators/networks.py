"""The three estimators. Their parameters are the command line's options, with its defaults."""

# ruff: noqa: N803 (scikit-learn calls the inputs X.)

from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, column_or_1d
from sklearn.utils.multiclass import type_of_target

from gateprop.errors import InputError
from gateprop.estimators.base import NetworkEstimator
from gateprop.estimators.parameters import with_parameters
from gateprop.model import Model


class _Classifier(ClassifierMixin, NetworkEstimator):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        tags.target_tags.multi_output = False
        return tags

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """One pass over these rows. The first call needs `classes`, unless `y` has them all."""
        if classes is not None and self.__sklearn_is_fitted__():
            known = self.classes_
            if set(classes) != set(known.tolist()):
                raise InputError(f"classes={classes} is not the same as on last call: {known}")
        return self._partial_fit(X, y, sample_weight, classes)

    def decision_function(self, X: Any) -> np.ndarray:
        """The outputs' sums. The largest wins; a lone one means the second class from 0 up."""
        sums = self._sums(X)
        return sums[:, 0] if sums.shape[1] == 1 else sums

    @property
    def classes_(self) -> np.ndarray:
        encoding = self._fitted().encoding
        if encoding.task == "multilabel":
            return np.arange(encoding.outputs)
        return np.array(encoding.labels)

    def _suits(self, model: Model) -> bool:
        is_perceptron = self._fixed_options.get("perceptron", False)
        return model.encoding.task != "regress" and model.network.is_perceptron == is_perceptron

    def _targets(self, y: Any) -> np.ndarray:
        y = super()._targets(y)
        y = check_array(
            y.toarray() if sparse.issparse(y) else y, ensure_2d=False, dtype=None, input_name="y"
        )
        kind = type_of_target(y, input_name="y", raise_unknown=True)
        if kind == "multilabel-indicator":
            return y
        if kind not in ("binary", "multiclass"):
            raise InputError(f"Unknown label type: {kind}. A classifier needs classes")
        return column_or_1d(y, warn=True)

    def _target_options(self, y: np.ndarray, classes: Any) -> dict[str, Any]:
        # Of several labels, `classes` can only name the columns; each column holds a yes or a no.
        labels = y if classes is None or y.ndim > 1 else classes
        if y.ndim > 1 and len(np.unique(y)) < 2:
            labels = np.array([0, 1], y.dtype)
        return {"classes": np.unique(labels)}


@with_parameters
class Perceptron(_Classifier):
    """Rosenblatt's perceptron: one layer of threshold units that learn from their mistakes.

    `margin=None` is 0, unless no line separates the classes.
    """

    _fixed_options: ClassVar[dict[str, Any]] = {"perceptron": True}


@with_parameters
class MLPClassifier(_Classifier):
    """A backpropagation network with one logistic output for each class, or one for two."""

    def predict_proba(self, X: Any) -> np.ndarray:
        """The logistic of each output's sum; for rival classes, scaled to add up to 1.

        A network that was imported with a softmax gives that. Either is computed on the host.
        """
        return self.model_.probabilities(self._sums(X))


@with_parameters
class MLPRegressor(RegressorMixin, NetworkEstimator):
    """A backpropagation network with one linear output for each target."""

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """One pass over these rows."""
        return self._partial_fit(X, y, sample_weight)

    def _suits(self, model: Model) -> bool:
        return model.encoding.task == "regress"

    def _targets(self, y: Any) -> np.ndarray:
        return check_array(super()._targets(y), ensure_2d=False, dtype=np.float64, input_name="y")

    def _target_options(self, y: np.ndarray, classes: Any) -> dict[str, Any]:
        return {"task": "regress"}
