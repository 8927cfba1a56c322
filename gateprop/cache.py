"""Where compiled kernels and simulators are kept between runs."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """`GATEPROP_CACHE`, or else the user's cache folder. Deleting it loses only time."""
    folder = os.environ.get("GATEPROP_CACHE") or platformdirs.user_cache_dir("gateprop")
    return Path(folder).absolute()  # Builds run in folders of their own.
