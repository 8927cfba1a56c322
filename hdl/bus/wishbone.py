"""A core behind Wishbone B4, with classic cycles. Samples and results pass through registers."""

from amaranth.hdl import ClockSignal, Module, ResetSignal, Signal
from amaranth.lib.wiring import In, Out

from gateprop.golden.bench.nets import Net
from gateprop.hdl.bus.register_map import RegisterMap
from gateprop.hdl.bus.word_layout import WORD_BITS, WORD_BYTES
from gateprop.hdl.bus.wrapper import Parts, Ports, Wrapper


class WishboneWrapper(Wrapper):
    has_streams = False
    about = "Wishbone B4, with classic cycles of 32 bits"

    @staticmethod
    def ports(layout: RegisterMap) -> Ports:
        ports = [
            (In, "wb_clk_i", 1, "The one clock; rising edge."),
            (In, "wb_rst_i", 1, "Synchronous, active high. Keeps weights, seed and step."),
            (In, "wb_cyc_i", 1, "A bus cycle is in progress."),
            (In, "wb_stb_i", 1, "An access is asked for. Hold it until its answer."),
            (In, "wb_we_i", 1, "1 writes, 0 reads."),
            (In, "wb_adr_i", layout.address_bits - 2, "In words: the byte offset over 4."),
            (In, "wb_sel_i", WORD_BYTES, "Must be all ones in a write."),
            (In, "wb_dat_i", WORD_BITS, "The word to write."),
            (Out, "wb_dat_o", WORD_BITS, "The word read."),
            (Out, "wb_ack_o", 1, "The access is done. Low during reset."),
            (Out, "wb_err_o", 1, "Instead of `wb_ack_o`: it was refused, and changed nothing."),
        ]
        return [(flow, Net(name, bits, meaning=told)) for flow, name, bits, told in ports]

    def add_bus(self, m: Module, parts: Parts) -> None:
        m.d.comb += [ClockSignal().eq(self.wb_clk_i), ResetSignal().eq(self.wb_rst_i)]
        access = parts.registers.access
        asked, busy, decoding = Signal(), Signal(), Signal()
        m.d.comb += asked.eq(self.wb_cyc_i & self.wb_stb_i & ~self.wb_rst_i)

        # A master may give up. Its access then runs out unanswered, before the next one starts.
        is_wanted = Signal()
        m.d.sync += [decoding.eq(0), access.start.eq(decoding), is_wanted.eq(is_wanted & asked)]
        with m.If(asked & ~busy):
            m.d.sync += [
                busy.eq(1),
                decoding.eq(1),
                is_wanted.eq(1),
                access.write.eq(self.wb_we_i),
                access.address[2:].eq(self.wb_adr_i),
            ]
            with m.If(self.wb_we_i):
                m.d.sync += [
                    access.wdata.eq(self.wb_dat_i),
                    access.whole_word.eq(self.wb_sel_i.all()),
                ]
        with m.If(access.done):
            m.d.sync += busy.eq(0)

        answering = access.done & is_wanted & asked
        m.d.comb += [
            self.wb_ack_o.eq(answering & ~access.refused),
            self.wb_err_o.eq(answering & access.refused),
            self.wb_dat_o.eq(access.rdata),
        ]
