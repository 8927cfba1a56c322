"""What every probe shows: the bit-exact model's values, laid out on the timeline's clocks."""

from typing import NamedTuple

import numpy as np

from gateprop.golden.bench.activity import Phase
from gateprop.golden.bench.frames import Frames, note_answer
from gateprop.golden.bench.sheet import Sheet
from gateprop.golden.jit import kernel
from gateprop.golden.lanes import probes, runs
from gateprop.golden.lanes.timeline import Plan, Timing, run_clocks
from gateprop.golden.network import fixed, neuron
from gateprop.golden.network.workspace import Workspace
from gateprop.golden.numbers.dither import step_key

_FORWARD, _BACKWARD = int(Phase.FORWARD), int(Phase.BACKWARD)


class Banks(NamedTuple):
    starts: np.ndarray  # Of each layer, in every lane's bank.
    leave_out_zeros: bool
    rows: np.ndarray  # Room for the rows that a run visits.


@kernel
def find_taught(
    timing: Timing, frames: Frames, plan: Plan, work: Workspace, seed: int, step: int
) -> None:
    """Learn from `frames` in `work`, to find the samples that teach. The clocks depend on it."""
    for n in range(len(frames.length)):
        fixed.forward(work, frames.inputs[n])
        plan.taught[n] = note_answer(frames, n, work, timing.reconstructs)
        if frames.learning[n]:
            fixed.learn_from_errors(work, plan.taught[n], frames.rate[n], seed, step)
            step += 1


@kernel
def lay_out_frames(
    sheet: Sheet,
    timing: Timing,
    banks: Banks,
    frames: Frames,
    plan: Plan,
    work: Workspace,
    seed: int,
    step: int,
) -> int:
    """Fill in planned frames, and learn from them in `work`. Returns the new step."""
    for n in range(len(frames.length)):
        _show_intake(sheet, timing, frames, plan, n)
        fixed.forward(work, frames.inputs[n])
        note_answer(frames, n, work, timing.reconstructs)
        if frames.malformed[n]:
            frames.score[n] = 0
        if frames.learning[n] and not frames.skipped[n]:
            _show_output_deltas(sheet, timing, frames, n, work)
        taught, key = plan.taught[n], step_key(seed, step)
        if taught:
            fixed.backward(work, frames.rate[n])
        for index in range(len(timing.passes) if taught else timing.forward_passes):
            first_slot = plan.first_slots[n, index] - sheet.first_clock
            _show_pass(sheet, timing, banks, work, index, first_slot, plan.sample_rows[n], key)
        if taught:
            fixed.update(work, key)
        step = (step + frames.learning[n]) & fixed.STEP_MASK
    return step


@kernel
def _show_intake(sheet: Sheet, timing: Timing, frames: Frames, plan: Plan, n: int) -> None:
    """The ready outputs of the two streams that come in, and their values that saturate."""
    units, first = timing.units[0], sheet.first_clock
    taken = frames.taken[n, : frames.length[n]]
    for clock in range(taken[-1] + 1, plan.ready_again[n]):
        sheet.expected[clock - first, sheet.at.sample_ready] = 0
    for beat in range(min(len(taken), frames.saturated.shape[1])):
        if frames.saturated[n, beat]:
            shown = taken[beat] + units.beat_saturation + 1
            sheet.saturations[shown - first] += frames.saturated[n, beat]

    if frames.late_length[n]:
        taken = frames.late_taken[n, : frames.late_length[n]]
        for clock in range(plan.start[n] + 1, taken[-1] + 1):
            sheet.expected[clock - first, sheet.at.target_ready] = 1
        for beat in range(len(taken)):
            shown = taken[beat] + units.late_targets + 1
            sheet.saturations[shown - first] += frames.late_saturated[n, beat]


@kernel
def _show_output_deltas(
    sheet: Sheet, timing: Timing, frames: Frames, n: int, work: Workspace
) -> None:
    """They are found before the verdict, so a sample that teaches nothing has them too."""
    layer = work.layers[-1]
    for j in range(layer.neurons):
        error, output = frames.errors[n, j], frames.outputs[n, j]
        exact = neuron.output_delta(error, output, frames.rate[n], layer)
        delta = neuron.held_delta(exact, layer)
        clock = frames.error_shown[n, j] + timing.units[0].delta - sheet.first_clock
        runs.announce(sheet, clock, probes.DELTA_VALID, delta)
        sheet.saturations[clock + 1] += exact != delta


@kernel
def _show_pass(
    sheet: Sheet,
    timing: Timing,
    banks: Banks,
    work: Workspace,
    index: int,
    first_slot: int,
    sample_rows: int,
    key: int,
) -> None:
    each = timing.passes[index]
    clocks, layer_rows = run_clocks(each, sample_rows), work.matrices[each.layer].rows
    for clock in range(first_slot, first_slot + each.groups * clocks):
        sheet.probes[clock, probes.ISSUE_PHASE] = each.phase
        sheet.probes[clock, probes.ISSUE_LAYER] = each.layer

    rows = banks.rows[: _list_rows(banks, work, each.from_sample, sample_rows, layer_rows)]
    for group in range(each.groups):
        address, start = banks.starts[each.layer] + group * layer_rows, first_slot + group * clocks
        run = runs.Run(each.layer, group * timing.lanes, address, rows, start, clocks, each.stride)
        if each.phase == _FORWARD:
            runs.show_forward(sheet, timing, work, run)
        elif each.phase == _BACKWARD:
            runs.show_backward(sheet, timing, work, run)
        else:
            runs.show_update(sheet, timing, work, run, key)


@kernel
def _list_rows(
    banks: Banks, work: Workspace, from_sample: bool, sample_rows: int, layer_rows: int
) -> int:
    """Put the rows that a pass visits in `banks.rows`. Returns their number."""
    skips = banks.leave_out_zeros & (from_sample != 0)
    count = 0
    for row in range(sample_rows if from_sample and not skips else layer_rows):
        banks.rows[count] = row
        count += not (skips & (row > 0) & (work.values[row] == 0))
    return count
