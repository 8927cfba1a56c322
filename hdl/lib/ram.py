"""The one kind of memory in the core: a registered read, and never of the address being written."""

from collections.abc import Sequence

from amaranth.hdl import Assert, Module, ShapeLike
from amaranth.lib.memory import Memory, ReadPort, WritePort


def add_ram(
    m: Module,
    name: str,
    shape: ShapeLike,
    depth: int,
    init: Sequence[int] = (),
    block: bool = False,
) -> tuple[ReadPort, WritePort]:
    """`block` asks for block RAM, even where synthesis would rather spend LUTs."""
    attributes = {"no_rw_check": 1} | ({"ram_style": "block"} if block else {})
    # A memory of one word has no address, which Verilog cannot spell.
    memory = Memory(shape=shape, depth=max(depth, 2), init=init, attrs=attributes)
    m.submodules[name] = memory
    read = memory.read_port()
    write = memory.write_port()
    # `no_rw_check` promises synthesis this. It is proved of weights; exports leave it out.
    m.d.sync += Assert(~(read.en & write.en & (read.addr == write.addr)))
    return read, write
