"""cocotb tests of the registers, on either bus, against the untimed golden model."""

import numpy as np
from cocotb.triggers import ClockCycles
from cocotbext.wishbone.driver import WBOp

from gateprop.golden.network.learner import FixedLearner
from tests.bundle.hosts import (
    BAD_FRAMES,
    BY_REGISTERS,
    CLEAR,
    CORE,
    ERROR,
    ID,
    LEARN,
    MISTAKE,
    MISTAKES,
    MODEL,
    NETWORK,
    RATE,
    RESULT,
    RESULT_VALID,
    SAMPLE,
    SAMPLE_LAST,
    SAMPLES,
    SATURATIONS,
    SEED,
    WEIGHTS,
    answer,
    started,
    test,
)
from tests.designs import random_samples


@test
async def a_refused_access_changes_nothing(dut):
    host, refused = await started(dut, 0.3), True
    past_the_bank = WEIGHTS + 4 * CORE.bank_depth
    past_the_lanes = WEIGHTS + 4 * (CORE.lanes << CORE.bank_address_bits)
    for offset in (0x28, 0x54, 0x60, 0x104, 0x7FC, past_the_bank, past_the_lanes, 0xC00):
        await host.read(offset, refused)
        await host.write(offset, 1, refused)
    await host.read(CLEAR, refused)
    too_wide = [(LEARN, 3), (RATE, 1 << 15), (WEIGHTS, 1 << 15), (WEIGHTS, -(1 << 15) - 1)]
    for offset, word in [(ID, 1), (SAMPLES, 1), (SATURATIONS, 1), *too_wide]:
        await host.write(offset, word, refused)
    for offset in (LEARN, RATE, SEED, WEIGHTS):
        await host.write(offset, 1, refused, size=2)
    assert [await host.read(LEARN), await host.read(RATE)] == [0, NETWORK.rate.one // 4]
    await host.assert_holds(MODEL.state)


async def by_registers(dut, stall=0.0):
    host = await started(dut, stall)
    if hasattr(dut, "aclk"):
        await host.write(SAMPLE, 1, refused=True)
        await host.write(BY_REGISTERS, 1)
        assert not dut.s_axis_tready.value
    return host


async def send(host, values):
    for value in values[:-1]:
        await host.write(SAMPLE, value)
    await host.write(SAMPLE_LAST, values[-1])


async def receive(host):
    words = [await host.read(RESULT) for _ in range(NETWORK.outputs + 1)]
    return np.array(words, np.uint32).view(np.int32).tolist()


@test
async def learns_through_the_registers_as_the_golden_model_does(dut):
    host, learner = await by_registers(dut, 0.4), FixedLearner(NETWORK, MODEL.state)
    samples, mistakes = random_samples(NETWORK, 10), 0
    await host.write(LEARN, 1)
    for n, row in enumerate(np.hstack([samples.inputs, samples.targets])):
        *outputs, winner = answer(learner, samples.inputs[n])
        missed = learner.learn(samples.inputs, samples.targets, np.array([n]), 0.25).mistakes
        mistakes += missed
        await send(host, row)
        assert await receive(host) == [*outputs, winner | MISTAKE * missed]
    await send(host, [1, 2])
    assert (await receive(host))[-1] & ERROR
    assert [await host.read(n) for n in (SAMPLES, MISTAKES, BAD_FRAMES)] == [11, mistakes, 1]
    await host.assert_holds(learner.state)

    await host.write(LEARN, 0)
    await host.write(CLEAR, 0)
    low, high = NETWORK.input.lowest, NETWORK.input.highest
    await send(host, [1 << 20, low - 1, high, 0])
    assert await receive(host) == answer(learner, [high, low, high, 0])
    assert await host.read(SATURATIONS) == 2


@test
async def an_access_that_the_core_cannot_serve_is_refused_and_loses_nothing(dut):
    host, learner = await by_registers(dut), FixedLearner(NETWORK, MODEL.state)
    assert await host.read(RESULT_VALID) == await host.read(RESULT, refused=True) == 0
    rows = random_samples(NETWORK, 5).inputs
    for row in rows[:4]:  # Two results and two samples are all that the core holds.
        await send(host, row)
    await host.write(SAMPLE, 77, refused=True)
    assert await host.read(RESULT_VALID) == 1
    assert await receive(host) == answer(learner, rows[0])
    await send(host, rows[4])
    for row in rows[1:]:
        assert await receive(host) == answer(learner, row)


@test
async def wishbone_serves_blocks_and_lets_a_master_give_up(dut):
    host = await started(dut)
    replies = await host.cycle(WBOp(SEED // 4, 5), WBOp(SEED // 4), WBOp(0x28 // 4), WBOp(ID // 4))
    assert [reply.ack for reply in replies] == [1, 1, 2, 1]
    assert [int(reply.datrd) for reply in replies[1::2]] == [5, CORE.identity]
    for clocks in range(1, 8):
        dut.wb_adr_i.value, dut.wb_cyc_i.value, dut.wb_stb_i.value = WEIGHTS // 4, 1, 1
        await ClockCycles(host.clock, clocks)
        dut.wb_cyc_i.value = dut.wb_stb_i.value = 0
        assert await host.read(ID) == CORE.identity
