"""Output files appear whole or not at all."""

import os
import secrets
from collections.abc import Mapping
from pathlib import Path

from gateprop.errors import InputError

PathLike = str | os.PathLike[str]


def write_files(files: Mapping[Path, str | bytes]) -> None:
    """Write all of them beside their places first, and only then move them in."""
    staged: dict[Path, Path] = {}
    try:
        for path, content in files.items():
            check_writable(path)
            path = path.resolve()  # Write through a link, as an ordinary write would.
            path.parent.mkdir(parents=True, exist_ok=True)
            staged[path] = path.with_name(f".{secrets.token_hex(6)}.partial")
            with staged[path].open("xb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
        for path, partial in staged.items():
            partial.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        for partial in staged.values():
            partial.unlink(missing_ok=True)


def check_writable(path: Path) -> None:
    """Refuse a file's place before the work that would fill it."""
    if path.exists() and not path.is_file():
        raise InputError(f"cannot write {path}: it is not a regular file")
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if not folder.is_dir():
        raise InputError(f"cannot write {path}: {folder} is not a folder")
    if not os.access(folder, os.W_OK):
        raise InputError(f"cannot write {path}: permission denied")
