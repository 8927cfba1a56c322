"""A run of training: the model that it starts from, the epochs, and how it went."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np

from gateprop.data import Dataset, Examples, Source, load_dataset
from gateprop.data.notes import warn
from gateprop.declaration import declared
from gateprop.defaults.choices import Recipe
from gateprop.defaults.leverage import with_rate_for
from gateprop.errors import InputError
from gateprop.files import PathLike
from gateprop.golden.learning.epochs import Fit, fit
from gateprop.golden.network.learner import FixedLearner
from gateprop.golden.network.reference import FloatLearner
from gateprop.golden.network.state import State, Weights
from gateprop.golden.network.workspace import SATURATION_KINDS, WEIGHT
from gateprop.model import Model, as_model
from gateprop.options import (
    CoreKindOptions,
    DataOptions,
    RecipeOptions,
    TrainOptions,
    checked_epochs,
    only,
    refuse_unknown,
)
from gateprop.progress import Progress, silent
from gateprop.scoring import Score, score
from gateprop.training.first_model import first_model
from gateprop.training.learner_rows import TrainingRows
from gateprop.training.rehearsal import plan_for_run
from gateprop.training.verdict import Outcome, Run, does_far_better, judge

_TRIAL_EPOCHS = 5


@dataclass(frozen=True, eq=False, kw_only=True)
class Start:
    """A model about to be trained, and the data for it."""

    model: Model
    dataset: Dataset
    real_weights: Weights  # Where the float reference starts.
    rate_shares: np.ndarray | None = None  # Of the rate, for each training row.
    fault_score: float | None = None  # For the trained model. By default, from its own scores.


@dataclass(frozen=True, eq=False, kw_only=True)
class Training:
    """One run of training. Scores are on the test rows, and `None` if there are none."""

    model: Model
    start: Start
    outcome: Outcome
    fixed: Score | None
    float: Score | None
    float_fit: Fit | None  # Its history covers earlier runs too, with the fixed model's figures.
    saturations: np.ndarray  # By layer, then by `SATURATION_KINDS`.
    saturated_inputs: int
    before_last_epoch: State

    @property
    def dataset(self) -> Dataset:
        return self.start.dataset

    @property
    def converged(self) -> bool:
        return self.outcome is Outcome.CONVERGED

    @property
    def epochs(self) -> range:
        """The numbers of the epochs of this run."""
        return range(len(self.start.model.history), len(self.model.history))

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        counts = dict(zip(SATURATION_KINDS, self.saturations.sum(axis=0).tolist(), strict=True))
        summary: dict[str, Any] = {
            "rows": {"train": len(self.dataset.train), "test": len(self.dataset.test)},
            "network": {"shape": self.model.network.shape, "task": self.model.encoding.task},
            "training": {
                "converged": self.converged,
                "outcome": self.outcome.name.lower(),
                "epochs": len(self.model.history),
                "weights_sha256": self.model.state.weights_sha256,
                "saturations": {"input": self.saturated_inputs, **counts},
            },
        }
        for arithmetic, result in (("fixed", self.fixed), ("float", self.float)):
            for measure, value in result.measures().items() if result else ():
                summary.setdefault(measure, {})[arithmetic] = value
        return summary


def prepare(
    data: Source | Dataset,
    resume: Model | PathLike | None = None,
    *,
    rehearse: bool = True,
    **options: Unpack[TrainOptions],
) -> Start:
    """Read the data, and make the model that training starts from.

    `rehearse` lets trial runs on a small table choose the start and the rate.
    """
    refuse_unknown(TrainOptions, options)
    choices = only(RecipeOptions, options)
    fault_score = choices.pop("fault_score", None)
    hardware = {name: v for name, v in only(CoreKindOptions, options).items() if v is not None}
    if resume is not None:
        model, known = as_model(resume), declared(RecipeOptions)
        if fixed_already := {name for name in choices if not known[name][1].resumable}:
            raise InputError(f"a model that goes on training keeps its {min(fixed_already)}")
        changes = {name: value for name, value in choices.items() if value is not None}
        # Training rows are healthy ones, however they score at first.
        model = resumed_with(model, changes.get("freeze"))
        model = model.for_core(model.core(**hardware)) if hardware else model
        model = resumed_with(model, **changes).with_fault_score(0)
        dataset = as_dataset(data, encoding=model.encoding, **only(DataOptions, options))
        real = model.latest.real_weights
        plan = model.plan
        if model.network.frozen != as_model(resume).network.frozen and "rate" not in changes:
            plan = replace(plan, follows_rows=True)  # The plan's rate was meant for other layers.
        plan = with_rate_for(plan, model.network, real, dataset.train.inputs)
        model = replace(model, plan=plan)
        return Start(model=model, dataset=dataset, real_weights=real, fault_score=fault_score)

    recipe = Recipe(**choices)
    dataset = as_dataset(data, bipolar=recipe.bipolar, **only(DataOptions, options))
    # Constant weights lengthen the delay by their adders, which are not known before the weights.
    has_constants, first = hardware.get("constant_weights"), hardware
    if has_constants:
        plain = hardware | {"constant_weights": False, "multiplied_layers": None}
        first = {"core": "pipelined"} | plain
    model, real = first_model(dataset, choices, first, rehearse=rehearse)
    if has_constants:
        model = model.for_core(model.core(**hardware))
    return Start(model=model, dataset=dataset, real_weights=real, fault_score=fault_score)


def resumed_with(model: Model, freeze: int | None = None, **changes: Any) -> Model:
    """The model with other frozen layers, `rate` or `decay`. A given decay counts from epoch 0."""
    if freeze is not None:
        model = replace(model, network=replace(model.network, frozen=freeze))
    timing: dict[str, Any] = {"decay_epochs": 0, "hold": 0} if "decay" in changes else {}
    if "rate" in changes:
        timing |= {"follows_rows": False, "hold": max(timing.get("hold", model.plan.hold), 0)}
    return replace(model, plan=replace(model.plan, **changes | timing))


def as_dataset(data: Source | Dataset, **options: Any) -> Dataset:
    if isinstance(data, Dataset):
        return data
    dataset = load_dataset(data, **options)
    warn(dataset.notes)
    return dataset


def train_from(
    start: Start,
    epochs: int | None = None,
    *,
    compare_float: bool = True,
    progress: Progress = silent,
    watch: Callable[[int, FixedLearner], None] | None = None,
) -> Training:
    """`watch` sees the learner before each epoch, with that epoch's number."""
    epochs, model = checked_epochs(epochs), start.model
    total = model.plan.epochs if epochs is None else epochs
    model = replace(model, plan=plan_for_run(model, start.dataset.train, total))
    start = replace(start, model=model)
    learner = FixedLearner(model.network, model.latest_state)
    before_last_epoch = learner.state
    abandoned = threading.Event()

    def before_epoch(epoch: int) -> None:
        nonlocal before_last_epoch
        before_last_epoch = learner.state
        progress("training", epoch - len(model.history), total)
        if watch:
            watch(epoch, learner)

    with ThreadPoolExecutor(1) as pool:
        reference = pool.submit(_fit_float, start, epochs, abandoned) if compare_float else None
        try:
            result = fit(
                learner,
                TrainingRows(model, start.dataset.train, learner, start.rate_shares),
                model.plan,
                model.state.seed,
                epochs=epochs,
                earlier=Fit(model.history, model.state.weights),
                before_epoch=before_epoch,
            )
            float_fit = reference.result() if reference else None
        finally:
            abandoned.set()

    trained = with_fit(model, result, learner.state)
    if model.network.reconstruct or start.fault_score:
        trained = trained.with_fault_score(_fault_score(trained, start))
    test = start.dataset.test
    float_model = FloatLearner(model.network, float_fit.weights) if float_fit else None
    run = Run(
        model=trained,
        rows=start.dataset.train,
        first_epoch=len(model.history),
        before_last_epoch=before_last_epoch.weights,
        weights_saturated=bool(learner.saturations[:, WEIGHT].any()),
    )
    return Training(
        model=trained,
        start=start,
        outcome=_outcome(run, start),
        fixed=score(model.encoding, test, trained.evaluate),
        float=score(model.encoding, test, float_model.predict) if float_model else None,
        float_fit=float_fit,
        saturations=learner.saturations,
        saturated_inputs=learner.saturated_inputs,
        before_last_epoch=before_last_epoch,
    )


def _outcome(run: Run, start: Start) -> Outcome:
    """A run that failed with an update delay is tried again without, to see if that was why."""
    outcome, model = judge(run), start.model
    if outcome is Outcome.CONVERGED or not model.network.update_delay:
        return outcome
    epochs = min(len(run.model.history) - run.first_epoch, _TRIAL_EPOCHS)
    prompt = FixedLearner(replace(model.network, update_delay=0), model.latest_state)
    rows = TrainingRows(model, run.rows, prompt, start.rate_shares)
    trial = fit(
        prompt, rows, model.plan, model.state.seed, epochs=epochs, first_epoch=run.first_epoch
    )
    return Outcome.DELAYED if does_far_better(trial.history, run) else outcome


def _fault_score(trained: Model, start: Start) -> float:
    """Twice what nearly all healthy rows stay below, which leaves room for drift."""
    if start.fault_score is not None:
        return start.fault_score
    if not trained.history:
        return 0
    return 2 * float(np.quantile(trained.answers(start.dataset.train.inputs), 0.99))


def with_fit(model: Model, result: Fit, latest: State) -> Model:
    """The model as training left it. A perceptron's best weights may not be its latest."""
    best = replace(latest, weights=result.weights)
    same = all(map(np.array_equal, best.weights, latest.weights))
    kept_apart = None if same else latest.weights
    return replace(model, state=best, history=result.history, latest_weights=kept_apart)


def raw_examples(
    model: Model, rows: Examples, learner: FixedLearner | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Inputs and targets as the words that the hardware takes."""
    learner = learner or FixedLearner(model.network, model.state)
    return learner.encode_inputs(rows.inputs), learner.encode_targets(
        model.targets_for(rows.targets)
    )


def _fit_float(start: Start, epochs: int | None, abandoned: threading.Event) -> Fit:
    def give_up_if_abandoned(epoch: int) -> None:
        if abandoned.is_set():
            raise CancelledError

    model = start.model
    return fit(
        FloatLearner(model.network, start.real_weights),
        TrainingRows(model, start.dataset.train, None, start.rate_shares),
        model.plan,
        model.state.seed,
        epochs=epochs,
        earlier=Fit(model.history, start.real_weights),
        before_epoch=give_up_if_abandoned,
    )
