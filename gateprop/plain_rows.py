"""A compiled way to scale the commonest rows: numbers in memory, in the model's own columns.

It gives the same inputs as `gateprop.data`, and points out the rows that it must leave to that:
those with a missing or an unusual cell.
"""

from typing import Any

import numpy as np

from gateprop.data import Encoding, wild
from gateprop.data.columns import NumberColumn, UnusedColumn
from gateprop.data.limits import MAX_MAGNITUDE
from gateprop.golden.jit import kernel


class PlainRows:
    def __init__(self, encoding: Encoding) -> None:
        self._encoding, rules = encoding, encoding.cell_rules
        columns = encoding.input_columns
        self._names = [column.name for column in columns]
        self._is_plain = not any(isinstance(c, UnusedColumn) for c in encoding.columns) and all(
            isinstance(c, NumberColumn) and not (c.marks_gaps or c.percent) for c in columns
        )
        # Within these ends no input overflows, whatever the trained range is.
        reach = np.minimum(1e30 / np.maximum(np.abs(encoding.scale), 1e-60), MAX_MAGNITUDE / 2)
        lowest = np.max([rules["wild_below"], encoding.offset - reach], axis=0)
        highest = np.min([rules["wild_above"], encoding.offset + reach], axis=0)
        span = rules["high"] - rules["low"]
        self._ends = {
            strays: (np.fmax(rules["low"] - slack, lowest), np.fmin(rules["high"] + slack, highest))
            for strays, slack in ((False, 0), (True, np.where(span > 0, wild.REACH * span, np.inf)))
        }

    def matrix(self, data: Any) -> np.ndarray | None:
        """`data` as an array, if it is nothing but a number for each input of some rows."""
        if not self._is_plain:
            return None
        if hasattr(data, "to_numpy") and list(getattr(data, "columns", ())) == self._names:
            data = data.to_numpy()
        if type(data) is not np.ndarray or data.dtype.kind not in "biuf":
            return None
        return data if data.shape[1:] == (len(self._names),) and len(data) else None

    def scaled(self, matrix: np.ndarray, *, strays: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The inputs, and which rows are unusual. Those are left as zeros.

        With `strays`, a value a little outside the trained range is not unusual.
        """
        exact = np.float32 if np.can_cast(matrix.dtype, np.float32) else np.float64
        inputs, unusual = np.empty(matrix.shape, np.float32), np.empty(len(matrix), np.bool_)
        offset, scale, (low, high) = self._encoding.offset, self._encoding.scale, self._ends[strays]
        _scale(np.ascontiguousarray(matrix, exact), offset, scale, low, high, inputs, unusual)
        return inputs, unusual


@kernel
def _scale(
    cells: np.ndarray,
    offset: np.ndarray,
    scale: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    inputs: np.ndarray,
    unusual: np.ndarray,
) -> None:
    for n in range(len(cells)):
        row, scaled, usual = cells[n], inputs[n], 0
        for i in range(len(row)):
            value = np.float64(row[i])
            scaled[i] = (value - offset[i]) * scale[i]
            usual += (low[i] <= value) & (value <= high[i])
        unusual[n] = usual < len(row)
        for i in range(len(row) * unusual[n]):
            scaled[i] = 0
