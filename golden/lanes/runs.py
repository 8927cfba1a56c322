"""What the lanes show during one run, and the outputs or deltas that come of it."""

from typing import NamedTuple

import numpy as np

from gateprop.golden.bench.sheet import Sheet
from gateprop.golden.jit import kernel
from gateprop.golden.lanes import probes
from gateprop.golden.lanes.timeline import Timing
from gateprop.golden.network import neuron
from gateprop.golden.network.activations import activate
from gateprop.golden.network.matrix_loops import row_at
from gateprop.golden.network.workspace import Workspace
from gateprop.golden.numbers.rounding import saturate


class Run(NamedTuple):
    layer: int  # Its place in `Network.matrices`.
    first_neuron: int
    first_address: int  # Of the group's row 0, in every lane's bank.
    rows: np.ndarray  # Those that it visits.
    start: int  # Its first slot's clock, counted from the sheet's first.
    clocks: int
    stride: int


@kernel
def _lane_column(lane: int, probe: int) -> int:
    return probes.FIRST_LANE + probes.LANE_COLUMNS * lane + probe


@kernel
def announce(sheet: Sheet, clock: int, valid: int, value: int) -> None:
    """Raise the column `valid` for a clock, with `value` in the column beside it."""
    sheet.probes[clock, valid] = 1
    sheet.probes[clock, valid + 1] = value


@kernel
def show_forward(sheet: Sheet, timing: Timing, work: Workspace, run: Run) -> None:
    layer, latency, rows = work.matrices[run.layer], timing.latencies[0], run.rows
    for lane in range(min(timing.lanes, layer.neurons - run.first_neuron)):
        j, column = run.first_neuron + lane, _lane_column(lane, probes.ACCUMULATOR)
        shown = run.start + lane + latency.accumulator
        total = np.int64(0)
        for slot in range(run.clocks):
            if slot < len(rows):
                weight = work.weights[row_at(layer, rows[slot]) + j]
                total += np.int64(work.values[layer.inputs_at + rows[slot]]) * weight
            sheet.probes[shown + slot, column] = total

        if run.layer < len(work.layers):  # A linear path's sums wait for the last layer's.
            node, clock = layer.outputs_at + j, run.start + run.clocks - 1 + lane + latency.output
            announce(sheet, clock, probes.ACTIVATION_VALID, work.values[node])
            exact = activate(work.sums[node], layer, work.tables)
            sheet.saturations[clock + 1] += exact != work.values[node]


@kernel
def show_backward(sheet: Sheet, timing: Timing, work: Workspace, run: Run) -> None:
    layer, below, latency = work.layers[run.layer], work.layers[run.layer - 1], timing.latencies[0]
    for i in range(below.neurons):
        weights, issued = work.weights[row_at(layer, 1 + i) :], run.start + i
        total = np.int64(0)
        for lane in range(timing.lanes):
            j = run.first_neuron + lane
            if j < layer.neurons:
                total += np.int64(weights[j]) * work.deltas[layer.deltas_at + j]
            column = _lane_column(lane, probes.ACCUMULATOR)
            sheet.probes[issued + lane + latency.accumulator, column] = total

        if run.first_neuron + timing.lanes >= layer.neurons:
            node = below.outputs_at + i
            announce(sheet, issued + latency.hidden_delta, probes.DELTA_VALID, work.deltas[node])
            saturated = neuron.held_delta(work.errors[node], below) != work.errors[node]
            sheet.saturations[issued + latency.hidden_error + 1] += saturated


@kernel
def show_update(sheet: Sheet, timing: Timing, work: Workspace, run: Run, key: int) -> None:
    """`key` is the sample's `step_key`."""
    layer, latency = work.matrices[run.layer], timing.latencies[0]
    deltas, shift = work.deltas[layer.deltas_at + run.first_neuron :], layer.update_shift
    for slot in range(len(run.rows)):
        row, issued = run.rows[slot], run.start + slot * run.stride
        weights = work.weights[row_at(layer, row) + run.first_neuron :]
        value = np.int64(work.values[layer.inputs_at + row]) & layer.value_mask
        offset = neuron.rounding_offset(key, work.mirrored_rows[row], layer)
        saturated = 0
        for lane in range(min(timing.lanes, layer.neurons - run.first_neuron)):
            exact = neuron.moved_weight(weights[lane], deltas[lane], value, offset, shift)
            weight = saturate(exact, layer.weight_highest)
            saturated += weight != exact
            clock = issued + lane + latency.write
            announce(sheet, clock, _lane_column(lane, probes.WRITE_ENABLE), run.first_address + row)
            sheet.probes[clock, _lane_column(lane, probes.WRITE_DATA)] = weight
        sheet.saturations[issued + latency.write_saturations] += saturated
