"""When things happen: the clock of every handshake and pass, given the schedule and the stalls."""

from typing import Any, NamedTuple

import numpy as np

from gateprop.golden.bench.actions import Stalls, TargetSource
from gateprop.golden.bench.frames import Frames
from gateprop.golden.bench.sheet import first_unstalled
from gateprop.golden.jit import kernel
from gateprop.golden.lanes.schedule import Schedule

_LATER, _DECIDED = int(TargetSource.LATER), int(TargetSource.DECIDED)


class Earliest(NamedTuple):
    """The earliest clock of each thing that may happen next."""

    offer: int  # The bench offers a beat. Nothing before this clock can change any more.
    sample_ready: int
    buffer_free: int  # The newest frame's buffer takes another frame.
    sequencer_idle: int
    target_offer: int  # The bench offers a late target.
    host_offer: int
    host_turned: int  # A sample, or a request of the other kind, may follow the last request.
    result: int  # A result beat is offered.
    older_result_gone: int  # The last but one sample has left the result queue.
    quiet: int  # Every signal is at rest.
    host_wrote: int = 0  # Not a clock: whether the last request was a write.


class Timing(NamedTuple):
    """A schedule and a stall pattern, as kernels take them."""

    passes: np.ndarray  # Records with the fields of `LayerPass`.
    units: np.ndarray  # One record with those of `Units`.
    latencies: np.ndarray  # One record with those of `Latencies`.
    lanes: int
    forward_passes: int
    has_verdict: bool
    early_pause: int  # `Schedule.early_pause`, or -1.
    dead_zone: int
    has_levels: bool
    reconstructs: bool
    shows_score: bool
    constant_time: bool  # A sample that teaches nothing still takes all its clocks.
    source_stalls: np.ndarray
    sink_stalls: np.ndarray
    target_stalls: np.ndarray


class Plan(NamedTuple):
    """What the lane core adds to `Frames`, for each sample. `plan_frames` fills in the clocks."""

    sample_rows: np.ndarray  # The rows that a pass over its inputs visits, with the bias.
    taught: np.ndarray  # It has the backward and update passes.
    ready_again: np.ndarray  # `sample_ready` rises after its frame.
    start: np.ndarray
    first_slots: np.ndarray  # Of each pass.


def blank_plan(schedule: Schedule, frames: Frames) -> Plan:
    core, count, inputs = schedule.core, len(frames.length), schedule.core.network.inputs
    if core.leaves_out_zeros:
        visited = np.count_nonzero(frames.inputs, axis=1)
    elif core.has_delay_line:
        visited = np.full(count, inputs)
    else:
        visited = np.minimum(frames.length * core.values_per_beat, inputs)
    ready_again, start = np.zeros((2, count), np.int64)
    first_slots = np.zeros((count, len(schedule.passes)), np.int64)
    return Plan(1 + visited, frames.learning.copy(), ready_again, start, first_slots)


def timing(schedule: Schedule, stalls: Stalls) -> Timing:
    core = schedule.core
    return Timing(
        passes=_records(*schedule.passes),
        units=_records(schedule.units),
        latencies=_records(schedule.latencies),
        lanes=core.lanes,
        forward_passes=schedule.forward_passes,
        has_verdict=core.has_verdict,
        early_pause=-1 if schedule.early_pause is None else schedule.early_pause,
        dead_zone=core.network.dead_zone,
        has_levels=bool(core.network.levels),
        reconstructs=core.network.reconstruct,
        shows_score=core.shows_score,
        constant_time=not core.skip_zeros,
        source_stalls=np.ascontiguousarray(stalls.source, bool),
        sink_stalls=np.ascontiguousarray(stalls.sink, bool),
        target_stalls=np.ascontiguousarray(stalls.target, bool),
    )


def clocks_at_rest(clock: int) -> np.ndarray:
    """One record of `Earliest`, for a core that is idle from `clock` on."""
    return _records(Earliest(*[clock] * (len(Earliest._fields) - 1)))


def _records(*rows: Any) -> np.ndarray:
    """Named tuples of whole numbers, in a form that kernels can index and change."""
    fields = np.dtype((np.record, [(name, np.int64) for name in rows[0]._fields]))
    return np.array([tuple(row) for row in rows], fields)


@kernel
def run_clocks(each: np.record, sample_rows: int) -> int:
    return each.stride * max(sample_rows if each.from_sample else each.rows, each.min_rows)


@kernel
def plan_frames(timing: Timing, frames: Frames, plan: Plan, clocks: np.ndarray) -> None:
    earliest, latency = clocks[0], timing.latencies[0]
    for n in range(len(frames.length)):
        _plan_beats(timing, frames, plan, n, earliest)
        start = max(earliest.offer - 1 + timing.units[0].intake, earliest.older_result_gone)
        plan.start[n] = start = max(start, earliest.sequencer_idle, earliest.host_turned)
        earliest.host_offer = start + 1  # Any sooner, and a request would overtake the sample.

        done = _plan_passes(timing, plan, n, range(timing.forward_passes), start)
        last_answer = _plan_answers(timing, frames, plan, n, earliest)
        learning = frames.learning[n]
        if timing.has_verdict and (learning or (timing.shows_score and not frames.malformed[n])):
            verdict = _plan_verdict(timing, frames, plan, n, earliest, last_answer)
            if timing.early_pause >= 0 and plan.taught[n] and _teaches_by(timing, frames, n, done):
                done += timing.early_pause - timing.passes[timing.forward_passes].pause
            else:
                done = verdict
        goes_on = plan.taught[n] or (learning and timing.constant_time)
        if goes_on:
            others = range(timing.forward_passes, len(timing.passes))
            done = _plan_passes(timing, plan, n, others, done)

        earliest.sequencer_idle = done + 1 + latency.settle * goes_on
        earliest.buffer_free = done + 2
        drained = done + timing.lanes + latency.output + latency.write
        earliest.quiet = max(earliest.quiet, earliest.result, drained)


@kernel
def _plan_beats(timing: Timing, frames: Frames, plan: Plan, n: int, earliest: np.record) -> None:
    for beat in range(frames.length[n]):
        frames.offered[n, beat] = first_unstalled(timing.source_stalls, earliest.offer)
        frames.taken[n, beat] = max(frames.offered[n, beat], earliest.sample_ready)
        earliest.offer = frames.taken[n, beat] + 1
    # The next frame needs the buffer of the one before this.
    plan.ready_again[n] = earliest.sample_ready = max(earliest.offer, earliest.buffer_free)


@kernel
def _plan_passes(timing: Timing, plan: Plan, n: int, which: range, clock: int) -> int:
    """Plan the passes that follow an event on `clock`. Returns the clock of their last slot."""
    for index in which:
        each = timing.passes[index]
        plan.first_slots[n, index] = clock + timing.units[0].sequencer + each.pause
        clock = plan.first_slots[n, index] + each.groups * run_clocks(each, plan.sample_rows[n]) - 1
    return clock


@kernel
def _plan_answers(timing: Timing, frames: Frames, plan: Plan, n: int, earliest: np.record) -> int:
    """Plan the result, and errors that follow their answers at once. Returns the last answer."""
    units, last_pass = timing.units[0], timing.forward_passes - 1
    period = run_clocks(timing.passes[last_pass], plan.sample_rows[n])
    answer = first = plan.first_slots[n, last_pass] + period - 1 + timing.latencies[0].answer
    earliest.older_result_gone = earliest.result
    for j in range(frames.result_taken.shape[1]):
        answer = first + j // timing.lanes * period + j % timing.lanes
        frames.error_shown[n, j] = answer + units.error
        frames.result_offered[n, j] = offered = max(answer + units.results, earliest.result)
        frames.result_taken[n, j] = first_unstalled(timing.sink_stalls, offered)
        earliest.result = frames.result_taken[n, j] + 1
    return answer


@kernel
def _plan_verdict(
    timing: Timing, frames: Frames, plan: Plan, n: int, earliest: np.record, last_answer: int
) -> int:
    """Plan any late targets, and errors that wait for a replay. Returns the verdict's clock."""
    units, errors, source = timing.units[0], frames.error_shown[n], frames.source[n]
    replay = last_answer + 1
    for beat in range(frames.late_length[n]):
        ready = max(earliest.target_offer, frames.offered[n, 0] + frames.late[n])
        frames.late_offered[n, beat] = offered = first_unstalled(timing.target_stalls, ready)
        frames.late_taken[n, beat] = taken = max(offered, plan.start[n] + 1)
        earliest.target_offer = taken + 1
        replay = max(replay, taken + units.late_targets)
    if source == _LATER or (source >= _DECIDED and not timing.has_levels):
        for j in range(len(errors)):
            errors[j] = replay + j + units.replay
    return errors[0 if frames.skipped[n] else -1] + units.gate


@kernel
def _teaches_by(timing: Timing, frames: Frames, n: int, clock: int) -> bool:
    """Whether the gate has seen an error outside the dead zone by `clock`."""
    seen = False
    for j in range(frames.error_shown.shape[1]):
        seen |= frames.error_shown[n, j] < clock and abs(frames.errors[n, j]) > timing.dead_zone
    return seen


@kernel
def plan_requests(
    timing: Timing, write: bool, clocks: np.ndarray, offered: np.ndarray, taken: np.ndarray
) -> None:
    """The clocks of as many host requests as `offered` and `taken` hold."""
    earliest, latency = clocks[0], timing.latencies[0]
    for n in range(len(offered)):
        offered[n] = first_unstalled(timing.source_stalls, earliest.host_offer)
        taken[n] = max(offered[n], earliest.sequencer_idle)
        if write != earliest.host_wrote:
            taken[n] = max(taken[n], earliest.host_turned)
        earliest.offer = earliest.host_offer = taken[n] + 1
        earliest.host_turned, earliest.host_wrote = taken[n] + latency.host_turnaround, write
        earliest.quiet = max(earliest.quiet, taken[n] + latency.host_turnaround + latency.write)
