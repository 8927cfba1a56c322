"""Finds the programs that simulate Verilog."""

import functools
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from gateprop.errors import ToolError

_GET_VERILATOR = "install Debian's or conda-forge's verilator, version 5 or later"


def find_program(name: str, remedy: str = "install it") -> str:
    """Those that `.ci/simulators` put in this Python environment come before the PATH's."""
    folders = [str(Path(sys.prefix, "simulators/bin")), *os.get_exec_path()]
    if found := shutil.which(name, path=os.pathsep.join(folders)):
        return str(Path(found).absolute())
    raise ToolError(f"{name} was not found: {remedy}")


def find_verilator() -> str:
    verilator = find_program("verilator", _GET_VERILATOR)
    version = re.search(r"^Verilator ((\d+)\.\d+)", first_line(verilator, "--version"))
    if not version:
        raise ToolError(f"{verilator} does not run: {_GET_VERILATOR}")
    if int(version[2]) < 5:
        raise ToolError(f"Verilator {version[1]} is too old: {_GET_VERILATOR}")
    return verilator


@functools.cache
def first_line(program: str, *arguments: str) -> str:
    """Of what a program says about itself."""
    try:
        done = subprocess.run([program, *arguments], capture_output=True, errors="replace")
    except OSError as error:
        raise ToolError(f"cannot run {program}: {error.strerror}") from error
    return done.stdout.partition("\n")[0]
