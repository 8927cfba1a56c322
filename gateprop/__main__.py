"""The `gateprop` program, and `python -m gateprop`."""

import gc
import sys

from gateprop.cli import main


def program() -> int:
    # Most objects are the libraries' own and never die. Searching them for garbage is slow.
    gc.set_threshold(100_000)
    status = main()
    gc.freeze()
    return status


if __name__ == "__main__":
    sys.exit(program())
