"""The weights at a few moments of training, for pictures of how a network learned."""

from collections.abc import Iterable

import numpy as np

from gateprop.golden.network.learner import FixedLearner
from gateprop.golden.network.shape import Network
from gateprop.golden.network.state import State
from gateprop.model import Model
from gateprop.training import Training


def can_be_drawn(network: Network) -> bool:
    """Whether its answers make a picture over one or two of the table's columns."""
    return network.inputs <= 2 and network.front_end.taps == 1 and not network.reconstruct


class Snapshots:
    """A `watch` for `train_from`. It keeps the state after 0, 1, 2, 4, 8... epochs of a run."""

    def __init__(self) -> None:
        self._states: dict[int, State] = {}

    def __call__(self, epoch: int, learner: FixedLearner) -> None:
        done = epoch - next(iter(self._states), epoch)
        if can_be_drawn(learner.network) and done.bit_count() <= 1:
            self._states[epoch] = learner.state

    def models(self, training: Training, count: int) -> dict[int, Model]:
        """At most `count` models by their number of epochs, from the first to the finished one."""
        final = training.model
        epochs = _spread(self._states, count - 1)
        earlier = {epoch: final.with_state(self._states[epoch]) for epoch in epochs}
        return earlier | {len(final.history): final}


def _spread(epochs: Iterable[int], count: int) -> list[int]:
    """Evenly, as if the list went on by one."""
    kept = list(epochs)
    places = np.linspace(0, len(kept), count, endpoint=False) if len(kept) > count else None
    return kept if places is None else [kept[round(place)] for place in places]
