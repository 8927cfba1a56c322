"""The quick ways from Amaranth to Yosys and on to C++, against the tools' own."""

import contextlib
import math

import numpy as np
import pytest
from amaranth.hdl import Cat, Module, Signal, signed
from amaranth.lib.memory import Memory

from gateprop.golden.bench.nets import Net
from gateprop.golden.lanes.architecture import LaneArchitecture
from gateprop.golden.numbers.formats import Format
from gateprop.hdl.build_core import build_core
from gateprop.hdl.emit import netlist, verilog
from gateprop.hdl.emit.netlist import to_rtlil
from gateprop.sim.drivers.cxxrtl import MODULE, CxxrtlDriver
from tests.designs import make_network, random_state


@pytest.mark.parametrize(("weight_bits", "single_port"), [(3, False), (16, True), (32, False)])
def test_the_verilog_is_that_of_amaranths_own_netlist(monkeypatch, weight_bits, single_port):
    network = make_network(3, 4, 2, weight=Format(weight_bits, 2))
    config = LaneArchitecture(network, lanes=3, single_port=single_port)
    state = random_state(network, spread=1)
    monkeypatch.setattr(netlist, "LARGE_MEMORY_BITS", 0)
    quick = verilog.to_verilog(build_core(config, state))
    monkeypatch.setattr(netlist, "LARGE_MEMORY_BITS", math.inf)
    assert quick == verilog.to_verilog(build_core(config, state))


@pytest.mark.parametrize("writers", [1, 2])
def test_compiled_memories_and_slices_behave_as_written(writers):
    """The address can pass the depth, and the slices lie below, across and above bit 32."""
    start, bounds = [5, -3, 2**39 - 1, -(2**39), 0], [(3, 20), (28, 37), (33, 40)]
    m = Module()
    memory = m.submodules.memory = Memory(shape=signed(40), depth=len(start), init=start)
    address = Signal(3)
    word = Signal(40)
    enables = Signal(2)
    for index in range(writers):
        write = memory.write_port()
        m.d.comb += [write.addr.eq(address ^ index), write.data.eq(word + index)]
        m.d.comb += write.en.eq(enables[index])
    read = memory.read_port()
    parts = Signal(33)
    m.d.comb += read.addr.eq(address[:2])
    m.d.comb += parts.eq(Cat(read.data[low:high] ^ 1 for low, high in bounds))

    rng = np.random.default_rng(0)
    stimulus = rng.integers([8, 2**40 - 1, 4], size=(300, 3))
    stimulus[:20, 2] = 0
    contents, latest, expected = dict(enumerate(start)), 0, []
    for at, value, enabled in stimulus.tolist():
        joined = "".join(
            f"{latest >> low & (1 << high - low) - 1 ^ 1:0{high - low}b}"
            for low, high in reversed(bounds)
        )
        expected.append(int(joined, 2))
        latest = contents[at & 3]
        contents |= {at ^ i: value + i for i in range(writers) if enabled >> i & 1}

    inputs = [Net(port.name, len(port)) for port in (address, word, enables)]
    text = to_rtlil(m, MODULE, [address, word, enables, parts])
    with contextlib.closing(CxxrtlDriver(text, inputs, [Net("parts", 33)])) as driver:
        assert driver.run(stimulus)[:, 0].tolist() == expected
