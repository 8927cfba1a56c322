"""Faults that users of similar tools report, with values worked out here and seen in hardware."""

import re

import numpy as np
import pytest

from gateprop.errors import InputError
from gateprop.golden.bench.actions import Load, Samples, Stalls
from gateprop.golden.lanes.architecture import LaneArchitecture
from gateprop.golden.network.shape import Activation, Layer, Network, Rounding
from gateprop.golden.network.state import State
from gateprop.golden.numbers.formats import Format, quantize
from tests.designs import make_network, random_samples, random_state, truth_table
from tests.verification.benches import answers, shown, watch

WHOLE = Format(8, 0)


def neuron(
    activation=Activation.LINEAR, *, inputs=1, input, weight, output, delta=WHOLE, **options
):
    layer = Layer(neurons=1, activation=activation, weight=weight, output=output, delta=delta)
    network = Network(inputs=inputs, input=input, layers=(layer,), **{"rate": WHOLE} | options)
    return LaneArchitecture(network, lanes=1)


def column(values):
    return np.array(values)[:, None]


def weighted(*weights):
    """The state of a `neuron`: its bias, then its weights."""
    return State((column(weights),))


def narrowed(inputs, source, target):
    """A run that passes raw `inputs` through a weight of 1."""
    config = neuron(input=source, weight=WHOLE, output=target)
    return watch(config, weighted(0, 1), [Samples(column(inputs))])


def test_a_value_past_the_range_saturates_and_is_counted():
    source, ends_at_8 = Format(14, 8), Format(8, 4)
    raw, saturated = quantize([8.99, -8.99, 7.9], ends_at_8)
    assert (raw.tolist(), saturated) == ([127, -128, 126], 2)
    result = narrowed(source.quantize([8.99, -8.99, 7.9]), source, ends_at_8)
    assert (answers(result), result.saturations) == ([127, -128, 126], 2)


def test_the_maximum_plus_half_a_step_rounds_and_then_saturates():
    assert quantize([127.5], WHOLE)[0].tolist() == [127]
    assert answers(narrowed([255, -257], Format(10, 1), WHOLE)) == [127, -128]


def test_negative_values_and_ties_round_alike_in_model_and_hardware():
    source, steps = Format(12, 6), [-3.2, 0.5, -0.5, -1.5]
    assert WHOLE.quantize(steps).tolist() == [-3, 1, 0, -1]
    assert answers(narrowed(source.quantize(steps), source, WHOLE)) == [-3, 1, 0, -1]


@pytest.mark.parametrize(
    ("rounding", "moves"), [(Rounding.NEAREST, [-3, 1, 0]), (Rounding.TRUNCATE, [-4, 0, -1])]
)
def test_negative_updates_and_ties_round_alike_in_model_and_hardware(rounding, moves):
    fine = Format(12, 6)
    config = neuron(inputs=3, input=fine, weight=WHOLE, output=WHOLE, rounding=rounding)
    # An error of 1 at a rate of 1 moves each weight by its input.
    sample = Samples(fine.quantize([[-3.2, 0.5, -0.5]]), column([1]), learn=True, rate=1)
    assert watch(config, weighted(0, 0, 0, 0), [sample]).state.weights[0][1:, 0].tolist() == moves


def test_the_accumulator_holds_the_exact_sum_of_64_large_products():
    word, script, sums = Format(16, 14), [], []
    for raw in (round(0.9 * word.one), word.lowest):
        script += [Load(weighted(*[raw] * 65)), Samples(np.full((1, 64), raw))]
        sums.append(64 * raw * raw + raw * word.one)
    config = neuron(inputs=64, input=word, weight=word, output=Format(16, 0))
    result = watch(config, weighted(*[0] * 65), script)
    assert set(sums) <= set(result.waveform["lane0_accumulator"].tolist())
    assert answers(result) == [53, 254]


@pytest.mark.parametrize(
    ("activation", "input_", "output", "simulator"),
    [
        (Activation.SIGMOID, Format(6, 2), Format(6, 4), "amaranth"),
        (Activation.TANH, Format(6, 3), Format(6, 4), "amaranth"),
        (Activation.SIGMOID, Format(12, 7), Format(10, 8), "cxxrtl"),
    ],
)
def test_the_table_is_right_for_every_input_code(activation, input_, output, simulator):
    codes = np.arange(input_.lowest, input_.highest + 1)
    config = neuron(activation, input=input_, weight=WHOLE, output=output)
    result = watch(config, weighted(0, 1), [Samples(column(codes))], simulator, 20 * len(codes))
    z = input_.real(codes)
    true = np.tanh(z) if activation is Activation.TANH else 1 / (1 + np.exp(-z))
    assert np.abs(answers(result) - true * output.one).max() <= 1


def test_a_table_that_cannot_be_built_is_refused():
    with pytest.raises(InputError, match="table gives 1 to 16 fractional bits, not 0"):
        neuron(Activation.SIGMOID, input=WHOLE, weight=WHOLE, output=WHOLE)


def test_sums_too_wide_for_the_host_are_refused():
    with pytest.raises(InputError, match="the limit is 63 bits"):
        neuron(inputs=4, input=Format(32, 0), weight=Format(32, 0), output=WHOLE)


def test_a_column_past_1000_keeps_the_float_accuracy_and_both_are_printed(cli, tmp_path):
    _, out, _ = cli("train", "wine", "-o", tmp_path / "model")
    fixed, exact = map(float, re.search(r"fixed point ([\d.]+)%, float ([\d.]+)%", out).groups())
    assert fixed >= exact > 95


def test_one_netlist_answers_and_and_then_or():
    config = neuron(Activation.STEP, inputs=2, input=WHOLE, weight=WHOLE, output=WHOLE)
    rows = Samples(truth_table(2))
    script = [Load(weighted(-2, 1, 1)), rows, Load(weighted(-1, 1, 1)), rows]
    result = watch(config, weighted(0, 0, 0), script, "icarus")
    assert answers(result) == [0, 0, 0, 1, 0, 1, 1, 1]


def test_results_are_framed_even_if_stalled_on_the_last_beat():
    config = LaneArchitecture(make_network(2, 3), lanes=2)
    stalls = Stalls(source=np.array([False]), sink=np.arange(5) > 0)
    script = [random_samples(config.network, 2)]
    result = watch(config, random_state(config.network), script, stalls=stalls)
    assert answers(result, "result_last") == [0, 0, 1, 0, 0, 1]
    assert shown(result, "result_last", "result_valid").count(1) == 10  # Each waited four clocks.


def test_a_short_frame_is_flagged_and_not_learned_from_and_the_next_is_right():
    config = LaneArchitecture(make_network(3, 2), lanes=2)
    state = random_state(config.network, spread=0.05)
    both = random_samples(config.network, 2, length_error=np.array([-1, 0]))
    result, clean = watch(config, state, [both]), watch(config, state, [both[1:]])
    assert answers(result, "result_error") == [1, 1, 0, 0]
    assert answers(result)[2:] == answers(clean)
    assert result.state.weights_sha256 == clean.state.weights_sha256 != state.weights_sha256
    assert result.state.step == state.step + 1


@pytest.mark.parametrize("simulator", ["amaranth", "cxxrtl", "icarus", "verilator"])
def test_an_unsigned_rate_of_all_ones_times_a_signed_5(simulator):
    wide = Format(12, 0)
    config = neuron(input=WHOLE, weight=wide, output=WHOLE, delta=wide)
    script = []
    for target in (5, -5):
        script += [Load(weighted(0, 0)), Samples(column([1]), column([target]), None, True, 127)]
    result = watch(config, weighted(0, 0), script, simulator)
    assert shown(result, "delta_output", "delta_valid") == [635, -635]


def test_an_input_past_its_format_is_saturated_and_counted():
    """The port is as wide as the targets, which have one bit more than the inputs."""
    result = narrowed([4095, -2049, 2047], Format(12, 8), Format(13, 8))
    assert (answers(result), result.saturations) == ([2047, -2048, 2047], 2)


def test_a_target_past_its_format_is_saturated_and_counted():
    config = neuron(input=Format(10, 0), weight=WHOLE, output=Format(6, 0))
    sample = Samples(column([0]), column([100]), learn=True, rate=1)
    result = watch(config, weighted(0, 0), [sample])
    assert (shown(result, "delta_output", "delta_valid"), result.saturations) == ([31], 1)
