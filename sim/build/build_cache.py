"""Built simulators, kept under a hash of all that went into them."""

import contextlib
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock

from gateprop.cache import cache_folder
from gateprop.errors import ToolError

KEPT_BUILDS = 100  # Of each kind. Those that were used longest ago make room.
_CHECKSUM_FILE = "checksums"


def cached_build(kind: str, ingredients: Sequence[str], build: Callable[[Path], None]) -> Path:
    """The folder that `build` filled, now or in an earlier run.

    A folder gets its final name only when it is complete, so a killed build leaves nothing that
    is ever used. One that has changed since is built again. Runs that want the same build wait
    for one of them to make it.
    """
    digest = hashlib.sha256("\0".join(ingredients).encode()).hexdigest()[:24]
    finished = cache_folder() / kind / digest
    if _is_intact(finished):
        with contextlib.suppress(OSError):  # A cache may be read-only.
            os.utime(finished)
        return finished
    finished.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(finished.with_suffix(".lock")):
        if not _is_intact(finished):
            for abandoned in [finished, *finished.parent.glob(f"{digest}.*.partial")]:
                shutil.rmtree(abandoned, ignore_errors=True)
            # A name of its own, because a killed run's compiler may still be writing to the old.
            partial = Path(tempfile.mkdtemp(".partial", f"{digest}.", finished.parent))
            build(partial)
            (partial / _CHECKSUM_FILE).write_bytes(_checksum(partial))
            partial.rename(finished)
            _make_room(finished.parent)
    return finished


def _is_intact(folder: Path) -> bool:
    try:
        return (folder / _CHECKSUM_FILE).read_bytes() == _checksum(folder)
    except OSError:
        return False


def _checksum(folder: Path) -> bytes:
    """Of the name, permissions and contents of every other file in `folder`."""
    files = sorted(p for p in folder.rglob("*") if p.is_file() and p.name != _CHECKSUM_FILE)
    facts = [
        (str(path.relative_to(folder)), os.access(path, os.X_OK), zlib.crc32(path.read_bytes()))
        for path in files
    ]
    return repr(facts).encode()


def _make_room(builds: Path) -> None:
    # Another run may be doing the same.
    with contextlib.suppress(FileNotFoundError):
        folders = [path for path in builds.iterdir() if path.is_dir()]
        for old in sorted(folders, key=os.path.getmtime)[:-KEPT_BUILDS]:
            # Renamed first, so that a half-deleted build is never taken for a whole one.
            doomed = Path(tempfile.mkdtemp(".partial", "old.", builds))
            old.rename(doomed / old.name)
            shutil.rmtree(doomed, ignore_errors=True)


def run_tool(name: str, command: Sequence[str], folder: Path) -> None:
    """Run one step of a build in `folder`, adding what it prints to the log there."""
    run_at_once(name, [command], folder)


def run_at_once(name: str, commands: Sequence[Sequence[str]], folder: Path) -> None:
    """`run_tool`, for steps that do not depend on each other."""
    log = folder / "build.log"
    with log.open("ab") as output:
        streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        try:
            steps = [subprocess.Popen(command, cwd=folder, **streams) for command in commands]
        except OSError as error:
            raise ToolError(f"cannot run {name} ({commands[0][0]}): {error.strerror}") from error
    statuses = [step.wait() for step in steps]
    if any(statuses):
        cause = re.search(r"^.*\berror\b.*", log.read_text(errors="replace"), re.I | re.M)
        said = f" ({cause[0].strip()[:200]})" if cause else ""
        raise ToolError(f"{name} failed{said}; its log is {log}")
