"""The one way that golden functions are compiled. `NUMBA_DISABLE_JIT=1` runs them as Python."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

from gateprop.cache import cache_folder

_SHARED_FOLDERS = ("numbers", "network", "bench")  # Kernels anywhere may call into these.
_OPTIONS = {
    "cache": True,
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "forceinline": True,  # A call would copy every array's description.
    "_nrt": False,  # Kernels allocate nothing, so they count no references.
}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` on first use."""
    folder = Path(function.__code__.co_filename).parent
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_cache(folder))
    try:
        return numba.njit(function, **_OPTIONS)
    finally:
        numba.config.CACHE_DIR = users_folder


@functools.cache
def _cache(folder: Path) -> Path:
    """A cache for each state of the sources that the kernels in `folder` can depend on.

    Numba notices a change only in a kernel's own file, and would keep stale code when a function
    or constant from another file changes.
    """
    golden = Path(__file__).parent
    folders = [folder, golden, *(golden / name for name in _SHARED_FOLDERS)]
    sources = b"".join(path.read_bytes() for f in folders for path in sorted(f.glob("*.py")))
    return cache_folder() / "kernels" / hashlib.sha256(sources).hexdigest()[:16]
