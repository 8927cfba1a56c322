"""When each sample is admitted, answered and learned from, under given stalls.

It needs no value that the core computes: those never change a clock.
"""

from typing import NamedTuple

import numpy as np

from gateprop.golden.bench.actions import Stalls, TargetSource
from gateprop.golden.bench.frames import Frames
from gateprop.golden.bench.sheet import first_unstalled
from gateprop.golden.jit import kernel
from gateprop.golden.pipelined.config import PipelinedConfig
from gateprop.golden.pipelined.schedule import HOST_WRITE_CLOCKS, WORD_LATENCY

NEVER = -1
_LATER = int(TargetSource.LATER)
_LONG_AGO = -(2**40)
_FIELDS = (
    "offer",  # The bench offers no beat or request before this clock.
    "ready",  # The core takes no beat before this one.
    "quiet",  # All that was planned is over.
    "host_free",
    # The latest of each.
    *("last_pass", "last_result", "last_lesson", "last_late_beat"),
    # Counts since reset.
    *("samples", "learners", "landed"),
)
_CLOCKS = np.dtype((np.record, [(name, np.int64) for name in _FIELDS]))


class Timeline(NamedTuple):
    """The schedule's numbers, and what the clocks so far mean for those to come."""

    interval: int
    delay: int
    latency: int
    lesson: int
    finished: int
    pass_clocks: int
    host_read: int
    aftermath: int  # No net changes later than this after a pass or a lesson begins.
    source_stalls: np.ndarray
    sink_stalls: np.ndarray
    target_stalls: np.ndarray
    clocks: np.ndarray  # One record of `_CLOCKS`.
    result_room: np.ndarray  # A ring: when each place for a result is free again.
    landable: np.ndarray  # A ring: from when each update that waits can land.


class Plan(NamedTuple):
    """For each sample, the clocks that `Frames` has no place for, or `NEVER`."""

    ready_again: np.ndarray
    wants_targets: np.ndarray  # `target_ready` is high from here until they come.
    lesson: np.ndarray
    landing: np.ndarray  # Of the update that is due before it or, with no delay, of its own.


def timeline_at_rest(core: PipelinedConfig, stalls: Stalls, clock: int) -> Timeline:
    """Of a core that was reset just before `clock`."""
    schedule = core.schedule
    clocks = np.zeros(1, _CLOCKS)
    for name in _FIELDS[:-3]:
        clocks[name] = _LONG_AGO if name.startswith("last_") else clock
    counts = (schedule.counted.late_codes, *schedule.counted.deltas, *schedule.counted.weights)
    return Timeline(
        interval=core.interval,
        delay=core.network.update_delay,
        latency=schedule.latency,
        lesson=schedule.lesson,
        finished=schedule.finished,
        pass_clocks=schedule.pass_clocks,
        host_read=schedule.host_read,
        aftermath=max(*counts, *schedule.counted.outputs, schedule.finished, core.interval) + 1,
        source_stalls=stalls.source,
        sink_stalls=stalls.sink,
        target_stalls=stalls.target,
        clocks=clocks,
        result_room=np.zeros(schedule.result_places, np.int64),
        landable=np.zeros(core.waiting_updates, np.int64),
    )


@kernel
def plan_frames(line: Timeline, frames: Frames, plan: Plan) -> None:
    now = line.clocks[0]
    for n in range(len(frames.length)):
        _plan_beat(line, frames, n, 0)
        taken = frames.taken[n, 0]
        _begin_pass(line, taken)
        if now.learners - now.landed > line.delay:
            plan.landing[n] = taken
            now.landed += 1
        _plan_result(line, frames, n)
        if frames.learning[n]:
            _plan_lesson(line, frames, plan, n)
            if not line.delay:
                plan.landing[n] = _land_alone(line, taken)

        now.ready = max(now.last_pass + line.interval, _result_room(line))
        if now.learners - now.landed > line.delay:
            now.ready = max(now.ready, line.landable[now.landed % len(line.landable)])
        plan.ready_again[n] = now.ready
        now.quiet = max(now.quiet, now.ready)
        for beat in range(1, frames.length[n]):
            _plan_beat(line, frames, n, beat)


@kernel
def _plan_beat(line: Timeline, frames: Frames, n: int, beat: int) -> None:
    now = line.clocks[0]
    frames.offered[n, beat] = first_unstalled(line.source_stalls, now.offer)
    frames.taken[n, beat] = max(frames.offered[n, beat], now.ready)
    now.offer = frames.taken[n, beat] + 1
    now.quiet = max(now.quiet, now.offer)


@kernel
def _begin_pass(line: Timeline, clock: int) -> None:
    now = line.clocks[0]
    now.last_pass = clock
    now.quiet = max(now.quiet, clock + line.aftermath)


@kernel
def _result_room(line: Timeline) -> int:
    """From when the next sample's result has a place."""
    return line.result_room[line.clocks[0].samples % len(line.result_room)]


@kernel
def _plan_result(line: Timeline, frames: Frames, n: int) -> None:
    now = line.clocks[0]
    frames.result_offered[n, 0] = max(frames.taken[n, 0] + line.latency, now.last_result + 1)
    now.last_result = first_unstalled(line.sink_stalls, frames.result_offered[n, 0])
    frames.result_taken[n, 0] = now.last_result
    line.result_room[now.samples % len(line.result_room)] = now.last_result + 1
    now.samples += 1
    now.quiet = max(now.quiet, now.last_result + 1)


@kernel
def _plan_lesson(line: Timeline, frames: Frames, plan: Plan, n: int) -> None:
    now = line.clocks[0]
    lesson = max(frames.taken[n, 0] + line.lesson, now.last_lesson + line.interval)
    if frames.source[n] == _LATER:
        earliest = max(frames.offered[n, 0] + frames.late[n], now.last_late_beat + 1)
        frames.late_offered[n, 0] = first_unstalled(line.target_stalls, earliest)
        plan.wants_targets[n] = lesson - WORD_LATENCY
        now.last_late_beat = max(frames.late_offered[n, 0], plan.wants_targets[n])
        frames.late_taken[n, 0] = now.last_late_beat
        lesson = now.last_late_beat + WORD_LATENCY
    plan.lesson[n] = now.last_lesson = lesson
    frames.error_shown[n, 0] = lesson + 1
    line.landable[now.learners % len(line.landable)] = lesson + line.finished
    now.learners += 1
    now.quiet = max(now.quiet, lesson + line.aftermath)


@kernel
def _land_alone(line: Timeline, earliest: int) -> int:
    """Give the oldest update a pass of its own. Returns its clock."""
    now = line.clocks[0]
    landable = line.landable[now.landed % len(line.landable)]
    _begin_pass(line, max(earliest, landable, now.last_pass + line.interval))
    now.landed += 1
    return now.last_pass


@kernel
def plan_requests(
    line: Timeline, write: bool, offered: np.ndarray, taken: np.ndarray, landings: np.ndarray
) -> None:
    """`landings` gets the clock of each update that still waits."""
    now = line.clocks[0]
    for n in range(len(offered)):
        offered[n] = first_unstalled(line.source_stalls, now.offer)
        for update in range(now.learners - now.landed):
            landings[update] = _land_alone(line, offered[n] + 1)
        taken[n] = max(offered[n] + 1, now.last_pass + line.pass_clocks, now.host_free)
        now.offer = taken[n] + 1
        now.host_free = taken[n] + (HOST_WRITE_CLOCKS if write else line.host_read)
    now.ready = max(now.host_free, _result_room(line))
    now.quiet = max(now.quiet, now.host_free + 1)
