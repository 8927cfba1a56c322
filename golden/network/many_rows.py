"""The bit-exact model's loops over rows, compiled so that Python is not called for each."""

import numpy as np

from gateprop.golden.jit import kernel
from gateprop.golden.network import fixed
from gateprop.golden.network.workspace import Workspace

# What a row that is followed in time order teaches.
ANSWER_ONLY, GIVEN_TARGETS, DECIDED_TARGETS = range(3)


@kernel
def learn(
    work: Workspace,
    inputs: np.ndarray,
    targets: np.ndarray,
    order: np.ndarray,
    rates: np.ndarray,
    seed: int,
    step: int,
) -> tuple[int, int, float]:
    """Learn from the rows in `order`. `rates` has one entry, or one for each row.

    Returns the mistakes, the rows that were learned from, and the summed squared error.
    """
    errors = work.errors[fixed.neurons(work.layers[-1])]
    mistakes = corrections = 0
    squared_error = 0.0
    for n in range(len(order)):
        row = order[n]
        fixed.forward(work, inputs[row])
        mistakes += fixed.is_mistake(work, targets[row])
        wanted = fixed.find_errors(work, targets[row])
        corrections += wanted
        for error in errors:
            squared_error += float(error) * float(error)
        fixed.learn_from_errors(work, wanted, rates[min(row, len(rates) - 1)], seed, step + n)
    return mistakes, corrections, squared_error


@kernel
def follow(
    work: Workspace,
    inputs: np.ndarray,
    targets: np.ndarray,
    lessons: np.ndarray,
    rate: int,
    seed: int,
    step: int,
    sums: np.ndarray,
    outputs: np.ndarray,
) -> None:
    """Answer each row in turn into `sums` and `outputs`, and then learn as its lesson says.

    Decided targets are written into `targets`.
    """
    for row in range(len(inputs)):
        _answer_row(work, inputs[row], sums[row], outputs[row])
        if lessons[row] == DECIDED_TARGETS:
            fixed.decide(work, targets[row])
        if lessons[row] != ANSWER_ONLY:
            fixed.learn_from_errors(work, fixed.find_errors(work, targets[row]), rate, seed, step)
            step += 1


@kernel
def answer(work: Workspace, inputs: np.ndarray, sums: np.ndarray, outputs: np.ndarray) -> None:
    """Fill in the last layer's `sums` and `outputs` for each row."""
    for row in range(len(inputs)):
        _answer_row(work, inputs[row], sums[row], outputs[row])


@kernel
def _answer_row(work: Workspace, inputs: np.ndarray, sums: np.ndarray, outputs: np.ndarray) -> None:
    fixed.forward(work, inputs)
    first = work.layers[-1].outputs_at
    for j in range(len(sums)):
        sums[j], outputs[j] = work.sums[first + j], work.values[first + j]


@kernel
def finish_rows(
    sums: np.ndarray, biases: np.ndarray, layer: np.record, tables: np.ndarray, outputs: np.ndarray
) -> None:
    """The rest of a layer's forward pass, for rows whose `sums` lack only the biases."""
    for n in range(len(sums)):
        row_sums = sums[n]
        for j in range(len(biases)):
            row_sums[j] += biases[j]
        fixed.activate_all(row_sums, layer, tables, outputs[n])
