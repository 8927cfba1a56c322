"""What lockstep asks of a simulator: to move bits, and nothing else."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from gateprop.golden.bench.nets import Net


class Driver(Protocol):
    nets: tuple[Net, ...]  # What it observes: all traced nets, or only the ports that lead them.
    preloaded: bool  # The design starts with the state that lockstep starts from.

    def run(self, stimulus: np.ndarray) -> np.ndarray:
        """Apply one row of inputs a clock. Returns the nets as they were at each rising edge.

        Values are unsigned bit patterns, or `UNKNOWN`. The next call may reuse the array.
        """

    def close(self) -> None: ...


# Each call starts a simulation at power-on. It can be pickled, and called on another machine.
Opener = Callable[[], Driver]
