"""Compiles C++ to a shared library: with the system's compiler, or else with Zig's from PyPI."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from gateprop.sim.build.build_cache import cached_build, run_at_once, run_tool

_FLAGS = ("-std=c++14", "-O2", "-fPIC", "-DNDEBUG", "-DCXXRTL_NDEBUG", "-fvisibility=hidden", "-w")
_BARE = ("-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics")
# A design is one huge function. On that these searches are slow, and gain no speed.
GCC_SEARCHES_LESS = (
    *("-fno-gcse", "-fno-tree-pre", "-fno-tree-pta", "-fno-tree-vectorize"),
    "--param=sccvn-max-alias-queries-per-access=50",
    "--param=dse-max-alias-queries-per-store=16",
)
_ZIG = (sys.executable, "-P", "-m", "ziglang")
_COMPILER = "the C++ compiler"


def system_compiler() -> list[str] | None:
    if named := os.environ.get("CXX"):
        return shlex.split(named)
    return next(([name] for name in ("c++", "g++", "clang++") if shutil.which(name)), None)


def compile_library(sources: Sequence[str], library: Path, header: Path) -> None:
    """Compile `sources`, which lie beside `library`, all at once.

    `header` is the one that they all include. It lies one folder below the include path.
    """
    flags = [*_FLAGS, *_BARE, f"-I{header.parent.parent}"]
    if linker := system_compiler():
        name, compiler = _COMPILER, [*linker, *flags]
        if version := gcc_version(linker):
            compiler += GCC_SEARCHES_LESS
            compiler.append(f"-include{_precompiled(header, compiler, version)}")
    else:
        # Linking as C spares Zig from building its C++ library, which takes minutes.
        name, linker = "Zig's C++ compiler", [*_ZIG, "cc", "-s"]
        compiler = [*_ZIG, "c++", *flags, "-DGATEPROP_NO_CXX_LIBRARY", "-fno-sanitize=all", "-g0"]
    objects = {source: f"{source}.o" for source in sources}
    folder = library.parent
    run_at_once(name, [[*compiler, "-c", src, "-o", obj] for src, obj in objects.items()], folder)
    run_tool(name, [*linker, "-shared", *objects.values(), "-o", library.name], folder)


def gcc_version(compiler: list[str]) -> str | None:
    if not shutil.which(compiler[0]):
        return None
    asked = subprocess.run([*compiler, "--version"], capture_output=True, errors="replace")
    return asked.stdout if "Free Software Foundation" in asked.stdout else None


def _precompiled(header: Path, command: list[str], version: str) -> Path:
    """A copy of `header`, beside which GCC finds it ready parsed."""

    def build(folder: Path) -> None:
        shutil.copy(header, folder)
        run_tool(_COMPILER, [*command, "-x", "c++-header", header.name], folder)

    return (
        cached_build("headers", [header.read_text("utf-8"), version, *command], build) / header.name
    )
