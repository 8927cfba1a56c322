"""A file's bytes, unpacked if they are gzipped."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from gateprop.data.limits import MAX_BYTES, check_limit
from gateprop.data.wording import first_line
from gateprop.errors import InputError

HEAD_BYTES = 1 << 22  # Enough for some rows of the widest table.


@dataclass(frozen=True)
class File:
    name: str
    head: bytes  # How it starts.
    content: Path | bytes  # A large plain file stays on disk, where polars can map it.

    @classmethod
    def of(cls, name: str, content: bytes) -> "File":
        return cls(name, content[:HEAD_BYTES], content)

    def open(self) -> BinaryIO:
        return (
            self.content.open("rb") if isinstance(self.content, Path) else io.BytesIO(self.content)
        )

    def read(self) -> bytes:
        return self.content.read_bytes() if isinstance(self.content, Path) else self.content


@contextmanager
def reading(name: str, *damage: type[Exception]) -> Iterator[None]:
    """Turns a failure to read, or a library's complaint of `damage`, into one line."""
    complaints: tuple[type[Exception], ...] = (EOFError, zlib.error, gzip.BadGzipFile, *damage)
    try:
        yield
    except InputError:
        raise
    except complaints as error:
        raise InputError(f"{name} is truncated or damaged: {first_line(error)}") from None
    except OSError as error:
        raise InputError(f"cannot read {name}: {first_line(error)}") from None


def open_file(path: Path) -> File:
    name = path.name if path.name.isprintable() else ascii(path.name)
    with reading(name), path.open("rb") as raw:
        check_limit(name, path.stat().st_size, MAX_BYTES, "bytes")
        if raw.peek(2).startswith(b"\x1f\x8b"):
            file = File.of(name, _read_within_limit(name, gzip.GzipFile(fileobj=raw)))
        elif path.stat().st_size > HEAD_BYTES:
            file = File(name, raw.read(HEAD_BYTES), path)
        else:  # Small, or a pipe, which can be read only once.
            file = File.of(name, _read_within_limit(name, raw))
    if not file.head:
        raise InputError(f"{name} is empty")
    return file


def _read_within_limit(name: str, stream: io.BufferedIOBase) -> bytes:
    content = io.BytesIO()
    while piece := stream.read(HEAD_BYTES):
        content.write(piece)
        check_limit(name, content.tell(), MAX_BYTES, "bytes or more, unpacked")
    return content.getvalue()
