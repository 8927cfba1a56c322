"""Ports that carry several values, and are wider than a machine word, in each compiled driver."""

import contextlib

import numpy as np
import pytest
from amaranth.hdl import Module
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
