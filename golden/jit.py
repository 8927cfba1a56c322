"""The one way that golden functions are compiled. `NUMBA_DISABLE_JIT=1` runs them as Python."""

import contextlib
import functools
import hashlib
import pickle
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.registry import CPUDispatcher
from numba.core.serialize import dumps

from gateprop.cache import cache_folder

_SHARED_FOLDERS = ("numbers", "network", "bench")  # Kernels anywhere may call into these.
_OPTIONS = {
    "nopython": True,
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "forceinline": True,  # A call would copy every array's description.
    "_nrt": False,  # Kernels allocate nothing, so they count no references.
}
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` on first use."""
    if numba.config.DISABLE_JIT:
        return function
    return _cached(_Kernel(function, targetoptions=dict(_OPTIONS)), "called from Python")


class _Kernel(CPUDispatcher):
    """Other kernels call a twin of it, which has no code to unpack Python's arguments.

    With arguments that hold dozens of arrays, that code takes longer to compile than the rest.
    """

    @functools.cached_property
    def _twin(self) -> CPUDispatcher:
        options = _OPTIONS | {"no_cpython_wrapper": True}
        return _cached(CPUDispatcher(self.py_func, targetoptions=options), "called from kernels")

    @property
    def _numba_type_(self) -> numba.types.Dispatcher:
        return numba.types.Dispatcher(self._twin)


def _cached(compiled: CPUDispatcher, use: str) -> CPUDispatcher:
    sources = _sources_hash(Path(compiled.py_func.__code__.co_filename).parent)
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(cache_folder() / "kernels" / sources)
    try:
        compiled.enable_caching()
    finally:
        numba.config.CACHE_DIR = users_folder
    cache = compiled._cache
    stem = Path(cache.cache_path, cache._impl.filename_base)
    cache._cache_file = _CheckedFiles(stem, f"{sources}, {use}")
    return compiled


class _CheckedFiles:
    """Takes the place of Numba's cache files, whose machine code it would run even if damaged.

    Each compiled signature has one file, which starts with a checksum of the rest.
    """

    def __init__(self, stem: Path, variant: str) -> None:
        self._stem, self._variant = stem, variant

    def load(self, key: Any) -> Any:
        try:
            stored = self._path(key).read_bytes()
        except OSError:
            return None
        checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        return pickle.loads(content) if hashlib.sha256(content).digest() == checksum else None

    def save(self, key: Any, data: Any) -> None:
        content, path = dumps(data), self._path(key)
        partial = path.with_suffix(f".{uuid.uuid4().hex}.partial")
        with contextlib.suppress(OSError):  # A full or read-only cache costs only time.
            partial.write_bytes(hashlib.sha256(content).digest() + content)
            partial.replace(path)

    def flush(self) -> None:
        """Numba asks for this when a function is recompiled. A changed source has a new key."""

    def _path(self, key: Any) -> Path:
        name = hashlib.sha256(repr((key, self._variant, numba.__version__)).encode()).hexdigest()
        return Path(f"{self._stem}.{name[:24]}.kernel")


@functools.cache
def _sources_hash(folder: Path) -> str:
    """Of all the sources that the kernels in `folder` can depend on.

    Numba notices a change only in a kernel's own file, and would keep stale code when a function
    or constant from another file changes.
    """
    golden = Path(__file__).parent
    folders = [folder, *(golden / name for name in _SHARED_FOLDERS)]
    paths = [Path(__file__), *(path for f in folders for path in sorted(f.glob("*.py")))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:16]
