"""The units between the last layer's sums and the deltas, each against its golden twin."""

import numpy as np
import pytest

from gateprop.golden.bench.activity import Phase
from gateprop.golden.lanes.architecture import LaneArchitecture
from gateprop.golden.network import answers, neuron
from gateprop.golden.network.activations import Activation
from gateprop.golden.network.packing import pack
from gateprop.golden.network.shape import Loss
from gateprop.golden.numbers.formats import Format
from gateprop.hdl.lanes.activation_unit import ActivationUnit
from gateprop.hdl.lanes.delta_store import DeltaStore
from gateprop.hdl.lanes.delta_unit import DeltaUnit
from gateprop.hdl.lanes.error_unit import ErrorUnit
from gateprop.hdl.lanes.gate import Gate
from gateprop.hdl.lanes.judge import Judge
from gateprop.hdl.lanes.links import LOOKUP_LATENCY
from gateprop.hdl.lanes.result_queue import ResultQueue
from tests.designs import make_network
from tests.hdl.driver import at, drive, pipe, when, words


def core(*shape, live=False, **options):
    return LaneArchitecture(make_network(*shape, **options), 2, live=live)


@pytest.mark.parametrize("levels", [(), (-200, 0, 256)])
@pytest.mark.parametrize("count", [1, 3])
def test_the_judge_names_the_golden_class_level_and_mistake(count, levels):
    config, rng = core(1, count, levels=levels), np.random.default_rng(0)
    sums, outputs = rng.integers(-2, 3, (30, count)), rng.choice([-101, -100, 128], (30, count))
    targets = np.where(rng.random(sums.shape) < 0.8, np.where(outputs > 0, 256, 0), -200)
    inputs = {
        "frame.learning": 1,
        "progress.start": [1, *[0] * (count - 1)] * 30,
        "sums.valid": at(1, [1] * sums.size),
        "sums.total": at(1, sums.ravel()),
        "target.value": at(1 + LOOKUP_LATENCY, targets.ravel()),
        "outputs.value": at(1 + ActivationUnit.latency, outputs.ravel()),
    }
    unit, level_words = Judge(config), config.network.level_words
    seen = drive(unit, inputs, sums.size + 10)
    shown = when(seen, "answer.valid", "answer.winner", "answer.mistake", "answer.output")
    assert shown[count - 1 :: count] == [
        (
            count * (n + 1) + unit.latency,
            answers.winning_class(sums[n], count),
            answers.is_mistake(sums[n], outputs[n], level_words, 128, targets[n]),
            outputs[n, -1],
        )
        for n in range(30)
    ]
    if levels:
        nearest = [levels[answers.nearest_level(o, level_words[0])] for o in outputs.ravel()]
        assert seen["answer.symbol"][seen["answer.valid"] == 1].tolist() == nearest


def test_the_result_queue_holds_two_results_and_gives_them_in_order():
    unit = ResultQueue(core(1, 2))
    inputs = {
        "progress.start": [1, 1],
        "answer.valid": at(2, [1] * 4),
        "result_ready": at(9, [1] * 9),
    }
    inputs |= {"answer.output": at(2, [5, 6, 7, 8]), "answer.last": at(2, [0, 1, 0, 1])}
    seen = drive(unit, inputs)
    waiting = [(clock, 5) for clock in range(2 + unit.latency, 10)]
    assert when(seen, "result_valid", "result_data") == [*waiting, (10, 6), (11, 7), (12, 8)]
    assert np.flatnonzero(seen["room"] == 0).tolist() == list(range(2, 11))


ANSWERS = {
    "answer.valid": [1, 1, 1],
    "answer.has_targets": 1,
    "answer.index": range(3),
    "answer.last": [0, 0, 1],
    "answer.output": [10, 200, 30],
    "answer.target": [1, 2, 3],
    "answer.level": [0, 100, 0],
    "answer.winner": [0, 0, 1],
}


@pytest.mark.parametrize(
    ("levels", "source", "replayed_from", "targets"),
    [
        ((), {}, None, [1, 2, 3]),
        ((0, 100), {"frame.decided": 1}, None, [0, 100, 0]),
        ((), {"frame.decided": 1}, 3, [0, 256, 0]),
        ((), {"frame.late": 1, "late_complete": 1, "late.value": at(5, [7, 8, 9])}, 3, [7, 8, 9]),
        ((), {"frame.late": 1, "late_complete": at(6, [1] * 5), "late.value": 4}, 6, [4, 4, 4]),
    ],
    ids=["in the frame", "a level", "a class", "late", "later"],
)
def test_errors_are_found_for_each_source_of_targets(levels, source, replayed_from, targets):
    unit = ErrorUnit(core(1, 3, live=True, levels=levels))
    seen = drive(unit, ANSWERS | source, 14)
    first = unit.latency if replayed_from is None else replayed_from + unit.replay_latency
    assert when(seen, "errors.valid", "errors.error", "errors.last") == [
        (first + j, targets[j] - ANSWERS["answer.output"][j], j == 2) for j in range(3)
    ]


def test_skipped_targets_give_no_error():
    unit = ErrorUnit(core(1, 3, live=True))
    seen = drive(unit, ANSWERS | {"frame.late": 1, "late_complete": 1, "late_skipped": 1}, 12)
    assert when(seen, "errors.valid") == []
    assert when(seen, "errors.abandoned") == [(3 + unit.replay_latency,)]


@pytest.mark.parametrize("fault_score", [0, 100])
def test_the_gate_passes_what_leaves_the_dead_zone_and_is_no_fault(fault_score):
    scored = {"reconstruct": True, "fault_score": fault_score} if fault_score else {}
    unit = Gate(core(2, 2, dead_zone=5, **scored))
    errors = np.array([[5, -5], [6, 0], [0, 0], [0, -6], [6, 8], [10, 1], [1, 1]])
    inputs = {"errors.error": np.pad(errors, [(0, 0), (0, 6)], constant_values=99).ravel()}
    inputs |= {"errors.valid": [1, 1, *[0] * 6] * 7, "errors.last": [0, 1] * 28}
    seen, scores = drive(unit, inputs), (errors**2).sum(axis=1) * bool(fault_score)
    assert when(seen, "verdict.valid", "verdict.learn", "score.total") == [
        (8 * n + 1 + unit.latency, abs(errors[n]).max() > 5 and scores[n] <= 100, scores[n])
        for n in range(7)
    ]


@pytest.mark.parametrize("powers", [False, True])
@pytest.mark.parametrize("loss", list(Loss))
def test_every_layers_errors_give_the_golden_deltas(loss, powers):
    options = {"loss": loss, "power_of_two_deltas": powers, "rate": Format(16, 10), "frozen": 1}
    config = core(1, 1, 1, 1, hidden=Activation.TANH, **options)
    rng, rate = np.random.default_rng(0), 30_000
    _, hidden, last = pack(config.network).matrices
    is_hidden, outputs = rng.random(200) < 0.5, rng.integers(257, size=200)
    errors = np.where(is_hidden, words(15, 200), words(11, 200))
    inputs = {"hidden_errors.valid": is_hidden, "output_errors.learning": ~is_hidden}
    for port in ("hidden_errors", "output_errors"):
        inputs |= {f"{port}.error": errors, f"{port}.output": outputs}
    seen = pipe(DeltaUnit(config), inputs | {"output_errors.rate": rate})
    exact = [
        neuron.hidden_delta(e, o, hidden) if h else neuron.output_delta(e, o, rate, last)
        for e, o, h in zip(errors, outputs, is_hidden, strict=True)
    ]
    held = [neuron.held_delta(delta, last) for delta in exact]
    assert held != exact
    assert seen["deltas.value"] == held
    assert seen["saturated"] == np.not_equal(held, exact).tolist()


def test_the_delta_store_hands_a_run_its_deltas_and_can_start_again():
    unit = DeltaStore(core(1, 1, 3))
    inputs = {
        "deltas.valid": [1, 1, 0, 1, 1, 1, 1],
        "deltas.value": range(7),
        "restart": at(2, [1]),
    }
    inputs |= {"issue.first": at(4, [1]), "issue.phase": Phase.UPDATE}
    seen = drive(unit, inputs | {"issue.first_delta": 2, "issue.last_lane": 1}, 12)
    assert seen["bus"][4 + unit.latency :][:2].tolist() == [5, 6]
