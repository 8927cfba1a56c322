"""A file's bytes, unpacked if they are gzipped, and as UTF-8 if they are text."""

import codecs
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
ZIP = b"PK\x03\x04"
# A table has too few letters to tell more code pages apart: Größe would pass for Chinese.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_PIECE_BYTES = 1 << 18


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
def reading(name: str, *damage: type[BaseException]) -> Iterator[None]:
    """Turns a failure to read, or a library's complaint of `damage`, into one line."""
    complaints: tuple[type[BaseException], ...] = (EOFError, zlib.error, gzip.BadGzipFile, *damage)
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


def as_utf8(file: File) -> tuple[File, tuple[str, ...]]:
    """The text of a file as UTF-8 without a byte order mark, and a note if that was a guess."""
    # Only what is not ASCII tells encodings apart, and it may come late in a large file.
    with reading(file.name), file.open() as raw:
        pieces = iter(lambda: raw.read(_PIECE_BYTES) + raw.readline(_PIECE_BYTES), b"")
        telling = next((piece for piece in pieces if not piece.isascii()), None)
    if telling is None:
        return file, ()
    import chardet

    found = chardet.detect(telling, max_bytes=len(telling), include_encodings=_ENCODINGS)
    if found["encoding"] is None:
        raise InputError(f"{file.name} is not text, nor any other kind of table that is read here")
    encoding = codecs.lookup(found["encoding"]).name
    if encoding == "utf-8":
        return file, ()  # A large file stays on disk.
    note = f"read {file.name} as Windows-1252; if its letters come out wrong, save it as UTF-8"
    with reading(file.name, UnicodeError):
        text = file.read().decode(encoding)
    return File.of(file.name, text.encode()), (note,) * (encoding == "cp1252")


def _read_within_limit(name: str, stream: io.BufferedIOBase) -> bytes:
    content = io.BytesIO()
    while piece := stream.read(HEAD_BYTES):
        content.write(piece)
        check_limit(name, content.tell(), MAX_BYTES, "bytes or more, unpacked")
    return content.getvalue()
