"""A model: all that is needed to predict, to go on training, and to build hardware."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from gateprop.data import Encoding, Source, load_inputs
from gateprop.data.arrays import read_memory
from gateprop.data.examples import row_blocks
from gateprop.data.input_values import in_parallel
from gateprop.data.notes import warn
from gateprop.declaration import checks_arguments
from gateprop.defaults.update_delay import CLASS_STEP, QUANTITY_STEP, rate_for_delay
from gateprop.errors import InputError
from gateprop.files import MODEL, PathLike, check_outputs, write_files
from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.choose_core import choose_core
from gateprop.golden.learning.plan import Plan
from gateprop.golden.network.learner import FixedLearner, Pass, raw_rate
from gateprop.golden.network.shape import Activation, Network
from gateprop.golden.network.state import State, Weights
from gateprop.model_file import model_bytes, read_model
from gateprop.options import CoreOptions, ReadingOptions, only, refuse_unknown
from gateprop.plain_rows import PlainRows

MOST_SATURATED = 0.02  # The share of inputs that may saturate without a warning.
_BLOCK_VALUES = 1 << 19


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    network: Network
    encoding: Encoding
    state: State  # The weights that predict and are exported, the seed and the step.
    plan: Plan
    history: tuple[Pass, ...] = ()  # One for each epoch so far.
    latest_weights: Weights | None = None  # Where a perceptron goes on, if not from its best.
    softmax: bool = False  # Whether probabilities are the softmax of the sums, as an import's are.

    def __post_init__(self) -> None:
        self.state.check_fits(self.network)
        self.latest_state.check_fits(self.network)
        raw_rate(self.network, self.plan.rate)
        encoding, network = self.encoding, self.network
        if (encoding.inputs, encoding.taps, encoding.outputs, encoding.task == "reconstruct") != (
            network.signals,
            network.front_end.taps,
            network.outputs,
            network.reconstruct,
        ):
            raise InputError(f"the columns do not fit a {self.network} network")

    def __getstate__(self) -> dict[str, Any]:
        """A pickle leaves out the cached learner, whose arrays must stay writable."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @classmethod
    @checks_arguments
    def load(cls, path: PathLike) -> "Model":
        return read_model(Path(path), cls)

    @checks_arguments
    def save(self, path: PathLike) -> None:
        check_outputs((path, MODEL))
        write_files({Path(path): self.to_bytes()})

    def to_bytes(self) -> bytes:
        """The contents of its model file."""
        return model_bytes(**self.__getstate__())

    @property
    def latest_state(self) -> State:
        return replace(self.state, weights=self.latest_weights or self.state.weights)

    @property
    def latest(self) -> "Model":
        """A perceptron answers with the best weights it has had. This has those it ended on."""
        return self.with_state(self.latest_state)

    @property
    def real_weights(self) -> Weights:
        """Per layer, a matrix of (1 + inputs, neurons) with the biases in row 0."""
        layers = zip(self.network.matrices, self.state.weights, strict=True)
        return tuple(layer.weight.real(raw) for layer, raw in layers)

    @property
    def rate(self) -> float:
        """The learning rate of the next epoch."""
        return self.plan.rate_at(len(self.history))

    def formats_summary(self) -> dict[str, object]:
        """The shape, the task and every format, for JSON."""
        return {
            "shape": self.network.shape,
            "task": self.encoding.task,
            "input": asdict(self.network.input),
            "layers": [asdict(layer) for layer in self.network.layers],
        }

    def with_state(self, state: State) -> "Model":
        """This model with other weights, seed and step, such as those read back from hardware."""
        return replace(self, state=state, latest_weights=None)

    @property
    def fault_score(self) -> float:
        """A reconstruction with a higher score is a fault, and is not learned from. 0: no limit."""
        return self.network.fault_score / self.network.input.one**2

    def with_fault_score(self, score: float) -> "Model":
        network = self.network
        if not 0 <= score < np.inf or (score and not network.reconstruct):
            raise InputError("a fault score is for --task reconstruct, and cannot be negative")
        raw = min(math.ceil(score * network.input.one**2), (1 << network.score_bits) - 1)
        return replace(self, network=replace(network, fault_score=raw))

    def with_weights(self, weights: Sequence[ArrayLike]) -> "Model":
        """This model with other `real_weights`, each rounded to its format."""
        given, own = [np.asarray(matrix, float) for matrix in weights], self.state.weights
        if [matrix.shape for matrix in given] != [matrix.shape for matrix in own]:
            raise InputError(f"the weights must have the shapes {[m.shape for m in own]}")
        formats = [stage.weight for stage in self.network.matrices]
        for fmt, matrix in zip(formats, given, strict=True):
            if not (np.abs(matrix) <= (limit := 2.0 ** (fmt.width - 1 - fmt.frac))).all():
                raise InputError(f"weights in this model's format lie within +-{limit:g}")
        raw = tuple(fmt.quantize(matrix) for fmt, matrix in zip(formats, given, strict=True))
        return self.with_state(replace(self.state, weights=raw))

    def core(self, lanes: int | None = None, **options: Any) -> Architecture:
        """Hardware for this model. `options` are the others of `CoreOptions`."""
        options |= only(CoreOptions, {"lanes": lanes} | options)
        return choose_core(self.network, weights=self.state.weights, **options)

    def for_core(self, core: Architecture) -> "Model":
        """The model as it goes on learning in `core`: with its delay, and at a rate to suit."""
        step = CLASS_STEP if self.encoding.has_classes else QUANTITY_STEP
        old, new = (rate_for_delay(1, n.update_delay, step) for n in (self.network, core.network))
        share = min(new / old, 1)
        plan = replace(self.plan, rate=self.plan.rate * share)
        return replace(self, network=core.network, plan=plan)

    def predict(self, data: Source, **options: Unpack[ReadingOptions]) -> np.ndarray:
        """One answer for each row, in the user's own labels or units: what the hardware gives."""
        return self.respond(data, self.answers, **options)

    def respond(
        self,
        data: Source,
        function: Callable[[np.ndarray], np.ndarray],
        **options: Unpack[ReadingOptions],
    ) -> np.ndarray:
        """`function(self.read_inputs(data))`, for a function that takes each row on its own.

        Plain numbers go through a block at a time, on every core, while the block is in cache.
        """
        matrix = None if options else self.plain_matrix(data)
        if matrix is None:
            return function(self.read_inputs(data, **options))

        def of_block(first: int) -> tuple[np.ndarray, np.ndarray]:
            inputs, unusual = self.plain_rows.scaled(matrix[first : first + step])
            return function(inputs), unusual

        step = max(_BLOCK_VALUES // max(self.network.shape), 1)
        blocks = in_parallel(of_block, range(0, len(matrix), step))
        responses, unusual = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
        if (rows := np.flatnonzero(unusual)).size:
            by_position: Any = getattr(data, "iloc", data)
            table = replace(read_memory(by_position[rows]), lines=rows + 1)
            responses[rows] = function(self.read_inputs(table))
        return responses

    def plain_matrix(self, data: Source) -> np.ndarray | None:
        """`data` as an array for `plain_rows`, if it is one."""
        return None if self.network.is_for_signals else self.plain_rows.matrix(data)

    @cached_property
    def plain_rows(self) -> PlainRows:
        return PlainRows(self.encoding)

    def read_inputs(self, data: Source, **options: Unpack[ReadingOptions]) -> np.ndarray:
        """The scaled inputs of every row. It warns of cells unlike those that were learned."""
        refuse_unknown(ReadingOptions, options)
        inputs, notes = load_inputs(data, self.encoding, **only(ReadingOptions, options))
        warn(notes)
        return inputs

    def answers(self, inputs: np.ndarray) -> np.ndarray:
        """The user's labels or values, or the scores, for scaled `inputs`."""
        blocks = row_blocks(len(inputs), self.network.outputs)
        return np.concatenate([self.decode(inputs[b], *self.evaluate(inputs[b])) for b in blocks])

    def decode(self, inputs: np.ndarray, sums: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """What the last layer's sums and outputs stand for: labels, values or scores."""
        if not self.network.reconstruct:
            return self.encoding.decode(sums, outputs)
        fmt = self.network.input
        return np.square(fmt.real(fmt.quantize(inputs)) - outputs).sum(axis=1)

    def evaluate(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The last layer's sums and outputs for scaled `inputs`, as real numbers."""
        return self.in_real_numbers(*self._learner.infer(self._learner.encode_inputs(inputs)))

    def in_real_numbers(
        self, sums: np.ndarray, outputs: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The last layer's raw sums and outputs, as `evaluate` gives them."""
        last = self.network.stages[-1]
        sums, outputs = sums * 2.0**-last.sum_frac, last.output.real(outputs)
        activation = last.activation
        if self.encoding.task == "multilabel" and activation.has_table:
            # The ports carry outputs alone, so a sum that rounds to the middle must count as 0.
            sums[outputs == (activation.low + 1) / 2] = 0
        return sums, outputs

    def probabilities(self, sums: np.ndarray) -> np.ndarray:
        """Of each class, from the last layer's sums. The hardware rounds small ones to 0."""
        if self.network.layers[-1].activation is Activation.TANH:
            sums = 2 * sums
        if self.encoding.task == "classify" and self.network.outputs == 1:
            sums = np.hstack([-sums, sums])
        logs = sums if self.softmax else -np.logaddexp(0, -sums)
        if self.encoding.task == "classify":
            logs = logs - np.logaddexp.reduce(logs, axis=1, keepdims=True)
        return np.exp(logs)

    def targets_for(self, targets: np.ndarray) -> np.ndarray:
        """A dataset's targets as the outputs should give them: "no" is -1 for some activations."""
        low = self.network.layers[-1].activation.low
        return 2 * targets - 1 if self.encoding.has_classes and low else targets

    def in_epoch(
        self, inputs: np.ndarray, targets: np.ndarray, epoch: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Training rows, real or raw, as that epoch presents them."""
        turning = self.plan.turning
        return turning.rows(self.network, inputs, targets, epoch) if turning else (inputs, targets)

    @cached_property
    def _learner(self) -> FixedLearner:
        return FixedLearner(self.network, self.state)


def as_model(model: Model | PathLike) -> Model:
    return model if isinstance(model, Model) else Model.load(model)
