"""Rewrites Yosys's C++ so that it compiles and runs sooner. What no pattern fits stays as it is."""

import re

_CHUNK_BITS = 32


def settles_in_one_pass(design: str) -> bool:
    return "bool converged = true;" in design


def with_shortcuts(design: str) -> str:
    design = '#include "cxxrtl_shortcuts.h"\n' + _slice_chunks(design)
    if not settles_in_one_pass(design):
        return design  # It must know whether anything changed, to tell when it has settled.
    return _commit_blindly(_drop_write_queues(design))


def split_off_eval(design: str) -> tuple[str, str]:
    """`eval`, which is most of the compiler's work, and the rest: each with the declarations."""
    reset, evaluation = (design.index(f"{kind} p_design::") for kind in ("\nvoid", "\nbool"))
    return design[:reset] + design[evaluation:], design[:evaluation] + "\n}\n"


def _slice_chunks(design: str) -> str:
    def shorter(read: re.Match[str]) -> str:
        chunks = {int(bit) // _CHUNK_BITS for bit in read[2].split(",")}
        return f"chunk_slice<{read[2]}>({read[1]})" if len(chunks) == 1 else read[0]

    return re.sub(r"(?<![\w.])(\w+(?:\.curr)?)\.slice<([\d,]+)>\(\)\.val\(\)", shorter, design)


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
    return re.sub(
        r"if \((\w+)\.commit\(observer\)\) changed = true;",
        lambda line: f"{line[1]}.curr = {line[1]}.next;" if line[1] in registers else line[0],
        design,
    )
