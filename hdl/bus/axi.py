"""A core behind AXI.

s_axis -> saturate -> core -> add the summary beat -> m_axis
                       ^ host port
s_axi -> AxiLite -> Registers
"""

from amaranth.hdl import ClockDomain, Instance, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from gateprop.hdl.bus.axi_lite import PREFIX, AxiLite
from gateprop.hdl.bus.axi_map import CLASS_BITS, ERROR_BIT, MISTAKE_BIT, WORD_BITS, AxiMap
from gateprop.hdl.bus.axi_registers import Registers
from gateprop.hdl.lib.rounding import saturate

SUMMARY = data.FlexibleLayout(
    WORD_BITS,
    {
        "winner": data.Field(CLASS_BITS, 0),
        "mistake": data.Field(1, MISTAKE_BIT),
        "error": data.Field(1, ERROR_BIT),
    },
)


class AxiWrapper(wiring.Component):
    """Instantiates the Verilog module `core_module`, which stays as lockstep checked it.

    `rate` is the raw learning rate after reset.
    """

    def __init__(self, layout: AxiMap, core_module: str, rate: int) -> None:
        self._layout, self._core_module, self._rate = layout, core_module, rate
        members = {net.name: In(net.width) for net in layout.inputs}
        super().__init__(members | {net.name: Out(net.width) for net in layout.outputs})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.domains.sync = domain = ClockDomain()
        m.d.comb += [domain.clk.eq(self.aclk), domain.rst.eq(~self.aresetn)]
        core = self._add_core(m, domain)
        m.submodules.lite = lite = AxiLite(self._layout)
        m.submodules.registers = registers = Registers(self._layout, self._rate)
        wiring.connect(m, lite.access, registers.access)

        for name in lite.bus_names:
            _join(m, lite, name.removeprefix(PREFIX), getattr(self, name))
        for name, net in core.items():
            if name.startswith("host_") or name in ("learn", "rate"):
                _join(m, registers, name, net)
        self._samples(m, core, registers)
        self._results(m, core, registers)
        return m

    def _add_core(self, m: Module, domain: ClockDomain) -> dict[str, Signal]:
        config = self._layout.core
        ports = [("i", net) for net in config.input_ports[1:]]
        ports += [("o", net) for net in config.output_ports]
        nets = {net.name: Signal(net.width, name=net.name) for _, net in ports}
        m.submodules.core = Instance(
            self._core_module,
            *(("i", "clk", domain.clk), ("i", "rst", domain.rst)),
            *((direction, net.name, nets[net.name]) for direction, net in ports),
        )
        return nets

    def _samples(self, m: Module, core: dict[str, Signal], registers: Registers) -> None:
        value, overflow = saturate(self.s_axis_tdata.as_signed(), len(core["sample_data"]))
        m.d.comb += [
            core["sample_valid"].eq(self.s_axis_tvalid),
            self.s_axis_tready.eq(core["sample_ready"]),
            core["sample_data"].eq(value),
            core["sample_last"].eq(self.s_axis_tlast),
        ]
        saturated = Signal()
        m.d.sync += saturated.eq(self.s_axis_tvalid & self.s_axis_tready & overflow)
        m.d.comb += registers.saturations.eq(core["saturations"] + saturated)

    def _results(self, m: Module, core: dict[str, Signal], registers: Registers) -> None:
        """After the core's last beat comes one more, which carries its summary."""
        summary = Signal(SUMMARY)
        on_summary = self.m_axis_tlast
        m.d.comb += [
            self.m_axis_tvalid.eq(on_summary | core["result_valid"]),
            self.m_axis_tdata.eq(Mux(on_summary, summary, core["result_data"].as_signed())),
            self.m_axis_tkeep.eq(-1),
            core["result_ready"].eq(self.m_axis_tready & ~on_summary),
        ]
        with m.If(self.m_axis_tvalid & self.m_axis_tready):
            m.d.sync += on_summary.eq(~on_summary & core["result_last"])
        with m.If(~on_summary):
            m.d.sync += [
                summary.winner.eq(core["result_class"]),
                summary.mistake.eq(core["result_mistake"]),
                summary.error.eq(core["result_error"]),
            ]
        delivered = on_summary & self.m_axis_tready
        m.d.sync += [
            registers.samples.eq(delivered),
            registers.mistakes.eq(delivered & summary.mistake),
            registers.bad_frames.eq(delivered & summary.error),
        ]


def _join(m: Module, component: wiring.Component, port: str, net: Signal) -> None:
    own = getattr(component, port)
    is_input = component.signature.members[port].flow == In
    m.d.comb += own.eq(net) if is_input else net.eq(own)
