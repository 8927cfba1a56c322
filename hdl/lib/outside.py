"""A core's ports and probes, as the golden model lists them."""

from amaranth.hdl import Module, ResetSignal, Shape, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Member, Out

from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.bench.interface import Interface
from gateprop.golden.bench.nets import Net

CLOCK = Net("clk", 1, meaning="The one clock; rising edge.")
_PORT_GROUPS = ("clk", "rst", "sample", "learn", "rate", "target", "result", "error", "host")


def about(core: Architecture) -> str:
    does = "that learns on chip" if core.learning else "for inference only"
    weights = "must be loaded after power-on" if core.starts_empty else "are there at power-on"
    return f"a {core.network} network {does}, with {core}. Its weights {weights}."


def core_ports(core: Interface) -> tuple[Net, ...]:
    """All ports, interface by interface, each with its handshake first."""

    def place(net: Net) -> tuple[int, bool]:
        group = (*_PORT_GROUPS, net.name.partition("_")[0]).index(net.name.partition("_")[0])
        return group, not net.name.endswith(("_valid", "_ready"))

    ports = (CLOCK, *core.input_ports, *core.output_ports)
    return tuple(sorted(sorted(ports, key=lambda net: not net.name.endswith("_valid")), key=place))


def port_members(core: Interface) -> dict[str, Member]:
    """The reset is not among them, because it belongs to the clock domain."""
    inputs = {net.name: In(_shape(net)) for net in core.input_ports if net.name != "rst"}
    return inputs | {net.name: Out(_shape(net)) for net in core.output_ports}


def refuse_during_reset(m: Module, component: wiring.Component) -> None:
    """Holds every `ready` low, so that a source which wakes first loses nothing. Call it last."""
    members = component.signature.members.items()
    readies = [name for name, member in members if name.endswith("_ready") and member.flow == Out]
    with m.If(ResetSignal()):
        m.d.comb += [getattr(component, name).eq(0) for name in readies]


def probe_signals(core: Interface) -> dict[str, Signal]:
    return {net.name: Signal(_shape(net), name=net.name, attrs={"probe": 1}) for net in core.probes}


def _shape(net: Net) -> Shape:
    """Several values side by side are plain bits."""
    return Shape(net.width, net.signed and net.values == 1)
