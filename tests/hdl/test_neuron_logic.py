"""The unclocked pieces that both cores share, against their golden twins."""

import itertools

import pytest
from amaranth.hdl import Module, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.network import neuron
from gateprop.golden.network.activations import Activation
from gateprop.golden.network.packing import pack
from gateprop.hdl.lib.output_error import clearance, output_error
from gateprop.hdl.lib.rounding import hold_within
from gateprop.hdl.lib.selection import select
from gateprop.hdl.lib.update import moved_weight
from tests.designs import make_network
from tests.hdl.driver import pipe, words


class Logic(wiring.Component):
    """A function of signed words, as a unit."""

    latency = 0

    def __init__(self, function, count):
        self._function = function
        super().__init__({"arguments": In(signed(24)).array(count), "value": Out(signed(40))})

    def elaborate(self, platform):
        m = Module()
        m.d.comb += self.value.eq(self._function(*self.arguments))
        return m


def values(function, cases):
    inputs = {f"arguments.{n}": column for n, column in enumerate(zip(*cases, strict=True))}
    return pipe(Logic(function, len(inputs)), inputs)["value"]


@pytest.mark.parametrize("margin", [0, 3])
@pytest.mark.parametrize("activation", [Activation.STEP, Activation.SIGN])
def test_a_near_miss_of_the_margin_is_an_error(activation, margin):
    network = make_network(1, 1, output=activation, margin=margin)
    (layer,) = pack(network).matrices
    cases = [
        (total, layer.one if total >= 0 else layer.low, target)
        for total, target in itertools.product(range(-5, 5), [-256, 0, 1, 128, 129, 256])
    ]

    def error(total, output, target):
        return output_error(network, output, clearance(network, total), target)

    assert values(error, cases) == [neuron.output_error(*case, layer) for case in cases]


@pytest.mark.parametrize("shift", [-2, 0, 5, 19])
def test_a_weight_moves_by_its_change_and_its_dither(shift):
    cases = list(zip(words(12, 99), words(24, 99, 1), words(16, 99, 2) & 0xFFFF, strict=True))
    assert values(lambda w, change, d: moved_weight(w, change, d[:16], shift), cases) == [
        neuron.moved_weight(w, change, 1, (d << max(shift, 0)) >> 16, shift)
        for w, change, d in cases
    ]


@pytest.mark.parametrize(("lowest", "highest"), [(-4, 3), (-4, 4), (-3, 2)])
def test_a_value_is_held_within_any_range(lowest, highest):
    cases = [(value,) for value in range(-9, 9)]
    held = [min(max(value, lowest), highest) for (value,) in cases]
    assert values(lambda value: hold_within(value, lowest, highest)[0], cases) == held


@pytest.mark.parametrize("count", [2, 8, 9, 1100])
def test_any_number_of_constants_can_be_chosen_from(count):
    choices, places = words(20, count).tolist(), range(0, count, 1 + count // 40)
    chosen = values(lambda index: select(index[:11], choices), [(place,) for place in places])
    assert chosen == [choices[place] for place in places]
