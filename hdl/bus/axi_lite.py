"""An AXI4-Lite subordinate that turns transactions into plain accesses, one at a time."""

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.hdl.bus.axi_map import OKAY, SLVERR, WORD_BITS, AxiMap

PREFIX = "s_axi_"


def access_signature(layout: AxiMap) -> wiring.Signature:
    """`start` lasts a clock; the rest holds from a clock before it until the answer, `done`."""
    return wiring.Signature(
        {
            "start": Out(1),
            "write": Out(1),
            "address": Out(layout.address_bits),
            "wdata": Out(WORD_BITS),
            "whole_word": Out(1),  # Every byte strobe was set.
            "done": In(1),
            "refused": In(1),
            "rdata": In(WORD_BITS),
        }
    )


class AxiLite(wiring.Component):
    """Every output is a register. When both wait, reads and writes take turns."""

    def __init__(self, layout: AxiMap) -> None:
        members = {net.name: In(net.width) for net in layout.inputs}
        members |= {net.name: Out(net.width) for net in layout.outputs}
        self.bus_names = [name for name in members if name.startswith(PREFIX)]
        bus = {name.removeprefix(PREFIX): members[name] for name in self.bus_names}
        super().__init__(bus | {"access": Out(access_signature(layout))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        access = self.access
        busy = Signal()
        wants_write = self.awvalid & self.wvalid
        write = wants_write & ~(self.arvalid & access.write)

        m.d.sync += [self.awready.eq(0), self.arready.eq(0)]
        with m.If(~busy & (wants_write | self.arvalid)):
            m.d.sync += [
                busy.eq(1),
                self.awready.eq(write),
                self.arready.eq(~write),
                access.write.eq(write),
                # The byte within a word is the strobes' business.
                access.address[2:].eq(Mux(write, self.awaddr, self.araddr)[2:]),
            ]
            with m.If(write):
                m.d.sync += [access.wdata.eq(self.wdata), access.whole_word.eq(self.wstrb.all())]
        m.d.sync += access.start.eq(self.awready | self.arready)

        failed = Signal()
        response = Mux(failed, SLVERR, OKAY)
        m.d.comb += [self.wready.eq(self.awready), self.bresp.eq(response), self.rresp.eq(response)]
        with m.If(access.done):
            m.d.sync += [self.bvalid.eq(access.write), self.rvalid.eq(~access.write)]
            m.d.sync += [failed.eq(access.refused), self.rdata.eq(access.rdata)]
        with m.If((self.bvalid & self.bready) | (self.rvalid & self.rready)):
            m.d.sync += [self.bvalid.eq(0), self.rvalid.eq(0), busy.eq(0)]
        return m
