"""What the tops of all buses share: the core, its inlets, its outlet and its registers.

stream -> Inlet -> core -> Outlet -> stream
            ^       ^ host    |
access -> Registers <---------+
"""

import abc
from typing import ClassVar, NamedTuple

from amaranth.hdl import ClockDomain, ClockSignal, Instance, Module, ResetSignal, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import Flow, In

from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.bench.nets import Net
from gateprop.hdl.bus.inlet import Inlet
from gateprop.hdl.bus.outlet import LatestErrors, Outlet
from gateprop.hdl.bus.register_map import Register, RegisterMap
from gateprop.hdl.bus.registers import Registers
from gateprop.hdl.emit.verilog import Label

Ports = list[tuple[Flow, Net]]  # The clock and the reset come first.


class Parts(NamedTuple):
    """What a bus connects to. Streams that it leaves alone stay idle."""

    registers: Registers
    inlets: dict[str, Inlet]  # "sample", and "target" if the core takes late targets.
    outlet: Outlet
    core: dict[str, Signal]  # The core's ports.


class Wrapper(wiring.Component, abc.ABC):
    """Instantiates the Verilog module `core_module`, which stays as lockstep checked it."""

    has_streams: ClassVar[bool]
    about: ClassVar[str]  # Completes "NAME behind".

    def __init__(self, core: Architecture, core_module: str, rate: int) -> None:
        """`rate` is the raw learning rate after reset."""
        self.layout, self._core_module, self._rate = self.layout_for(core), core_module, rate
        ports = self.ports(self.layout)
        super().__init__({net.name: flow(net.width) for flow, net in ports})
        told = f"{core_module} behind {self.about}. Add {core_module}.v to the design too."
        self.label = Label(told, tuple(net for _, net in ports))

    @classmethod
    def layout_for(cls, core: Architecture) -> RegisterMap:
        return RegisterMap(core, cls.has_streams)

    @staticmethod
    @abc.abstractmethod
    def ports(layout: RegisterMap) -> Ports: ...

    @abc.abstractmethod
    def add_bus(self, m: Module, parts: Parts) -> None:
        """Drives the clock, the reset, `parts.registers.access` and any streams."""

    def elaborate(self, platform: object) -> Module:
        m = Module()
        layout = self.layout
        m.domains.sync = ClockDomain()
        core = self._add_core(m)
        m.submodules.registers = registers = Registers(layout, self._rate)
        m.submodules.outlet = outlet = Outlet(layout)
        wiring.connect(m, outlet.read, registers.result)
        units = [registers, outlet]
        if Register.ERROR in layout.registers:
            m.submodules.latest = latest = LatestErrors(layout)
            m.d.comb += [
                latest.error_output.eq(registers.error_output),
                registers.error.eq(latest.error),
            ]
            units.append(latest)
        for unit in units:
            for name in (name for name in core if name != "saturations"):
                join(m, unit, name, core[name])

        flags = {"sample": "last", "target": "skip"}
        inlets = {
            name: self._add_inlet(m, name, flag, core, registers)
            for name, flag in flags.items()
            if f"{name}_data" in core
        }
        m.d.comb += outlet.by_registers.eq(registers.by_registers)
        for counter in ("samples", "mistakes", "bad_frames"):
            m.d.comb += getattr(registers, counter).eq(getattr(outlet, counter))
        at_inlets = sum(inlet.saturations for inlet in inlets.values())
        m.d.comb += registers.saturations.eq(core["saturations"] + at_inlets)
        self.add_bus(m, Parts(registers, inlets, outlet, core))
        return m

    def _add_core(self, m: Module) -> dict[str, Signal]:
        core = self.layout.core
        ports = [("i", net) for net in core.input_ports if net.name != "rst"]
        ports += [("o", net) for net in core.output_ports]
        nets = {net.name: Signal(net.width, name=net.name) for _, net in ports}
        m.submodules.core = Instance(
            self._core_module,
            ("i", "clk", ClockSignal()),
            ("i", "rst", ResetSignal()),
            *((direction, net.name, nets[net.name]) for direction, net in ports),
        )
        return nets

    def _add_inlet(
        self, m: Module, name: str, flag: str, core: dict[str, Signal], registers: Registers
    ) -> Inlet:
        inlet = Inlet(self.layout.ports[f"{name}_data"], self.layout.slot_bits)
        m.submodules[f"{name}_inlet"] = inlet
        wiring.connect(m, getattr(registers, name), inlet.written)
        m.d.comb += [
            inlet.by_registers.eq(registers.by_registers),
            core[f"{name}_valid"].eq(inlet.to_core.valid),
            inlet.to_core.ready.eq(core[f"{name}_ready"]),
            core[f"{name}_data"].eq(inlet.to_core.payload.values),
            core[f"{name}_{flag}"].eq(inlet.to_core.payload.flag),
        ]
        return inlet


def join(m: Module, component: wiring.Component, port: str, net: Signal) -> None:
    """Connects `net` to the component's port of that name, if it has one."""
    if port in (members := component.signature.members):
        own = getattr(component, port)
        m.d.comb += own.eq(net) if members[port].flow == In else net.eq(own)
