"""What the cocotb benches drive a top with. They run in the exported folder.

Offsets and bits are spelled out as the docs give them.
"""

import itertools
import json
import os

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, ReadOnly, RisingEdge
from cocotbext import axi
from cocotbext.wishbone.driver import WBOp, WishboneMaster

import gateprop

ID, LEARN, RATE, CLEAR, SAMPLES, MISTAKES, SATURATIONS, BAD_FRAMES, SEED, STEP = range(0, 40, 4)
BY_REGISTERS, SAMPLE, SAMPLE_LAST, RESULT_VALID, RESULT = range(0x40, 0x54, 4)
WEIGHTS = 0x800
MISTAKE, ERROR = 1 << 16, 1 << 17
MODEL = gateprop.Model.load("model.safetensors")
CORE = MODEL.core(**json.loads(os.environ["CORE_OPTIONS"]))
NETWORK = CORE.network
OFFSETS = [*(WEIGHTS + 4 * CORE.state_addresses[:-2]).tolist(), SEED, STEP]
test = cocotb.test(timeout_time=2, timeout_unit="ms")


class Host:
    async def reset(self):
        self.hold_reset(True)
        for _ in range(2):
            await ReadOnly()
            assert not any(net.value for net in self.readies)
            await RisingEdge(self.clock)
        self.hold_reset(False)
        await ClockCycles(self.clock, 1)

    async def load(self, state):
        for offset, word in zip(OFFSETS, CORE.state_words(state).tolist(), strict=True):
            await self.write(offset, word)

    async def assert_holds(self, state):
        words = [await self.read(offset) for offset in OFFSETS]
        assert words == (CORE.state_words(state) % 2**32).tolist()


class AxiHost(Host):
    def __init__(self, dut, stall=0.0):
        self.dut, self.clock = dut, dut.aclk
        self.readies = dut.s_axis_tready, dut.s_axi_awready, dut.s_axi_wready, dut.s_axi_arready
        clocking = {"clock": dut.aclk, "reset": dut.aresetn, "reset_active_level": False}
        self.source = axi.AxiStreamSource(axi.AxiStreamBus.from_prefix(dut, "s_axis"), **clocking)
        self.sink = axi.AxiStreamSink(axi.AxiStreamBus.from_prefix(dut, "m_axis"), **clocking)
        self.lite = axi.AxiLiteMaster(axi.AxiLiteBus.from_prefix(dut, "s_axi"), **clocking)
        if CORE.has_target_stream:
            dut.s_axis_target_tvalid.value = dut.s_axis_target_tuser.value = 0
            dut.s_axis_target_tdata.value = 0
        reads, writes = self.lite.read_if, self.lite.write_if
        channels = [self.source, self.sink, reads.ar_channel, reads.r_channel]
        channels += [writes.aw_channel, writes.w_channel, writes.b_channel]
        for seed, channel in enumerate(channels if stall else []):
            pauses = np.random.default_rng(seed).random(997) < stall
            channel.set_pause_generator(itertools.cycle(pauses.tolist()))
        Clock(dut.aclk, 10, "ns").start(start_high=False)

    def hold_reset(self, held):
        self.dut.aresetn.value = int(not held)

    async def read(self, offset, refused=False):
        reply = await self.lite.read(offset, 4)
        assert reply.resp == (axi.AxiResp.SLVERR if refused else axi.AxiResp.OKAY)
        return int.from_bytes(reply.data, "little")

    async def write(self, offset, word, refused=False, size=4):
        reply = await self.lite.write(offset, (int(word) % 2**32).to_bytes(4, "little")[:size])
        assert reply.resp == (axi.AxiResp.SLVERR if refused else axi.AxiResp.OKAY)

    def send(self, beats):
        self.source.send_nowait(np.asarray(beats, "<i2").tobytes())

    async def receive(self):
        return np.frombuffer(bytes((await self.sink.recv()).tdata), "<i4")


class WishboneHost(Host):
    _ACK, _ERR = 1, 2

    def __init__(self, dut, stall=0.0):
        self.dut, self.clock, self.readies = dut, dut.wb_clk_i, (dut.wb_ack_o, dut.wb_err_o)
        self._idles = itertools.cycle(np.random.default_rng(0).geometric(1 - stall, 97).tolist())
        self._master = None
        dut.wb_cyc_i.value = dut.wb_stb_i.value = 0
        Clock(dut.wb_clk_i, 10, "ns").start(start_high=False)

    def hold_reset(self, held):
        self.dut.wb_rst_i.value = int(held)

    async def cycle(self, *operations):
        # The driver writes its first values at once, which Icarus loses at time zero.
        names = {name: f"{name}_i" for name in ("cyc", "stb", "we", "adr", "sel")}
        names |= {"datwr": "dat_i", "datrd": "dat_o", "ack": "ack_o", "err": "err_o"}
        self._master = self._master or WishboneMaster(
            self.dut, "wb", self.clock, signals_dict=names
        )
        return await self._master.send_cycle(list(operations))

    async def read(self, offset, refused=False):
        (reply,) = await self.cycle(WBOp(offset // 4, idle=next(self._idles) - 1))
        assert reply.ack == (self._ERR if refused else self._ACK)
        return int(reply.datrd)

    async def write(self, offset, word, refused=False, size=4):
        (reply,) = await self.cycle(WBOp(offset // 4, int(word) % 2**32, sel=2**size - 1))
        assert reply.ack == (self._ERR if refused else self._ACK)


async def started(dut, stall=0.0, load=True):
    host = (AxiHost if hasattr(dut, "aclk") else WishboneHost)(dut, stall)
    await host.reset()
    if load:
        await host.load(MODEL.state)
    return host


def answer(learner, inputs):
    sums, outputs = learner.infer(np.array([inputs]))
    return [*outputs[0].tolist(), int(sums.argmax())]
