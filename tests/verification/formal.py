"""Proofs for all inputs and all time, by Yosys and the model checker in its ABC."""

import re
import tempfile
import time
from pathlib import Path

from amaranth.back import rtlil

from gateprop.errors import ToolError
from gateprop.fpga.tools import run_tool

TO_GATES = ("opt_expr", "opt_merge", "opt_clean", "dffunmap", "techmap", "setundef -zero")
TO_REGISTERS = ("opt_clean", "memory_collect", "memory_map")
# Yosys runs ABC only on a netlist, and wants that back. The real work goes through a file.
_PLACEHOLDER = "module m(input a, b, output c); assign c = a & b; endmodule"
_PATIENCE_SECONDS = 600
_VERDICTS = {"snl_UNSAT": True, "snl_SAT": False, "snl_UNK": None}


def yosys(folder, *commands):
    (folder / "script.ys").write_text("\n".join(commands))
    run_tool("yosys", ["-q", "script.ys"], folder)


def model_check(folder, commands, reductions, seconds):
    """Whether the outputs of the circuit that ABC's `reductions` leave always stay low.

    Yosys's `commands` come first. `None` means that no verdict came within `seconds`.
    """
    steps = [
        *("write_blif placeholder.blif", *reductions, "write_blif reduced.blif"),
        "addflop",  # `pdr` refuses a design that has no register left.
        f"pdr -nc -T {seconds}",  # With `-nc` it finds the counters' invariants many times faster.
        *("write_status verdict", "read_blif placeholder.blif", "map\n"),
    ]
    (folder / "script.abc").write_text("\n".join(steps))
    (folder / "placeholder.v").write_text(_PLACEHOLDER)
    (folder / "verdict").unlink(missing_ok=True)
    run_abc = ("design -reset", "read_verilog placeholder.v", "simplemap", "abc -script script.abc")
    began = time.monotonic()
    try:
        yosys(folder, *commands, *run_abc)
    except ToolError:
        if time.monotonic() - began < seconds:
            raise
        return None  # `pdr` may crash as it runs out of time.
    # Merging equal registers can settle it, and then `pdr` gives no verdict.
    if re.search(r"^\.outputs (\S+)\n\.names \1\n 0$", (folder / "reduced.blif").read_text(), re.M):
        return True
    return _VERDICTS[(folder / "verdict").read_text().split()[0]]


def holds(design, inputs, module="top"):
    """Whether the assertions in `module` hold from power-on, whatever `inputs` and the reset do."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        netlist = rtlil.convert(design, name="top", ports=inputs, emit_src=False)
        (folder / "design.il").write_text(netlist)
        read = ["read_rtlil design.il", "proc -norom", f"delete t:$check {module} %d", "flatten"]
        commands = [
            *(*read, "select -assert-min 1 t:$check", *TO_REGISTERS, "async2sync"),
            *("chformal -lower", *TO_GATES, "aigmap", "write_aiger -zinit design.aig"),
        ]
        reductions = ["read_aiger design.aig", "orpos", "scleanup", "lcorr", "scorr", "dc2"]
        return model_check(folder, commands, reductions, _PATIENCE_SECONDS)
