"""The one driver of all unit tests: a table of inputs in, a table of outputs out, a row a clock.

Ports are named by their path in the unit's signature, such as "frame.rate" or "errors.0".
"""

import numpy as np
from amaranth.hdl import ClockDomain, Module
from amaranth.lib.wiring import In
from amaranth.sim import Simulator


def drive(unit, inputs, clocks=None):
    """Every output on each clock, given each input's value on each clock.

    An input is one value for all clocks, a sequence that zeros continue, or a function of the
    clock and of the outputs' lists so far. Inputs that are left out stay zero.
    """
    ports = {
        ".".join(map(str, path)): (member.flow, signal)
        for path, member, signal in unit.signature.flatten(unit)
    }
    assert all(ports[name][0] == In for name in inputs)
    seen = {name: [] for name, (flow, _) in ports.items() if flow != In}
    if clocks is None:
        clocks = max(len(values) for values in inputs.values() if np.ndim(values))

    async def bench(context):
        for clock in range(clocks):
            for name, values in inputs.items():
                context.set(ports[name][1], int(_on_clock(values, clock, seen)))
            for name, values in seen.items():
                values.append(context.get(ports[name][1]))
            await context.tick()

    top = Module()
    top.domains.sync = ClockDomain()  # A unit with no register would bring none.
    top.submodules.unit = unit
    simulator = Simulator(top)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return {name: np.array(values) for name, values in seen.items()}


def pipe(unit, inputs, latency=None):
    """The outputs that answer each clock's inputs, if the unit's stated latency is true."""
    latency = unit.latency if latency is None else latency
    count = max(len(values) for values in inputs.values() if np.ndim(values))
    seen = drive(unit, inputs, count + latency)
    return {name: values[latency:].tolist() for name, values in seen.items()}


def at(clock, values):
    """An input that is zero until `clock`, and then takes `values` in turn."""
    return [0] * clock + list(values)


def when(seen, valid, *names):
    """For each clock on which `valid` was high: the clock, and the value of each of `names`."""
    return [(int(n), *(int(seen[name][n]) for name in names)) for n in np.flatnonzero(seen[valid])]


def words(bits, count, seed=0):
    """Signed words of every size up to `bits`, with both ends of the range among them."""
    rng, limit = np.random.default_rng(seed), 1 << (bits - 1)
    drawn = rng.integers(-limit, limit, count) >> rng.integers(bits, size=count)
    drawn[rng.permutation(count)[:2]] = -limit, limit - 1
    return drawn


def _on_clock(values, clock, seen):
    if callable(values):
        return values(clock, seen)
    if not np.ndim(values):
        return values
    return values[clock] if clock < len(values) else 0
