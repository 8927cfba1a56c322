"""The one way that golden functions are compiled. `NUMBA_DISABLE_JIT=1` runs them as Python."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

from gateprop.golden.cache import cache_folder

# Numba notices a change only in a kernel's own file, and would keep stale code when a function or
# constant from another file changes. So each state of this package's sources has its own cache.
_NEVER_COMPILED = {"first_weights", "learner", "problem", "recipe", "separability", "training"}
_SOURCES = b"".join(
    path.read_bytes()
    for path in sorted(Path(__file__).parent.glob("*.py"))
    if path.stem not in _NEVER_COMPILED
)
_CACHE = cache_folder() / "kernels" / hashlib.sha256(_SOURCES).hexdigest()[:16]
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
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_CACHE)
    try:
        return numba.njit(function, **_OPTIONS)
    finally:
        numba.config.CACHE_DIR = users_folder
