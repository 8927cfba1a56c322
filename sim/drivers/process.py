"""A Verilog simulator as a process of its own, so that a design that hangs can be stopped."""

import contextlib
import multiprocessing
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from gateprop.errors import InputError, ToolError
from gateprop.golden.bench.nets import Net
from gateprop.sim.drivers.source import Source

CHANNEL = "GATEPROP_BENCH_CHANNEL"  # Tells the process its end of the channel.
PATIENCE_SECONDS = 60.0  # For one clock. The slowest netlists take a few milliseconds.
_START_SECONDS = 600.0


class StoppedError(ToolError):
    """The design hung or ended its simulation, which the golden model never does."""

    exit_status = 1


class SimulatorProcess:
    """Runs in a `folder` of its own, which is kept, with its log, only if it fails."""

    def __init__(self, source: Source) -> None:
        self._top, self._failed = source.top, False
        self.folder = Path(tempfile.mkdtemp(prefix="gateprop-"))
        self._log = self.folder / "simulation.log"
        for name, content in source.memories.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(content + b"\n")  # Verilator 5.006 needs it.

    def start(self, command: Sequence[str], environment: Mapping[str, str] = os.environ) -> None:
        self.channel, far_end = multiprocessing.Pipe()
        with far_end, self._log.open("wb") as log:
            self._process = subprocess.Popen(
                command,
                cwd=self.folder,
                env={**environment, CHANNEL: str(far_end.fileno())},
                pass_fds=[far_end.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def check_widths(self, nets: Sequence[Net], receive: Callable[[], Mapping[str, int]]) -> None:
        """Wait for the process's first answer, from which `receive` reads each net's width."""
        try:
            with self._watched(lambda: "before cycle 0", ToolError):
                if not self.channel.poll(_START_SECONDS):
                    raise TimeoutError(f"timed out after {_START_SECONDS:g} s")
                widths = receive()
            for net in nets:
                if (width := widths.get(net.name, 0)) != net.width:
                    raise InputError(
                        f"{net.name} of {self._top} has {width} bits, and this core's has "
                        f"{net.width}: was it exported from this model, with these options?"
                    )
        except BaseException:
            self.close()
            raise

    def running(self, cycle: Callable[[], int]) -> contextlib.AbstractContextManager[None]:
        """Reports a channel that breaks in this context. `cycle` says where the design is."""
        return self._watched(lambda: f"in cycle {cycle()}", StoppedError)

    def wait(self, cycle: Callable[[], int]) -> None:
        """Until the channel has an answer, for as long as `cycle` moves on."""
        while True:
            before = cycle()
            if self.channel.poll(PATIENCE_SECONDS):
                return
            if cycle() == before:
                raise TimeoutError(f"timed out after {PATIENCE_SECONDS:g} s")

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self.channel.close()
        if not self._failed:
            shutil.rmtree(self.folder, ignore_errors=True)

    @contextlib.contextmanager
    def _watched(self, when: Callable[[], str], kind: type[ToolError]) -> Iterator[None]:
        try:
            yield
        except (EOFError, ConnectionError, TimeoutError) as error:
            self._failed = True
            what = error if isinstance(error, TimeoutError) else "ended"
            raise kind(f"the simulation {what} {when()}; its log is {self._log}") from error
