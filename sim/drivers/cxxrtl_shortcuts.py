"""Rewrites Yosys's C++ so that it compiles and runs sooner. What no pattern fits stays as it is."""

import re
from collections.abc import Container

_CHUNK_BITS, _WORD_BITS = 32, 64
_COMMIT = r"if \((\w+)\.commit\(observer\)\) changed = true;"


def settles_in_one_pass(design: str) -> bool:
    return "bool converged = true;" in design


def with_shortcuts(design: str, *, busy: bool = False) -> str:
    """A `busy` design has new data everywhere on every clock, so no branch can be predicted.

    In others a branch skips idle logic, and only those to zero cost more than they save.
    """
    design = '#include "cxxrtl_shortcuts.h"\n' + _use_machine_words(
        _slice_chunks(_drop_branches(design, busy))
    )
    if not settles_in_one_pass(design):
        return design  # It must know whether anything changed, to tell when it has settled.
    # The loop evaluates it on rising edges only.
    design = design.replace("posedge_p_clk = this->posedge_p_clk();", "posedge_p_clk = true;")
    return _commit_blindly(_gather_registers(_drop_write_queues(design)))


def split_off_eval(design: str) -> tuple[str, str]:
    """`eval`, which is most of the compiler's work, and the rest: each with the declarations."""
    reset, evaluation = (design.index(f"{kind} p_design::") for kind in ("\nvoid", "\nbool"))
    return design[:reset] + design[evaluation:], design[:evaluation] + "\n}\n"


def _slice_chunks(design: str) -> str:
    def shorter(read: re.Match[str]) -> str:
        chunks = {int(bit) // _CHUNK_BITS for bit in read[2].split(",")}
        return f"chunk_slice<{read[2]}>({read[1]})" if len(chunks) == 1 else read[0]

    return re.sub(r"(?<![\w.])(\w+(?:\.curr)?)\.slice<([\d,]+)>\(\)\.val\(\)", shorter, design)


def _drop_branches(design: str, busy: bool) -> str:
    def without(line: re.Match[str]) -> str:
        return line[0].replace(" ? ", " ->* ").replace(" : ", " | ")

    to_zero = r"^[^?\n]* \? [^?\n]* : value<\d+>\{0u\}\);$"
    return re.sub(r"^.* \? .*$" if busy else to_zero, without, design, flags=re.MULTILINE)


def _use_machine_words(design: str) -> str:
    def quicker(call: re.Match[str]) -> str:
        return f"word_{call[0]}" if int(call[1]) <= _WORD_BITS else call[0]

    return re.sub(r"\b(?:add_ss|sub_ss|mul_ss|shl_su)<(\d+)>", quicker, design)


def _gather_registers(design: str) -> str:
    """Put the inner registers in two structs, `curr` and `next`, so that one copy commits all."""
    declaration = re.compile(r"^\twire(<\d+> (\w+);\n)", re.MULTILINE)
    members = {name: member for member, name in declaration.findall(design)}
    start = "struct p_design : public module {\n"
    structs = "".join(f"\t\tvalue{member}" for member in members.values())
    design = declaration.sub("", design).replace(
        start, f"{start}\tstruct {{\n{structs}\t}} curr, next;\n"
    )
    design = design.replace(
        "\t\tbool changed = false;\n", "\t\tbool changed = false;\n\t\tcurr = next;\n"
    )
    for pattern, replacement in (
        (r"\b(\w+)\.(curr|next)\b", r"\2.\1"),
        (r"\t(\w+) = wire<", r"\tcurr.\1 = next.\1 = value<"),
        (_COMMIT, ""),
    ):
        design = _where_named(members, pattern, replacement, design)
    return design


def _where_named(names: Container[str], pattern: str, replacement: str, design: str) -> str:
    """Replace the matches whose first group is one of `names`."""
    return re.sub(pattern, lambda m: m.expand(replacement) if m[1] in names else m[0], design)


def _drop_write_queues(design: str) -> str:
    writes = re.findall(r"\b(memory_\w+)\.update\(", design)
    if len(set(writes)) < len(writes):
        return design
    design = re.sub(r"^\tmemory<", "\tone_writer_memory<", design, flags=re.MULTILINE)
    return re.sub(
        r"if \((memory_\w+)\.commit\(observer\)\) changed = true;", r"\1.commit();", design
    )


def _commit_blindly(design: str) -> str:
    """Copy registers without asking whether they changed: those branches are often mispredicted."""
    registers = set(re.findall(r"wire<\d+> (\w+);", design))
    return _where_named(registers, _COMMIT, r"\1.curr = \1.next;", design)
