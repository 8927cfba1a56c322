"""cocotb tests of the AXI top's streams, against the untimed golden model."""

import itertools
import re
from pathlib import Path

import cocotb
import numpy as np
from cocotb.triggers import ClockCycles, RisingEdge, gather

from gateprop.golden.network.learner import FixedLearner
from tests.bundle.hosts import (
    BAD_FRAMES,
    CLEAR,
    CORE,
    ERROR,
    LEARN,
    MISTAKE,
    MISTAKES,
    MODEL,
    NETWORK,
    RATE,
    SAMPLES,
    SATURATIONS,
    SEED,
    answer,
    started,
    test,
)
from tests.designs import random_samples


@test
@cocotb.parametrize(stall=[0.0, 0.6])
async def learns_as_the_golden_model_does_and_flags_bad_frames(dut, stall):
    host, learner = await started(dut, stall), FixedLearner(NETWORK, MODEL.state)
    samples, rate = random_samples(NETWORK, 30), 1.75
    excess = {3: -1, 4: 1, 9: -NETWORK.outputs, 15: 40, 16: 1 - NETWORK.inputs - NETWORK.outputs}
    await host.write(LEARN, 1)
    await host.write(RATE, int(rate * NETWORK.rate.one))
    for n, row in enumerate(np.hstack([samples.inputs, samples.targets])):
        host.send(np.resize(row, len(row) + excess.get(n, 0)))

    async def poll():
        while await host.read(SAMPLES) < len(samples):
            await gather(host.read(SATURATIONS), host.write(SEED, MODEL.state.seed))

    polling, mistakes = cocotb.start_soon(poll()), 0
    for n, inputs in enumerate(samples.inputs):
        result, expected = await host.receive(), answer(learner, inputs)
        if n in excess:
            assert (len(result), result[-1] & (ERROR | MISTAKE)) == (len(expected), ERROR)
            continue
        missed = learner.learn(samples.inputs, samples.targets, np.array([n]), rate).mistakes
        mistakes += missed
        assert result.tolist() == [*expected[:-1], expected[-1] | MISTAKE * missed]
    await polling

    counters = (SAMPLES, MISTAKES, SATURATIONS, BAD_FRAMES)
    counts = [len(samples), mistakes, learner.saturations.sum(), len(excess)]
    assert min(counts) > 0
    assert [await host.read(counter) for counter in counters] == counts
    await host.assert_holds(learner.state)
    await host.write(CLEAR, 0)
    assert [await host.read(counter) for counter in counters] == [0] * 4

    await host.reset()
    assert [await host.read(LEARN), await host.read(RATE)] == [0, NETWORK.rate.one // 4]
    host.send(samples.inputs[0])
    assert (await host.receive()).tolist() == answer(learner, samples.inputs[0])


@test
async def a_stall_on_the_last_beats_keeps_the_frames_apart(dut):
    host, learner = await started(dut), FixedLearner(NETWORK, MODEL.state)
    rows = random_samples(NETWORK, 5).inputs
    host.sink.pause = True
    for row in rows:
        host.send(row)
    await ClockCycles(dut.aclk, 200)
    await host.assert_holds(MODEL.state)  # A full result queue does not block the registers.
    host.sink.set_pause_generator(itertools.cycle([True] * 9 + [False]))
    for row in rows:
        assert (await host.receive()).tolist() == answer(learner, row)


@test
async def a_beat_too_large_saturates_and_is_counted(dut):
    host, learner = await started(dut), FixedLearner(NETWORK, MODEL.state)
    low, high = NETWORK.input.lowest, NETWORK.input.highest
    host.send([high + 1, low - 1, high, -(2**15)])
    assert (await host.receive()).tolist() == answer(learner, [high, low, high, low])
    assert await host.read(SATURATIONS) == 3


@test
@cocotb.parametrize(learn=[0, 1])
async def keeps_the_datasheets_clocks(dut, learn):
    host = await started(dut)
    await host.write(LEARN, learn)
    for _ in range(12):
        host.send([1] * (CORE.frame_beats(targets=learn) * CORE.sample_values))
    sent, answered = [], []
    for clock in itertools.count():
        await RisingEdge(dut.aclk)
        for bus, ends in ((host.source.bus, sent), (host.sink.bus, answered)):
            if bus.tvalid.value and bus.tready.value and bus.tlast.value:
                ends.append(clock)
        if len(answered) == 12:
            break
    await host.read(SATURATIONS)
    row = rf"\| {['Inferred', 'Learned from'][learn]} \| (\S+) \| (\S+) \|"
    latency, period = re.search(row, Path("gateprop_core_datasheet.md").read_text()).groups()
    assert (answered[0] - sent[0], (answered[11] - answered[5]) / 6) == (
        int(latency),
        float(period),
    )
