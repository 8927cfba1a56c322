"""The cocotb test that runs inside Icarus. It only moves bits, for `IcarusDriver`."""

import os
from multiprocessing.connection import Connection
from typing import Any

import cocotb
from cocotb.triggers import Timer

_HALF_PERIOD_NS = 50  # Long enough for the delays in a netlist to pass.


@cocotb.test()
async def serve(dut: Any) -> None:
    """Report each net's width. Then answer every row of inputs with a row of nets."""
    driver = Connection(int(os.environ["GATEPROP_BENCH_CHANNEL"]))
    input_names, net_names = driver.recv()
    handles = {name: getattr(dut, name, None) for name in input_names + net_names}
    driver.send({name: len(handle) for name, handle in handles.items() if handle is not None})
    clock, inputs = dut.clk, [getattr(dut, name) for name in input_names]
    nets = [getattr(dut, name) for name in net_names]

    half_period = Timer(_HALF_PERIOD_NS, "ns")
    applied = [None] * len(inputs)
    while rows := driver.recv():
        for row in rows:
            clock.value = 0
            for port, old, new in zip(inputs, applied, row, strict=True):
                if old != new:
                    port.value = new
            applied = row
            await half_period
            bits = [str(net.value) for net in nets]
            seen = [int(word, 2) if word.isdigit() else None for word in bits]
            clock.value = 1
            await half_period
            driver.send(seen)
