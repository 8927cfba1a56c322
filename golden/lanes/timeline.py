"""When things happen: the clock of every handshake and step, given the schedule and the stalls."""

from typing import NamedTuple

import numpy as np

from gateprop.golden.bench.actions import Stalls
from gateprop.golden.bench.frames import Frames
from gateprop.golden.bench.sheet import first_unstalled
from gateprop.golden.jit import kernel
from gateprop.golden.lanes.schedule import (
    FRAME_LATENCY,
    RESULT_QUEUE_LATENCY,
    START_LATENCY,
    Schedule,
    Step,
)

STEP = np.dtype((np.record, [(name, np.int64) for name in Step._fields]))

# The earliest clock of each thing that may happen next.
_CLOCK_FIELDS = (
    "offer",  # The bench offers a beat. Nothing before this clock can change any more.
    "sample_ready",
    "buffer_free",  # The newest frame's buffer takes another frame.
    "sequencer_idle",
    "host_offer",
    "host_turned",  # A sample, or a request of the other kind, may follow the last request.
    "result",  # A result beat is offered.
    "older_result_gone",  # The last but one sample has left the result queue.
    "quiet",  # Every signal is at rest.
)
CLOCKS = np.dtype((np.record, [(name, np.int64) for name in (*_CLOCK_FIELDS, "host_wrote")]))


class Timing(NamedTuple):
    """A schedule and a stall pattern, as kernels take them."""

    steps: np.ndarray  # Of `STEP`.
    latencies: np.ndarray  # One record with the fields of `Latencies`.
    lanes: int
    depth: int
    source_stalls: np.ndarray
    sink_stalls: np.ndarray


class Plan(NamedTuple):
    """What the lane core adds to `Frames`, for each sample. `plan_frames` fills in the clocks."""

    first_rows: np.ndarray  # Rows of the first layer that are not skipped.
    ready_again: np.ndarray
    step_starts: np.ndarray  # Per step: its first slot.


def blank_plan(schedule: Schedule, frames: Frames) -> Plan:
    core, count = schedule.core, len(frames.length)
    if core.skip_zeros:
        kept = (frames.inputs != 0).sum(axis=1)
    else:
        kept = np.minimum(frames.length, core.network.inputs)
    step_starts = np.zeros((count, len(schedule.steps)), np.int64)
    return Plan(1 + kept, np.zeros(count, np.int64), step_starts)


def timing(schedule: Schedule, stalls: Stalls) -> Timing:
    latencies = schedule.latencies
    fields = np.dtype((np.record, [(name, np.int64) for name in latencies._fields]))
    return Timing(
        np.array([tuple(step) for step in schedule.steps], STEP),
        np.array([tuple(latencies)], fields),
        schedule.core.lanes,
        len(schedule.core.network.layers),
        np.ascontiguousarray(stalls.source, bool),
        np.ascontiguousarray(stalls.sink, bool),
    )


def clocks_at_rest(clock: int) -> np.ndarray:
    """The `CLOCKS` of a core that is idle from `clock` on."""
    return np.array([(*[clock] * len(_CLOCK_FIELDS), 0)], CLOCKS)


@kernel
def run_clocks(step: np.record, first_rows: int) -> int:
    return step.stride * max(first_rows if step.layer == 0 else step.rows, step.min_rows)


@kernel
def plan_frames(timing: Timing, frames: Frames, plan: Plan, clocks: np.ndarray) -> None:
    earliest, latency = clocks[0], timing.latencies[0]
    for n in range(len(frames.length)):
        for beat in range(frames.length[n]):
            frames.offered[n, beat] = first_unstalled(timing.source_stalls, earliest.offer)
            frames.taken[n, beat] = max(frames.offered[n, beat], earliest.sample_ready)
            earliest.offer = frames.taken[n, beat] + 1
        # The next frame needs the buffer of the one before this.
        earliest.sample_ready = max(earliest.offer, earliest.buffer_free)
        plan.ready_again[n] = earliest.sample_ready

        start = max(earliest.offer - 1 + FRAME_LATENCY, earliest.older_result_gone)
        start = max(start, earliest.sequencer_idle, earliest.host_turned)
        last_slot = start
        for index in range(len(timing.steps) if frames.learning[n] else timing.depth):
            step = timing.steps[index]
            plan.step_starts[n, index] = last_slot + START_LATENCY + step.pause
            clocks_in_step = step.groups * run_clocks(step, plan.first_rows[n])
            last_slot = plan.step_starts[n, index] + clocks_in_step - 1
        earliest.host_offer = start + 1  # Any sooner, and a request would overtake the sample.
        earliest.sequencer_idle = last_slot + 1 + latency.settle * frames.learning[n]
        earliest.buffer_free = last_slot + 2

        earliest.older_result_gone = earliest.result
        period = run_clocks(timing.steps[timing.depth - 1], plan.first_rows[n])
        first_run_end = plan.step_starts[n, timing.depth - 1] + period - 1
        for j in range(frames.result_taken.shape[1]):
            output = first_run_end + j // timing.lanes * period + j % timing.lanes + latency.output
            offered = max(output + RESULT_QUEUE_LATENCY, earliest.result)
            frames.result_offered[n, j] = offered
            frames.result_taken[n, j] = first_unstalled(timing.sink_stalls, offered)
            earliest.result = frames.result_taken[n, j] + 1
        drained = last_slot + timing.lanes + latency.output + latency.write
        earliest.quiet = max(earliest.quiet, earliest.result, drained)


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
