"""What a core holds and learning changes: the weights, the dither's seed, and the step."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from gateprop.errors import InputError
from gateprop.golden.network.shape import Network

Weights = tuple[np.ndarray, ...]  # Per matrix: (1 + inputs, neurons), with the bias in row 0.


@dataclass(frozen=True, eq=False)
class State:
    weights: Weights  # Raw integers.
    seed: int = 0
    step: int = 0  # Samples learned from, modulo 2**32.

    def __post_init__(self) -> None:
        for name, value in (("seed", self.seed), ("step", self.step)):
            if not 0 <= value < 2**32:
                raise InputError(f"the {name} must lie between 0 and {2**32 - 1}, not {value}")

    @property
    def weights_sha256(self) -> str:
        """Hash of the raw weights as little-endian 32-bit words: layer by layer, row by row."""
        return hashlib.sha256(flatten(self.weights, "<i4").tobytes()).hexdigest()

    def check_fits(self, network: Network) -> None:
        shapes = [(stage.rows, stage.neurons) for stage in network.matrices]
        if [weights.shape for weights in self.weights] != shapes:
            raise InputError(f"the weights do not have the shape of a {network} network")
        for stage, weights in zip(network.matrices, self.weights, strict=True):
            if weights.dtype.kind != "i":
                raise InputError(f"layer {stage.index} has weights that are not raw integers")
            if weights.min() < stage.weight.lowest or weights.max() > stage.weight.highest:
                raise InputError(f"layer {stage.index} has weights outside {stage.weight}")


def flatten(weights: Sequence[np.ndarray], dtype: DTypeLike) -> np.ndarray:
    """A copy of all weights as one array."""
    return np.concatenate([matrix.ravel() for matrix in weights]).astype(dtype)


def unflatten(network: Network, flat: np.ndarray) -> Weights:
    """Views of `flat`, one matrix a layer."""
    matrices, end = [], 0
    for stage in network.matrices:
        start, end = end, end + stage.rows * stage.neurons
        matrices.append(flat[start:end].reshape(stage.rows, stage.neurons))
    return tuple(matrices)
