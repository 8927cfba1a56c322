"""A network inside an Amaranth design, which learns AND in Amaranth's own simulator.

python examples/hardware/amaranth_design.py [lanes | pipelined]
"""

import sys
from collections.abc import Iterable

from amaranth.hdl import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.sim import Simulator, SimulatorContext

import gateprop

EPOCHS = 12
ROWS = [[0, 0], [0, 1], [1, 0], [1, 1]]


class Lamp(wiring.Component):
    """Samples go in, and a lamp shows the latest answer."""

    def __init__(self, network: gateprop.Component) -> None:
        self.network = network
        samples = network.samples.signature.flip()
        super().__init__({"samples": In(samples), "lit": Out(1), "answers": Out(16)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.network = self.network
        wiring.connect(m, wiring.flipped(self.samples), self.network.samples)
        results = self.network.results
        m.d.comb += results.ready.eq(1)
        with m.If(results.valid & results.payload.last):
            m.d.sync += [self.lit.eq(results.payload.winner), self.answers.eq(self.answers + 1)]
        return m


untrained = gateprop.train("and", perceptron=True, epochs=0).model
network = gateprop.Component(untrained, core=sys.argv[1] if len(sys.argv) > 1 else "lanes")
lamp = Lamp(network)
shown: list[int] = []


async def bench(ctx: SimulatorContext) -> None:
    async def send(beats: Iterable[dict], samples: int) -> None:
        due = ctx.get(lamp.answers) + samples
        ctx.set(lamp.samples.valid, 1)
        for beat in beats:
            ctx.set(lamp.samples.payload, beat)
            await ctx.tick().until(lamp.samples.ready)
        ctx.set(lamp.samples.valid, 0)
        await ctx.tick().until(lamp.answers == due)

    for _ in range(EPOCHS):
        await send(network.beats("and", learn=True), len(ROWS))
    for row in ROWS:
        await send(network.beats([row]), 1)
        shown.append(ctx.get(lamp.lit))


simulator = Simulator(lamp)
simulator.add_clock(1e-8)
simulator.add_testbench(bench)
simulator.run()
print("Before learning:", untrained.predict(ROWS).tolist())
print("The lamp, after:", shown)
