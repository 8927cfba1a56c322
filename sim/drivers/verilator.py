"""Verilator compiles the Verilog, and a thin loop clocks it over rows in shared memory."""

import os
import shutil
from collections.abc import Sequence
from importlib import resources
from pathlib import Path

import jinja2
import numpy as np

from gateprop.errors import ToolError
from gateprop.golden.bench.nets import Net, by_column, first_columns
from gateprop.sim.build.build_cache import cached_build, run_at_once, run_tool
from gateprop.sim.build.compiler import GCC_SEARCHES_LESS, gcc_version, system_compiler
from gateprop.sim.drivers.process import SimulatorProcess
from gateprop.sim.drivers.source import Source
from gateprop.sim.drivers.verilog_simulators import find_verilator, first_line

_BENCH, _LOOP = "gateprop_lockstep_bench", "verilator_loop.cc"
_SHARED_VALUES = 1 << 20
_OPTIONS = (
    *("--cc", "-O3", "--no-timing", "-Wno-fatal", "-Wno-lint", "-Wno-style"),
    *("--timescale", "1ns/1ps", "--top-module", _BENCH, "--prefix", "Vbench", "-Mdir", "objects"),
)
_FLAGS = ("-std=gnu++17", "-w", "-pthread")
_RUNTIME = ("verilated.cpp", "verilated_threads.cpp")
_COMPILER = "the C++ compiler"


class VerilatorDriver:
    def __init__(
        self, source: Source, inputs: Sequence[Net], nets: Sequence[Net], *, preloaded: bool
    ) -> None:
        self.nets, self.preloaded = tuple(nets), preloaded
        program, named = build_program(source, inputs, nets), [*inputs, *nets]
        self._process = process = SimulatorProcess(source)

        # verilator_loop.cc describes the file.
        columns = [len(by_column(some)) for some in (inputs, nets)]
        rows = max(_SHARED_VALUES // sum(columns), 1)
        *starts, size = np.cumsum([2, len(named), rows * columns[0], rows * columns[1]])
        shared = np.memmap(process.folder / "shared", np.int64, "w+", shape=size)
        self._counts, widths, *tables = np.split(np.asarray(shared), starts)
        self._stimulus, self._observed = (table.reshape(rows, -1) for table in tables)

        def receive_widths() -> dict[str, int]:
            self._receive()
            return {net.name: int(width) for net, width in zip(named, widths, strict=True)}

        process.start([str(program), "shared", str(rows)])
        process.check_widths(named, receive_widths)

    def run(self, stimulus: np.ndarray) -> np.ndarray:
        clocks, room = len(stimulus), len(self._stimulus)
        if clocks > room:
            parts = (stimulus[first : first + room] for first in range(0, clocks, room))
            return np.concatenate([self.run(part).copy() for part in parts])
        self._counts[0], self._stimulus[:clocks] = clocks, stimulus
        with self._process.running(self._current_cycle):
            os.write(self._process.channel.fileno(), b"!")
            self._process.wait(self._current_cycle)
            self._receive()
        return self._observed[:clocks]

    def close(self) -> None:
        self._process.close()

    def _current_cycle(self) -> int:
        return int(self._counts[1])

    def _receive(self) -> None:
        if not os.read(self._process.channel.fileno(), 1):
            raise EOFError


def build_program(source: Source, inputs: Sequence[Net], nets: Sequence[Net]) -> Path:
    verilator, linker = find_verilator(), system_compiler()
    if not linker:
        raise ToolError("Verilator needs a C++ compiler: install g++ or clang")
    include = Path(first_line(verilator, "--getenv", "VERILATOR_ROOT"), "include")
    compiler = [*linker, *_FLAGS, f"-I{include}", f"-I{include / 'vltstd'}"]
    tools = [verilator, first_line(verilator, "--version"), *compiler]
    own = {"bench.sv": _bench(source.top, inputs, nets), _LOOP: _resource(_LOOP)}

    def build_runtime(folder: Path) -> None:
        steps = [[*compiler, "-O1", "-c", str(include / name)] for name in _RUNTIME]
        run_at_once(_COMPILER, steps, folder)

    def build(folder: Path) -> None:
        source.write(folder)
        for name, text in own.items():
            (folder / name).write_text(text)
        run_tool("Verilator", [verilator, *_OPTIONS, *source.files, "bench.sv"], folder)
        # What runs only once, such as filling the memories, is not worth optimising.
        parts = sorted(path.name for path in (folder / "objects").glob("*.cpp"))
        once = [name for name in parts if "Slow" in name or "Syms" in name]
        often = [*(name for name in parts if name not in once), _LOOP]
        fast = ["-O2", *(GCC_SEARCHES_LESS if gcc_version(linker) else ())]
        steps = []
        for unit, names, flags in (("once.cc", once, ["-O0"]), ("often.cc", often, fast)):
            (folder / unit).write_text("".join(f'#include "{name}"\n' for name in names))
            steps.append([*compiler, *flags, "-Iobjects", "-c", unit, "-o", f"objects/{unit}.o"])
        run_at_once(_COMPILER, steps, folder)
        runtime = cached_build("verilator-runtime", tools, build_runtime)
        objects = [*runtime.glob("*.o"), *folder.glob("objects/*.o")]
        run_tool(_COMPILER, [*linker, "-pthread", *map(str, objects), "-o", "design"], folder)
        shutil.rmtree(folder / "objects")

    ingredients = [*tools, *_OPTIONS, *own.values(), *source.files.values()]
    return cached_build("verilator", ingredients, build) / "design"


def _bench(top: str, inputs: Sequence[Net], nets: Sequence[Net]) -> str:
    text, at = _resource("verilator_bench.sv.jinja"), first_columns(inputs) | first_columns(nets)
    template = jinja2.Template(text, trim_blocks=True, lstrip_blocks=True)
    return template.render(bench=_BENCH, top=top, inputs=[*inputs], nets=[*nets], at=at)


def _resource(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text()
