"""`pull`: the weights that a board holds become a model again."""

from dataclasses import dataclass
from typing import Any, Unpack

from gateprop.board.connection import SIMULATED, Traffic, connect
from gateprop.board.operations import BoardOptions, as_trained, start_on
from gateprop.board.ports import Port
from gateprop.board.state_check import check_state, state_differences
from gateprop.data import Dataset, Source
from gateprop.errors import BoardMismatchError
from gateprop.files import MODEL, PathLike, check_outputs
from gateprop.golden.learning.row_order import epoch_order
from gateprop.golden.network.fixed import STEP_MASK
from gateprop.golden.network.learner import FixedLearner
from gateprop.golden.network.state import State
from gateprop.model import Model, as_model
from gateprop.options import (
    MAX_EPOCHS,
    checked_epochs,
    refuse_unknown,
)
from gateprop.progress import Progress, silent
from gateprop.training import Start, raw_examples
from gateprop.training.rehearsal import plan_for_run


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


def pull(
    model: Model | PathLike,
    output: PathLike | None = None,
    *,
    port: str | Port,
    data: Source | Dataset | None = None,
    epochs: int | None = None,
    progress: Progress = silent,
    **options: Unpack[BoardOptions],
) -> Pulled:
    """`model` with the weights, seed and step that a board holds.

    Given the `data`, `epochs` and options of a `train` that was cut short, the golden model repeats
    it as far as the board got, and must agree. A board on the port "sim" is new, so it is given
    `model` first.
    """
    refuse_unknown(BoardOptions, options)
    epochs = checked_epochs(epochs)
    check_outputs((output, MODEL), inputs=[data, options.get("test")])
    model = as_model(model)
    with connect(port, as_trained(model, options), progress, options) as session:
        if port == SIMULATED:
            session.load(model.state)
        state = session.read_state()

    half = (STEP_MASK + 1) // 2
    samples = ((state.step - model.state.step + half) & STEP_MASK) - half
    unchanged = not all(state_differences(state, own) for own in (model.state, model.latest_state))
    if data is not None and not unchanged:
        start = start_on(session.config.core, model, data, options)
        check_state(state, _state_after(start, epochs, samples, progress), samples)
    pulled = model if unchanged else model.with_state(state)
    if output is not None:
        pulled.save(output)
    matches = unchanged or data is not None
    return Pulled(model=pulled, samples=samples, matches=matches, traffic=Traffic.of(session))


def _state_after(start: Start, epochs: int | None, samples: int, progress: Progress) -> State:
    """Where the golden model is, `samples` into the training that goes on from `start`."""
    model = start.model
    inputs, targets = raw_examples(model, start.dataset.train)
    if not 0 <= samples <= MAX_EPOCHS * len(inputs):
        raise BoardMismatchError(
            "the board's weights did not come from training this model further"
        )
    plan = plan_for_run(model, start.dataset.train, epochs or model.plan.epochs)
    learner = FixedLearner(model.network, model.latest_state)
    for epoch, done in enumerate(range(0, samples, len(inputs)), len(model.history)):
        progress("repeating the training", done, samples)
        order = epoch_order(model.state.seed, epoch, len(inputs), model.network.front_end.taps)
        order = order[: samples - done]
        learner.learn(*model.in_epoch(inputs, targets, epoch), order, plan.rate_at(epoch))
        learner.settle()
    return learner.state
