"""Builds a `Source` for Icarus or Verilator. Each gives the command that runs it under cocotb."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

import cocotb_tools.config

from gateprop.errors import ToolError
from gateprop.golden.bench.nets import Net
from gateprop.sim.build.build_cache import cached_build, run_tool
from gateprop.sim.build.compiler import system_compiler
from gateprop.sim.drivers.source import ENCODING, Source

OLDEST_VERILATOR = 5.036  # That cocotb 2 works with.
_GET_ICARUS = "install Debian's or conda-forge's iverilog"
_GET_VERILATOR = "install conda-forge's verilator (Debian's is too old)"
_RUNTIME = ("verilated.o", "verilated_dpi.o", "verilated_threads.o", "verilated_vpi.o")


def find_program(name: str, remedy: str = "install it") -> str:
    """Those that `.ci/simulators` put in this Python environment come before the PATH's."""
    folders = [str(Path(sys.prefix, "simulators/bin")), *os.get_exec_path()]
    if found := shutil.which(name, path=os.pathsep.join(folders)):
        return str(Path(found).absolute())
    raise ToolError(f"{name} was not found: {remedy}")


def find_verilator() -> str:
    verilator = find_program("verilator", _GET_VERILATOR)
    version = re.search(r"^Verilator (\d+\.\d+)", _version(verilator, "--version"))
    if not version:
        raise ToolError(f"{verilator} does not run: {_GET_VERILATOR}")
    if float(version[1]) < OLDEST_VERILATOR:
        problem = f"cocotb needs Verilator {OLDEST_VERILATOR} or later, not {version[1]}"
        raise ToolError(f"{problem}: {_GET_VERILATOR}")
    return verilator


def icarus_command(source: Source, standard: int = 2012) -> list[str]:
    iverilog, vvp = (find_program(name, _GET_ICARUS) for name in ("iverilog", "vvp"))
    options = [f"-g{standard}", "-s", source.top, "-f", "options", "-o", "design.vvp"]
    files = source.files | {"options": "+timescale+1ns/1ps\n"}

    def build(folder: Path) -> None:
        _write(folder, files)
        run_tool("Icarus", [iverilog, *options, *source.files], folder)

    ingredients = [iverilog, _version(iverilog, "-V"), *options, *files.values()]
    built = cached_build("icarus", ingredients, build)
    library = cocotb_tools.config.lib_entry("vpi", "icarus")
    return [vvp, "-n", "-m", library, str(built / "design.vvp"), "-none"]


def verilator_command(source: Source, inputs: Sequence[Net], nets: Sequence[Net]) -> list[str]:
    verilator, compiler = find_verilator(), shlex.join(system_compiler() or [])
    if not compiler:
        raise ToolError("Verilator needs a C++ compiler: install g++ or clang")
    libraries = cocotb_tools.config.libs_dir
    options = [
        *("--cc", "--exe", "--vpi", "--no-timing", "-Wno-fatal", "-Wno-lint", "-Wno-style"),
        *("--timescale", "1ns/1ps", "--top-module", source.top, "--prefix", "Vtop"),
        *("-Mdir", "objects", "-o", "../design"),
        *("-LDFLAGS", f"-Wl,-rpath,{libraries} -L{libraries} -lcocotbvpi_verilator"),
        str(cocotb_tools.config.share_dir / "lib/verilator/verilator.cpp"),
    ]
    # conda-forge's makefile names the compiler that it was built with.
    make = [find_program("make"), "-C", "objects", "-f", "Vtop.mk", f"-j{os.cpu_count() or 1}"]
    make += [f"CXX={compiler}", f"LINK={compiler}", "AR=ar", f"PYTHON3={sys.executable}"]
    # Naming what cocotb may reach leaves Verilator free to optimise the rest.
    access = [("rw", "clk"), *(("rw", n.name) for n in inputs), *(("rd", n.name) for n in nets)]
    public = (f'public_flat_{a} -module "{source.top}" -var "{name}"\n' for a, name in access)
    files = {"public.vlt": "`verilator_config\n" + "".join(public)} | source.files
    tools = [verilator, _version(verilator, "--version"), compiler, metadata.version("cocotb")]

    def build(folder: Path) -> None:
        def build_runtime(shared: Path) -> None:
            run_tool("Verilator's C++ build", [*make, *_RUNTIME], folder)
            for name in _RUNTIME:
                shutil.copy(folder / "objects" / name, shared)

        _write(folder, files)
        run_tool("Verilator", [verilator, *options, *files], folder)
        # Verilator's own library is half of a build, and the same for every design.
        for compiled in cached_build("verilator-runtime", tools, build_runtime).glob("*.o"):
            shutil.copy(compiled, folder / "objects")
        run_tool("Verilator's C++ build", [*make, "VM_PARALLEL_BUILDS=0"], folder)
        shutil.rmtree(folder / "objects")

    return [str(cached_build("verilator", [*tools, *options, *files.values()], build) / "design")]


def _version(program: str, flag: str) -> str:
    try:
        done = subprocess.run([program, flag], capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise ToolError(f"cannot run {program}: {error.strerror}") from error
    return done.stdout.partition("\n")[0]


def _write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).write_bytes(text.encode(ENCODING))
