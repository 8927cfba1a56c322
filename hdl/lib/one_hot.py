"""A state machine with a flip-flop for each state.

Amaranth's own numbers its states. With two dozen of them, decoding the number is the slowest path
of an iCE40 design.
"""

import contextlib
from collections.abc import Iterator

from amaranth.hdl import Module, Signal


class OneHotMachine:
    def __init__(self, m: Module, first: str) -> None:
        self._m, self._first = m, first
        self._entering: dict[str, Signal] = {}
        self._leaving = Signal()

    @contextlib.contextmanager
    def during(self, state: str) -> Iterator[None]:
        """Like `m.State`."""
        active = Signal(name=f"in_{state.lower()}", init=state == self._first)
        self._leaving = Signal(name=f"leaving_{state.lower()}")
        self._m.d.sync += active.eq(active & ~self._leaving | self._way_in(state))
        with self._m.If(active):
            yield

    def go(self, state: str) -> None:
        """Like `m.next = state`, but no two may apply in one clock."""
        self._m.d.comb += [self._leaving.eq(1), self._way_in(state).eq(1)]

    def _way_in(self, state: str) -> Signal:
        return self._entering.setdefault(state, Signal(name=f"entering_{state.lower()}"))
