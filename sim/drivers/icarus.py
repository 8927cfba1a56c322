"""Icarus, through cocotb. It runs as a process of its own, with `cocotb_bench`."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import cocotb_tools.config
import find_libpython
import numpy as np

from gateprop.errors import ToolError
from gateprop.golden.bench.nets import Net, by_column, join_rows, split_row
from gateprop.sim.build.build_cache import cached_build, run_tool
from gateprop.sim.drivers.process import SimulatorProcess
from gateprop.sim.drivers.source import Source
from gateprop.sim.drivers.verilog_simulators import find_program, first_line

_GET_ICARUS = "install Debian's or conda-forge's iverilog"


class IcarusDriver:
    """Simulates `source` under the rules of the Verilog `standard` of that year."""

    def __init__(
        self,
        source: Source,
        inputs: Sequence[Net],
        nets: Sequence[Net],
        *,
        preloaded: bool,
        standard: int = 2012,
    ) -> None:
        self.nets, self.preloaded = tuple(nets), preloaded
        self._inputs, self._cycle = inputs, 0
        command, environment = _command(source, standard), _environment(source.top)
        self._process = process = SimulatorProcess(source)
        process.start(command, environment)
        process.channel.send([[net.name for net in some] for some in (inputs, nets)])
        process.check_widths([*inputs, *nets], process.channel.recv)

    def run(self, stimulus: np.ndarray) -> np.ndarray:
        observed = np.empty((len(stimulus), len(by_column(self.nets))), np.int64)
        process = self._process
        with process.running(self._current_cycle):
            process.channel.send(join_rows(self._inputs, stimulus))
            for row in observed:
                process.wait(self._current_cycle)
                row[:] = split_row(self.nets, process.channel.recv())
                self._cycle += 1
        return observed

    def close(self) -> None:
        self._process.close()

    def _current_cycle(self) -> int:
        return self._cycle


def _command(source: Source, standard: int) -> list[str]:
    iverilog, vvp = (find_program(name, _GET_ICARUS) for name in ("iverilog", "vvp"))
    options = [f"-g{standard}", "-s", source.top, "-f", "options", "-o", "design.vvp"]

    def build(folder: Path) -> None:
        source.write(folder)
        (folder / "options").write_text("+timescale+1ns/1ps\n")
        run_tool("Icarus", [iverilog, *options, *source.files], folder)

    ingredients = [iverilog, first_line(iverilog, "-V"), *options, *source.files.values()]
    built = cached_build("icarus", ingredients, build)
    library = cocotb_tools.config.lib_entry("vpi", "icarus")
    return [vvp, "-n", "-m", library, str(built / "design.vvp"), "-none"]


def _environment(top: str) -> dict[str, str]:
    libpython = os.environ.get("LIBPYTHON_LOC") or find_libpython.find_libpython()
    if not libpython:
        raise ToolError("cocotb needs Python's shared library: install it (Debian: python3-dev)")
    # Settings meant for the user's own cocotb tests must not reach this one.
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("COCOTB_")}
    return inherited | {
        "COCOTB_TEST_MODULES": f"{__package__}.cocotb_bench",
        "COCOTB_TOPLEVEL": top,
        "COCOTB_REWRITE_ASSERTION_FILES": "",  # Or it would import pytest.
        "GPI_USERS": f"{libpython};{cocotb_tools.config.pygpi_entry_point()}",
        "PYGPI_PYTHON_BIN": sys.executable,
        "PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path),
    }
