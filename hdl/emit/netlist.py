"""A design as RTLIL, the text that Yosys reads.

Amaranth makes an object of every bit in a memory, which takes a second for 20,000 weights. So each
memory's contents pass through it as one attribute, and become their cell afterwards.
"""

import re
from collections.abc import Sequence

import numpy as np
from amaranth.back import rtlil
from amaranth.hdl import Elaboratable, Fragment, Shape, Signal
from amaranth.lib.memory import Memory

ZERO_CONTENTS = "c:*$zeros_in_*"  # Selects the cells that fill a memory with zeros.

_EMPTIED_CELL = re.compile(r"  cell \$meminit_v2 .*?\n  end\n", re.DOTALL)
_MEMORY = re.compile(
    r'  attribute \\contents "(?P<bits>\d+)"\n'
    r"(?P<declaration>  memory width (?P<width>\d+) size (?P<depth>\d+) \\(?P<name>\S+)\n)"
)


def to_rtlil(design: Elaboratable, module: str, ports: Sequence[Signal] | None = None) -> str:
    text = rtlil.convert(design, module, _ContentsAsAttribute(), ports=ports, emit_src=False)
    return _MEMORY.sub(_with_contents, _EMPTIED_CELL.sub("", text))


class _ContentsAsAttribute:
    """A platform, as far as Amaranth asks one how to build a memory."""

    def get_memory(self, memory: Memory) -> Fragment:
        # No public call empties a memory. A test holds the Verilog to that of Amaranth's own way.
        words, memory.init._raw = np.array(memory.init._raw, np.int64), ()
        memory.attrs["contents"] = _binary(words, Shape.cast(memory.shape).width)
        return memory.elaborate(None)


def _binary(words: np.ndarray, width: int) -> str:
    """The last word's highest bit comes first. Yosys fills in the zeros of an empty memory."""
    if not words.any():
        return "0"
    bits = np.unpackbits(words[::-1, None].astype(">i8").view(np.uint8), axis=1)[:, -width:]
    return (bits + ord("0")).tobytes().decode()


def _with_contents(memory: re.Match[str]) -> str:
    name, bits = memory["name"], memory["bits"]
    width, depth = int(memory["width"]), int(memory["depth"])
    lines = [
        f"cell $meminit_v2 ${'zeros' if bits == '0' else 'words'}_in_{name}",
        rf'parameter \MEMID "\\{name}"',
        r"parameter \ABITS 0",
        rf"parameter \WIDTH {width}",
        rf"parameter \WORDS {depth}",
        r"parameter \PRIORITY 0",
        r"connect \ADDR { }",
        rf"connect \DATA {width * depth}'{bits}",
        rf"connect \EN {width}'{'1' * width}",
        "end",
    ]
    return memory["declaration"] + "".join(f"  {line}\n" for line in lines)
