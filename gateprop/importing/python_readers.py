"""Reads a network that is already in memory: scikit-learn's, or plain arrays."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from gateprop.data.encoding import as_labels
from gateprop.data.wording import first_line, quote
from gateprop.errors import InputError
from gateprop.golden.network.activations import Activation
from gateprop.importing.original import Dense, Original, Scaling

_OTHER_NAMES = {"logistic": "sigmoid", "identity": "linear", "softmax": "linear"}


def read_arrays(
    layers: Sequence, activations: Sequence | None, name: str = "the network"
) -> Original:
    """Each layer is a pair: weights as (inputs, neurons), and biases or None."""
    if activations is None or isinstance(activations, str) or len(activations) != len(layers):
        raise InputError(
            f"{len(layers)} layers need as many activations, such as ['relu', 'softmax']"
        )
    if "softmax" in activations[:-1]:
        raise InputError("only the last activation can be softmax")
    dense = tuple(
        Dense(_with_biases(layer, number), *_activation(activation))
        for number, (layer, activation) in enumerate(zip(layers, activations, strict=True), 1)
    )
    softmax = "softmax" in activations
    return Original(name=name, layers=dense, softmax=softmax, task="classify" if softmax else None)


def _with_biases(layer: Any, number: int) -> np.ndarray:
    try:
        if isinstance(layer, np.ndarray):
            raise TypeError("it is a single array")
        weights, biases = layer
        matrix = np.asarray(weights, np.float64)
        _, neurons = matrix.shape
        row = np.zeros(neurons) if biases is None else np.asarray(biases, np.float64).ravel()
        if len(row) != neurons:
            raise ValueError(f"it has {len(row)} biases for weights of shape {matrix.shape}")
    except (TypeError, ValueError) as error:
        raise InputError(
            f"layer {number} must be a pair of weights, as (inputs, neurons), and biases: "
            f"{first_line(error)}"
        ) from None
    return np.vstack([row, matrix])


def _activation(given: str | tuple[str, float]) -> tuple[Activation, float | None]:
    """A name, or a name and the activation's leak or ceiling."""
    name, parameter = given if isinstance(given, tuple) and len(given) == 2 else (given, None)
    if name not in (*Activation, *_OTHER_NAMES):
        known = ", ".join([*Activation, "softmax"])
        raise InputError(f"an activation is one of {known}, not {quote(name)}")
    activation = Activation(_OTHER_NAMES.get(str(name), name))
    if parameter is not None and not (activation.traits.parameter and isinstance(parameter, Real)):
        raise InputError(f"{name} units cannot take the parameter {parameter!r}")
    return activation, None if parameter is None else float(parameter)


def read_sklearn(estimator: Any) -> Original:
    """A fitted MLP, alone or after scalers in a pipeline, or the best one of a search."""
    from sklearn import neural_network, pipeline

    estimator = getattr(estimator, "best_estimator_", estimator)
    steps = [estimator]
    if isinstance(estimator, pipeline.Pipeline):
        steps = [step for _, step in estimator.steps if step not in (None, "passthrough")]
    *scalers, mlp = steps
    name = f"the {type(mlp).__name__}"
    if not isinstance(mlp, neural_network.MLPClassifier | neural_network.MLPRegressor):
        raise InputError(
            f"cannot import {name}: of scikit-learn's models, only MLPs are read directly; "
            "skl2onnx can convert a linear one"
        )
    if not hasattr(mlp, "coefs_"):
        raise InputError(f"{name} is not fitted yet")
    activations = [mlp.activation] * (len(mlp.coefs_) - 1) + [mlp.out_activation_]
    original = read_arrays(list(zip(mlp.coefs_, mlp.intercepts_, strict=True)), activations, name)

    scaling, fill = Scaling(), None
    if scalers and _fills_gaps(scalers[0], original.inputs):
        fill = scalers.pop(0).statistics_.astype(np.float64)
    for scaler in scalers:
        scaling = scaling.then(_scaling(scaler, original.inputs))
    task = "regress"
    if isinstance(mlp, neural_network.MLPClassifier):
        task = "classify" if original.softmax or original.outputs == 1 else "multilabel"

    def reference(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        method = estimator.predict if task == "regress" else estimator.predict_proba
        outputs = _without_names(method, rows).reshape(len(rows), -1)[:, -original.outputs :]
        return outputs - 0.5, outputs

    names = getattr(steps[0], "feature_names_in_", None)
    return replace(
        original,
        input_scaling=scaling,
        input_fill=fill,
        input_span=_span(scalers[0]) if scalers else None,
        task=task,
        labels=as_labels(mlp.classes_) if task == "classify" else None,
        input_names=None if names is None else tuple(names),
        reference=reference,
    )


def _fills_gaps(step: Any, inputs: int) -> bool:
    """Whether it is an imputer that does so, and neither adds nor drops a column."""
    from sklearn.impute import SimpleImputer

    if not isinstance(step, SimpleImputer) or step.add_indicator:
        return False
    return len(getattr(step, "statistics_", ())) == inputs and str(step.missing_values) == "nan"


def _scaling(scaler: Any, inputs: int) -> Scaling:
    from sklearn import preprocessing as steps

    kinds = (steps.StandardScaler, steps.MinMaxScaler, steps.MaxAbsScaler, steps.RobustScaler)
    if not isinstance(scaler, kinds) or getattr(scaler, "clip", False):
        known = ", ".join(kind.__name__ for kind in kinds)
        raise InputError(
            f"the pipeline's {type(scaler).__name__} is not supported: "
            f"only {known} are, without clip, after a SimpleImputer if any"
        )
    if not hasattr(scaler, "n_features_in_"):
        raise InputError(f"the pipeline's {type(scaler).__name__} is not fitted yet")
    at_zero, at_one = _without_names(scaler.inverse_transform, np.outer([0, 1], np.ones(inputs)))
    return Scaling(at_zero, 1 / (at_one - at_zero))


def _span(scaler: Any) -> np.ndarray | None:
    """The range of the rows that a scaler was fitted on, with as much again for other rows."""
    if hasattr(scaler, "max_abs_"):
        return np.outer([-2, 2], scaler.max_abs_)
    if hasattr(scaler, "data_range_"):
        room = np.outer([-0.5, 0.5], scaler.data_range_)
        return np.array([scaler.data_min_, scaler.data_max_]) + room
    return None


def _without_names(method: Any, rows: np.ndarray) -> np.ndarray:
    """The rows are in the right order, which an estimator that knows names cannot tell."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        return np.asarray(method(rows))
