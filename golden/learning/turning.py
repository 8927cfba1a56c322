"""Turns the phase of I/Q rows, by another angle in each epoch.

An amplifier or a channel does the same to a signal at any phase of the carrier. So turned rows are
as true as the recorded ones, and a network cannot learn their noise by heart.
"""

import math
from dataclasses import dataclass

import numpy as np

from gateprop.golden.network.front_end import Scaling
from gateprop.golden.network.shape import Network
from gateprop.golden.numbers.formats import Format

_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))  # Any number of such steps spreads evenly.
_GRID = 1 << 14  # Far coarser than machines' sines differ.


@dataclass(frozen=True)
class Plane:
    """Where a pair of scaled signals turns."""

    centre: tuple[float, float]
    aspect: float  # I's scale over Q's.

    def turned(self, pairs: np.ndarray, epoch: int) -> np.ndarray:
        """Each row of `pairs` has I, Q, I, Q and so on."""
        cos, sin = (round(_GRID * f(epoch * _GOLDEN_ANGLE)) / _GRID for f in (math.cos, math.sin))
        i, q = pairs[:, 0::2] - self.centre[0], pairs[:, 1::2] - self.centre[1]
        result = np.empty_like(pairs)
        result[:, 0::2] = cos * i - sin * self.aspect * q + self.centre[0]
        result[:, 1::2] = cos * q + sin / self.aspect * i + self.centre[1]
        return result


@dataclass(frozen=True)
class Turning:
    inputs: Plane
    targets: Plane

    def rows(
        self, network: Network, inputs: np.ndarray, targets: np.ndarray, epoch: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Real rows, or raw ones, as `epoch` presents them."""
        if inputs.dtype.kind == "f":
            return self.inputs.turned(inputs, epoch), self.targets.turned(targets, epoch)
        given, wanted, ports = network.input, network.layers[-1].output, network.front_end
        real = self.rows(network, given.real(inputs), wanted.real(targets), epoch)
        return (
            _as_words(real[0], given, ports.inputs).astype(inputs.dtype),
            _as_words(real[1], wanted, ports.targets).astype(targets.dtype),
        )


def _as_words(real: np.ndarray, fmt: Format, scalings: tuple[Scaling, ...]) -> np.ndarray:
    """The nearest words that the ports can bring: raw codes may be coarser than the format."""
    spare = max((-each.shift for each in scalings if each.shift < 0), default=0)
    steps = np.rint(real * (fmt.one / (1 << spare)))
    return np.clip(steps, fmt.lowest >> spare, fmt.highest >> spare) * (1 << spare)
