"""A core's ports and probes, as the golden model lists them."""

from amaranth.hdl import Shape, Signal
from amaranth.lib.wiring import In, Member, Out

from gateprop.golden.bench.interface import Interface
from gateprop.golden.bench.nets import Net


def port_members(core: Interface) -> dict[str, Member]:
    """The reset is not among them, because it belongs to the clock domain."""
    inputs = {net.name: In(_shape(net)) for net in core.input_ports if net.name != "rst"}
    return inputs | {net.name: Out(_shape(net)) for net in core.output_ports}


def probe_signals(core: Interface) -> dict[str, Signal]:
    return {net.name: Signal(_shape(net), name=net.name, attrs={"probe": 1}) for net in core.probes}


def _shape(net: Net) -> Shape:
    """Several values side by side are plain bits."""
    return Shape(net.width, net.signed and net.values == 1)
