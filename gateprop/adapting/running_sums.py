"""Sums over stretches of a recording, in a fixed amount of memory however long it gets."""

from itertools import pairwise

import numpy as np

_MOST_BINS = 512


class RunningSums:
    """Rows fall into bins of equal length. When the bins run out, neighbours merge."""

    def __init__(self) -> None:
        self.rows, self.bin_rows = 0, 1
        self._sums: dict[str, np.ndarray] = {}

    def add(self, rows: int, values: dict[str, np.ndarray]) -> None:
        """Each of `values` has an entry for each of the next `rows` rows."""
        while self.rows + rows > _MOST_BINS * self.bin_rows:
            for sums in self._sums.values():
                sums[:] = np.pad(sums.reshape(-1, 2).sum(axis=1), (0, _MOST_BINS // 2))
            self.bin_rows *= 2
        first = self.rows // self.bin_rows
        starts = np.maximum(np.arange(first * self.bin_rows - self.rows, rows, self.bin_rows), 0)
        for name, each in values.items():
            sums = self._sums.setdefault(name, np.zeros(_MOST_BINS))
            sums[first : first + len(starts)] += np.add.reduceat(each, starts, dtype=np.float64)
        self.rows += rows

    def __contains__(self, name: str) -> bool:
        return name in self._sums

    def parts(self, count: int) -> list[range]:
        """The rows cut into at most `count` parts of about equal length, on the bins' edges."""
        bins = -(-self.rows // self.bin_rows)
        edges = np.unique(np.linspace(0, bins, count + 1).round().astype(int)) * self.bin_rows
        return [range(a, min(b, self.rows)) for a, b in pairwise(edges.tolist())]

    def total(self, name: str, part: range) -> float:
        bins = slice(part.start // self.bin_rows, -(-part.stop // self.bin_rows))
        return float(self._sums[name][bins].sum())
