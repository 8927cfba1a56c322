"""A design as RTLIL, the text that Yosys reads.

Amaranth makes an object of every bit in a memory, which takes a second for 20,000 weights. So a
large memory is handed over as Yosys's own memory cell, with its contents as one string.
"""

import itertools
import re
from collections.abc import Sequence

import numpy as np
from amaranth.back import rtlil
from amaranth.hdl import ClockSignal, Const, Elaboratable, Fragment, Instance, Shape, Signal
from amaranth.lib.memory import Memory

LARGE_MEMORY_BITS = 1024
# Yosys's commands from this text to one module of plain cells.
FLATTEN = ("proc -norom -noopt", "flatten -noscopeinfo", "delete t:$check", "opt_clean")

# Amaranth takes no undefined bits and is slow with long constants, so these pass through as text.
_QUOTED_BITS = re.compile(r'(parameter \\\w+ )"(\d+\'[01x]+)"')


def to_rtlil(design: Elaboratable, module: str, ports: Sequence[Signal] | None = None) -> str:
    """A large memory that is all zeros gets no contents: CXXRTL and `to_verilog` fill them in."""
    text = rtlil.convert(design, module, QuickMemories(), ports=ports, emit_src=False)
    return _QUOTED_BITS.sub(r"\1\2", text).replace("cell \\$mem_v2", "cell $mem_v2")


class QuickMemories:
    """A platform, as far as Amaranth asks one how to build a memory."""

    def __init__(self) -> None:
        self._numbers = itertools.count()

    def get_memory(self, memory: Memory) -> Fragment:
        reads, writes = memory.read_ports, memory.write_ports
        is_plain = (
            isinstance(memory.shape, int | Shape)
            and [(port.domain, port.transparent_for) for port in reads] == [("sync", ())]
            and [(port.domain, len(port.en)) for port in writes] in ([], [("sync", 1)])
        )
        width = Shape.cast(memory.shape).width
        if not is_plain or width > 64 or width * memory.depth < LARGE_MEMORY_BITS:
            return memory.elaborate(None)

        (read,) = reads
        no, yes = Const(0, 1), Const(1, 1)
        parameters = {
            "MEMID": f"\\memory{next(self._numbers)}",
            "SIZE": memory.depth,
            "OFFSET": 0,
            "ABITS": len(read.addr),
            "WIDTH": width,
            "INIT": _contents(np.array(memory.init[:], np.int64), width),
            "RD_PORTS": 1,
            "WR_PORTS": len(writes),
        }
        for name in ("RD_CLK_ENABLE", "RD_CLK_POLARITY", "WR_CLK_ENABLE", "WR_CLK_POLARITY"):
            parameters[name] = yes
        for name in ("TRANSPARENCY_MASK", "COLLISION_X_MASK", "WIDE_CONTINUATION", "CE_OVER_SRST"):
            parameters[f"RD_{name}"] = no
        for name in ("ARST", "SRST", "INIT"):
            parameters[f"RD_{name}_VALUE"] = f"{width}'x"
        parameters |= {"WR_PRIORITY_MASK": no, "WR_WIDE_CONTINUATION": no}

        inputs = {"RD_CLK": ClockSignal(), "RD_EN": read.en, "RD_ADDR": read.addr}
        inputs |= {"RD_ARST": no, "RD_SRST": no}
        inputs |= dict.fromkeys(("WR_CLK", "WR_EN", "WR_ADDR", "WR_DATA"), Const(0, 0))
        for write in writes:
            inputs |= {"WR_CLK": ClockSignal(), "WR_EN": write.en.replicate(width)}
            inputs |= {"WR_ADDR": write.addr, "WR_DATA": write.data}
        return Instance(
            "$mem_v2",
            *(("a", name, value) for name, value in memory.attrs.items()),
            *(("p", name, value) for name, value in parameters.items()),
            *(("i", name, value) for name, value in inputs.items()),
            ("o", "RD_DATA", read.data),
        )


def _contents(words: np.ndarray, width: int) -> str:
    """An RTLIL constant, in which the last word's highest bit comes first."""
    if not words.any():
        return f"{words.size * width}'x"
    bits = np.unpackbits(words[::-1, None].astype(">i8").view(np.uint8), axis=1)[:, -width:]
    return f"{bits.size}'{(bits + ord('0')).tobytes().decode()}"
