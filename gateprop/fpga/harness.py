"""Brings a core's ports down to two pins, so that any package can hold it.

pin -> [r0] -xor-> [r1] -xor-> [r2] ... -> pin        Register n drives input bit n of the core,
             ^           ^                            and output bit n is xor-ed into it.
"""

from collections.abc import Sequence

from amaranth.back import rtlil
from amaranth.hdl import Cat, ClockSignal, Instance, Module, Signal

from gateprop.golden.bench.nets import Net
from gateprop.hdl.emit.verilog import DEFAULT_MODULE

TOP = "harness"
INSTANCE = "core"


def harness(input_ports: Sequence[Net], output_ports: Sequence[Net]) -> str:
    """As RTLIL. Every port has a register of its own, so paths through the ports are timed too."""
    m = Module()
    inputs, outputs = _signals(input_ports), _signals(output_ports)
    driven, observed = Cat(inputs), Cat(outputs)
    chain = Signal(max(len(driven), len(observed)), name="harness", reset_less=True)
    first, last = Signal(), Signal()
    m.d.sync += chain.eq(Cat(first, chain) ^ observed)
    m.d.comb += [driven.eq(chain), last.eq(chain[-1])]
    # Synthesis keeps the core a module of its own, so it cannot trim the core to suit the harness.
    ports = {f"i_{port.name}": port for port in inputs} | {
        f"o_{port.name}": port for port in outputs
    }
    m.submodules[INSTANCE] = Instance(
        DEFAULT_MODULE, a_keep_hierarchy=1, i_clk=ClockSignal(), **ports
    )
    return rtlil.convert(m, name=TOP, ports=[first, last], emit_src=False)


def _signals(nets: Sequence[Net]) -> list[Signal]:
    return [Signal(net.width, name=net.name) for net in nets]
