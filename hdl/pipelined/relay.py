"""Delays for things that come at most once in `interval` clocks, and so need few registers."""

from collections.abc import Sequence

from amaranth.hdl import Module, Signal, Value

from gateprop.hdl.lib.clocked import delay, register

_LONGEST_CHAIN = 10  # A longer wait takes less logic as a counter than as a chain of flip-flops.


class Relay:
    """Carries what was valid on the clock of `pulse` to later clocks.

    `pulse` is high on `clock`, as the schedule counts. A value passes from register to register,
    and rests in each for up to `interval` clocks.
    """

    def __init__(self, m: Module, pulse: Value, clock: int, interval: int, name: str) -> None:
        self._m, self._interval, self._name = m, interval, name
        self._pulses = {clock: pulse}

    def pulse(self, clock: int) -> Value:
        """The pulse, on `clock`."""
        if clock not in self._pulses:
            known = max(earlier for earlier in self._pulses if earlier < clock)
            while known < clock:
                wait = min(clock - known, self._interval)
                wait = wait if wait > _LONGEST_CHAIN else 1
                name = f"{self._name}_at{known + wait}"
                self._pulses[known + wait] = self._after(self._pulses[known], wait, name)
                known += wait
        return self._pulses[clock]

    def value(self, value: Value, since: int, until: int, name: str) -> Value:
        """`value`, which is valid on clock `since`, on clock `until`."""
        assert since <= until, f"{name} is needed before it is known"
        for clock in range(since, until, self._interval):
            if self._interval == 1:
                value = register(self._m, value, f"{name}_at{clock + 1}")
            else:
                value = held(self._m, self.pulse(clock), value, f"{name}_at{clock + 1}")
        return value

    def lasting(self, value: Value, since: int, until: int, name: str) -> Value:
        """The same for a `value` that lasts `interval` clocks, and must do so from `until` too."""
        if since == until:
            return value
        return self.value(self.value(value, since, until - 1, name), until - 1, until, name)

    def values(self, values: Sequence[Value], since: int, until: int, name: str) -> list[Value]:
        return [self.value(each, since, until, f"{name}{n}") for n, each in enumerate(values)]

    def _after(self, pulse: Value, clocks: int, name: str) -> Value:
        m = self._m
        if clocks == 1:
            return flag(m, pulse, name)
        left = Signal(range(clocks), name=f"{name}_countdown")
        with m.If(pulse):
            m.d.sync += left.eq(clocks - 1)
        with m.Elif(left.any()):
            m.d.sync += left.eq(left - 1)
        return flag(m, left == 1, name)


def flag(m: Module, value: Value, name: str) -> Signal:
    """`value`, one clock later. Reset clears it."""
    later = Signal(value.shape(), name=name)
    m.d.sync += later.eq(value)
    return later


def later(m: Module, pulse: Value, clocks: int, name: str) -> Value:
    """`pulse`, `clocks` later. Reset clears those on their way."""
    return delay(m, pulse, clocks, name, reset=True)


def held(m: Module, load: Value, value: Value, name: str) -> Signal:
    """A register with the `value` of the last clock on which `load` was high."""
    kept = Signal(value.shape(), name=name, reset_less=True)
    with m.If(load):
        m.d.sync += kept.eq(value)
    return kept
