"""A core behind AXI4-Stream for samples and results, and AXI4-Lite for its registers."""

from amaranth.hdl import Cat, ClockSignal, Module, ResetSignal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.bench.nets import Net
from gateprop.hdl.bus.axi_lite import AxiLite, lite_ports
from gateprop.hdl.bus.outlet import extended
from gateprop.hdl.bus.register_map import RegisterMap
from gateprop.hdl.bus.word_layout import WORD_BITS, WORD_BYTES
from gateprop.hdl.bus.wrapper import Parts, Ports, Wrapper, join

# For each inlet: its ports' prefix, and the port that carries its flag.
_STREAMS = {"sample": ("s_axis_", "tlast"), "target": ("s_axis_target_", "tuser")}


class AxiWrapper(Wrapper):
    has_streams = True
    about = "AXI4-Stream and AXI4-Lite"

    @staticmethod
    def ports(layout: RegisterMap) -> Ports:
        def data(name: str, bits: int, values: int, meaning: str) -> Net:
            return Net(name, bits * values, signed=True, meaning=meaning, values=values)

        core, words, slot = layout.core, layout.stream_words, layout.slot_bits
        ports = [
            (In, Net("aclk", 1, meaning="The one clock; rising edge.")),
            (
                In,
                Net("aresetn", 1, meaning="Synchronous, active low. Keeps weights, seed and step."),
            ),
            (In, Net("s_axis_tvalid", 1, meaning="A beat of a sample is offered.")),
            (Out, Net("s_axis_tready", 1, meaning="It is taken. Low during reset.")),
            (In, data("s_axis_tdata", slot, core.sample_values, "The inputs, then any targets.")),
            (In, Net("s_axis_tlast", 1, meaning="This beat ends the sample.")),
            (Out, Net("m_axis_tvalid", 1, meaning="A beat of a result is offered.")),
            (In, Net("m_axis_tready", 1, meaning="It is taken.")),
            (Out, data("m_axis_tdata", WORD_BITS, words, "The outputs, then a summary.")),
            (Out, Net("m_axis_tkeep", WORD_BYTES * words, meaning="All ones.")),
            (Out, Net("m_axis_tlast", 1, meaning="This beat ends the result.")),
        ]
        if core.has_target_stream:
            ports += [
                (In, Net("s_axis_target_tvalid", 1, meaning="A beat of late targets is offered.")),
                (Out, Net("s_axis_target_tready", 1, meaning="It is taken. Low during reset.")),
                (In, data("s_axis_target_tdata", slot, core.result_values, "The targets.")),
                (In, Net("s_axis_target_tuser", 1, meaning="Skip: the sample teaches nothing.")),
            ]
        if "error_data" in layout.ports:
            errors = data(
                "m_axis_error_tdata", WORD_BITS, core.result_values, "Targets less outputs."
            )
            shown = Net("m_axis_error_tvalid", 1, meaning="A beat of errors. It cannot be stalled.")
            ports += [(Out, shown), (Out, errors)]
        return ports + lite_ports(layout)

    def add_bus(self, m: Module, parts: Parts) -> None:
        m.d.comb += [ClockSignal().eq(self.aclk), ResetSignal().eq(~self.aresetn)]
        m.submodules.lite = lite = AxiLite(self.layout)
        wiring.connect(m, lite.access, parts.registers.access)
        for _, net in lite_ports(self.layout):
            join(m, lite, net.name.removeprefix("s_axi_"), getattr(self, net.name))

        for name, inlet in parts.inlets.items():
            (prefix, flag), beat = _STREAMS[name], inlet.streamed
            m.d.comb += [
                beat.valid.eq(getattr(self, f"{prefix}tvalid")),
                getattr(self, f"{prefix}tready").eq(beat.ready),
                beat.payload.values.eq(getattr(self, f"{prefix}tdata")),
                beat.payload.flag.eq(getattr(self, prefix + flag)),
            ]
        results = parts.outlet.streamed
        m.d.comb += [
            self.m_axis_tvalid.eq(results.valid & self.aresetn),
            results.ready.eq(self.m_axis_tready),
            self.m_axis_tdata.eq(results.payload.words),
            self.m_axis_tkeep.eq(-1),
            self.m_axis_tlast.eq(results.payload.last),
        ]
        if port := self.layout.ports.get("error_data"):
            errors = (
                parts.core[port.name].word_select(k, port.value_bits) for k in range(port.values)
            )
            m.d.comb += [
                self.m_axis_error_tvalid.eq(parts.core["error_valid"] & self.aresetn),
                self.m_axis_error_tdata.eq(Cat(extended(e, is_signed=True) for e in errors)),
            ]
