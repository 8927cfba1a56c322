"""The networks that `benchmarks.constant_weights` builds, from float networks of scikit-learn."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from skl2onnx import to_onnx
from sklearn import datasets
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler

import gateprop
from gateprop.golden.network.activations import Activation
from gateprop.golden.network.state import State
from gateprop.golden.numbers.formats import Format
from gateprop.model import Model

BITS = 8
_EPOCHS_AFTER_PRUNING = 100

Rows = tuple[np.ndarray, np.ndarray]


@dataclass
class Task:
    name: str  # "cancer" or "digits".
    hidden: int
    pruned: float = 0  # The share of each layer's weights that is set to zero, smallest first.

    @cached_property
    def _parts(self) -> list[np.ndarray]:
        load = datasets.load_digits if self.name == "digits" else datasets.load_breast_cancer
        inputs, classes = load(return_X_y=True)
        return train_test_split(inputs, classes, test_size=0.3, random_state=0, stratify=classes)

    @property
    def train(self) -> Rows:
        return self._parts[0], self._parts[2]

    @property
    def test(self) -> Rows:
        return self._parts[1], self._parts[3]

    @cached_property
    def original(self) -> Pipeline:
        scaler = MaxAbsScaler() if self.name == "digits" else StandardScaler()
        network = MLPClassifier((self.hidden,), max_iter=300, random_state=0)
        pipeline = make_pipeline(scaler, network).fit(*self.train)
        masks = [np.abs(w) >= np.quantile(np.abs(w), self.pruned) for w in network.coefs_]
        for _ in range(_EPOCHS_AFTER_PRUNING if self.pruned else 0):
            network.partial_fit(scaler.transform(self.train[0]), self.train[1])
            for weights, mask in zip(network.coefs_, masks, strict=True):
                weights *= mask
        return pipeline

    def write_onnx(self, path: Path) -> Path:
        path.write_bytes(to_onnx(self.original, np.float32(self.train[0][:1])).SerializeToString())
        return path

    def accuracy(self, model: Model) -> float:
        return float(np.mean(model.predict(self.test[0]) == self.test[1]))

    @cached_property
    def at_eight_bits(self) -> Model:
        """Every word is the finest of 8 bits that holds what the training rows bring."""
        model = gateprop.import_network(self.original, data=self.train[0]).model
        values = inputs = model.read_inputs(self.train[0])
        layers, weights = [], []
        for layer, real in zip(model.network.layers, model.real_weights, strict=True):
            sums, is_last = values @ real[1:] + real[0], len(layers) == 1
            values = sums if is_last else np.maximum(sums, 0)
            activation = Activation.LINEAR if is_last else Activation.RELU
            formats = {"weight": _holding(real), "output": _holding(values, least=1)}
            layers.append(replace(layer, activation=activation, **formats))
            weights.append(formats["weight"].quantize(real))
        word = _holding(inputs, least=1)
        network = replace(model.network, input=word, layers=tuple(layers), dead_zone=0)
        return replace(model, network=network, state=State(tuple(weights)))


def _holding(values: np.ndarray, least: float = 0) -> Format:
    return Format.holding(max(np.abs(values).max(), least), BITS)
