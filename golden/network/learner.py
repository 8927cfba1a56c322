"""The bit-exact model as an object that learns from and predicts on whole tables."""

from typing import NamedTuple

import numpy as np

from gateprop.errors import InputError
from gateprop.golden.network import fixed, many_rows
from gateprop.golden.network.batches import BatchForward
from gateprop.golden.network.packing import word_type
from gateprop.golden.network.shape import Network
from gateprop.golden.network.state import State, Weights, flatten, unflatten
from gateprop.golden.network.workspace import borrowed, workspace
from gateprop.golden.numbers.formats import quantize

_FEW_ROWS = 16  # Fewer are answered one at a time, which needs no preparation.


class Pass(NamedTuple):
    """How a pass over the rows went. Each row is judged just before it is learned from."""

    mistakes: int  # Rows given the wrong class.
    corrections: int  # Rows that were learned from: those with an error outside the dead zone.
    error: float  # Mean over rows of the summed squared errors.


class FixedLearner:
    """Its methods take raw integers, which `encode_inputs` and `encode_targets` make."""

    def __init__(self, network: Network, state: State) -> None:
        state.check_fits(network)
        self.network = network
        self.saturated_inputs = 0
        self._seed, self._step = state.seed, state.step
        self._work = workspace(network, flatten(state.weights, word_type(network)))
        self._batches: BatchForward | None = None  # Until the weights change.

    @property
    def weights(self) -> Weights:
        """A copy."""
        return unflatten(self.network, self._work.weights.copy())

    @property
    def state(self) -> State:
        return State(self.weights, self._seed, self._step)

    @property
    def saturations(self) -> np.ndarray:
        """How many values have saturated in learning: by matrix, then by `SATURATION_KINDS`."""
        return self._work.saturations.copy()

    def encode_inputs(self, real: np.ndarray) -> np.ndarray:
        raw, saturated = quantize(real, self.network.input, word_type(self.network))
        self.saturated_inputs += saturated
        return raw

    def encode_targets(self, real: np.ndarray) -> np.ndarray:
        return quantize(real, self.network.layers[-1].output, word_type(self.network))[0]

    def learn(
        self, inputs: np.ndarray, targets: np.ndarray, order: np.ndarray, rate: float | np.ndarray
    ) -> Pass:
        """Learn from the rows in `order`. `rate` is one for all, or an array with each row's."""
        check_rows(self.network, inputs, targets, order, rate)
        self._batches = None
        mistakes, corrections, error = many_rows.learn(
            self._work,
            inputs,
            targets,
            order,
            raw_rates(self.network, rate),
            self._seed,
            self._step,
        )
        self._step = (self._step + len(order)) & fixed.STEP_MASK
        one = self.network.layers[-1].output.one
        return Pass(int(mistakes), int(corrections), error / one**2 / max(len(order), 1))

    def follow(
        self, inputs: np.ndarray, targets: np.ndarray, lessons: np.ndarray, rate: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Like `infer`, but each row is learned from, as its lesson says, once it is answered.

        `many_rows` names the lessons.
        """
        check_rows(self.network, inputs, targets, lessons=lessons)
        self._batches = None
        sums, outputs = np.empty((2, *targets.shape), np.int64)
        word, seed, step = raw_rate(self.network, rate), self._seed, self._step
        many_rows.follow(
            self._work, inputs, targets.copy(), lessons, word, seed, step, sums, outputs
        )
        self._step = (step + int(np.count_nonzero(lessons))) & fixed.STEP_MASK
        return sums, outputs

    def settle(self) -> None:
        """Land the updates that are still waiting, as a host's request does in hardware."""
        if self.network.update_delay:
            self._batches = None
            fixed.settle(self._work)

    def infer(
        self, inputs: np.ndarray, weights: Weights | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The last layer's raw sums and outputs, with the present weights or with `weights`."""
        check_rows(self.network, inputs)
        sums, outputs = np.empty((2, len(inputs), self.network.outputs), np.int64)
        words = np.ascontiguousarray(inputs, self._work.weights.dtype)
        if len(inputs) < _FEW_ROWS:
            flat = flatten(weights, words.dtype) if weights else self._work.weights
            many_rows.answer(borrowed(self._work, flat), words, sums, outputs)
        elif weights:
            BatchForward(self.network, weights).answer(words, sums, outputs)
        else:
            batches = self._batches = self._batches or BatchForward(self.network, self.weights)
            batches.answer(words, sums, outputs)
        return sums, outputs

    def predict(self, real_inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`infer`, in real numbers."""
        sums, outputs = self.infer(self.encode_inputs(real_inputs))
        last = self.network.stages[-1]
        return sums * 2.0**-last.sum_frac, last.output.real(outputs)


def raw_rate(network: Network, rate: float) -> int:
    """The word for the core's `rate` port. A rate that has decayed stays at the smallest word."""
    raw = int(rate * network.rate.one + 0.5)
    if not 0 <= raw <= network.rate.highest:
        limit = -network.rate.lowest / network.rate.one
        raise InputError(f"this model's rate must be below {limit:g}, not {rate:g}")
    return max(raw, rate > 0)


def raw_rates(network: Network, rate: float | np.ndarray) -> np.ndarray:
    """`raw_rate` of one rate, or of each in an array."""
    if not isinstance(rate, np.ndarray):
        return np.array([raw_rate(network, rate)])
    distinct, places = np.unique(rate, return_inverse=True)
    return np.array([raw_rate(network, each) for each in distinct.tolist()], np.int64)[places]


def check_rows(
    network: Network,
    inputs: np.ndarray,
    targets: np.ndarray | None = None,
    order: np.ndarray | None = None,
    rate: float | np.ndarray = 0.0,
    lessons: np.ndarray | None = None,
) -> None:
    """Kernels check no bounds, so their callers do."""
    if inputs.shape[1:] != (network.inputs,):
        raise InputError(f"{network} takes rows of {network.inputs} inputs, not {inputs.shape[1:]}")
    if targets is not None and targets.shape != (len(inputs), network.outputs):
        raise InputError(f"{network} needs {network.outputs} targets for each row")
    if order is not None and len(order) and not 0 <= order.min() <= order.max() < len(inputs):
        raise InputError("the order names a row that is not there")
    for per_row in (rate, lessons):
        if isinstance(per_row, np.ndarray) and per_row.shape != (len(inputs),):
            raise InputError("each row needs one rate, and one lesson")
