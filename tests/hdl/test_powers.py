"""Powers of two in hardware, against golden `power_of_two` and `times`."""

import itertools

import pytest
from amaranth.hdl import Module, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.numbers.rounding import power_of_two, times
from gateprop.hdl.lib import powers
from tests.hdl.driver import pipe


class Logic(wiring.Component):
    """A function of two signed words."""

    latency = 0

    def __init__(self, bits, function):
        self.function = function
        super().__init__({"a": In(signed(bits)), "b": In(signed(bits)), "y": Out(signed(32))})

    def elaborate(self, platform):
        m = Module()
        m.d.comb += self.y.eq(self.function(self.a, self.b))
        return m


def code(word):
    return powers.nearest_power(powers.magnitude(word), word[-1])


def on_every_pair(bits, function):
    pairs = list(itertools.product(range(-(1 << (bits - 1)), 1 << (bits - 1)), repeat=2))
    a, b = zip(*pairs, strict=True)
    return pairs, pipe(Logic(bits, function), {"a": a, "b": b})["y"]


@pytest.mark.parametrize("bits", [2, 3, 8, 9])
def test_every_word_rounds_to_its_nearest_power(bits):
    values = range(-(1 << (bits - 1)), 1 << (bits - 1))
    got = pipe(Logic(bits, lambda a, _: powers.rounded_to_power(a)), {"a": values})["y"]
    assert got == [power_of_two(value) for value in values]


@pytest.mark.parametrize(("shift", "top"), [(-2, 7), (0, 2), (3, 3), (9, 0)])
def test_a_product_of_powers_underflows_to_zero_and_is_held_at_the_top(shift, top):
    def word_and_flag(a, b):
        product, held = powers.power_product(code(a), code(b), shift, top)
        return 2 * powers.power_word(product, top) + held

    pairs, got = on_every_pair(4, word_and_flag)
    exact = [times(a, b, shift, True) for a, b in pairs]
    assert got == [2 * max(min(x, 1 << top), -(1 << top)) + (abs(x) > 1 << top) for x in exact]


def test_a_word_times_a_power_is_exact():
    pairs, got = on_every_pair(4, lambda a, b: sum(powers.times_power(a, code(b), 3)))
    assert got == [a * power_of_two(b) for a, b in pairs]
