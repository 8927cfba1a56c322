"""Lays out a module that Yosys wrote as a person would. No step changes what it means."""

import re
import textwrap
from collections.abc import Mapping, Sequence

from gateprop.hdl.emit.naming import INLINE

LINE_LENGTH = 100

_RANGE = r"(?:\[\d+:0\] )?"
_ATTRIBUTES = r"(?:  \(\* .* \*\)\n)*"
_PLAIN = r"  always @\(posedge clk\)\n    (\w+ <= .*)\n"
_WITH_RESET = r"  always @\(posedge clk\)\n    if \(rst\) (\w+ <= .*)\n    else (\w+ <= .*|if .*)\n"
_OPERAND = re.compile(r"!?\w+(\[[\d:]+\])?")


def tidy(text: str, meanings: Mapping[str, str]) -> str:
    """`meanings` has a comment for some ports."""
    text = re.sub(r"\\(\w+) ", r"\1_", text)  # Yosys escapes names that are reserved words.
    text = _name_read_registers(_with_ansi_ports(_start_in_one_block(_inline(text)), meanings))
    text = re.sub(rf"(?m)(^  (wire|reg) {_RANGE}\w+;\n)+", _registers_first, text)
    text = re.sub(r"(\w+(?:\[\d+\])?)((?:, \1(?![\w\[]))+)(?=,| \})", _replicated, text)
    text = re.sub(r"(?<=\{) | (?=\})", "", text)
    text = re.sub(f"(?:{_PLAIN}|{_WITH_RESET})+", _in_two_blocks, text)
    text = re.sub(r"(?m)^  (always|assign|function|reg .*\];|\w+__\w+ \w+ \()", r"\n\g<0>", text)
    text = re.sub(r"(?m)^(  \(\* .*\n)\n", r"\n\1", text)
    # A statement stays with the nets that are worked out for it.
    text = re.sub(r"(?m)^(  assign .*\n)\n(?=  assign|  always)", r"\1", text)
    return "\n".join(map(_wrapped, re.sub(r"\n{3,}", "\n\n", text).split("\n")))


def _inline(text: str) -> str:
    """Writes the expression of each net that `naming` chose in the place that reads it."""
    name = rf"{INLINE}\d+"
    expressions = dict(re.findall(rf"(?m)^  assign ({name}) = (.*);$", text))
    text = re.sub(rf"(?m)^  (wire {_RANGE}|assign ){name}\b.*\n", "", text)

    def expand(code: str) -> str:
        return re.sub(name, in_place, code)

    def in_place(use: re.Match[str]) -> str:
        code = expand(re.sub(r"^[~!] ", "!", expressions[use[0]]))
        code = re.sub(r"^([|&^]) ", r"\1", code)
        before, after = use.string[: use.start()], use.string[use.end() :]
        is_stored = after == ";" and not before.startswith("  assign")
        stands_alone = is_stored or before[-1:] + after[:1] == "()"
        is_simple = _OPERAND.fullmatch(code) and not re.search(r"(^|= )[-~!|&^] ?$", before)
        return code if stands_alone or is_simple else f"({code})"

    lines = (re.sub(r" = ([~!|&^]) ", r" = \1", expand(line)) for line in text.split("\n"))
    return "\n".join(lines)


def _start_in_one_block(text: str) -> str:
    """Recent Verilators warn of a start value in a declaration, and old ones of its waiver."""
    declaration = rf"(?m)^(  reg {_RANGE}(\w+)) = (.*);$"
    starts = [
        f"{name}={'0' if re.fullmatch(r'.*.[hd]0+', value) else value};"
        for _, name, value in re.findall(declaration, text)
    ]
    text = re.sub(declaration, r"\1;", text)
    if not starts:
        return text
    lines = textwrap.wrap(" ".join(starts), LINE_LENGTH - 20, break_long_words=False)
    block = "".join(f"    {line.replace('=', ' = ')}\n" for line in lines)
    end = list(re.finditer(rf"(?m)^  (wire|reg) {_RANGE}[a-zA-Z]\w*;\n", text))[-1].end()
    return f"{text[:end]}\n  initial begin  // At power-on.\n{block}  end\n\n{text[end:]}"


def _registers_first(declarations: re.Match[str]) -> str:
    return "".join(sorted(declarations[0].splitlines(True), key=lambda line: "  wire " in line))


def _with_ansi_ports(text: str, meanings: Mapping[str, str]) -> str:
    module, listed, body = re.split(r"\(([^;]*)\);\n", text, maxsplit=1)
    ports = {}
    declaration = (
        rf"(?m)^({_ATTRIBUTES})  (input|output) {_RANGE}(\w+);\n  (wire|reg) ({_RANGE})(.*);\n"
    )
    for attributes, way, name, kind, bits, rest in re.findall(declaration, body):
        ports[name] = f"{attributes}  {way:6} {kind:4} {bits:7}{rest}"
    names = re.findall(r"\w+", listed)
    lines = [ports[name] + ("," if name != names[-1] else "") for name in names]
    width = max((len(line) for line in lines if "\n" not in line), default=0)
    commented = (
        f"{line:{width}}  // {meanings[name]}" if meanings.get(name) else line
        for name, line in zip(names, lines, strict=True)
    )
    return f"{module} (\n" + "\n".join(commented) + "\n);\n" + re.sub(declaration, "", body)


def _in_two_blocks(run: re.Match[str]) -> str:
    """Of the registers that follow each other, those with a reset share a block; so do the rest."""

    def block(statements: Sequence[str], indent: str) -> str:
        if len(statements) == 1:
            return f" {statements[0]}\n"
        return " begin\n" + "".join(f"{indent}  {each}\n" for each in statements) + f"{indent}end\n"

    text, start = "", "  always @(posedge clk)"
    if plain := re.findall(_PLAIN, run[0]):
        text += start + (f"\n    {plain[0]}\n" if len(plain) == 1 else block(plain, "  "))
    if with_reset := re.findall(_WITH_RESET, run[0]):
        resets, updates = zip(*with_reset, strict=True)
        text += f"{start}\n    if (rst){block(resets, '    ')}    else{block(updates, '    ')}"
    return text.replace("end\n    else begin", "end else begin")


def _name_read_registers(text: str) -> str:
    """They start at zero in simulation only: block RAM cannot, and nothing depends on it."""
    for number, memory in re.findall(r"\b(_\d+_) <= (\w+)\[", text):
        name = f"{memory}__word{number.strip('_') if f'{memory}__word' in text else ''}"
        start = f"`ifndef SYNTHESIS\n  initial {name} = 0;\n`endif\n"
        text = re.sub(rf"(?m)^  reg {_RANGE}{number};\n", rf"\n\g<0>{start}", text)
        text = re.sub(rf"\b{number}\b", name, text)
    return text


def _replicated(run: re.Match[str]) -> str:
    count = run[0].count(",") + 1
    opened = run.string.rfind("{", 0, run.start()) > run.string.rfind("}", 0, run.start())
    is_whole_name = run.string[run.start() - 1] == " "
    return f"{{{count}{{{run[1]}}}}}" if opened and is_whole_name else run[0]


def _wrapped(line: str) -> str:
    if len(line) <= LINE_LENGTH or "//" in line:
        return line
    indent = " " * (len(line) - len(line.lstrip()) + 4)
    return textwrap.fill(
        line, LINE_LENGTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
