"""What a network's outputs stand for: a class or levels. They serve raw and real numbers alike."""

import numpy as np

from gateprop.golden.jit import kernel


@kernel
def winning_class(sums: np.ndarray, outputs: int) -> int:
    """The first of the largest sums. A lone output stands for class 1 from zero up."""
    if outputs == 1:
        return int(sums[0] >= 0)
    winner = 0
    for j in range(1, outputs):
        winner = j if sums[j] > sums[winner] else winner
    return winner


@kernel
def nearest_level(output: float, levels: np.ndarray) -> int:
    """The place among the rising `levels` of the one nearest to `output`. Ties go up."""
    place = 0
    for above in range(1, len(levels)):
        place += 2 * output >= levels[above - 1] + levels[above]
    return place


@kernel
def decide(
    sums: np.ndarray,
    outputs: np.ndarray,
    levels: np.ndarray,
    no: float,
    yes: float,
    targets: np.ndarray,
) -> None:
    """Fill `targets` with each output's nearest level or, without levels, the winning class."""
    count = len(targets)
    if levels.shape[1]:
        for j in range(count):
            targets[j] = levels[j, nearest_level(outputs[j], levels[j])]
    else:
        winner = winning_class(sums, count)
        for j in range(count):
            targets[j] = yes if winner == (j if count > 1 else 1) else no


@kernel
def is_mistake(
    sums: np.ndarray, outputs: np.ndarray, levels: np.ndarray, middle: float, targets: np.ndarray
) -> bool:
    """Whether the targets ask for another level or class. A lone one above `middle` asks for 1."""
    count = len(levels)
    if levels.shape[1]:
        wrong = False
        for j in range(count):
            wrong |= levels[j, nearest_level(outputs[j], levels[j])] != targets[j]
        return wrong
    winner = winning_class(sums, count)
    if count == 1:
        return winner != (targets[0] > middle)
    return targets[winner] < targets[winning_class(targets, count)]
