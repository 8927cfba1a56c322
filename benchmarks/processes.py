"""Time and memory of whole processes."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).parent.parent


class Finished(NamedTuple):
    seconds: float
    cpu_seconds: float  # With those of the programs that it ran.
    megabytes: float
    output: str
    status: int

    @property
    def figures(self) -> Any:
        """The JSON object with which the output ends."""
        return json.loads(self.output[self.output.rfind("\n{") + 1 :])

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s ({self.cpu_seconds:.1f} s of CPU)"


def timed(*command: object, statuses: tuple[int, ...] = (0,), **variables: object) -> Finished:
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        words = [str(word) for word in command]
        process = subprocess.Popen(words, cwd=ROOT, env=environment, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode not in statuses:
            raise RuntimeError(f"{' '.join(words)} failed:\n{errors.read()}")
        cpu_seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
        return Finished(seconds, cpu_seconds, megabytes, output.read(), process.returncode)


def gateprop_command(*arguments: object, **variables: Any) -> Finished:
    return timed(sys.executable, "-m", "gateprop", *arguments, **variables)
