"""`train` and `predict`: work that a board does, held to the golden model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np

from gateprop.board.connection import PortOptions, Traffic, connect
from gateprop.board.ports import Port
from gateprop.board.session import BLOCK_ROWS
from gateprop.board.state_check import check_state
from gateprop.data import Dataset, Source, load_inputs
from gateprop.data.notes import warn
from gateprop.declaration import checks_arguments
from gateprop.errors import BoardMismatchError
from gateprop.files import MODEL, PathLike, check_outputs
from gateprop.golden.bench.actions import Samples
from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.network.learner import FixedLearner
from gateprop.golden.network.state import State
from gateprop.model import Model, as_model
from gateprop.options import (
    CoreKindOptions,
    DataOptions,
    ReadingOptions,
    checked_epochs,
    only,
    refuse_unknown,
)
from gateprop.progress import Progress, silent
from gateprop.training import Start, Training, prepare, raw_examples, resumed_with, train_from
from gateprop.verification import training_samples


class LearningOptions(DataOptions, total=False):
    rate: float | None
    decay: float | None
    freeze: int | None


class PredictOptions(PortOptions, ReadingOptions, total=False):
    pass


class BoardOptions(PortOptions, LearningOptions, total=False):
    pass


@dataclass(frozen=True, eq=False, kw_only=True)
class BoardTraining:
    training: Training  # The golden model's, which the board's has been found to equal.
    state: State  # As read back.
    samples: int
    mistakes: int  # As the board counted them.
    seconds: float  # Of learning. On the port "sim" they are simulated ones.
    traffic: Traffic

    @property
    def model(self) -> Model:
        return self.training.model

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        return self.training.summary() | self.traffic.summary(
            samples=self.samples,
            mistakes=self.mistakes,
            seconds=self.seconds,
            weights_sha256=self.state.weights_sha256,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class BoardPredictions:
    answers: np.ndarray
    digits: int  # To print the answers with; 0 for labels.
    notes: tuple[str, ...]
    traffic: Traffic


@checks_arguments
def train(
    model: Model | PathLike,
    data: Source | Dataset,
    output: PathLike | None = None,
    *,
    port: str | Port,
    epochs: int | None = None,
    progress: Progress = silent,
    **options: Unpack[BoardOptions],
) -> BoardTraining:
    """Go on training `model` on a board, as `gateprop.train(resume=model)` would.

    `output` is written only if the board's weights and mistakes are the golden model's.
    """
    refuse_unknown(BoardOptions, options)
    epochs = checked_epochs(epochs)
    check_outputs((output, MODEL), inputs=[data, options.get("test")])
    model = as_model(model)
    with connect(port, as_trained(model, options), progress, options) as session:
        session.check_learns()
        progress("reading the data", 0, None)
        start = start_on(session.config.core, model, data, options)
        # The golden model goes first, since it says when to stop; the wire then never waits.
        training = train_from(start, epochs, compare_float=False, progress=progress)
        inputs, targets = raw_examples(start.model, start.dataset.train)
        samples = len(training.epochs) * len(inputs)
        batches = training_samples(
            training.model, inputs, targets, len(model.history), range(samples)
        )

        session.load(model.latest_state)
        began = session.link.port.now()
        mistakes = session.learn(batches, samples)
        seconds = session.link.port.now() - began
        state = session.read_state()

    check_state(state, training.model.latest_state, samples)
    expected = sum(training.model.history[epoch].mistakes for epoch in training.epochs)
    # A core that reconstructs gets no targets in its frames, and so counts no mistakes.
    if mistakes != (0 if model.network.reconstruct else expected):
        raise BoardMismatchError(
            f"the board counted {mistakes:,} mistakes, and the golden model {expected:,}"
        )
    if output is not None:
        training.model.save(output)
    return BoardTraining(
        training=training,
        state=state,
        samples=samples,
        mistakes=mistakes,
        seconds=seconds,
        traffic=Traffic.of(session),
    )


@checks_arguments
def as_trained(model: Model, options: Mapping[str, Any]) -> Model:
    """`model` with the network that its further training would have."""
    return resumed_with(model, only(LearningOptions, options).get("freeze")).with_fault_score(0)


def start_on(
    core: Architecture, model: Model, data: Source | Dataset, options: Mapping[str, Any]
) -> Start:
    """Training goes on with a bitstream's update delay and deltas, and with any gate it has."""
    kind = only(CoreKindOptions, core.options)
    start = prepare(data, model, **only(LearningOptions, options), **kind)
    return replace(start, model=replace(start.model, network=core.network))


def predict(
    model: Model | PathLike,
    data: Source,
    *,
    port: str | Port,
    progress: Progress = silent,
    **options: Unpack[PredictOptions],
) -> BoardPredictions:
    """Load `model` into a board, and have it answer each row of `data`."""
    refuse_unknown(PredictOptions, options)
    model = as_model(model)
    learner = FixedLearner(model.network, model.state)
    with connect(port, model, progress, options) as session:
        real, notes = load_inputs(data, model.encoding, **only(ReadingOptions, options))
        warn(notes)
        session.load(model.state)
        for first in range(0, len(real), BLOCK_ROWS):
            progress("predicting on the board", first, len(real))
            inputs = learner.encode_inputs(real[first : first + BLOCK_ROWS])
            session.check_answers(Samples(inputs), *learner.infer(inputs), first_row=first)
    return BoardPredictions(
        answers=model.answers(real),
        digits=model.encoding.answer_digits,
        notes=tuple(notes),
        traffic=Traffic.of(session),
    )
