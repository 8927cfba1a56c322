"""The units between the lane core's input streams and its lanes."""

import numpy as np
import pytest

from gateprop.golden.lanes.architecture import LaneArchitecture
from gateprop.golden.network.front_end import FrontEnd, Scaling, to_words, windows
from gateprop.golden.numbers.formats import Format
from gateprop.hdl.lanes.beat_words import BeatWords
from gateprop.hdl.lanes.framer import Framer
from gateprop.hdl.lanes.input_list import InputList
from gateprop.hdl.lanes.intake import Intake
from gateprop.hdl.lanes.late_targets import LateTargets
from gateprop.hdl.lanes.links import LOOKUP_LATENCY
from gateprop.hdl.lanes.target_store import TargetStore
from gateprop.hdl.lanes.window_ring import WindowRing
from tests.designs import make_network
from tests.hdl.driver import at, drive, pipe, when, words


def core(inputs, outputs, values=1, **options):
    network = make_network(inputs, outputs, **options)
    return LaneArchitecture(network, 1, values_per_beat=values, live=network.is_for_signals)


def side_by_side(rows, bits):
    return [sum((int(v) % (1 << bits)) << (bits * k) for k, v in enumerate(row)) for row in rows]


def looking_up(port, first_clock, count):
    return {
        f"{port}.enable": at(first_clock, [1] * count),
        f"{port}.index": at(first_clock, range(count)),
    }


def found(seen, name, first_clock, count):
    return seen[name][first_clock + LOOKUP_LATENCY :][:count].tolist()


@pytest.mark.parametrize(
    ("values", "learn", "kinds", "malformed"),
    [
        (1, 1, "i i i t t", 0),
        (1, 0, "i i i", 0),
        (1, 1, "i i i t", 1),
        (1, 0, "i i i -", 1),
        (2, 1, "ii it t-", 0),
        (2, 0, "ii i-", 0),
        (2, 1, "ii it t- --", 1),
        (8, 1, "iiitt---", 0),
    ],
)
def test_the_framer_tells_inputs_from_targets(values, learn, kinds, malformed):
    beats = kinds.split()
    last = at(len(beats) - 1, [1])
    inputs = {"sample_valid": [1] * len(beats), "sample_last": last, "learn": [learn], "rate": [9]}
    seen = pipe(Framer(core(3, 2, values)), inputs)
    for port, letter in (("beat.is_input", "i"), ("beat.is_target", "t")):
        assert seen[port] == side_by_side([[kind == letter for kind in beat] for beat in beats], 1)
    frame = [seen[f"beat.{field}"][-1] for field in ("malformed", "learning", "rate")]
    assert frame == [malformed, learn and not malformed, 9]


def test_the_framer_lets_a_third_frame_in_only_when_the_first_is_done():
    seen = drive(Framer(core(1, 1)), {"sample_valid": 1, "sample_last": 1, "done": at(5, [1])}, 12)
    assert when(seen, "sample_ready") == [(0,), (1,), (7,)]


@pytest.mark.parametrize("scalings", [(), (Scaling(3, 1), Scaling(-20, -1), Scaling(0, 2)) * 2])
def test_a_beats_values_become_the_golden_words(scalings):
    fmt, codes = Format(5, 2), words(7, 60).reshape(10, 6)
    unit = BeatWords(fmt, scalings, 7, 2, codes=bool(scalings))
    data, beat = side_by_side(codes.reshape(-1, 2), 7), at(1, [0, 1, 2] * 10 if scalings else [])
    seen = pipe(unit, {"data": data, "beat": beat, "used": at(1, [3] * 29 + [0])})
    expected, saturated = (each.reshape(-1, 2) for each in to_words(codes, scalings, fmt))
    assert np.c_[seen["words.0"], seen["words.1"]][:30].tolist() == expected.tolist()
    assert seen["nonzero"][:30] == side_by_side(expected != 0, 1)
    assert seen["saturations"][1:30] == saturated.sum(axis=1)[:29].tolist()


@pytest.mark.parametrize("values", [1, 2, 4])
def test_the_input_list_closes_the_gaps_in_two_frames(values):
    unit, beats = InputList(core(12, 1, values)), 12 // values
    frames = words(10, 24).reshape(2, 12) * (np.random.default_rng(1).random((2, 12)) < 0.6)
    rows, first = frames.reshape(-1, values), 2 * beats + unit.latency
    inputs = {f"words.{k}": rows[:, k] for k in range(values)}
    inputs |= {"kept": side_by_side(rows != 0, 1), "beat": [*range(beats)] * 2}
    inputs |= {"ends": ([0] * (beats - 1) + [1]) * 2, "done": at(first + 11, [1])}
    inputs |= {"entry.enable": at(first, [1] * 24), "entry.index": at(first, [*range(12)] * 2)}
    seen = drive(unit, inputs, first + 27)
    for n, frame in enumerate(frames):
        (kept,), clock = frame.nonzero(), first + 12 * n
        assert seen["entries"][clock] == len(kept)
        assert found(seen, "entry.row", clock, len(kept)) == (kept + 1).tolist()
        assert found(seen, "entry.value", clock, len(kept)) == frame[kept].tolist()
    assert seen["entry.row"][-1] == seen["entry.value"][-1] == 0


def test_the_ring_shows_each_window_and_forgets_a_bad_sample():
    samples, good = words(10, 16).reshape(8, 2), np.arange(8) != 4

    def each_sample(*clocks):
        """Ten clocks for each: two to write it, six to read its window, and one to move on."""
        table = np.zeros((8, 10), int)
        for clock, value in clocks:
            table[:, clock] = value
        return table.ravel()

    inputs = {
        "write": each_sample((slice(2), 1)),
        "signal": each_sample((1, 1)),
        "word": each_sample((slice(2), samples)),
        "accept": each_sample((1, good)),
        "bad": np.repeat(~good, 10),
        "entry.enable": each_sample((slice(2, 8), 1)),
        "entry.index": each_sample((slice(2, 8), range(6))),
        "move": each_sample((8, good)),
    }
    seen = drive(WindowRing(core(6, 1, front_end=FrontEnd(taps=3))), inputs)
    shown = seen["entry.value"].reshape(8, 10)[:, 4:]
    assert shown[good].tolist() == windows(samples[good], 3).tolist()
    assert shown[4].tolist() == [*samples[2:4].ravel(), 0, 0]
    assert found(seen, "entry.row", 2, 7) == [1, 2, 3, 4, 5, 6, 0]


@pytest.mark.parametrize(("values", "first"), [(1, 0), (4, 3)])
def test_the_target_store_keeps_two_frames_apart(values, first):
    beats = -(-(first + 3) // values)
    frames = words(10, 2 * beats * values).reshape(2, -1)
    inputs = {f"words.{k}": frames.reshape(-1, values)[:, k] for k in range(values)}
    inputs |= {"write": [1] * 2 * beats, "beat": [*range(beats)] * 2, "done": at(12, [1])}
    inputs |= {"ends": ([0] * (beats - 1) + [1]) * 2}
    inputs |= {"target.enable": at(10, [1] * 6), "target.index": at(10, [0, 1, 2] * 2)}
    seen = drive(TargetStore(core(3, 3, values), 10, first), inputs, 20)
    assert found(seen, "target.value", 10, 6) == frames[:, first : first + 3].ravel().tolist()


def test_the_intake_saturates_and_counts_what_its_words_cannot_hold():
    unit = Intake(core(3, 1, input=Format(8, 6)))
    inputs = {"sample_valid": [1] * 4, "sample_data": [300, 0, -129, -300], "learn": [1]}
    inputs |= {"sample_last": at(3, [1])} | looking_up("entry", 6, 2) | looking_up("target", 6, 1)
    seen = drive(unit, inputs | {"progress.done": at(9, [1])}, 12)
    assert when(seen, "frame.valid", "frame.entries", "frame.learning") == [
        (clock, 2, 1) for clock in range(3 + unit.latency, 10)
    ]
    assert found(seen, "entry.value", 6, 2) == [127, -128]
    assert found(seen, "target.value", 6, 1) == [-300]
    assert when(seen, "saturated") == [(beat + unit.saturation_latency,) for beat in (0, 2)]


@pytest.mark.parametrize("skip", [0, 1])
def test_late_targets_are_taken_once_the_sample_has_begun(skip):
    scalings = (Scaling(10, -2), Scaling(0, 1), Scaling(-5, 0))
    front_end = FrontEnd(code_bits=10, inputs=scalings[:1], targets=scalings)
    unit, codes = LateTargets(core(1, 3, front_end=front_end)), [400, 7, -9]
    inputs = {"begin": at(1, [1]), "target_valid": [1, 1, 1, 0, 1, 1, 1]}
    inputs |= {"target_data": [0, 0, 400, 0, 7, -9], "target_skip": at(4, [skip])}
    seen = drive(unit, inputs | looking_up("target", 10, 3), 15)
    last = 4 if skip else 5
    assert when(seen, "target_ready") == [(clock,) for clock in range(2, last + 1)]
    assert when(seen, "complete", "skipped")[0] == (last + unit.latency, skip)
    assert when(seen, "saturated") == [(2 + unit.latency,)]
    if not skip:
        expected = to_words(np.array([codes]), scalings, Format(10, 8))[0]
        assert found(seen, "target.value", 10, 3) == expected[0].tolist()
