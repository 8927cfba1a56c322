"""Takes a model through a recording, beside the learners that it is compared with."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np

from gateprop.adapting.running_error import FIXED, FLOAT, FROZEN, LMS, Answers, RunningError
from gateprop.data import Source
from gateprop.data.excerpts import Excerpt, Recording
from gateprop.defaults.leverage import tracking_rate
from gateprop.defaults.line_fit import MOST_INPUTS, fit_line
from gateprop.errors import InputError
from gateprop.golden.bench.actions import Samples, TargetSource
from gateprop.golden.bench.replay import through_ports
from gateprop.golden.network.learner import FixedLearner, raw_rate
from gateprop.golden.network.many_rows import ANSWER_ONLY, DECIDED_TARGETS, GIVEN_TARGETS
from gateprop.golden.network.reference import FloatLearner
from gateprop.golden.network.state import State
from gateprop.golden.network.workspace import DELTA
from gateprop.model import Model
from gateprop.options import AdaptOptions, CoreOptions, ReadingOptions, only, refuse_unknown

_LMS_STEP = 0.02  # The share of an error that one of its updates removes.
_EXCERPT_VALUES = 1 << 18  # Inputs and outputs of one excerpt: it stays in the processor's cache.


class FollowingOptions(AdaptOptions, CoreOptions, total=False):
    pass


@dataclass(frozen=True, eq=False)
class Followed:
    """An excerpt as the core takes it, and the answers."""

    before: State  # Without any updates that were still waiting.
    inputs: np.ndarray  # Raw windows.
    targets: np.ndarray
    lessons: np.ndarray  # Per row, as `many_rows` names them.
    sums: np.ndarray  # The last layer's, raw.
    outputs: np.ndarray
    answers: np.ndarray  # In the user's labels or units.

    def __len__(self) -> int:
        return len(self.inputs)


class Follower:
    """A model at the start of a recording, with the core that would take it through.

    With `compare`, float and LMS learners go along.
    """

    def __init__(
        self, model: Model, data: Source, *, compare: bool, **options: Unpack[FollowingOptions]
    ) -> None:
        refuse_unknown(FollowingOptions, options)
        chosen, hardware = only(AdaptOptions, options), only(CoreOptions, options)
        self.decide_after: int | None = chosen.get("decide_after")
        model, needs = set_up_to_follow(model, chosen)
        self.core = model.core(**hardware | needs)
        if not self.core.learning:
            raise InputError("`adapt` learns in the hardware, so its core cannot be inference-only")
        self.model = model = model.with_state(model.state).for_core(self.core)

        reading, need_targets = only(ReadingOptions, options), self.decide_after != 0
        self.recording = Recording(data, model.encoding, need_targets=need_targets, **reading)
        rate, opening = chosen.get("rate"), self.recording.opening
        if rate is None:
            rate = tracking_rate(model.network, model.plan, model.real_weights, opening)
        self.rate: float = rate
        self.rate_word = raw_rate(model.network, rate)
        self.learner = FixedLearner(model.network, model.state)
        self.errors = RunningError(model, has_targets=self.recording.has_targets)
        self.learned = 0
        self._rivals = self._choose_rivals(opening) if compare else {}

    def follow(self, most_rows: int | None = None) -> Iterator[Followed]:
        """Go through the recording, in excerpts of at most `most_rows`."""
        network = self.model.network
        rows = max(_EXCERPT_VALUES // (network.inputs + network.outputs), 1)
        with ThreadPoolExecutor(1) as pool:
            for excerpt in self.recording.excerpts(min(rows, most_rows or rows)):
                yield self._follow(excerpt, pool)
        self.learner.settle()

    def samples(self, followed: Followed) -> Samples:
        """What makes a core go through the same rows."""
        return through_ports(self.model.network, self.rows(followed))

    def rows(self, followed: Followed) -> Samples:
        """The same as windows, with one sample for each row."""
        decided = followed.lessons == DECIDED_TARGETS
        return Samples(
            followed.inputs,
            followed.targets,
            learn=followed.lessons != ANSWER_ONLY,
            rate=self.rate_word,
            source=np.where(decided, TargetSource.DECIDED, TargetSource.IN_FRAME),
        )

    def _follow(self, excerpt: Excerpt, pool: ThreadPoolExecutor) -> Followed:
        model, learner, inputs = self.model, self.learner, excerpt.rows.inputs
        targets, lessons = model.targets_for(excerpt.rows.targets), self._lessons(excerpt)
        others = pool.submit(self._others, inputs, targets, lessons)
        before, words = learner.state, learner.encode_inputs(inputs)
        target_words = learner.encode_targets(targets)
        overshoots = -learner.saturations[:, DELTA].sum()
        sums, outputs = learner.follow(words, target_words, lessons, self.rate)
        overshoots += learner.saturations[:, DELTA].sum()
        own = model.in_real_numbers(sums, outputs)
        if model.network.reconstruct:  # The gate judges the words, so the count of faults must too.
            targets = model.network.input.real(words)
        counted = excerpt.known if self.errors.has_targets else excerpt.whole
        self.errors.add({FIXED: own} | others.result(), targets, counted, overshoots)
        self.learned += int(np.count_nonzero(lessons))
        return Followed(
            before, words, target_words, lessons, sums, outputs, model.decode(inputs, *own)
        )

    def _lessons(self, excerpt: Excerpt) -> np.ndarray:
        lessons = np.where(excerpt.known, GIVEN_TARGETS, ANSWER_ONLY)
        if self.decide_after is not None:
            deciding = np.arange(len(excerpt)) + excerpt.first_row >= self.decide_after
            lessons[deciding & excerpt.whole] = DECIDED_TARGETS
        return lessons

    def _others(
        self, inputs: np.ndarray, targets: np.ndarray, lessons: np.ndarray
    ) -> dict[str, Answers]:
        found = {
            name: rival.follow(inputs, targets, lessons, rate)
            for name, (rival, rate) in self._rivals.items()
        }
        found[FROZEN] = self.model.evaluate(inputs)
        return {name: found[name] for name in (FLOAT, FROZEN, LMS) if name in found}

    def _choose_rivals(self, inputs: np.ndarray) -> dict[str, tuple[FloatLearner, float]]:
        """The same network in float and, if it has hidden layers, its last layer alone."""
        model, network = self.model, self.model.network
        rivals = {FLOAT: (FloatLearner(network, model.real_weights), self.rate)}
        if len(network.layers) == 1 or network.reconstruct or network.inputs > MOST_INPUTS:
            return rivals
        # It starts as the line nearest to the model, which takes no targets to find.
        line = fit_line(inputs, model.evaluate(inputs)[0], bias=network.bias)
        alone = replace(network, layers=network.layers[-1:], linear=None, frozen=0)
        energy = 1 + float(np.square(inputs, dtype=np.float64).sum(axis=1).mean())
        rate = self.rate if model.encoding.has_classes else _LMS_STEP / energy
        return rivals | {LMS: (FloatLearner(alone, (line.weights,)), rate)}


def set_up_to_follow(model: Model, options: Mapping[str, Any]) -> tuple[Model, dict[str, Any]]:
    """`model` as its `AdaptOptions` change it, and the `CoreOptions` that they call for."""
    needs = {}
    if options.get("decide_after") is not None:
        model, needs = _able_to_decide(model), {"live": True}
    if (freeze := options.get("freeze")) is not None:
        model = replace(model, network=replace(model.network, frozen=freeze))
    if (fault_score := options.get("fault_score")) is not None:
        model = model.with_fault_score(fault_score)
    return model, needs


def _able_to_decide(model: Model) -> Model:
    network, last = model.network, model.network.layers[-1]
    if model.encoding.task == "multilabel":  # Each label is decided on its own.
        levels = last.activation.low * last.output.one, last.output.one
        return replace(model, network=replace(network, levels=levels))
    if not (model.encoding.has_classes or network.levels):
        raise InputError(
            "--decide-after needs classes, or a model trained with --taps on a target that keeps "
            "to a few levels"
        )
    return model
