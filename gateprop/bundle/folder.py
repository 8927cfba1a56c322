"""Puts a bundle into a folder that may hold an earlier one, other cores and users' own files."""

import hashlib
import itertools
import re
from collections.abc import Mapping
from pathlib import Path

from gateprop.errors import InputError
from gateprop.files import check_folder, write_files

MANIFEST = "_files.sha256"  # After the module's name. `sha256sum -c` reads it.
_SHARED = "Makefile"  # The same for every core.
_ENTRY = re.compile(r"^([0-9a-f]{64})  (\w[\w.]*)$", re.MULTILINE)


def manifest(files: Mapping[str, str]) -> str:
    return "".join(f"{_digest(text.encode())}  {name}\n" for name, text in files.items())


def write_bundle(
    folder: Path, files: Mapping[str, str], beside: Mapping[Path, str | bytes] | None = None
) -> list[str]:
    """Replace the earlier bundle of the same module, all of it and nothing else. Returns notes.

    The files `beside` are written in the same step.
    """
    own = next(name for name in files if name.endswith(MANIFEST))
    check_folder(folder, files)
    manifests = {path.name: _entries(path) for path in sorted(folder.glob(f"*{MANIFEST}"))}
    earlier = manifests.pop(own, {})
    shared = {entries[_SHARED] for entries in manifests.values() if _SHARED in entries}

    notes, backups = [], {}
    present = [name for name in {**earlier, **files} if name != own and (folder / name).is_file()]
    for name in present:
        content = (folder / name).read_bytes()
        written = {earlier[name]} if name in earlier else set()
        written |= shared if name == _SHARED else set()
        if _digest(content) in written or (name in files and content == files[name].encode()):
            continue
        if not written:
            raise InputError(
                f"{folder / name} is not from an export of this module: "
                "move it, or choose another folder"
            )
        backup = _unused_name(folder, name)
        backups[backup] = content
        notes.append(f"{name} had been edited, and is kept as {backup.name}")

    write_files({**backups, **{folder / n: text for n, text in files.items()}, **(beside or {})})
    for name in present:
        if name not in files:
            (folder / name).unlink()
    others = [name.removesuffix(MANIFEST) for name in manifests]
    return notes + [f"{folder} also holds {other}, from an earlier export" for other in others]


def _entries(path: Path) -> dict[str, str]:
    """Digests by file name. No name can lead out of the folder."""
    return {name: digest for digest, name in _ENTRY.findall(path.read_text(errors="replace"))}


def _unused_name(folder: Path, name: str) -> Path:
    candidates = (folder / f"{name}.{number}.bak" for number in itertools.count(1))
    return next(path for path in candidates if not path.exists())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
