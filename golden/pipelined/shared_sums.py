"""Asks alkaid's solver which partial sums a matrix's columns can share, and keeps its answers."""

import contextlib
import hashlib
import json
import tempfile
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gateprop.cache import cache_folder
from gateprop.errors import ToolError
from gateprop.golden.pipelined.adder_graph import Range

# The solver takes 32-bit floats, so a wider weight goes in as a low part and a high part.
_PART = 1 << 20
_EXTRA_DEPTH = 2  # For the sake of sharing, a column may be so many adders deeper than it must.

Addends = list[tuple[int, float]]  # Nodes, each with a power of two of either sign.


class SharedSums(NamedTuple):
    """Its nodes are the matrix's rows, and then `sums`."""

    sums: list[Addends]
    columns: list[Addends]

    def gives(self, matrix: np.ndarray) -> bool:
        nodes = list(np.eye(len(matrix)))
        for addends in (*self.sums, *self.columns):
            nodes.append(sum((nodes[n] * factor for n, factor in addends), 0 * nodes[0]))
        return np.array_equal(nodes[len(matrix) + len(self.sums) :], matrix.T)


def shared_sums(matrix: np.ndarray, inputs: Sequence[Range]) -> SharedSums:
    """Whether it comes from the solver or from the cache, it is proved to give `matrix`."""
    question = json.dumps([_solver_version(), _EXTRA_DEPTH, matrix.tolist(), inputs])
    path = cache_folder() / "adders" / f"{hashlib.sha256(question.encode()).hexdigest()}.json"
    with contextlib.suppress(OSError, ValueError, TypeError, LookupError):
        if (kept := SharedSums(*json.loads(path.read_bytes()))).gives(matrix):
            return kept
    found = _solve(matrix, inputs)
    if not found.gives(matrix):
        raise ToolError(f"alkaid {_solver_version()} gave adders that do not make these weights")
    with contextlib.suppress(OSError):  # Without a cache, it is solved again.
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
            json.dump(found, file)
        Path(file.name).replace(path)
    return found


def _solver_version() -> str:
    try:
        return metadata.version("alkaid")
    except metadata.PackageNotFoundError:
        raise ToolError("constant weights need alkaid: pip install 'gateprop[constants]'") from None


def _solve(matrix: np.ndarray, inputs: Sequence[Range]) -> SharedSums:
    from alkaid.cmvm import cmvm_solve

    high = (matrix + _PART // 2) // _PART
    parts = np.vstack([matrix - high * _PART, high])
    used = np.flatnonzero(parts.any(axis=1)).tolist()
    if not used:
        return SharedSums([], [[] for _ in matrix.T])
    intervals = [(*inputs[row % len(matrix)], 1) for row in used]
    kernel = np.ascontiguousarray(parts[used], np.float32)

    # The answer is two programs, of which the second reads the outputs of the first.
    sums: list[Addends] = []
    ports: list[Addends] = [[(row % len(matrix), _PART ** (row // len(matrix)))] for row in used]
    for program in cmvm_solve(kernel, hard_dc=_EXTRA_DEPTH, qintervals=intervals):
        values: list[Addends] = []
        for op in program.ops:
            if not op.addr:
                values.append(_times(ports[op.data[0]], 2.0 ** program.inp_shifts[op.data[0]]))
                continue
            first, second = (values[address] for address in op.addr)
            sums.append(first + _times(second, (-1) ** op.opcode * 2.0 ** op.data[0]))
            values.append([(len(matrix) + len(sums) - 1, 1)])
        outputs = zip(program.out_idxs, program.out_shifts, program.out_negs, strict=True)
        ports = [
            _times(values[index], (-1) ** negated * 2.0**shift) if index >= 0 else []
            for index, shift, negated in outputs
        ]
    return SharedSums(sums, ports)


def _times(addends: Addends, factor: float) -> Addends:
    return [(node, own * factor) for node, own in addends]
