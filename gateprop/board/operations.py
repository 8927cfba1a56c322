"""`train`, `predict` and `pull`: work that a board does, held to the golden model."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from gateprop.board.connection import SIMULATED, PortOptions, Traffic, connect
from gateprop.board.errors import BoardMismatchError, LinkError
from gateprop.board.ports import Port
from gateprop.data import Dataset, Source, load_inputs
from gateprop.files import MODEL, PathLike, check_outputs
from gateprop.golden.learning.row_order import epoch_order
from gateprop.golden.network.fixed import STEP_MASK
from gateprop.golden.network.learner import FixedLearner
from gateprop.golden.network.state import State, flatten
from gateprop.model import Model, as_model
from gateprop.options import MAX_EPOCHS, Columns, DataOptions, checked_epochs, only, refuse_unknown
from gateprop.progress import Progress, silent
from gateprop.training import Start, Training, prepare, raw_examples, train_from
from gateprop.verification import training_samples


class LearningOptions(DataOptions, total=False):
    rate: float | None
    decay: float | None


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


@dataclass(frozen=True, eq=False, kw_only=True)
class Pulled:
    model: Model
    samples: int  # That the board has learned from beyond the model. Negative if it is behind.
    matches: bool  # The weights are the model's, or what the golden model makes of the samples.
    traffic: Traffic

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        sha256 = self.model.state.weights_sha256
        return self.traffic.summary(
            samples=self.samples, matches=self.matches, weights_sha256=sha256
        )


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
    with connect(port, model, progress, options) as session:
        if not session.config.core.learning:
            raise LinkError("this bitstream cannot learn: build it without --inference-only")
        progress("reading the data", 0, None)
        start = prepare(data, model, **only(LearningOptions, options))
        # The golden model goes first, since it says when to stop; the wire then never waits.
        training = train_from(start, epochs, compare_float=False, progress=progress)
        inputs, targets = raw_examples(model, start.dataset.train)
        samples = len(training.epochs) * len(inputs)
        batches = training_samples(
            training.model, inputs, targets, len(model.history), range(samples)
        )

        session.load(model.latest_state)
        began = session.link.port.now()
        mistakes = session.learn(inputs, targets, batches, samples)
        seconds = session.link.port.now() - began
        state = session.read_state()

    _compare(state, training.model.latest_state, samples)
    expected = sum(training.model.history[epoch].mistakes for epoch in training.epochs)
    if mistakes != expected:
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


def predict(
    model: Model | PathLike,
    data: Source,
    *,
    port: str | Port,
    drop: Columns = (),
    progress: Progress = silent,
    **options: Unpack[PortOptions],
) -> BoardPredictions:
    """Load `model` into a board, and have it answer each row of `data`."""
    refuse_unknown(PortOptions, options)
    model = as_model(model)
    learner = FixedLearner(model.network, model.state)
    with connect(port, model, progress, options) as session:
        real, notes = load_inputs(data, model.encoding, drop=drop)
        inputs = learner.encode_inputs(real)
        session.load(model.state)
        outputs, classes = session.infer(inputs)

    sums, expected = learner.infer(inputs)
    winners = sums[:, 0] >= 0 if model.network.outputs == 1 else sums.argmax(axis=1)
    wrong = np.flatnonzero((outputs != expected).any(axis=1) | (classes != winners))
    if len(wrong):
        raise BoardMismatchError(
            f"the board and the golden model answer {len(wrong):,} of {len(inputs):,} rows "
            f"differently, first row {wrong[0] + 1:,}"
        )
    answers = model.encoding.decode(sums, model.network.layers[-1].output.real(outputs))
    return BoardPredictions(
        answers=answers,
        digits=model.encoding.answer_digits,
        notes=tuple(notes),
        traffic=Traffic.of(session),
    )


def pull(
    model: Model | PathLike,
    output: PathLike | None = None,
    *,
    port: str | Port,
    data: Source | Dataset | None = None,
    progress: Progress = silent,
    **options: Unpack[BoardOptions],
) -> Pulled:
    """`model` with the weights, seed and step that a board holds.

    Given the `data` of a `train` that was cut short, the golden model repeats it as far as the
    board got, and must agree. A board on the port "sim" is new, so it is given `model` first.
    """
    refuse_unknown(BoardOptions, options)
    check_outputs((output, MODEL), inputs=[data, options.get("test")])
    model = as_model(model)
    with connect(port, model, progress, options) as session:
        if port == SIMULATED:
            session.load(model.state)
        state = session.read_state()

    half = (STEP_MASK + 1) // 2
    samples = ((state.step - model.state.step + half) & STEP_MASK) - half
    unchanged = not all(_differences(state, own) for own in (model.state, model.latest_state))
    if data is not None and not unchanged:
        start = prepare(data, model, **only(LearningOptions, options))
        _compare(state, _state_after(start, samples, progress), samples)
    pulled = model if unchanged else model.with_state(state)
    if output is not None:
        pulled.save(output)
    matches = unchanged or data is not None
    return Pulled(model=pulled, samples=samples, matches=matches, traffic=Traffic.of(session))


def _state_after(start: Start, samples: int, progress: Progress) -> State:
    """Where the golden model is, `samples` into the training that goes on from `start`."""
    model = start.model
    inputs, targets = raw_examples(model, start.dataset.train)
    if not 0 <= samples <= MAX_EPOCHS * len(inputs):
        raise BoardMismatchError(
            "the board's weights did not come from training this model further"
        )
    learner = FixedLearner(model.network, model.latest_state)
    for epoch, done in enumerate(range(0, samples, len(inputs)), len(model.history)):
        progress("repeating the training", done, samples)
        order = epoch_order(model.state.seed, epoch, len(inputs))[: samples - done]
        learner.learn(inputs, targets, order, model.plan.rate_at(epoch))
    return learner.state


def _differences(found: State, expected: State) -> list[str]:
    found_weights, weights = flatten(found.weights, int), flatten(expected.weights, int)
    wrong = np.count_nonzero(found_weights != weights)
    kinds = {
        f"{wrong:,} of {len(weights):,} weights": wrong,
        "the seed": found.seed != expected.seed,
        "the step": found.step != expected.step,
    }
    return [kind for kind, differs in kinds.items() if differs]


def _compare(found: State, expected: State, samples: int) -> None:
    if differences := _differences(found, expected):
        raise BoardMismatchError(
            f"after {samples:,} samples the board and the golden model differ in "
            f"{' and '.join(differences)}; nothing was written"
        )
