"""A state machine whose states can take bytes from a request, and put bytes into its reply."""

import contextlib
from collections.abc import Iterator

from amaranth.hdl import Cat, Module, Signal, Value
from amaranth.lib import stream

from gateprop.hdl.lib.one_hot import OneHotMachine


class Steps(OneHotMachine):
    """`request` and `reply` are streams of frames. The `first` state wants `first_bytes`."""

    def __init__(
        self,
        m: Module,
        request: stream.Interface,
        reply: stream.Interface,
        *,
        first: str,
        first_bytes: int,
        most_taken: int,
        most_said: int,
    ) -> None:
        super().__init__(m, first)
        self._request, self._reply = request, reply
        self._said = Signal(range(most_said), name="said")
        # Bytes of the request are shifted into `word` for as long as some are wanted.
        self.word = Signal(8 * most_taken, name="word", reset_less=True)
        self._wanted = Signal(most_taken, name="wanted", init=byte_mask(first_bytes))
        with m.If(self._wanted[0] & request.valid & ~request.p.end):
            m.d.comb += request.ready.eq(1)
            m.d.sync += self.word.eq(Cat(request.p.byte, self.word))
            m.d.sync += self._wanted.eq(self._wanted >> 1)

    def want(self, mask: Value | int) -> None:
        """Have the next bytes shifted into `word`: as many as `byte_mask` was given."""
        self._m.d.sync += self._wanted.eq(mask)

    @contextlib.contextmanager
    def taking(self, state: str, if_short: str = "MALFORMED") -> Iterator[None]:
        """A state that waits for the wanted bytes. The body is what it then does."""
        m = self._m
        with self.during(state):
            with m.If(~self._wanted[0]):
                yield
            with m.Elif(self._request.valid & self._request.p.end):
                self.want(0)
                self.go(if_short)

    @contextlib.contextmanager
    def saying(self, state: str, value: Value, size: int) -> Iterator[None]:
        """A state that puts `value` into the reply. The body is what happens with its last byte."""
        m, reply = self._m, self._reply
        padded = Signal(8 * size, name="saying")
        m.d.comb += padded.eq(value)
        highest_first = Cat(padded.word_select(n, 8) for n in reversed(range(size)))
        index = self._said[: (size - 1).bit_length()]
        with self.during(state):
            m.d.comb += [reply.valid.eq(1), reply.p.byte.eq(highest_first.word_select(index, 8))]
            with m.If(reply.ready):
                m.d.sync += self._said.eq(self._said + 1)
                with m.If(index == size - 1):
                    m.d.sync += self._said.eq(0)
                    yield


def byte_mask(count: int) -> int:
    """A bit for each of `count` bytes. Shifting it down counts them with no adder."""
    return 2**count - 1
