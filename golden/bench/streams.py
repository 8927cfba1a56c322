"""Puts planned and answered frames on the ports of a core's streams."""

from typing import NamedTuple

import numpy as np

from gateprop.golden.bench.frames import Frames
from gateprop.golden.bench.interface import ABSENT, Interface
from gateprop.golden.bench.sheet import Sheet
from gateprop.golden.jit import kernel


class Streams(NamedTuple):
    """What the kernels here need to know of a core and its bench."""

    sample_values: int
    result_values: int
    levels: np.ndarray
    fault_score: int
    noisy: bool  # What is read with a sample's first beat may be anything in its others.


def describe_streams(core: Interface, noisy: bool) -> Streams:
    levels, fault_score = np.array(core.network.levels, np.int64), core.network.fault_score
    return Streams(core.sample_values, core.result_values, levels, fault_score, noisy)


@kernel
def show_frames(sheet: Sheet, frames: Frames, streams: Streams) -> None:
    """All but `sample_ready`. `target_ready` is raised where a beat is taken."""
    for n in range(len(frames.length)):
        _show_sample(sheet, frames, n, streams)
        _show_late_targets(sheet, frames, n, streams.result_values)
        _show_result(sheet, frames, n, streams)
        if sheet.at.error_valid != ABSENT and frames.learning[n] and not frames.skipped[n]:
            for beat, clock in enumerate(frames.error_shown[n]):
                row = sheet.expected[clock - sheet.first_clock]
                row[sheet.at.error_valid] = 1
                _put(row, sheet.at.error_data, frames.errors[n], beat, streams.result_values)


@kernel
def _put(row: np.ndarray, column: int, values: np.ndarray, beat: int, per_beat: int) -> None:
    for k in range(per_beat):
        row[column + k] = values[beat * per_beat + k]


@kernel
def _show_sample(sheet: Sheet, frames: Frames, n: int, streams: Streams) -> None:
    at, values, place = sheet.at, frames.values[n], 0
    for beat in range(frames.length[n]):
        for clock in range(frames.offered[n, beat], frames.taken[n, beat] + 1):
            row = sheet.stimulus[clock - sheet.first_clock]
            row[at.sample_valid] = 1
            _put(row, at.sample_data, values, place, streams.sample_values)
            row[at.sample_last] = beat == frames.length[n] - 1
            if beat == 0 or not streams.noisy:
                row[at.learn], row[at.rate] = frames.learn[n], frames.rate[n]
                if at.target_source != ABSENT:
                    row[at.target_source] = frames.source[n]
        place = place + 1 if place + 1 < frames.saturated.shape[1] else 0


@kernel
def _show_late_targets(sheet: Sheet, frames: Frames, n: int, per_beat: int) -> None:
    at = sheet.at
    for beat in range(frames.late_length[n]):
        for clock in range(frames.late_offered[n, beat], frames.late_taken[n, beat] + 1):
            row = sheet.stimulus[clock - sheet.first_clock]
            row[at.target_valid] = 1
            row[at.target_skip] = frames.skipped[n] and beat == frames.late_length[n] - 1
            _put(row, at.target_data, frames.late_values[n], beat, per_beat)
        sheet.expected[frames.late_taken[n, beat] - sheet.first_clock, at.target_ready] = 1


@kernel
def _show_result(sheet: Sheet, frames: Frames, n: int, streams: Streams) -> None:
    at, beats, per_beat = sheet.at, frames.result_taken.shape[1], streams.result_values
    for beat in range(beats):
        for clock in range(frames.result_offered[n, beat], frames.result_taken[n, beat] + 1):
            row = sheet.expected[clock - sheet.first_clock]
            row[at.result_valid] = 1
            _put(row, at.result_data, frames.outputs[n], beat, per_beat)
            row[at.result_last] = beat == beats - 1
            row[at.result_error] = frames.malformed[n]
            for k in range(per_beat if at.result_symbol != ABSENT else 0):
                j = beat * per_beat + k
                is_output = j < frames.levels.shape[1]
                row[at.result_symbol + k] = streams.levels[frames.levels[n, j]] if is_output else 0
            if beat == beats - 1:
                row[at.result_class], row[at.result_mistake] = frames.winner[n], frames.mistake[n]
                if at.result_score != ABSENT:
                    row[at.result_score] = frames.score[n]
                    row[at.result_fault] = 0 < streams.fault_score < frames.score[n]
