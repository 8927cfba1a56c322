"""cocotb tests of the AXI top, which test_axi.py runs in the exported folder.

Offsets and bits are spelled out as docs/export.md gives them, and expected values come from the
untimed golden model.
"""

import ctypes
import itertools
import os
import re
from pathlib import Path

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.task import bridge, resume
from cocotb.triggers import ClockCycles, RisingEdge, gather
from cocotbext import axi

import gateprop
from gateprop.golden.network.learner import FixedLearner
from tests.bundle.bundles import pointer
from tests.designs import random_samples, truth_table

ID, LEARN, RATE, CLEAR, SAMPLES, MISTAKES, SATURATIONS, BAD_FRAMES, SEED, STEP = range(0, 40, 4)
WEIGHTS = 0x800
MISTAKE, ERROR = 1 << 16, 1 << 17
MODEL = gateprop.Model.load("model.safetensors")
NETWORK = MODEL.network
CORE = MODEL.core(int(os.environ["LANES"]))
OFFSETS = [*(WEIGHTS + 4 * CORE.state_addresses[:-2]).tolist(), SEED, STEP]
test = cocotb.test(timeout_time=1, timeout_unit="ms")


class Host:
    def __init__(self, dut, stall=0.0):
        self.dut = dut
        clocking = {"clock": dut.aclk, "reset": dut.aresetn, "reset_active_level": False}
        self.source = axi.AxiStreamSource(axi.AxiStreamBus.from_prefix(dut, "s_axis"), **clocking)
        self.sink = axi.AxiStreamSink(axi.AxiStreamBus.from_prefix(dut, "m_axis"), **clocking)
        self.lite = axi.AxiLiteMaster(axi.AxiLiteBus.from_prefix(dut, "s_axi"), **clocking)
        reads, writes = self.lite.read_if, self.lite.write_if
        channels = [self.source, self.sink, reads.ar_channel, reads.r_channel]
        channels += [writes.aw_channel, writes.w_channel, writes.b_channel]
        for seed, channel in enumerate(channels if stall else []):
            pauses = np.random.default_rng(seed).random(997) < stall
            channel.set_pause_generator(itertools.cycle(pauses.tolist()))
        Clock(dut.aclk, 10, "ns").start(start_high=False)

    async def reset(self):
        self.dut.aresetn.value = 0
        await ClockCycles(self.dut.aclk, 2)
        self.dut.aresetn.value = 1
        await ClockCycles(self.dut.aclk, 1)

    async def read(self, offset, response=axi.AxiResp.OKAY):
        reply = await self.lite.read(offset, 4)
        assert reply.resp == response
        return int.from_bytes(reply.data, "little")

    async def write(self, offset, word, response=axi.AxiResp.OKAY, size=4):
        reply = await self.lite.write(offset, (word % 2**32).to_bytes(4, "little")[:size])
        assert reply.resp == response

    async def load(self, state):
        await gather(*map(self.write, OFFSETS, CORE.state_words(state).tolist()))

    async def assert_holds(self, state):
        words = await gather(*map(self.read, OFFSETS))
        assert list(words) == (CORE.state_words(state) % 2**32).tolist()

    def send(self, beats):
        self.source.send_nowait(np.asarray(beats, "<i2").tobytes())

    async def receive(self):
        return np.frombuffer(bytes((await self.sink.recv()).tdata), "<i4")


async def started(dut, stall=0.0):
    host = Host(dut, stall)
    await host.reset()
    await host.load(MODEL.state)
    return host


def answer(learner, inputs):
    sums, outputs = learner.infer(np.array([inputs]))
    return [*outputs[0].tolist(), int(sums.argmax())]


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
async def a_refused_access_changes_nothing(dut):
    host, refused = await started(dut, 0.3), axi.AxiResp.SLVERR
    past_the_bank = WEIGHTS + 4 * CORE.bank_depth
    past_the_lanes = WEIGHTS + 4 * (CORE.lanes << CORE.bank_address_bits)
    for offset in (0x28, 0x104, 0x7FC, past_the_bank, past_the_lanes, 0xC00):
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


@test
@cocotb.parametrize(learn=[0, 1])
async def keeps_the_datasheets_clocks(dut, learn):
    host = await started(dut)
    await host.write(LEARN, learn)
    for _ in range(12):
        host.send([1] * (NETWORK.inputs + NETWORK.outputs * learn))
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


@test
async def the_header_loads_and_then_or_into_one_netlist(dut):
    host, library = Host(dut), ctypes.CDLL("./user.so")
    await host.reset()
    word = ctypes.c_uint32
    reader = ctypes.CFUNCTYPE(word, word)(resume(host.read))
    writer = ctypes.CFUNCTYPE(None, word, word)(resume(host.write))
    library.attach(reader, writer)

    async def call(name, *arguments):
        function = getattr(library, f"gateprop_core_{name}")
        return await bridge(lambda: function(ctypes.c_size_t(0), *arguments))()

    async def classes():
        found = []
        for row in truth_table(2).astype(float):
            frame = np.zeros(2, np.int16)
            library.gateprop_core_encode_inputs(pointer(row), pointer(frame))
            host.send(frame)
            result = await host.receive()
            assert library.gateprop_core_result_error(pointer(result)) == 0
            found.append(library.gateprop_core_result_class(pointer(result)))
        return found

    assert await call("init") == 0
    assert await classes() == [0, 0, 0, 1]
    other = gateprop.Model.load("or.safetensors")
    words = CORE.state_words(other.state).astype(np.uint32)
    await call("write_state", pointer(words))
    assert await classes() == [0, 1, 1, 1]

    dump = np.zeros_like(words)
    await call("read_state", pointer(dump))
    dump.tofile("dump.bin")
    assert gateprop.read_back(MODEL, "dump.bin").predict(truth_table(2)).tolist() == [0, 1, 1, 1]

    await host.write(LEARN, 1)
    for beats, flags in (([0, 0, NETWORK.layers[0].output.one], (1, 0)), ([0, 0], (0, 1))):
        host.send(beats)
        result = await host.receive()
        found = (getattr(library, f"gateprop_core_result_{flag}") for flag in ("mistake", "error"))
        assert tuple(flag(pointer(result)) for flag in found) == flags

    stranger = ctypes.CFUNCTYPE(word, word)(lambda offset: 0)
    library.attach(stranger, writer)
    assert await call("init") == -1
