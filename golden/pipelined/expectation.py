"""Puts the bit-exact model's values on the clocks that the timeline planned."""

from typing import NamedTuple

import numpy as np

from gateprop.golden.bench.frames import Frames, note_answer
from gateprop.golden.bench.sheet import Sheet
from gateprop.golden.jit import kernel
from gateprop.golden.network import fixed
from gateprop.golden.network.workspace import DELTA, NO_UPDATE, OUTPUT, WEIGHT, Workspace
from gateprop.golden.numbers.dither import step_key
from gateprop.golden.pipelined.config import PipelinedConfig
from gateprop.golden.pipelined.timeline import NEVER, Plan


class Showings(NamedTuple):
    """Each kind of probe has a row for each value that a probe shows: clock, probe, place."""

    cells: np.ndarray
    sums: np.ndarray
    outputs: np.ndarray
    deltas: np.ndarray
    forward: np.ndarray
    backward: np.ndarray
    update: np.ndarray
    # The schedule's `Counted`.
    codes_counted: int
    late_codes_counted: int
    counted: np.ndarray  # In the shape of the workspace's `saturations`.
    reconstruct: bool


def showings(core: PipelinedConfig) -> Showings:
    def table(kind: str) -> np.ndarray:
        parts = [
            np.column_stack(np.broadcast_arrays(probe.clocks, number, probe.places))
            for number, probe in enumerate(core.watched)
            if probe.kind == kind
        ]
        return np.concatenate([np.zeros((0, 3), np.int64), *parts]).astype(np.uint64)

    clocks = core.schedule.counted
    counted = np.zeros((len(clocks.weights), 3), np.int64)
    for kind, each in ((OUTPUT, clocks.outputs), (DELTA, clocks.deltas), (WEIGHT, clocks.weights)):
        counted[: len(each), kind] = each
    return Showings(
        cells=table("cell"),
        sums=table("sum"),
        outputs=table("output"),
        deltas=table("delta"),
        forward=table("forward"),
        backward=table("backward"),
        update=table("update"),
        codes_counted=clocks.codes,
        late_codes_counted=clocks.late_codes,
        counted=counted,
        reconstruct=core.network.reconstruct,
    )


@kernel
def show_samples(
    sheet: Sheet,
    shown: Showings,
    frames: Frames,
    plan: Plan,
    work: Workspace,
    seed: int,
    step: int,
    due: int,
) -> tuple[int, int]:
    """Returns the next `step` and `due`.

    `due` is the key of the update that the next pass lands. Its inputs and deltas are in `work`.
    """
    for n in range(len(frames.length)):
        row = frames.taken[n, 0] - sheet.first_clock
        _land(sheet, shown, work, due, row)
        if plan.landing[n] != NEVER:
            _raise(sheet, shown.update, plan.landing[n] - sheet.first_clock)
        fixed.forward(work, frames.inputs[n])
        _raise(sheet, shown.forward, row)
        _show(sheet, shown.sums, work.sums, row)
        _show(sheet, shown.outputs, work.values, row)
        _count(sheet, shown, work, OUTPUT, row)
        if frames.saturated[n, 0]:
            sheet.saturations[row + shown.codes_counted] += frames.saturated[n, 0]
        _fill(sheet, sheet.at.sample_ready, frames.taken[n, 0] + 1, plan.ready_again[n], 0)

        wanted, due = note_answer(frames, n, work, shown.reconstruct), NO_UPDATE
        if not frames.learning[n]:
            continue
        _show_lesson(sheet, shown, frames, plan, work, n, wanted)
        due = fixed.take_due_update(work, step_key(seed, step) if wanted else NO_UPDATE)
        step = (step + 1) & fixed.STEP_MASK
        if not len(work.waiting):
            _land(sheet, shown, work, due, plan.landing[n] - sheet.first_clock)
            due = NO_UPDATE
    return step, due


@kernel
def _show_lesson(
    sheet: Sheet, shown: Showings, frames: Frames, plan: Plan, work: Workspace, n: int, wanted: bool
) -> None:
    row = plan.lesson[n] - sheet.first_clock
    if plan.wants_targets[n] != NEVER:
        _fill(sheet, sheet.at.target_ready, plan.wants_targets[n], frames.late_taken[n, 0], 1)
        sheet.saturations[row + shown.late_codes_counted] += frames.late_saturated[n, 0]
    if wanted:
        fixed.backward(work, frames.rate[n])
    else:
        for node in range(len(work.deltas)):
            work.deltas[node] = 0
    _raise(sheet, shown.backward, row)
    _show(sheet, shown.deltas, work.deltas, row)
    _count(sheet, shown, work, DELTA, row)


@kernel
def show_landings(
    sheet: Sheet, shown: Showings, work: Workspace, due: int, landings: np.ndarray
) -> None:
    """Land all that wait. The ring's older places are empty unless it was full."""
    for place in range(len(landings) - len(work.waiting) - 1, len(landings)):
        if place >= 0:
            _land(sheet, shown, work, due, landings[place] - sheet.first_clock)
            _raise(sheet, shown.update, landings[place] - sheet.first_clock)
        due = fixed.take_due_update(work, NO_UPDATE)


@kernel
def _land(sheet: Sheet, shown: Showings, work: Workspace, key: int, row: int) -> None:
    fixed.update(work, key)
    _show(sheet, shown.cells, work.weights, row)
    _count(sheet, shown, work, WEIGHT, row)


@kernel
def _show(sheet: Sheet, table: np.ndarray, values: np.ndarray, row: int) -> None:
    first_row, first_column = np.uint64(row), np.uint64(sheet.at.probes)
    for k in range(len(table)):
        sheet.expected[first_row + table[k, 0], first_column + table[k, 1]] = values[table[k, 2]]


@kernel
def _raise(sheet: Sheet, table: np.ndarray, row: int) -> None:
    for k in range(len(table)):
        sheet.probes[np.uint64(row) + table[k, 0], table[k, 1]] = 1


@kernel
def _count(sheet: Sheet, shown: Showings, work: Workspace, kind: int, row: int) -> None:
    for index in range(len(work.saturations)):
        sheet.saturations[row + shown.counted[index, kind]] += work.saturations[index, kind]
        work.saturations[index, kind] = 0


@kernel
def _fill(sheet: Sheet, column: int, first: int, end: int, value: int) -> None:
    for clock in range(first, end):
        sheet.expected[clock - sheet.first_clock, column] = value
