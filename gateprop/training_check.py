"""Repeats a training in simulated hardware: all of it, or its start and its end."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from gateprop.golden.bench.actions import Action, Load, ReadBack, Stalls
from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.learning.row_order import epoch_order
from gateprop.golden.network.learner import FixedLearner
from gateprop.sim.drivers.by_name import start_driver
from gateprop.sim.drivers.driver import Opener
from gateprop.sim.lockstep.stress import stress_script
from gateprop.training import Training, raw_examples
from gateprop.verification import (
    Verification,
    affordable_samples,
    check,
    inference_samples,
    live_samples,
    training_samples,
)

SIMULATOR = "cxxrtl"
_STRESS_ROUNDS = 20


def check_training(
    training: Training,
    core: Architecture,
    opener: Opener,
    shipped: Architecture,
    *,
    everything: bool,
    stall: float,
    **options: Any,
) -> Verification:
    """`opener` simulates `core`, which is the one that training began with.

    Training can settle a constant of the core, such as a fault's score. Then `shipped`, the
    trained model's core, is another design, and is checked too. `options` are those of `check`.
    """
    model, inputs = training.model, training.dataset.train.inputs
    head, tail, inferred = _what_to_check(training, core, stall, everything)
    learned, first_state = len(head) + len(tail), training.start.model.latest_state
    options |= {"stalls": Stalls.random(stall, first_state.seed), "like": inputs}
    last_opener = opener if shipped == core else start_driver(SIMULATOR, shipped, model.state)

    script = _script(training, core, head, tail, inferred)
    result = check(opener, core, first_state, script, samples=learned + inferred, **options)
    if result.state and result.state.weights_sha256 != model.state.weights_sha256:
        raise AssertionError("the samples that were checked are not those that were trained on")
    if result.passed and shipped != core:
        script = _script_of_shipped(training, shipped, inferred)
        last = check(last_opener, shipped, model.state, script, samples=inferred, **options)
        result = replace(result, cycles=result.cycles + last.cycles) if last.passed else last
    return Verification(
        core=shipped, simulator=SIMULATOR, learned=learned, inferred=inferred, lockstep=result
    )


def _what_to_check(
    training: Training, core: Architecture, stall: float, everything: bool
) -> tuple[range, range, int]:
    """The first and the last of the samples that were learned from, and how many to infer."""
    inputs, rows = training.dataset.train.inputs, len(training.dataset.train)
    total = len(training.epochs) * rows
    affordable = max(affordable_samples(SIMULATOR, core, inputs, stall), 4)
    inferred = max(min(len(training.dataset.test), affordable // 4), 2)
    if everything or total <= 2 * affordable:
        return range(total), range(0), inferred
    # The end of an epoch cannot be checked alone if updates from before it still wait.
    if rows > affordable and not core.network.update_delay:
        return range(affordable // 2), range(total - affordable // 2, total), inferred
    head = min(max(affordable - rows, affordable // 2), total - rows)
    return range(head), range(total - rows, total), inferred


def _script(
    training: Training, core: Architecture, head: range, tail: range, inferred: int
) -> Iterator[Action]:
    model, first_epoch = training.model, training.epochs.start
    inputs, targets = raw_examples(model, training.dataset.train)
    yield from training_samples(model, inputs, targets, first_epoch, head)
    if tail:
        # The golden model carries the weights over the samples that are left out.
        learner, last = FixedLearner(model.network, training.before_last_epoch), training.epochs[-1]
        order = epoch_order(model.state.seed, last, len(inputs), model.network.front_end.taps)
        left_out = order[: len(inputs) - len(tail)]
        learner.learn(*model.in_epoch(inputs, targets, last), left_out, model.plan.rate_at(last))
        yield from (ReadBack(), Load(learner.state))
        yield from training_samples(model, inputs, targets, first_epoch, tail)
    live = list(live_samples(model, core, inputs, targets))
    if live or model.latest_weights is not None:  # The pocket is the host's.
        yield ReadBack()
        yield from live
        yield from (ReadBack(), Load(model.state))
    yield inference_samples(model, training.dataset, inferred)


def _script_of_shipped(training: Training, core: Architecture, inferred: int) -> Iterator[Action]:
    """Training rows are healthy, so it takes made-up samples to pass a fault's score."""
    model, dataset = training.model, training.dataset
    yield from live_samples(model, core, *raw_examples(model, dataset.train))
    yield inference_samples(model, dataset, inferred)
    yield from stress_script(core, _STRESS_ROUNDS, model.state.seed)
