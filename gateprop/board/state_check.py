"""Holds the weights, seed and step that a board has to the golden model's."""

import numpy as np

from gateprop.errors import BoardMismatchError
from gateprop.golden.network.state import State, flatten


def state_differences(found: State, expected: State) -> list[str]:
    found_weights, weights = flatten(found.weights, int), flatten(expected.weights, int)
    wrong = np.count_nonzero(found_weights != weights)
    kinds = {
        f"{wrong:,} of {len(weights):,} weights": wrong,
        "the seed": found.seed != expected.seed,
        "the step": found.step != expected.step,
    }
    return [kind for kind, differs in kinds.items() if differs]


def check_state(found: State, expected: State, samples: int) -> None:
    if differences := state_differences(found, expected):
        raise BoardMismatchError(
            f"after {samples:,} samples the board and the golden model differ in "
            f"{' and '.join(differences)}; nothing was written"
        )
