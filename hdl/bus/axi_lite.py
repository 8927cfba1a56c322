"""An AXI4-Lite subordinate that turns transactions into plain accesses, one at a time."""

from amaranth.hdl import Module, Mux, ResetSignal, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.bench.nets import Net
from gateprop.hdl.bus.register_map import RegisterMap
from gateprop.hdl.bus.registers import access_signature
from gateprop.hdl.bus.word_layout import WORD_BITS, WORD_BYTES
from gateprop.hdl.bus.wrapper import Ports

OKAY, SLVERR = 0b00, 0b10


def lite_ports(layout: RegisterMap) -> Ports:
    answer = "OKAY, or SLVERR if the access was refused."
    ports = [
        (In, "awvalid", 1, "A write's address is offered."),
        (Out, "awready", 1, "It is taken, together with the data."),
        (In, "awaddr", layout.address_bits, "In bytes."),
        (In, "awprot", 3, "Ignored."),
        (In, "wvalid", 1, "A write's data is offered."),
        (Out, "wready", 1, "It is taken."),
        (In, "wdata", WORD_BITS, "The word to write."),
        (In, "wstrb", WORD_BYTES, "Must be all ones."),
        (Out, "bvalid", 1, "A write has ended."),
        (In, "bready", 1, "Its response is taken."),
        (Out, "bresp", 2, answer),
        (In, "arvalid", 1, "A read's address is offered."),
        (Out, "arready", 1, "It is taken."),
        (In, "araddr", layout.address_bits, "In bytes."),
        (In, "arprot", 3, "Ignored."),
        (Out, "rvalid", 1, "A read has ended."),
        (In, "rready", 1, "Its word is taken."),
        (Out, "rdata", WORD_BITS, "The word read."),
        (Out, "rresp", 2, answer),
    ]
    return [(flow, Net(f"s_axi_{name}", bits, meaning=told)) for flow, name, bits, told in ports]


class AxiLite(wiring.Component):
    """AXI4-Lite, one transaction at a time. When both wait, reads and writes take turns."""

    def __init__(self, layout: RegisterMap) -> None:
        bus = {net.name.removeprefix("s_axi_"): flow(net.width) for flow, net in lite_ports(layout)}
        super().__init__(bus | {"access": Out(access_signature(layout))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        access = self.access
        busy, accepting, responding, failed = Signal(), Signal(), Signal(), Signal()
        wants_write = self.awvalid & self.wvalid
        write = wants_write & ~(self.arvalid & access.write)

        m.d.sync += [accepting.eq(0), access.start.eq(accepting)]
        with m.If(~busy & (wants_write | self.arvalid)):
            # The byte within a word is the strobes' business.
            m.d.sync += access.address[2:].eq(Mux(write, self.awaddr, self.araddr)[2:])
            m.d.sync += [busy.eq(1), accepting.eq(1), access.write.eq(write)]
            with m.If(write):
                m.d.sync += [access.wdata.eq(self.wdata), access.whole_word.eq(self.wstrb.all())]
        with m.If(access.done):
            m.d.sync += [responding.eq(1), failed.eq(access.refused), self.rdata.eq(access.rdata)]
        with m.If(responding & Mux(access.write, self.bready, self.rready)):
            m.d.sync += [responding.eq(0), busy.eq(0)]

        # No handshake completes during reset, not even in its first clock.
        writing, reading = ~ResetSignal() & access.write, ~ResetSignal() & ~access.write
        m.d.comb += [
            self.awready.eq(accepting & writing),
            self.wready.eq(self.awready),
            self.arready.eq(accepting & reading),
            self.bvalid.eq(responding & writing),
            self.rvalid.eq(responding & reading),
            self.bresp.eq(Mux(failed, SLVERR, OKAY)),
            self.rresp.eq(self.bresp),
        ]
        return m
