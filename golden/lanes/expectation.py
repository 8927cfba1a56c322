"""What every probe shows: the bit-exact model's values, laid out on the timeline's clocks."""

from typing import NamedTuple

import numpy as np

from gateprop.golden.bench.activity import Phase
from gateprop.golden.bench.frames import Frames, note_answer
from gateprop.golden.bench.sheet import Sheet
from gateprop.golden.jit import kernel
from gateprop.golden.lanes import probes
from gateprop.golden.lanes.timeline import Plan, Timing, run_clocks
from gateprop.golden.network import fixed, neuron
from gateprop.golden.network.activations import activate
from gateprop.golden.network.matrix_loops import row_at
from gateprop.golden.network.workspace import Workspace
from gateprop.golden.numbers.dither import step_key
from gateprop.golden.numbers.rounding import saturate

_FORWARD, _BACKWARD = int(Phase.FORWARD), int(Phase.BACKWARD)


class Banks(NamedTuple):
    starts: np.ndarray  # Of each layer, in every lane's bank.
    skip_zeros: bool
    rows: np.ndarray  # Room for the rows that a run visits.


@kernel
def lane_column(lane: int, signal: int) -> int:
    return probes.FIRST_LANE + probes.LANE_COLUMNS * lane + signal


@kernel
def _announce(sheet: Sheet, clock: int, valid: int, value: int) -> None:
    """Raise the column `valid` for a clock, with `value` in the column beside it."""
    sheet.probes[clock, valid] = 1
    sheet.probes[clock, valid + 1] = value


@kernel
def _forward_run(
    sheet: Sheet,
    timing: Timing,
    work: Workspace,
    layer: np.record,
    rows: np.ndarray,
    first_neuron: int,
    start: int,
    clocks: int,
) -> None:
    latency = timing.latencies[0]
    for lane in range(min(timing.lanes, layer.neurons - first_neuron)):
        j = first_neuron + lane
        column, shown = lane_column(lane, probes.ACCUMULATOR), start + lane + latency.accumulator
        total = np.int64(0)
        for slot in range(clocks):
            if slot < len(rows):
                weight = work.weights[row_at(layer, rows[slot]) + j]
                total += np.int64(work.values[layer.inputs_at + rows[slot]]) * weight
            sheet.probes[shown + slot, column] = total

        clock, output = (
            start + clocks - 1 + lane + latency.output,
            work.values[layer.outputs_at + j],
        )
        _announce(sheet, clock, probes.ACTIVATION_VALID, output)
        exact = activate(work.sums[layer.outputs_at + j], layer, work.tables)
        sheet.saturations[clock + 1] += exact != output


@kernel
def _output_deltas(
    sheet: Sheet, timing: Timing, work: Workspace, rate: int, start: int, clocks: int
) -> None:
    layer, latency = work.layers[-1], timing.latencies[0].output_delta
    for j in range(layer.neurons):
        node = layer.outputs_at + j
        clock = start + (j // timing.lanes + 1) * clocks - 1 + j % timing.lanes + latency
        _announce(sheet, clock, probes.DELTA_VALID, work.deltas[node])
        exact = neuron.output_delta(work.errors[node], np.int64(work.values[node]), rate, layer)
        sheet.saturations[clock + 1] += exact != work.deltas[node]


@kernel
def _backward_run(
    sheet: Sheet, timing: Timing, work: Workspace, index: int, first_neuron: int, start: int
) -> None:
    layer, below, latency = work.layers[index], work.layers[index - 1], timing.latencies[0]
    for i in range(below.neurons):
        weights = work.weights[row_at(layer, 1 + i) :]
        total = np.int64(0)
        for lane in range(timing.lanes):
            j = first_neuron + lane
            if j < layer.neurons:
                total += np.int64(weights[j]) * work.deltas[layer.outputs_at + j]
            clock = start + i + lane + latency.accumulator
            sheet.probes[clock, lane_column(lane, probes.ACCUMULATOR)] = total

        if first_neuron + timing.lanes >= layer.neurons:
            node = below.outputs_at + i
            clock = start + i + latency.hidden_delta
            _announce(sheet, clock, probes.DELTA_VALID, work.deltas[node])
            saturated = neuron.held_delta(work.errors[node], below) != work.errors[node]
            sheet.saturations[start + i + latency.hidden_error + 1] += saturated


@kernel
def _update_run(
    sheet: Sheet,
    timing: Timing,
    work: Workspace,
    step: np.record,
    rows: np.ndarray,
    first_neuron: int,
    start: int,
    first_address: int,
    key: int,
) -> None:
    layer, latency = work.layers[step.layer], timing.latencies[0]
    deltas = work.deltas[layer.outputs_at + first_neuron :]
    for slot in range(len(rows)):
        row, issued = rows[slot], start + slot * step.stride
        weights = work.weights[row_at(layer, row) + first_neuron :]
        value = np.int64(work.values[layer.inputs_at + row])
        offset = neuron.rounding_offset(key, step.layer, row, layer)
        saturated = 0
        for lane in range(min(timing.lanes, layer.neurons - first_neuron)):
            exact = neuron.moved_weight(
                weights[lane], deltas[lane], value, offset, layer.update_shift
            )
            weight = saturate(exact, layer.weight_highest)
            saturated += weight != exact
            clock = issued + lane + latency.write
            _announce(sheet, clock, lane_column(lane, probes.WRITE_ENABLE), first_address + row)
            sheet.probes[clock, lane_column(lane, probes.WRITE_DATA)] = weight
        sheet.saturations[issued + latency.write_saturations] += saturated


@kernel
def _list_rows(work: Workspace, banks: Banks, index: int, first_rows: int) -> int:
    """Put the rows that a layer's runs visit in `banks.rows`. Returns their number."""
    layer = work.layers[index]
    count = 0
    for row in range(first_rows if index == 0 and not banks.skip_zeros else layer.rows):
        banks.rows[count] = row
        skipped = banks.skip_zeros & (index == 0) & (row > 0) & (work.values[row] == 0)
        count += not skipped
    return count


@kernel
def lay_out_frames(
    sheet: Sheet,
    timing: Timing,
    banks: Banks,
    frames: Frames,
    plan: Plan,
    work: Workspace,
    seed: int,
    step_count: int,
) -> int:
    """Fill in planned frames, and learn from them in `work`. Returns the new step count."""
    for n in range(len(frames.length)):
        for clock in range(frames.taken[n, frames.length[n] - 1] + 1, plan.ready_again[n]):
            sheet.expected[clock - sheet.first_clock, sheet.at.sample_ready] = 0
        fixed.forward(work, frames.inputs[n])
        note_answer(frames, n, work, False)
        learning, key = frames.learning[n], step_key(seed, step_count)
        if learning:
            fixed.backward(work, frames.rate[n])

        for index in range(len(timing.steps) if learning else timing.depth):
            step = timing.steps[index]
            layer = work.layers[step.layer]
            rows = banks.rows[: _list_rows(work, banks, step.layer, plan.first_rows[n])]
            clocks = run_clocks(step, plan.first_rows[n])
            first_slot = plan.step_starts[n, index] - sheet.first_clock
            for clock in range(first_slot, first_slot + step.groups * clocks):
                sheet.probes[clock, probes.ISSUE_PHASE] = step.phase
                sheet.probes[clock, probes.ISSUE_LAYER] = step.layer
            for group in range(step.groups):
                first, start = group * timing.lanes, first_slot + group * clocks
                if step.phase == _FORWARD:
                    _forward_run(sheet, timing, work, layer, rows, first, start, clocks)
                elif step.phase == _BACKWARD:
                    _backward_run(sheet, timing, work, step.layer, first, start)
                else:
                    address = banks.starts[step.layer] + group * layer.rows
                    _update_run(sheet, timing, work, step, rows, first, start, address, key)
            if learning and index == timing.depth - 1:
                _output_deltas(sheet, timing, work, frames.rate[n], first_slot, clocks)

        if learning:
            fixed.update(work, key)
            step_count = (step_count + 1) & fixed.STEP_MASK
    return step_count
