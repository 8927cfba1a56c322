"""Ports of several values, and values wider than one of a simulator's words, in each driver."""

import contextlib

import numpy as np
import pytest
from amaranth.hdl import Module, Signal, signed
from amaranth.lib import wiring

from gateprop.golden.bench.nets import Net, by_column, column_masks
from gateprop.hdl.emit.netlist import to_rtlil
from gateprop.hdl.emit.verilog import to_verilog
from gateprop.sim.drivers.cxxrtl import MODULE, CxxrtlDriver
from gateprop.sim.drivers.icarus import IcarusDriver
from gateprop.sim.drivers.source import Source
from gateprop.sim.drivers.verilator import VerilatorDriver

INPUTS = (Net("rst", 1), Net("fives", 105, values=5), Net("long_pair", 126, values=2))
OUTPUTS = (Net("sevens", 105, values=7), Net("long_copy", 126, values=2))


class Delay(wiring.Component):
    fives: wiring.In(105)
    long_pair: wiring.In(126)
    sevens: wiring.Out(105)
    long_copy: wiring.Out(126)

    def elaborate(self, platform):
        m = Module()
        m.d.sync += [self.sevens.eq(self.fives), self.long_copy.eq(self.long_pair)]
        return m


def opened(simulator):
    if simulator == "cxxrtl":
        return CxxrtlDriver(to_rtlil(Delay(), MODULE), INPUTS, OUTPUTS)
    kind = IcarusDriver if simulator == "icarus" else VerilatorDriver
    return kind(Source(to_verilog(Delay(), "delay"), "delay"), INPUTS, OUTPUTS, preloaded=True)


@pytest.mark.parametrize("simulator", ["cxxrtl", "icarus", "verilator"])
def test_values_lie_side_by_side_with_the_first_in_the_lowest_bits(simulator):
    stimulus = np.random.default_rng(0).integers(-(2**62), 2**62, (20, len(by_column(INPUTS))))
    stimulus[:, 0] = 0
    with contextlib.closing(opened(simulator)) as driver:
        observed = driver.run(stimulus).tolist()
    for sent, seen in zip((stimulus & column_masks(INPUTS)).tolist(), observed[1:], strict=False):
        whole = sum(value << 21 * k for k, value in enumerate(sent[1:6]))
        assert seen == [*(whole >> 15 * k & 0x7FFF for k in range(7)), *sent[6:]]


WIDTHS = [(3, 5, 4), (31, 1, 32), (32, 32, 33), (35, 32, 36), (33, 30, 63), (63, 63, 63)]


def test_cxxrtls_quicker_signed_arithmetic_is_exact_at_every_chunk_boundary():
    m, tick, inputs, outputs = Module(), Signal(), [], []
    ports = [tick]
    m.d.sync += tick.eq(~tick)  # So that there is a clock.
    for n, (left, right, result) in enumerate(WIDTHS):
        a, b = Signal(signed(left), name=f"a{n}"), Signal(signed(right), name=f"b{n}")
        results = [Signal(result, name=f"{name}{n}") for name in ("sum", "difference", "product")]
        m.d.comb += [y.eq(x) for y, x in zip(results, (a + b, a - b, a * b), strict=True)]
        inputs += [Net(each.name, len(each), True) for each in (a, b)]
        outputs += [Net(each.name, result) for each in results]
        ports += [a, b, *results]
    stimulus = np.random.default_rng(0).integers(-(2**62), 2**62, (200, len(inputs)))
    with contextlib.closing(CxxrtlDriver(to_rtlil(m, MODULE, ports), inputs, outputs)) as driver:
        observed = driver.run(stimulus).tolist()
    for sent, seen in zip(stimulus.tolist(), observed, strict=True):
        values = [net.value(bits) for net, bits in zip(inputs, sent, strict=True)]
        pairs = zip(values[::2], values[1::2], WIDTHS, strict=True)
        assert seen == [x % 2**bits for a, b, (*_, bits) in pairs for x in (a + b, a - b, a * b)]
