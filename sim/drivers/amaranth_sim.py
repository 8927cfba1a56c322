"""Amaranth's own simulator: slow, but it needs no compiler."""

import numpy as np
from amaranth.hdl import ClockDomain, Module
from amaranth.sim import Simulator, SimulatorContext

from gateprop.golden.bench import signals
from gateprop.golden.lanes.config import CoreConfig
from gateprop.golden.network.state import State
from gateprop.hdl.lanes.core import Core


class AmaranthDriver:
    def __init__(self, config: CoreConfig, state: State) -> None:
        self.nets = signals.traced_nets(config)
        self.preloaded = not config.single_port
        core, top = Core(config, state), Module()
        top.submodules.core = core
        domain = top.domains.sync = ClockDomain("sync")
        named = {"rst": domain.rst, **{n: getattr(core, n) for n in core.signature.members}}
        self._inputs = [named[port.name] for port in signals.input_ports(config)]
        self._outputs = [(named | core.probes)[net.name] for net in self.nets]
        self._masks = np.array([(1 << net.width) - 1 for net in self.nets])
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
        self._pending, self._observed = stimulus[::-1].tolist(), []
        while len(self._observed) < len(stimulus):
            self._simulator.advance()
        return np.array(self._observed, np.int64) & self._masks

    def close(self) -> None:
        """It holds nothing but memory."""
