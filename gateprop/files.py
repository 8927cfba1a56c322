"""Output files appear whole or not at all, and never in the place of a file that users need."""

import os
import re
import secrets
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO, NamedTuple

from gateprop.errors import InputError

PathLike = str | os.PathLike[str]


class Kind(NamedTuple):
    """A kind of output. It may replace only an empty file, or one of the same kind."""

    name: str
    start: bytes  # A regular expression for how such a file begins.


MODEL = Kind("a gateprop model", rb'.{8}\{.*"gateprop":')
ONNX = Kind("an ONNX file", rb"\x08[\x01-\x1f]")
WAVEFORM = Kind("a waveform", rb"\s*\$(comment|date|timescale|version)\s")
PICTURE = Kind("a picture", rb"\x89PNG|%PDF|\s*<(\?xml|svg)")
ANSWERS = Kind("a list of answers", rb"[^,;\0]*\Z")
ANY = Kind("any file", b"")
_BY_SUFFIX = {
    ".safetensors": MODEL,
    ".vcd": WAVEFORM,
    ".html": Kind("a gateprop report", rb"\s*<!doctype html>.*gateprop"),
    ".svg": PICTURE,
    ".csv": Kind("a sweep's table", rb'(\xef\xbb\xbf)?"?weight_bits\W+activation_frac'),
    ".json": Kind("a tool's report", rb"\s*\{"),
}
_START_BYTES = 1 << 16


def check_outputs(*outputs: tuple[PathLike | None, Kind], inputs: Iterable[object] = ()) -> None:
    """Refuse outputs that cannot be written or would destroy a file, before the work begins.

    An output of `None` is passed over, and so is an input that is not a path. A model that is
    meant to be replaced by its own successor is left out of `inputs`.
    """
    sources = [Path(source) for source in inputs if isinstance(source, str | os.PathLike)]
    taken: dict[Path, PathLike] = {}
    for path, kind in outputs:
        if path is None:
            continue
        place = _writable_place(path)
        if place in taken:
            raise InputError(f"cannot write {path}: it is also the output {taken[place]}")
        taken[place] = path
        if not place.exists():
            continue
        if any(os.path.exists(source) and place.samefile(source) for source in sources):  # noqa: PTH110
            raise InputError(f"cannot write {path}: it is an input, so choose another name")
        if not is_of_kind(place, kind):
            raise InputError(
                f"cannot write {path}: it holds something other than {kind.name}, "
                "so move it or choose another name"
            )


def picture_format(path: PathLike) -> str:
    """The format that a picture's name asks for."""
    kind = Path(path).suffix.lower()[1:]
    if kind not in ("png", "svg", "pdf"):
        raise InputError(f"a picture's name ends in one of .png, .svg, .pdf, unlike {path}")
    return kind


def check_folder(
    folder: PathLike | None, names: Iterable[PathLike], inputs: Iterable[object] = ()
) -> None:
    """`check_outputs` for files that gateprop names itself, so that a suffix gives their kind."""
    if folder is not None:
        paths = (Path(folder, name) for name in names)
        check_outputs(*((p, _BY_SUFFIX.get(p.suffix, ANY)) for p in paths), inputs=inputs)


def write_files(files: Mapping[Path, str | bytes | IO[bytes]]) -> None:
    """Write all of them beside their places first, and only then move them in."""
    staged: dict[Path, Path] = {}
    try:
        for path, content in files.items():
            path = _writable_place(path)
            path.parent.mkdir(parents=True, exist_ok=True)
            staged[path] = path.with_name(f".{secrets.token_hex(6)}.partial")
            with staged[path].open("xb") as file:
                if isinstance(content, str | bytes):
                    file.write(content.encode() if isinstance(content, str) else content)
                else:
                    shutil.copyfileobj(content, file)
                file.flush()
                os.fsync(file.fileno())
        for path, partial in staged.items():
            partial.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        for partial in staged.values():
            partial.unlink(missing_ok=True)


def _writable_place(path: PathLike) -> Path:
    """Where a write to `path` lands: through any links, as an ordinary write would."""
    place = Path(os.path.realpath(path))
    try:
        nearest = next(each for each in (place, *place.parents) if each.exists())
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    # /dev/stdout on a pipe exists, although its real path does not.
    if (nearest == place or Path(path).exists()) and not place.is_file():
        raise InputError(f"cannot write {path}: it is not a regular file")
    if nearest != place and not nearest.is_dir():
        raise InputError(f"cannot write {path}: {nearest} is not a folder")
    folder = place.parent if nearest == place else nearest
    if not (os.access(nearest, os.W_OK) and os.access(folder, os.W_OK)):
        raise InputError(f"cannot write {path}: permission denied")
    return place


def is_of_kind(place: Path, kind: Kind) -> bool:
    try:
        with place.open("rb") as file:
            start = file.read(_START_BYTES)
    except OSError as error:
        raise InputError(f"cannot write {place}: {error.strerror}") from error
    return not start or bool(re.match(kind.start, start, re.DOTALL))
