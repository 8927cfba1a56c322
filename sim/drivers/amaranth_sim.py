"""Amaranth's own simulator: slow, but it needs no compiler."""

import numpy as np
from amaranth.hdl import ClockDomain, Module
from amaranth.sim import Simulator, SimulatorContext

from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.bench.nets import join_rows, split_row
from gateprop.golden.network.state import State
from gateprop.hdl.build_core import build_core


class AmaranthDriver:
    def __init__(self, config: Architecture, state: State) -> None:
        self.nets = config.traced_nets
        self.preloaded = not config.starts_empty
        core, top = build_core(config, state), Module()
        top.submodules.core = core
        domain = top.domains.sync = ClockDomain("sync")
        named = {"rst": domain.rst, **{n: getattr(core, n) for n in core.signature.members}}
        self._ports = config.input_ports
        self._inputs = [named[port.name] for port in self._ports]
        self._outputs = [(named | core.probes)[net.name] for net in self.nets]
        self._pending: list[list[int]] = []
        self._observed: list[list[int]] = []
        self._simulator = Simulator(top)
        self._simulator.add_clock(1e-8)
        self._simulator.add_testbench(self._bench)

    async def _bench(self, context: SimulatorContext) -> None:
        applied = [0] * len(self._inputs)
        while True:
            while not self._pending:
                await context.delay(0)
            row = self._pending.pop()
            for port, old, new in zip(self._inputs, applied, row, strict=True):
                if old != new:
                    context.set(port, new)
            applied = row
            _, _, *values = await context.tick().sample(*self._outputs)
            self._observed.append(values)

    def run(self, stimulus: np.ndarray) -> np.ndarray:
        self._pending, self._observed = join_rows(self._ports, stimulus[::-1]), []
        while len(self._observed) < len(stimulus):
            self._simulator.advance()
        return np.array([split_row(self.nets, row) for row in self._observed], np.int64)

    def close(self) -> None:
        """It holds nothing but memory."""
