"""The pipelined core's units that compute, each against its golden twin."""

import numpy as np
import pytest
from amaranth.hdl import signed

from gateprop.golden.choose_core import choose_core
from gateprop.golden.network import neuron
from gateprop.golden.network.activations import Activation, slope
from gateprop.golden.network.answers import is_mistake, winning_class
from gateprop.golden.network.packing import pack
from gateprop.golden.network.shape import Loss
from gateprop.golden.numbers.formats import Format
from gateprop.golden.pipelined.fold import Fold
from gateprop.hdl.pipelined.backward import Backward
from gateprop.hdl.pipelined.cell import Cell, read_latency
from gateprop.hdl.pipelined.deltas import HiddenDelta, OutputDelta, delta_shape
from gateprop.hdl.pipelined.sums import Sums
from gateprop.hdl.pipelined.winner import Winner
from tests.designs import make_network
from tests.hdl.driver import drive, pipe, words

FORMATS = {"weight": Format(8, 5), "value": Format(7, 4), "delta": Format(8, 6)}
both_arithmetics = pytest.mark.parametrize("powers", [False, True])


def network_of(*shape, **options):
    return make_network(*shape, **FORMATS, **options)


def as_words(network, deltas):
    if not network.power_of_two_deltas:
        return deltas
    sign = 1 << (delta_shape(network, network.stages[0]).width - 1)
    return [(1 << code % sign >> 1) * (-1 if code >= sign else 1) for code in deltas]


def some_deltas(network, count):
    """As the ports carry them."""
    if not network.power_of_two_deltas:
        return words(8, count, seed=5).tolist()
    return np.random.default_rng(5).integers(16, size=count).tolist()


@both_arithmetics
@pytest.mark.parametrize("loss", Loss)
def test_output_deltas(powers, loss):
    options = {"loss": loss, "power_of_two_deltas": powers, "rate": Format(8, 3)}
    network = network_of(1, 1, output=Activation.TANH, **options)
    layer = pack(network).matrices[0]
    cases = words(8, 300), words(5, 300, seed=1), words(8, 300, seed=2) & 127
    seen = pipe(OutputDelta(network), dict(zip(("error", "output", "rate"), cases, strict=True)))
    exact = [neuron.output_delta(*case, layer) for case in zip(*cases, strict=True)]
    held = [neuron.held_delta(delta, layer) for delta in exact]
    assert as_words(network, seen["delta"]) == held
    assert seen["saturated"] == np.not_equal(exact, held).tolist()
    assert any(seen["saturated"])


@both_arithmetics
@pytest.mark.parametrize("hidden", [Activation.RELU, Activation.LEAKY_RELU, Activation.TANH])
def test_hidden_deltas(powers, hidden):
    network = network_of(1, 1, 1, hidden=hidden, power_of_two_deltas=powers)
    layer = pack(network).matrices[0]
    errors, outputs = np.arange(-256, 256), words(5, 512)
    slopes = [slope(output, layer) for output in outputs]
    seen = pipe(HiddenDelta(network, network.stages[0], 9), {"error": errors, "slope": slopes})
    held = [neuron.held_delta(error, layer) for error in errors]
    wanted = [neuron.hidden_delta(*case, layer) for case in zip(held, outputs, strict=True)]
    assert as_words(network, seen["delta"]) == wanted
    assert seen["saturated"] == np.not_equal(errors, held).tolist()


@both_arithmetics
@pytest.mark.parametrize("slots", [1, 2, 17])
def test_a_cell_moves_each_of_its_weights_in_turn(powers, slots):
    network, count = network_of(1, 1, power_of_two_deltas=powers), 120
    stage, weights = network.stages[0], words(8, slots + 1)[:slots].tolist()
    values, deltas, fractions = (
        words(7, count),
        some_deltas(network, count),
        words(16, count) & 0xFFFF,
    )

    def at(clock, sequence):
        return [0] * (2 + clock) + list(sequence)

    inputs = {"value": at(-1, values), "delta": at(-1, deltas), "fraction": at(-1, fractions)}
    if slots > 1:
        order, lead = np.arange(count) % slots, -read_latency(slots)
        inputs |= {"read": at(lead, [1] * count), "read_slot": at(lead, order)}
        inputs |= {"write": at(0, [1] * count), "write_slot": at(0, order)}
    seen = drive(Cell(network, stage, list(weights), signed(7)), inputs, count + 3)
    for n, delta in enumerate(as_words(network, deltas)):
        offset = (fractions[n] << stage.update_shift) >> 16
        exact = neuron.moved_weight(
            weights[n % slots], delta, values[n], offset, stage.update_shift
        )
        weights[n % slots] = held = np.clip(exact, -128, 127)
        assert (seen["weight"][n + 3], seen["saturated"][n + 3]) == (held, held != exact)


def by_slot(fold, matrix, inputs, lines):
    """A pass as the ports of a grid's `lines` carry it."""
    cells = fold.by_cell(matrix)
    values = np.tile(np.append(inputs, 0)[fold.rows].T, fold.groups)
    weights = {f"weights.{n}.{c}": cells[n, c] for n, c in np.ndindex(lines, fold.columns)}
    return weights, values[:lines]


@pytest.mark.parametrize(("turns", "groups"), [(1, 1), (2, 2), (3, 1), (5, 3)])
def test_sums_are_exact_however_they_are_folded(turns, groups):
    network = network_of(4, 3)
    fold, matrix = Fold(network.stages[0], turns, groups), words(8, 15).reshape(5, 3)
    inputs = np.array([16, *words(7, 4)])
    ports, values = by_slot(fold, matrix, inputs, fold.lines)
    values[fold.input_lines :] //= 16  # The bias's own line takes a flag.
    ports |= {f"value{line}": each for line, each in enumerate(values)}
    if turns > 1:
        ports["first_turn"] = np.arange(fold.slots) % turns == 0
    seen = pipe(Sums(network, fold), ports)
    sums = np.array([seen[f"sums.{c}"][turns - 1 :: turns] for c in range(fold.columns)])
    assert sums.T.ravel()[:3].tolist() == (inputs @ matrix).tolist()


@pytest.mark.parametrize("interval", [1, 2, 6])
def test_the_backward_pass_uses_the_weights_that_it_kept(interval):
    network = network_of(1, 3, 2, hidden=Activation.RELU)
    core = choose_core(network, interval=interval, deltas="exact")
    fold, matrix, deltas = core.schedule.folds[1], words(8, 8).reshape(4, 2), np.array([9, -30])
    outputs = np.array([5, 0, 7])
    ports, values = by_slot(fold, matrix, np.r_[16, outputs], fold.input_lines)
    ports |= {f"values.{line}": each for line, each in enumerate(values)}
    slots, wait = [1] * fold.slots, [0] * 9
    ports |= {"keep": slots, "fetch": wait + slots, "first_group": wait + slots[: fold.turns]}
    for column, neurons in enumerate(fold.neurons.T):
        ports[f"deltas.{column}"] = [*wait, 0, 0, *np.repeat(deltas[neurons], fold.turns)]
    unit = Backward(core, fold)
    seen = drive(unit, ports, 10 + unit.latency)
    wanted = ((matrix[1:] @ deltas + 16) >> 5).clip(-128, 127) * (outputs > 0)
    assert [seen[f"below.{n}"][-1] for n in range(3)] == wanted.tolist()


@pytest.mark.parametrize("outputs", [1, 2, 5])
def test_the_first_of_the_largest_sums_wins(outputs):
    network = network_of(1, outputs)
    totals, targets = np.random.default_rng(0).integers(-1, 2, (2, 80, outputs)) * 8 + [
        [[0]],
        [[8]],
    ]
    ports = {f"totals.{n}": totals[:, n] for n in range(outputs)}
    unit = Winner(network, network.sum_bits(network.stages[-1]))
    seen = pipe(unit, ports | {f"targets.{n}": targets[:, n] for n in range(outputs)})
    assert seen["winner"] == [winning_class(row, outputs) for row in totals]
    pairs = zip(totals, targets, strict=True)
    assert seen["mistake"] == [is_mistake(s, s, network.level_words, 8, t) for s, t in pairs]
