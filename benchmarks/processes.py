"""Time and memory of whole processes."""

import json
import os
import resource
import subprocess
import sys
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
    words = [str(word) for word in command]
    # A child's peak memory starts at its parent's, so a small process is put in between.
    launcher = [sys.executable, "-m", __name__, *words]
    done = subprocess.run(launcher, cwd=ROOT, env=environment, capture_output=True, text=True)
    if done.returncode not in statuses:
        raise RuntimeError(f"{' '.join(words)} failed:\n{done.stderr}")
    return Finished(*json.loads(done.stdout))


def gateprop_command(*arguments: object, **variables: Any) -> Finished:
    return timed(sys.executable, "-m", "gateprop", *arguments, **variables)


def _measure(command: list[str]) -> Finished:
    began = time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    seconds, usage = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    return Finished(seconds, cpu_seconds, megabytes, done.stdout, done.returncode)


if __name__ == "__main__":
    finished = _measure(sys.argv[1:])
    print(json.dumps(finished))
    sys.exit(finished.status)
