"""What every signal shows: the bit-exact model's values, laid out on the timeline's clocks."""

from typing import NamedTuple

import numpy as np

from gateprop.golden.bench import signals
from gateprop.golden.jit import kernel
from gateprop.golden.lanes.schedule import Phase
from gateprop.golden.lanes.timeline import Frames, Timing, run_clocks
from gateprop.golden.network import fixed, neuron
from gateprop.golden.network.activations import activate
from gateprop.golden.network.answers import winning_class
from gateprop.golden.network.matrix_loops import row_at
from gateprop.golden.network.workspace import Workspace
from gateprop.golden.numbers.dither import step_key
from gateprop.golden.numbers.rounding import saturate

_FORWARD, _BACKWARD = int(Phase.FORWARD), int(Phase.BACKWARD)


class Sheet(NamedTuple):
    """Clocks being filled in, one a row. Untouched rows show a core at rest."""

    first_clock: int
    stimulus: np.ndarray
    expected: np.ndarray


class Banks(NamedTuple):
    starts: np.ndarray  # Of each layer, in every lane's bank.
    skip_zeros: bool
    rows: np.ndarray  # Room for the rows that a run visits.


@kernel
def lane_column(lane: int, signal: int) -> int:
    return signals.FIRST_LANE + signals.LANE_COLUMNS * lane + signal


@kernel
def _announce(expected: np.ndarray, clock: int, valid: int, value: int) -> None:
    """Raise the column `valid` for a clock, with `value` in the column beside it."""
    expected[clock, valid] = 1
    expected[clock, valid + 1] = value


@kernel
def lay_out_rest(
    sheet: Sheet, first: int, end: int, timing: Timing, idle_inputs: np.ndarray, rest: np.ndarray
) -> None:
    """Show an idle core and bench on rows `first` up to `end`."""
    for row in range(first, end):
        clock = sheet.first_clock + row
        stimulus, expected = sheet.stimulus[row], sheet.expected[row]
        inputs = idle_inputs[clock % len(idle_inputs)]
        for column in range(len(inputs)):
            stimulus[column] = inputs[column]
        stimulus[signals.RESULT_READY] = not timing.sink_stalls[clock % len(timing.sink_stalls)]
        for column in range(len(rest)):
            expected[column] = rest[column]


@kernel
def _beats(sheet: Sheet, frames: Frames, n: int, noisy: bool) -> None:
    for beat in range(frames.length[n]):
        for clock in range(frames.offered[n, beat], frames.taken[n, beat] + 1):
            row = sheet.stimulus[clock - sheet.first_clock]
            row[signals.SAMPLE_VALID] = 1
            row[signals.SAMPLE_DATA] = frames.beats[n, beat % frames.beats.shape[1]]
            row[signals.SAMPLE_LAST] = beat == frames.length[n] - 1
            if beat == 0 or not noisy:
                row[signals.LEARN], row[signals.RATE] = frames.learn[n], frames.rate[n]
    for clock in range(frames.taken[n, frames.length[n] - 1] + 1, frames.ready_again[n]):
        sheet.expected[clock - sheet.first_clock, signals.SAMPLE_READY] = 0


@kernel
def _results(sheet: Sheet, frames: Frames, n: int, work: Workspace) -> None:
    layer = work.layers[-1]
    sums, targets = work.sums[layer.outputs_at :], frames.beats[n, frames.inputs.shape[1] :]
    for j in range(layer.neurons):
        last = j == layer.neurons - 1
        for clock in range(frames.result_offered[n, j], frames.result_taken[n, j] + 1):
            row = sheet.expected[clock - sheet.first_clock]
            row[signals.RESULT_VALID] = 1
            row[signals.RESULT_DATA] = work.values[layer.outputs_at + j]
            row[signals.RESULT_LAST] = last
            row[signals.RESULT_ERROR] = frames.malformed[n]
            if last:
                row[signals.RESULT_CLASS] = winning_class(sums, layer.neurons)
                mistake = fixed.is_mistake(work, targets)
                row[signals.RESULT_MISTAKE] = frames.learning[n] and mistake


@kernel
def _forward_run(
    expected: np.ndarray,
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
        column, shown = lane_column(lane, signals.ACCUMULATOR), start + lane + latency.accumulator
        total = np.int64(0)
        for slot in range(clocks):
            if slot < len(rows):
                weight = work.weights[row_at(layer, rows[slot]) + j]
                total += np.int64(work.values[layer.inputs_at + rows[slot]]) * weight
            expected[shown + slot, column] = total

        clock, output = (
            start + clocks - 1 + lane + latency.output,
            work.values[layer.outputs_at + j],
        )
        _announce(expected, clock, signals.ACTIVATION_VALID, output)
        exact = activate(work.sums[layer.outputs_at + j], layer, work.tables)
        expected[clock + 1, signals.SATURATIONS] += exact != output


@kernel
def _output_deltas(
    expected: np.ndarray, timing: Timing, work: Workspace, rate: int, start: int, clocks: int
) -> None:
    layer, latency = work.layers[-1], timing.latencies[0].output_delta
    for j in range(layer.neurons):
        node = layer.outputs_at + j
        clock = start + (j // timing.lanes + 1) * clocks - 1 + j % timing.lanes + latency
        _announce(expected, clock, signals.DELTA_VALID, work.deltas[node])
        exact = neuron.output_delta(work.errors[node], np.int64(work.values[node]), rate, layer)
        expected[clock + 1, signals.SATURATIONS] += exact != work.deltas[node]


@kernel
def _backward_run(
    expected: np.ndarray, timing: Timing, work: Workspace, index: int, first_neuron: int, start: int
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
            expected[clock, lane_column(lane, signals.ACCUMULATOR)] = total

        if first_neuron + timing.lanes >= layer.neurons:
            node = below.outputs_at + i
            clock = start + i + latency.hidden_delta
            _announce(expected, clock, signals.DELTA_VALID, work.deltas[node])
            saturated = neuron.held_delta(work.errors[node], below) != work.errors[node]
            expected[start + i + latency.hidden_error + 1, signals.SATURATIONS] += saturated


@kernel
def _update_run(
    expected: np.ndarray,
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
            _announce(expected, clock, lane_column(lane, signals.WRITE_ENABLE), first_address + row)
            expected[clock, lane_column(lane, signals.WRITE_DATA)] = weight
        expected[issued + latency.write_saturations, signals.SATURATIONS] += saturated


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
    work: Workspace,
    seed: int,
    step_count: int,
    noisy: bool,
) -> int:
    """Fill in planned frames, and learn from them in `work`. Returns the new step count."""
    expected = sheet.expected
    for n in range(len(frames.length)):
        _beats(sheet, frames, n, noisy)
        fixed.forward(work, frames.inputs[n])
        _results(sheet, frames, n, work)
        learning, key = frames.learning[n], step_key(seed, step_count)
        if learning:
            fixed.find_errors(work, frames.beats[n, frames.inputs.shape[1] :])
            fixed.backward(work, frames.rate[n])

        for index in range(len(timing.steps) if learning else timing.depth):
            step = timing.steps[index]
            layer = work.layers[step.layer]
            rows = banks.rows[: _list_rows(work, banks, step.layer, frames.first_rows[n])]
            clocks = run_clocks(step, frames.first_rows[n])
            first_slot = frames.step_starts[n, index] - sheet.first_clock
            for clock in range(first_slot, first_slot + step.groups * clocks):
                expected[clock, signals.ISSUE_PHASE] = step.phase
                expected[clock, signals.ISSUE_LAYER] = step.layer
            for group in range(step.groups):
                first, start = group * timing.lanes, first_slot + group * clocks
                if step.phase == _FORWARD:
                    _forward_run(expected, timing, work, layer, rows, first, start, clocks)
                elif step.phase == _BACKWARD:
                    _backward_run(expected, timing, work, step.layer, first, start)
                else:
                    address = banks.starts[step.layer] + group * layer.rows
                    _update_run(expected, timing, work, step, rows, first, start, address, key)
            if learning and index == timing.depth - 1:
                _output_deltas(expected, timing, work, frames.rate[n], first_slot, clocks)

        if learning:
            fixed.update(work, key)
            step_count = (step_count + 1) & fixed.STEP_MASK
    return step_count
