"""The contents of memories at power-on, inside the Verilog or in hex files beside it."""

import re

from gateprop.hdl.emit.flat_design import Cell
from gateprop.hdl.emit.naming import plain

_WORDS_A_LINE = 4
_WORDS_A_BLOCK = 32  # Yosys's time to read an `initial` block grows with its length squared.
_MODULE_OR_BLOCKS = re.compile(
    r"^module \w+?(?P<path>(?:__\w+)?) \("
    r"|^  initial begin\n    (?P<memory>\w+)\[0\] = (?:.*;\n|  end\n  initial begin\n)+  end\n",
    re.MULTILINE,
)


def with_contents(module: str, memory: Cell) -> str:
    """The text of a module, with `memory` filled right after its declaration."""
    name, width = plain(memory.name), int(str(memory.parameters["WIDTH"]), 2)
    bits, digits = str(memory.parameters["INIT"]).replace("x", "0"), -(-width // 4)
    each = [
        f"{name}[{address}] = {width}'h{int(bits[end - width : end], 2):0{digits}x};"
        for address, end in enumerate(range(len(bits), 0, -width))
    ]
    text = []
    for first in range(0, len(each), _WORDS_A_BLOCK):
        block = each[first : first + _WORDS_A_BLOCK]
        lines = (block[at : at + _WORDS_A_LINE] for at in range(0, len(block), _WORDS_A_LINE))
        text += ["  initial begin\n", *(f"    {' '.join(line)}\n" for line in lines), "  end\n"]
    declaration = rf"(?m)^  reg .*\b{name} \[\d+:0\];\n"
    return re.sub(declaration, lambda found: found[0] + "".join(text), module)


def with_hex_files(verilog: str, stem: str) -> dict[str, str]:
    """`stem`.v, and a file for each large memory in it, which Yosys reads many times faster."""
    files, path = {}, ""

    def move_out(found: re.Match[str]) -> str:
        nonlocal path
        path = found["path"] if found["memory"] is None else path
        words = re.findall(r"'h(\w+);", found[0])
        if len(words) <= _WORDS_A_BLOCK:
            return found[0]
        name = f"{stem}{path}__{found['memory']}.hex"
        files[name] = "\n".join([*words, ""])
        return f'  initial $readmemh("{name}", {found["memory"]});\n'

    return {f"{stem}.v": _MODULE_OR_BLOCKS.sub(move_out, verilog)} | files
