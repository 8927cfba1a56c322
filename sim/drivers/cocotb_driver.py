"""Any Verilog simulator, through cocotb. It runs as a process of its own, with `cocotb_bench`."""

import contextlib
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import cocotb_tools.config
import find_libpython
import numpy as np

from gateprop.errors import InputError, ToolError
from gateprop.golden.bench.nets import Net, by_column, join_rows, split_row

PATIENCE_SECONDS = 60.0  # For one clock. The slowest netlists take a few milliseconds.
_START_SECONDS = 600.0


class StoppedError(ToolError):
    """The design hung or ended its simulation, which the golden model never does."""

    exit_status = 1


class CocotbDriver:
    """Runs `command`, a simulation of the module `top` that loads cocotb."""

    def __init__(
        self,
        command: Sequence[str],
        top: str,
        inputs: Sequence[Net],
        nets: Sequence[Net],
        *,
        preloaded: bool,
    ) -> None:
        self.nets, self.preloaded = tuple(nets), preloaded
        self._inputs = inputs
        self._cycle = 0
        self._failed = False
        self._bench, far_end = multiprocessing.Pipe()
        environment = _environment(top, far_end.fileno())
        self._log = Path(tempfile.mkdtemp(prefix="gateprop-"), "simulation.log")
        with far_end, self._log.open("wb") as log:
            self.process = subprocess.Popen(
                command,
                cwd=self._log.parent,
                env=environment,
                pass_fds=[far_end.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        try:
            self._introduce(top, inputs)
        except BaseException:
            self.close()
            raise

    def run(self, stimulus: np.ndarray) -> np.ndarray:
        observed = np.empty((len(stimulus), len(by_column(self.nets))), np.int64)
        with self._watched("in cycle {cycle}", StoppedError):
            self._bench.send(join_rows(self._inputs, stimulus))
            for row in observed:
                self._wait(PATIENCE_SECONDS)
                row[:] = split_row(self.nets, self._bench.recv())
                self._cycle += 1
        return observed

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        self._bench.close()
        if not self._failed:
            shutil.rmtree(self._log.parent, ignore_errors=True)

    def _introduce(self, top: str, inputs: Sequence[Net]) -> None:
        names = [[net.name for net in nets] for nets in (inputs, self.nets)]
        with self._watched("before cycle 0", ToolError):
            self._bench.send(names)
            self._wait(_START_SECONDS)
            widths = self._bench.recv()
        for net in (*inputs, *self.nets):
            if (width := widths.get(net.name, 0)) != net.width:
                raise InputError(
                    f"{net.name} of {top} has {width} bits, and this core's has {net.width}: "
                    "was it exported from this model, with these options?"
                )

    def _wait(self, seconds: float) -> None:
        if not self._bench.poll(seconds):
            raise TimeoutError(f"timed out after {seconds:g} s")

    @contextlib.contextmanager
    def _watched(self, when: str, kind: type[ToolError]) -> Iterator[None]:
        try:
            yield
        except (EOFError, ConnectionError, TimeoutError) as error:
            self._failed = True
            what = error if isinstance(error, TimeoutError) else "ended"
            when = when.format(cycle=self._cycle)
            raise kind(f"the simulation {what} {when}; its log is {self._log}") from error


def _environment(top: str, channel: int) -> dict[str, str]:
    libpython = os.environ.get("LIBPYTHON_LOC") or find_libpython.find_libpython()
    if not libpython:
        raise ToolError("cocotb needs Python's shared library: install it (Debian: python3-dev)")
    # Settings meant for the user's own cocotb tests must not reach this one.
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("COCOTB_")}
    return inherited | {
        "GATEPROP_BENCH_CHANNEL": str(channel),
        "COCOTB_TEST_MODULES": f"{__package__}.cocotb_bench",
        "COCOTB_TOPLEVEL": top,
        "COCOTB_REWRITE_ASSERTION_FILES": "",  # Or it would import pytest.
        "GPI_USERS": f"{libpython};{cocotb_tools.config.pygpi_entry_point()}",
        "PYGPI_PYTHON_BIN": sys.executable,
        "PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path),
    }
