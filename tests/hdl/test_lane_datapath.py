"""The units that slots pass through, each against its golden twin and its stated latency."""

import numpy as np
import pytest

from gateprop.golden.bench.activity import Phase
from gateprop.golden.lanes.architecture import LaneArchitecture
from gateprop.golden.network import neuron
from gateprop.golden.network.activations import Activation, activate
from gateprop.golden.network.layers import LinearPath
from gateprop.golden.network.packing import pack
from gateprop.golden.numbers import dither
from gateprop.golden.numbers.formats import Format
from gateprop.golden.numbers.rounding import floor_shift, round_shift
from gateprop.hdl.lanes.activation_unit import ActivationUnit
from gateprop.hdl.lanes.back_sum import BackSum
from gateprop.hdl.lanes.fetch import Fetch
from gateprop.hdl.lanes.gather import Gather, LinearMerge
from gateprop.hdl.lanes.lane import Lane
from tests.designs import make_network
from tests.hdl.driver import at, drive, pipe, when, words

WEIGHTS = [300, -32768, 32767, 0]
CORE = LaneArchitecture(make_network(3, 3, 3), lanes=2)


def slots(unit, **fields):
    """The inputs that show one slot a clock to each of a unit's taps."""
    return {
        f"{name}.{field}": at(tap.age, fields[field])
        for name, tap in unit.taps.items()
        for field in tap.fields
        if field in fields
    }


def test_a_lane_sums_up_a_run():
    lane, values = Lane(CORE, 1, WEIGHTS), [256, -512, 511, 7]
    run = {"read": [1] * 4, "lane": [1] * 4, "address": range(4), "value": values}
    seen = drive(lane, slots(lane, **run, accumulate=[0, 1, 1, 1], finish=[0, 0, 0, 1]), 12)
    sums = np.cumsum(np.multiply(WEIGHTS, values)).tolist()
    assert seen["accumulator"][lane.sum_latency :][:4].tolist() == sums
    assert when(seen, "finished") == [(3 + lane.sum_latency,)]


def test_a_lane_adds_weight_times_delta_to_its_neighbour_unless_it_is_left_out():
    lane = Lane(CORE, 1, WEIGHTS)
    run = dict.fromkeys(("read", "chain", "backward"), (1, 1, 1))
    inputs = slots(lane, **run, lane=[1, 1, 0], address=range(3), load_delta=[1])
    seen = pipe(lane, inputs | {"delta_bus": at(lane.delta_latency, [-9]), "neighbour": 5}, 6)
    assert seen["accumulator"][:3] == [5 - 9 * WEIGHTS[0], 5 - 9 * WEIGHTS[1], 5]


@pytest.mark.parametrize("single_port", [False, True])
def test_a_lane_moves_and_saturates_the_weights_that_the_host_wrote(single_port):
    lane = Lane(LaneArchitecture(CORE.network, 2, single_port=single_port), 0)
    delta, values, shift = -20_000, [-300, 511, -512, 3], CORE.network.stages[0].update_shift
    issued = 12 + 2 * np.arange(4)

    def field(loading, updating):
        column = np.zeros(22, int)
        column[:4], column[issued] = loading, updating
        return column

    inputs = slots(
        lane,
        host=field(1, 0),
        write=field(1, 1),
        read=field(0, 1),
        update=field(0, 1),
        load_delta=field(0, [1, 0, 0, 0]),
        address=field(range(4), range(4)),
        value=field(WEIGHTS, values),
        dither=field(0, 1000),
    )
    seen = drive(lane, inputs | {"delta_bus": at(12 + lane.delta_latency, [delta])})
    exact = np.array(
        [
            neuron.moved_weight(w, delta, x, 1000, shift)
            for w, x in zip(WEIGHTS, values, strict=True)
        ]
    )
    held = exact.clip(-32768, 32767)
    writes = list(zip(issued + lane.write_latency, range(4), held, strict=True))
    assert when(seen, "write_enable", "write_addr", "write_data")[4:] == writes
    assert when(seen, "saturated") == [(n + lane.saturation_latency,) for n in issued[1:3]]


def test_fetch_finds_each_slots_input_address_and_dither():
    inputs = {
        "outputs.hidden": [1, 1, 1],
        "outputs.value": [11, -22, 33],
        "issue.phase": at(10, [Phase.UPDATE] * 3),
        "issue.live": at(10, [1, 1, 1]),
        "issue.layer": at(10, [1, 1, 0]),
        "issue.first_address": at(10, [8, 8, 4]),
        "issue.bias": at(10, [1]),
        "issue.from_hidden": at(11, [1]),
        "issue.source": at(11, [1, 2]),
        "issue.row": at(11, [2]),
        "issue.from_sample": at(12, [1]),
        "entry.value": at(14, [-7]),
        "entry.row": at(14, [3]),
    }
    seen = drive(Fetch(CORE), inputs | {"seed": 123_456, "step": 789}, 18)
    key, first = dither.step_key(123_456, 789), 10 + Fetch.latency
    dithers = [
        dither.row_dither(key, layer, dither.mirrored_rows(4)[row]) >> 6
        for layer, row in [(1, 0), (1, 2), (0, 3)]
    ]
    expected = zip(range(first, first + 3), [256, -22, -7], [8, 10, 7], dithers, strict=True)
    assert when(seen, "slot.write", "slot.value", "slot.address", "slot.dither") == list(expected)
    assert when(seen, "entry.enable", "entry.index") == [(12, 2)]


@pytest.mark.parametrize("lanes", [1, 4, 5, 17])
def test_gather_passes_on_only_the_lane_that_has_finished(lanes):
    totals, order = words(8, 40 * lanes).reshape(lanes, 40), np.arange(40) % (lanes + 1)
    inputs = {f"lanes.{k}.total": totals[k] for k in range(lanes)}
    inputs |= {f"lanes.{k}.valid": order == k for k in range(lanes)}
    seen = pipe(Gather(lanes, 8), inputs)
    assert seen["sums.valid"] == (order < lanes).tolist()
    assert seen["sums.total"] == [totals[k, n] if k < lanes else 0 for n, k in enumerate(order)]


@pytest.mark.parametrize("gain_shift", [0, 5])
def test_the_linear_paths_sums_join_the_outputs(gain_shift):
    path = LinearPath(weight=Format(16, 14), gain_shift=gain_shift)
    network = make_network(2, 1, 4, output=Activation.LINEAR, linear=path)
    unit, parts = LinearMerge(LaneArchitecture(network, 4)), words(20, 18).reshape(2, 9)
    seen = drive(unit, {"parts.valid": [1] * 18, "parts.total": parts.ravel()}, 20)
    expected = []
    for n, (hidden, *rest) in enumerate(parts):
        joined = [rest[4 + j] + floor_shift(rest[j], network.linear_shift) for j in range(4)]
        clocks = 9 * n + unit.latency + np.array([0, 5, 6, 7, 8])
        expected += zip(clocks, [hidden, *joined], strict=True)
    assert when(seen, "sums.valid", "sums.total") == expected


def test_the_activation_unit_follows_the_layers_round():
    network = make_network(1, 2, 1, 3, hidden=Activation.RELU)
    (records, tables, _), layers = pack(network), [0, 0, 1, 2, 2, 2] * 5
    totals = words(24, len(layers))
    unit = ActivationUnit(LaneArchitecture(network, 2))
    seen = drive(unit, {"sums.valid": [1] * 30, "sums.total": totals}, 40)
    exact = [activate(total, records[k], tables) for total, k in zip(totals, layers, strict=True)]
    assert max(exact) > 511
    assert when(seen, "outputs.valid", "outputs.value", "outputs.hidden", "saturated") == [
        (n + unit.latency, min(value, 511), layers[n] < 2, value > 511)
        for n, value in enumerate(exact)
    ]
    assert when(seen, "last_sums.valid") == [(n,) for n, k in enumerate(layers) if k == 2]


@pytest.mark.parametrize("powers", [False, True])
def test_the_back_sum_adds_two_groups_and_narrows_them(powers):
    network = make_network(1, 4, 3, power_of_two_deltas=powers)
    unit, below = BackSum(LaneArchitecture(network, 2)), pack(network).matrices[0]
    parts = np.array([[5 << 11, 1 << 26, -(1 << 28), 77], [1 << 12, 1 << 20, 0, -(1 << 20)]])
    assert parts.shape[1] == unit.spacing
    inputs = slots(
        unit,
        backward=[1] * 8,
        layer=[1] * 8,
        load_delta=[1, 0, 0, 0] * 2,
        first_group=[1] * 4,
        last_group=at(4, [1] * 4),
        value=range(8),
    )
    seen = drive(unit, inputs | {"accumulator": at(Lane.sum_latency, parts.ravel())})
    exact = [round_shift(total, below.error_shift) for total in parts.sum(axis=0)]
    held, first = [neuron.held_delta(e, below) for e in exact], 4 + Lane.sum_latency + unit.latency
    assert when(seen, "errors.valid", "errors.error", "errors.output", "saturated") == [
        (first + i, held[i], 4 + i, held[i] != exact[i]) for i in range(4)
    ]
    assert seen["saturated"].sum() == 1 + powers
