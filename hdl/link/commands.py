"""Carries out checked frames on the core, each once and in turn, and replies to every one."""

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.crc.catalog import CRC16_XMODEM
from amaranth.lib.wiring import In, Out

from gateprop.hdl.lib.clocked import register
from gateprop.hdl.link.framing import FRAMES
from gateprop.hdl.link.protocol import (
    COUNTER_BITS,
    GREETING,
    HEADER,
    STATUS,
    Command,
    LinkConfig,
    Outcome,
    SampleFlag,
)
from gateprop.hdl.link.sample_steps import add_result_steps, add_sample_steps, flag
from gateprop.hdl.link.steps import Steps, byte_mask


class Commands(wiring.Component):
    """One state machine. `accepted` pulses for a frame in turn, and `mistaken` for a mistake."""

    def __init__(self, link: LinkConfig, core: wiring.Signature) -> None:
        self._link = link
        streams = {"i": In(FRAMES), "o": Out(FRAMES), "core": In(core)}
        super().__init__(streams | {"accepted": Out(1), "mistaken": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m, link = Module(), self._link
        identity = link.identity.to_bytes()
        steps = Steps(
            m,
            self.i,
            self.o,
            first="HEADER",
            first_bytes=HEADER.size,
            most_taken=max(link.register_bytes, link.address_bytes + 1),
            most_said=max(len(identity), link.beat_bytes, link.verdict_bytes),
        )
        command = Signal(Command, reset_less=True)
        self._block_steps(m, steps, command)
        add_sample_steps(m, steps, link, self.core, command)
        answering, mistaken = add_result_steps(m, steps, link, self.core, command)

        m.submodules.digest = digest = CRC16_XMODEM(data_width=8).create()
        m.d.sync += digest.valid.eq(answering & self.o.valid & self.o.ready)
        m.d.comb += digest.data.eq(register(m, self.o.p.byte, "said_byte"))
        m.d.comb += self.mistaken.eq(mistaken)
        self._frame_steps(m, steps, command, digest.crc)
        with steps.saying("IDENTITY", Const(int.from_bytes(identity)), len(identity)):
            steps.go("SKIP")
        return m

    def _frame_steps(self, m: Module, steps: Steps, command: Signal, digest: Value) -> None:
        """What every frame goes through, and the two commands that leave the core alone."""
        link, word, during, go = self._link, steps.word, steps.during, steps.go
        outcome = Signal(Outcome, init=Outcome.DONE, reset_less=True)
        expected = Signal(COUNTER_BITS)
        mistakes = Signal(COUNTER_BITS)
        owner = Signal(COUNTER_BITS)
        number, asked = word[:COUNTER_BITS], word[COUNTER_BITS : 8 * HEADER.size]
        in_turn = register(m, number == expected, "in_turn")
        greeted = register(m, asked == Command.HELLO, "greeted")
        known = register(m, asked.matches("000000--", "0001----"), "known")
        m.d.sync += self.accepted.eq(0)
        with m.If(self.mistaken):
            m.d.sync += mistakes.eq(mistakes + 1)

        with steps.taking("HEADER"):
            m.d.sync += [command.eq(asked), outcome.eq(Outcome.DONE)]
            go("TURN")
        with during("TURN"):
            with m.If(greeted):
                m.d.sync += outcome.eq(Outcome.GREETED)
                go("GREET")
            with m.Elif(in_turn):
                m.d.sync += self.accepted.eq(1)
                go("DISPATCH")
            with m.Else():
                m.d.sync += outcome.eq(Outcome.OUT_OF_TURN)
                go("SKIP")
        with during("DISPATCH"):
            m.d.sync += expected.eq(expected + 1)
            with m.If(~known):
                go("MALFORMED")
            with m.Elif(command >= Command.SAMPLE):
                steps.want(Mux(flag(command, SampleFlag.LEARN), byte_mask(link.rate_bytes), 0))
                go("RATE")
            with m.Elif(command == Command.MARK):
                steps.want(byte_mask(COUNTER_BITS // 8))
                go("MARK")
            with m.Else():
                steps.want(byte_mask(link.address_bytes + 1))
                go("BLOCK")

        with steps.saying("GREET", Cat(digest, owner, number), GREETING.size):
            go("IDENTITY")
        with steps.taking("MARK"):
            m.d.sync += owner.eq(word)
            go("SKIP")
        with during("MALFORMED"):
            m.d.sync += outcome.eq(Outcome.MALFORMED)
            go("SKIP")
        with during("SKIP"):
            m.d.comb += self.i.ready.eq(1)
            with m.If(self.i.valid & self.i.p.end):
                go("STATUS")
        with steps.saying("STATUS", Cat(mistakes, expected, outcome), STATUS.size):
            go("END")
        with during("END"):
            m.d.comb += [self.o.valid.eq(1), self.o.p.end.eq(1)]
            with m.If(self.o.ready):
                steps.want(byte_mask(HEADER.size))
                go("HEADER")

    def _block_steps(self, m: Module, steps: Steps, command: Signal) -> None:
        """Words at consecutive addresses, through the core's host port."""
        link, core, word, during, go = self._link, self.core, steps.word, steps.during, steps.go
        address = Signal.like(core.host_addr, name="address", reset_less=True)
        count = Signal(8, reset_less=True)
        is_register = address[-1]
        m.d.comb += [core.host_addr.eq(address), core.host_wdata.eq(word)]

        with steps.taking("BLOCK"):
            m.d.sync += [Cat(count, address).eq(word), core.host_write.eq(command == Command.WRITE)]
            go("WORD")
        with during("WORD"):
            size = Mux(is_register, byte_mask(link.register_bytes), byte_mask(link.weight_bytes))
            m.d.sync += count.eq(count - 1)
            with m.If(count == 0):
                go("SKIP")
            with m.Else():
                steps.want(Mux(core.host_write, size, 0))
                go("DATA")
        with steps.taking("DATA"):
            m.d.sync += core.host_valid.eq(1)
            go("REQUEST")
        with during("REQUEST"), m.If(core.host_ready):
            m.d.sync += core.host_valid.eq(0)
            go("ADVANCE")
        with during("ADVANCE"):
            with m.If(core.host_write):
                m.d.sync += address.eq(address + 1)
                go("WORD")
            with m.Elif(core.host_rvalid):
                m.d.sync += [address.eq(address + 1), word.eq(core.host_rdata)]
                with m.If(is_register):
                    go("REGISTER")
                with m.Else():
                    go("WEIGHT")
        with steps.saying("REGISTER", word, link.register_bytes):
            go("WORD")
        with steps.saying("WEIGHT", word, link.weight_bytes):
            go("WORD")
