"""Carries out checked frames on the core, each once and in turn, and replies to every one."""

import contextlib
from collections.abc import Iterator

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.hdl.lib.clocked import register
from gateprop.hdl.lib.one_hot import OneHotMachine
from gateprop.hdl.link.frames import FRAMES
from gateprop.hdl.link.protocol import (
    COUNTER_BITS,
    GREETING,
    HEADER,
    IDENTITY,
    RUN_VALUE_BITS,
    RUN_ZERO_BITS,
    STATUS,
    Command,
    LinkConfig,
    Outcome,
)


class Commands(wiring.Component):
    """One state machine. `accepted` and `mistaken` pulse for a frame in turn, and for a mistake."""

    def __init__(self, link: LinkConfig, core: wiring.Signature) -> None:
        self._link = link
        super().__init__(
            {
                "i": In(FRAMES),
                "o": Out(FRAMES),
                "core": In(core),
                "accepted": Out(1),
                "mistaken": Out(1),
            }
        )
        # Bytes of the request are shifted into `word` for as long as some are `wanted`.
        self._word = Signal(
            8 * max(link.register_bytes, link.address_bytes + 1), name="word", reset_less=True
        )
        self._wanted = Signal(len(self._word) // 8, name="wanted", init=_bytes(HEADER.size))
        self._said = Signal(range(GREETING.size + IDENTITY.size), name="said")
        self._command = Signal(Command, name="command", reset_less=True)
        self._outcome = Signal(Outcome, name="outcome", init=Outcome.DONE, reset_less=True)
        self._mistakes = Signal(COUNTER_BITS, name="mistakes")

    def elaborate(self, platform: object) -> Module:
        m = Module()
        self._states = OneHotMachine(m, first="HEADER")
        with m.If(self._wanted[0] & self.i.valid & ~self.i.p.end):
            m.d.comb += self.i.ready.eq(1)
            m.d.sync += self._word.eq(Cat(self.i.p.byte, self._word))
            m.d.sync += self._wanted.eq(self._wanted >> 1)
        m.d.sync += [self.accepted.eq(0), self.mistaken.eq(0)]
        with m.If(self.mistaken):
            m.d.sync += self._mistakes.eq(self._mistakes + 1)
        self._frame_states(m)
        self._block_states(m)
        self._sample_states(m)
        self._result_states(m)
        return m

    @contextlib.contextmanager
    def _taking(self, m: Module, state: str, if_short: str = "MALFORMED") -> Iterator[None]:
        """A state that waits for the wanted bytes. The body is what it then does."""
        with self._states.during(state):
            with m.If(~self._wanted[0]):
                yield
            with m.Elif(self.i.valid & self.i.p.end):
                m.d.sync += self._wanted.eq(0)
                self._states.go(if_short)

    @contextlib.contextmanager
    def _saying(self, m: Module, value: Value, size: int) -> Iterator[None]:
        """Puts `value` into the reply. The body is what happens with its last byte."""
        padded = Signal(8 * size, name="saying")
        m.d.comb += padded.eq(value)
        highest_first = Cat(padded.word_select(n, 8) for n in reversed(range(size)))
        index = self._said[: (size - 1).bit_length()]
        m.d.comb += [self.o.valid.eq(1), self.o.p.byte.eq(highest_first.word_select(index, 8))]
        with m.If(self.o.ready):
            m.d.sync += self._said.eq(self._said + 1)
            with m.If(index == size - 1):
                m.d.sync += self._said.eq(0)
                yield

    def _frame_states(self, m: Module) -> None:
        during, go = self._states.during, self._states.go
        link, word, wanted, outcome = self._link, self._word, self._wanted, self._outcome
        expected = Signal(COUNTER_BITS)
        owner = Signal(COUNTER_BITS)
        number, command = word[:COUNTER_BITS], word[COUNTER_BITS : 8 * HEADER.size]
        in_turn = register(m, number == expected, "in_turn")
        known = register(m, command[len(self._command) :] == 0, "known")
        with_rate = self._command.matches(Command.LEARN, Command.LEARN_NARROW)

        with self._taking(m, "HEADER"):
            m.d.sync += [self._command.eq(command), outcome.eq(Outcome.DONE)]
            go("TURN")
        with during("TURN"):
            with m.If(known & (self._command == Command.HELLO)):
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
            with m.Elif(self._command == Command.MARK):
                m.d.sync += wanted.eq(_bytes(COUNTER_BITS // 8))
                go("MARK")
            with m.Elif(self._command.matches(Command.WRITE, Command.READ)):
                m.d.sync += wanted.eq(_bytes(link.address_bytes + 1))
                go("BLOCK")
            with m.Else():
                m.d.sync += [
                    wanted.eq(Mux(with_rate, _bytes(link.rate_bytes), 0)),
                    self.core.learn.eq(with_rate),
                ]
                go("RATE")

        identity = Const(int.from_bytes(IDENTITY.pack(*link.identity)), 8 * IDENTITY.size)
        greeting = Cat(identity, owner, number)
        with during("GREET"), self._saying(m, greeting, GREETING.size + IDENTITY.size):
            go("SKIP")
        with self._taking(m, "MARK"):
            m.d.sync += owner.eq(word)
            go("SKIP")
        with during("MALFORMED"):
            m.d.sync += outcome.eq(Outcome.MALFORMED)
            go("SKIP")
        with during("SKIP"):
            m.d.comb += self.i.ready.eq(1)
            with m.If(self.i.valid & self.i.p.end):
                go("STATUS")
        status = Cat(self._mistakes, expected, outcome)
        with during("STATUS"), self._saying(m, status, STATUS.size):
            go("END")
        with during("END"):
            m.d.comb += [self.o.valid.eq(1), self.o.p.end.eq(1)]
            with m.If(self.o.ready):
                m.d.sync += wanted.eq(_bytes(HEADER.size))
                go("HEADER")

    def _block_states(self, m: Module) -> None:
        """Words at consecutive addresses, through the core's host port."""
        during, go = self._states.during, self._states.go
        link, core, word = self._link, self.core, self._word
        address = Signal.like(core.host_addr, name="address", reset_less=True)
        count = Signal(8, reset_less=True)
        is_register, writing = address[-1], self._command == Command.WRITE
        m.d.comb += [core.host_addr.eq(address), core.host_wdata.eq(word)]

        with self._taking(m, "BLOCK"):
            m.d.sync += [Cat(count, address).eq(word), core.host_write.eq(writing)]
            go("WORD")
        with during("WORD"):
            size = Mux(is_register, _bytes(link.register_bytes), _bytes(link.weight_bytes))
            m.d.sync += count.eq(count - 1)
            with m.If(count == 0):
                go("SKIP")
            with m.Else():
                m.d.sync += self._wanted.eq(Mux(core.host_write, size, 0))
                go("DATA")
        with self._taking(m, "DATA"):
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
        for state, size in (("REGISTER", link.register_bytes), ("WEIGHT", link.weight_bytes)):
            with during(state), self._saying(m, word, size):
                go("WORD")

    def _sample_states(self, m: Module) -> None:
        """Each beat is held back until the next is known, so that the last can be marked."""
        during, go = self._states.during, self._states.go
        link, core, word, wanted = self._link, self.core, self._word, self._wanted
        zeros = Signal(RUN_ZERO_BITS, reset_less=True)
        values = Signal(RUN_VALUE_BITS, reset_less=True)
        holding = Signal()
        narrow = self._command.matches(Command.INFER_NARROW, Command.LEARN_NARROW)

        @contextlib.contextmanager
        def passing_on(value: Value | int) -> Iterator[None]:
            m.d.comb += core.sample_valid.eq(holding)
            with m.If(core.sample_ready):
                m.d.sync += [core.sample_data.eq(value), holding.eq(1)]
                yield

        with self._taking(m, "RATE"):
            m.d.sync += [core.rate.eq(word), wanted.eq(_bytes(1))]
            go("RUN")
        with self._taking(m, "RUN", if_short="LAST"):
            m.d.sync += Cat(values, zeros).eq(word)
            go("ZEROS")
        with during("ZEROS"):
            with m.If(zeros.any()):
                with passing_on(0):
                    m.d.sync += zeros.eq(zeros - 1)
            with m.Elif(values.any()):
                m.d.sync += wanted.eq(Mux(narrow, _bytes(1), _bytes(link.value_bytes)))
                go("VALUE")
            with m.Else():
                m.d.sync += wanted.eq(_bytes(1))
                go("RUN")
        with self._taking(m, "VALUE", if_short="LAST"):
            with passing_on(Mux(narrow, Cat(word[:8], word[:8] == 0), word)):
                m.d.sync += values.eq(values - 1)
                go("ZEROS")
        with during("LAST"):
            m.d.comb += [core.sample_valid.eq(holding), core.sample_last.eq(1)]
            with m.If(~holding):
                go("MALFORMED")
            with m.Elif(core.sample_ready):
                m.d.sync += holding.eq(0)
                go("RESULT")

    def _result_states(self, m: Module) -> None:
        """An inference is answered with its outputs and its class; learning, with nothing."""
        during, go = self._states.during, self._states.go
        link, core = self._link, self.core
        with during("RESULT"), m.If(core.result_valid):
            with m.If(core.learn):
                go("TAKE")
            with m.Else():
                go("OUTPUT")
        with during("OUTPUT"), self._saying(m, core.result_data, link.output_bytes):
            with m.If(core.result_last):
                go("CLASS")
            with m.Else():
                go("TAKE")
        with during("CLASS"), self._saying(m, core.result_class, link.class_bytes):
            go("TAKE")
        with during("TAKE"):
            m.d.comb += core.result_ready.eq(1)
            with m.If(~core.result_last):
                go("RESULT")
            with m.Elif(core.result_error):
                go("MALFORMED")
            with m.Else():
                m.d.sync += self.mistaken.eq(core.result_mistake)
                go("SKIP")


def _bytes(count: int) -> int:
    """A number of wanted bytes, as one bit for each: the lowest then says whether any are."""
    return 2**count - 1
