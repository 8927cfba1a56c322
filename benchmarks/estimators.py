"""The estimators' CPU time beside scikit-learn's, on digits and on MNIST.

OPENBLAS_NUM_THREADS=1 python -m benchmarks.estimators MNIST_FOLDER
"""

import argparse
import itertools
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import neural_network
from sklearn.base import clone
from sklearn.datasets import load_digits

import gateprop
from gateprop.data import load_dataset


def least_cpu_seconds(work: Callable[[], object], calls: int) -> float:
    work()  # The first call loads compiled code.
    times = []
    for _ in range(5):
        began = time.process_time()
        for _ in range(calls):
            work()
        times.append(time.process_time() - began)
    return min(times) / calls


def timings(estimator: Any, inputs: np.ndarray, labels: np.ndarray) -> Iterator[tuple[str, float]]:
    estimator.fit(inputs, labels)
    rows = itertools.cycle(slice(row, row + 1) for row in range(1000))

    def learn_a_row(learner: Any) -> None:
        row = next(rows)
        learner.partial_fit(inputs[row], labels[row], classes=range(10))

    def stream() -> None:
        learner = clone(estimator)
        for _ in range(1000):
            learn_a_row(learner)

    yield "`predict`, 1 row", least_cpu_seconds(lambda: estimator.predict(inputs[next(rows)]), 200)
    for kind in (np.float64, np.float32):
        many = partial(estimator.predict, np.resize(inputs, (60_000, inputs.shape[1])).astype(kind))
        yield f"`predict`, 60,000 rows of {kind.__name__}", least_cpu_seconds(many, 1)
    yield "`partial_fit`, 1 row", least_cpu_seconds(partial(learn_a_row, estimator), 200)
    yield "the first 1,000 such calls", least_cpu_seconds(stream, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mnist", type=Path, help="a folder of MNIST's IDX files")
    mnist = load_dataset(parser.parse_args().mnist).train
    pixels, digits = load_digits(return_X_y=True)
    print("| Data | Call | gateprop, ms | scikit-learn, ms | Ratio |\n|---|---|---|---|---|")
    for name, hidden, inputs, labels in (
        ("Digits, 64-32-10", 32, pixels / 16, digits),
        ("MNIST, 784-64-10", 64, mnist.inputs, np.asarray(mnist.class_indices)),
    ):
        both = (
            gateprop.MLPClassifier(hidden, epochs=1),
            neural_network.MLPClassifier((hidden,), max_iter=1),
        )
        measured = (timings(estimator, inputs, labels) for estimator in both)
        for (call, ours), (_, theirs) in zip(*measured, strict=True):
            figures = f"{1e3 * ours:.3g} | {1e3 * theirs:.4g} | {theirs / ours:.1f}"
            print(f"| {name} | {call} | {figures} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()
