"""The number formats to try, and one training with one of them, scored on validation rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gateprop.data import Dataset
from gateprop.errors import InputError
from gateprop.golden.network.shape import Network
from gateprop.golden.numbers.sigmoid import sigmoid_table
from gateprop.options import RecipeOptions
from gateprop.training import prepare, train_from

FOLDS = 5


@dataclass(frozen=True)
class Candidate:
    weight_bits: int
    activation_frac: int
    rounding: str

    def __str__(self) -> str:
        return (
            f"--weight-bits {self.weight_bits} --activation-frac {self.activation_frac} "
            f"--rounding {self.rounding}"
        )

    @property
    def options(self) -> RecipeOptions:
        return {
            "weight_bits": self.weight_bits,
            "activation_frac": self.activation_frac,
            "rounding": self.rounding,
        }


@dataclass(frozen=True, kw_only=True)
class Point:
    """A candidate's result. A score is an accuracy, or for regression an R2."""

    candidate: Candidate
    memory_bits: int
    scores: Sequence[float]  # One for each seed.

    @property
    def score(self) -> float:
        return float(np.mean(self.scores))


def memory_bits(network: Network) -> int:
    """Of the weights, one sample's inputs and activations, and the sigmoid tables."""
    signals = network.inputs * network.input.width
    signals += sum(layer.neurons * layer.output.width for layer in network.layers)
    tables = {stage.table_frac for stage in network.stages if stage.activation.has_table}
    weights = network.weight_count * network.weight_bits
    return weights + signals + sum(sigmoid_table(frac).bits for frac in tables)


def fold(dataset: Dataset, number: int) -> Dataset:
    """The training rows alone, with one in `FOLDS` of each class standing in for the test rows."""
    rows = dataset.train
    if dataset.truth_table:
        return replace(dataset, test=rows)
    by_target = np.lexsort(rows.targets.T)
    held = np.zeros(len(rows), bool)
    held[by_target[number % FOLDS :: FOLDS]] = True
    return replace(dataset, train=rows.take(~held), test=rows.take(held))


def trial(
    dataset: Dataset, candidate: Candidate | None, options: RecipeOptions, epochs: int | None
) -> float:
    """The validation score of `candidate`, or of float without one. The seed picks the fold."""
    choices = options | (candidate.options if candidate else {})
    start = prepare(fold(dataset, options["seed"]), **choices)
    training = train_from(start, epochs, compare_float=candidate is None)
    score = training.fixed if candidate else training.float
    if score is None:
        raise InputError("float diverged, so there is nothing to compare with; try a lower rate")
    value = score.r2 if score.accuracy is None else score.accuracy
    if value is None:
        raise InputError("the target does not vary among the validation rows, so R2 is undefined")
    return value
