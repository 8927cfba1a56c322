import numpy as np
import pytest

from gateprop.golden.network import fixed
from gateprop.golden.network.packing import pack
from gateprop.golden.network.shape import Activation
from gateprop.golden.numbers.formats import Format
from gateprop.golden.numbers.sigmoid import sigmoid_table
from tests.designs import make_network

TRUE = {Activation.SIGMOID: lambda z: (1 + np.tanh(z / 2)) / 2, Activation.TANH: np.tanh}


def outputs_and_truth(activation, frac, weight_frac, sums):
    network = make_network(
        1, 1, output=activation, value=Format(frac + 2, frac), weight=Format(16, weight_frac)
    )
    layers, tables, _ = pack(network)
    outputs = np.empty_like(sums)
    fixed.activate_all(sums, layers[0], tables, outputs)
    return outputs, TRUE[activation](sums / 2 ** (frac + weight_frac)) * 2**frac


@pytest.mark.parametrize("activation", TRUE)
@pytest.mark.parametrize("frac", range(1, 17))
def test_within_one_step_of_the_true_function(activation, frac):
    # Sums with two bits below the table's index, from -20 to 20, and the widest that there are.
    sums = np.r_[-20 << (frac + 1) : 20 << (frac + 1), -(2**62), 2**62]
    outputs, truth = outputs_and_truth(activation, frac, 1, sums)
    assert np.abs(outputs - truth).max() < 1
    assert outputs[-2:].tolist() == [activation.low << frac, 1 << frac]


def test_ten_bits_for_every_sum_at_the_default_weights_in_a_small_table():
    assert sigmoid_table(10).bits <= 4608
    for first in range(-9 << 22, 9 << 22, 1 << 21):
        sums = np.arange(first, first + (1 << 21))
        outputs, truth = outputs_and_truth(Activation.SIGMOID, 10, 12, sums)
        assert np.abs(outputs - truth).max() < 1


@pytest.mark.parametrize("activation", TRUE)
def test_sums_coarser_than_the_table(activation):
    outputs, truth = outputs_and_truth(activation, 8, 0, np.arange(-5000, 5000))
    assert np.abs(outputs - truth).max() < 1


def test_zero_gives_exactly_the_middle():
    middles = [outputs_and_truth(kind, 8, 12, np.zeros(1, int))[0].item() for kind in TRUE]
    assert middles == [128, 0]
