import numpy as np
import pytest
from amaranth.sim import Simulator

from gateprop.board.baud import BAUD_TOLERANCE, FEWEST_BIT_CLOCKS
from gateprop.hdl.link.uart import UartReceiver, UartTransmitter
from gateprop.sim.drivers.serial_port import wire_bits

MESSAGE = bytes([0x00, 0xFF, 0x55, 0xAA, 0x80, 0x01, 0x7F, 0xC0, 0xDB, 0x33, 0x80, 0x00, 0x7F])


def simulate(design, bench):
    simulator = Simulator(design)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()


def received(bit_clocks, levels):
    receiver, found = UartReceiver(bit_clocks), []

    async def bench(ctx):
        for level in [1, 1, *levels, *[1] * 2 * bit_clocks]:
            ctx.set(receiver.rx, int(level))
            *_, valid, byte = await ctx.tick().sample(receiver.o.valid, receiver.o.payload)
            found.extend([byte] * valid)

    simulate(receiver, bench)
    return bytes(found)


def test_a_byte_on_the_wire_is_a_start_bit_the_lowest_bit_first_and_a_stop_bit():
    assert wire_bits(b"A").tolist() == [0, 1, 0, 0, 0, 0, 0, 1, 0, 1]


@pytest.mark.parametrize("bit_clocks", [FEWEST_BIT_CLOCKS, 7, 10, 33])
@pytest.mark.parametrize("error", [-2 * BAUD_TOLERANCE, 0, 2 * BAUD_TOLERANCE])
def test_the_receiver_bears_a_sender_that_is_fast_or_slow(bit_clocks, error):
    bits = wire_bits(MESSAGE)
    at_each_clock = np.arange(0, len(bits) - 0.01, (1 + error) / bit_clocks).astype(int)
    assert received(bit_clocks, bits[at_each_clock]) == MESSAGE


def test_a_glitch_and_a_break_are_not_bytes():
    glitch, line_break, idle = [0, 0], [0] * 350, [1] * 20
    levels = [*glitch, *idle, *line_break, *idle, *np.repeat(wire_bits(b"k"), 10)]
    assert received(10, levels) == b"k"


def test_two_end_bytes_bring_the_receiver_back_into_step():
    for missed in range(1, 10):
        bits = wire_bits(b"\x55\x55\x55\xc0\xc0ok")[missed:]
        assert received(6, np.repeat(bits, 6)).endswith(b"\xc0ok")


@pytest.mark.parametrize("bit_clocks", [4, 10])
def test_the_transmitter_sends_exact_bits_without_gaps(bit_clocks):
    transmitter, levels = UartTransmitter(bit_clocks), []
    expected = np.repeat(wire_bits(MESSAGE), bit_clocks).tolist()

    async def bench(ctx):
        unsent = list(MESSAGE)
        for _ in range(len(expected) + 4):
            ctx.set(transmitter.i.valid, bool(unsent))
            ctx.set(transmitter.i.payload, unsent[0] if unsent else 0)
            *_, ready, level = await ctx.tick().sample(transmitter.i.ready, transmitter.tx)
            levels.append(level)
            unsent = unsent[ready:]

    simulate(transmitter, bench)
    assert levels == [1, *expected, 1, 1, 1]
