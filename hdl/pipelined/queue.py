"""A queue whose users know, from the schedule, that it is never empty or full."""

from collections.abc import Sequence

from amaranth.hdl import Assert, Cat, Module, Shape, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.numbers.formats import index_bits
from gateprop.golden.pipelined.schedule import QUEUE_LATENCY
from gateprop.hdl.inventory import Memory
from gateprop.hdl.lib.clocked import register
from gateprop.hdl.lib.ram import add_ram
from gateprop.hdl.lib.selection import or_zero
from gateprop.hdl.pipelined.relay import flag

_SHALLOWEST_BLOCK, _SMALLEST_BLOCK = 16, 512  # In words and in bits.


def queue_memory(depth: int, width: int) -> Memory:
    """A power of two lets places wrap round with no logic. This core has block RAM to spare."""
    depth = 1 << index_bits(depth)
    return Memory(
        depth, width, block=depth >= _SHALLOWEST_BLOCK and depth * width >= _SMALLEST_BLOCK
    )


class Queue(wiring.Component):
    """A first-in, first-out queue in RAM.

    It holds up to `depth` entries, each with a value of every one of `shapes`.

    push   in   `tail` joins the queue. It can be popped from the next clock on
    tail*  in   the entry's values
    pop    in   the oldest entry leaves
    head*  out  its values, `latency` clocks later. They stay, or with `fleeting` turn to zero
    """

    latency = QUEUE_LATENCY

    def __init__(self, shapes: Sequence[Shape], depth: int, *, fleeting: bool = False) -> None:
        self._depth, self._fleeting = depth, fleeting
        members = {"push": In(1), "pop": In(1)}
        members |= {f"tail{n}": In(shape) for n, shape in enumerate(shapes)}
        members |= {f"head{n}": Out(shape) for n, shape in enumerate(shapes)}
        super().__init__(members)
        self.tail = [getattr(self, f"tail{n}") for n in range(len(shapes))]
        self.head = [getattr(self, f"head{n}") for n in range(len(shapes))]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        memory = queue_memory(self._depth, len(Cat(self.tail)))
        read, write = add_ram(m, "entries", memory.width, memory.depth, block=memory.block)
        bits = index_bits(memory.depth)
        oldest, free = Signal(bits, name="oldest"), Signal(bits, name="free")
        m.d.comb += [write.en.eq(self.push), write.addr.eq(free), write.data.eq(Cat(self.tail))]
        m.d.comb += [read.en.eq(self.pop), read.addr.eq(oldest)]
        with m.If(self.push):
            m.d.sync += free.eq(free + 1)
        with m.If(self.pop):
            m.d.sync += oldest.eq(oldest + 1)

        popped, start = flag(m, self.pop, "popped"), 0
        for n, head in enumerate(self.head):
            value = read.data[start : start + len(head)]
            value = or_zero(popped, value) if self._fleeting else value
            m.d.comb += head.eq(register(m, value, f"value{n}", head.shape()))
            start += len(head)

        # Only the assertion uses this, so exports have neither.
        level = Signal(range(self._depth + 1), name="level")
        m.d.sync += level.eq(level + self.push - self.pop)
        m.d.sync += Assert((level >= self.pop) & (level + self.push - self.pop <= self._depth))
        return m
