"""A recording in time order, as windows and their targets, a few rows at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from gateprop.data import recordings
from gateprop.data.blocks import read_blocks
from gateprop.data.columns import Signal
from gateprop.data.encoder import encode_inputs
from gateprop.data.encoding import Encoding
from gateprop.data.examples import Examples
from gateprop.data.matching import Places, hints_for, match_columns
from gateprop.data.percentages import as_trained
from gateprop.data.sources import Source
from gateprop.data.table import Table, is_missing
from gateprop.data.targets import class_codes, encode_targets, screened, wild_rows
from gateprop.golden.network.front_end import windows

_OPENING_ROWS = 1000
_MOST_NOTES = 8  # A long recording could have one for every block.


@dataclass(frozen=True, eq=False)
class Excerpt:
    """Row n has the window that ends at row n of the recording."""

    first_row: int
    rows: Examples
    whole: np.ndarray  # Per row: no part of its window lies before the recording.
    known: np.ndarray  # Per row: its window is whole, and the recording has its targets.

    def __len__(self) -> int:
        return len(self.rows)


class Recording:
    """With `need_targets` false, the source may lack the target columns."""

    def __init__(
        self,
        source: Source,
        encoding: Encoding,
        *,
        need_targets: bool,
        drop: Any = (),
        header: bool | None = None,
        decimal: str | None = None,
    ) -> None:
        self.notes: dict[str, None] = {}
        self._encoding, self._signal = encoding, encoding.signal or Signal()
        self._need_targets, self._drop = need_targets or encoding.targets_are_inputs, drop
        hints = hints_for(encoding, drop, header=header, decimal=decimal)
        tables = read_blocks(source, hints)
        first = next(tables)
        if len(first) < encoding.taps:
            raise recordings.too_short(first.origin, len(first), encoding.taps)
        self.name = first.origin
        self.has_targets = self._need_targets or bool(self._places(first).targets)
        inputs, targets = self._encoded(first)
        # The first whole windows, which show how large the inputs are.
        self.opening = windows(inputs[: _OPENING_ROWS + encoding.taps], encoding.taps)
        self.opening = np.array(self.opening[encoding.taps - 1 :])
        # A signal's first value is the next value of no window.
        self._blocks = chain(
            [(inputs, targets[self._signal.own_past :])], map(self._encoded, tables)
        )

    def excerpts(self, most_rows: int) -> Iterator[Excerpt]:
        """It can be gone through once."""
        earlier, done = self._signal.taps - 1, 0
        samples = np.zeros((earlier, self._encoding.inputs), np.float32)
        # Targets wait here for their windows. NaN stands for one that is not known.
        targets = self._unknown(max(self._signal.lag, 0))
        for inputs, given in self._blocks:
            samples, targets = np.concatenate([samples, inputs]), np.concatenate([targets, given])
            count = min(len(samples) - earlier, len(targets))
            yield from self._cut(done, samples[: earlier + count], targets[:count], most_rows)
            samples, targets, done = samples[count:], targets[count:], done + count
        yield from self._cut(done, samples, self._unknown(len(samples) - earlier), most_rows)

    def _cut(
        self, first_row: int, samples: np.ndarray, targets: np.ndarray, most_rows: int
    ) -> Iterator[Excerpt]:
        encoding, earlier = self._encoding, self._signal.taps - 1
        every_window = windows(samples[earlier:], earlier + 1, samples[:earlier])
        for at in range(0, len(every_window), most_rows):
            inputs = np.array(every_window[at : at + most_rows])
            given = targets[at : at + most_rows]
            whole = np.arange(len(inputs)) + first_row + at >= earlier
            known, given = whole & ~np.isnan(given).any(axis=1), np.nan_to_num(given)
            if encoding.task == "reconstruct":
                rows = Examples(inputs, inputs)
            elif encoding.task == "classify" and encoding.outputs > 1:
                rows = Examples(inputs, given[:, 0].astype(np.int32), encoding.outputs)
            else:
                rows = Examples(inputs, given)
            yield Excerpt(first_row + at, rows, whole, known)

    def _unknown(self, rows: int) -> np.ndarray:
        return np.full((rows, len(self._encoding.target_columns)), np.nan, np.float32)

    def _encoded(self, table: Table) -> tuple[np.ndarray, np.ndarray]:
        encoding, places = self._encoding, self._places(table)
        table = as_trained(table, places, encoding)
        recordings.check_signals(table, places.inputs, self._signal)
        encoded = encode_inputs(table, places.inputs, encoding)
        targets, wild_notes = self._unknown(len(table)), list[str]()
        if places.targets:
            missing, wild_notes = wild_rows(table, screened(places.targets, encoding))
            for place in places.targets:
                missing |= is_missing(table[place])
            rows = np.flatnonzero(~missing)
            codes = class_codes(table, places.targets, encoding.target_columns)
            if len(rows):
                found = encode_targets(table, places.targets, encoding, codes, rows)
                targets[rows] = found.reshape(len(rows), -1)
        self._note([*table.notes, *encoded.notes, *encoded.unseen, *wild_notes])
        return encoded.inputs, targets

    def _places(self, table: Table) -> Places:
        encoding, dropped = self._encoding, table.find(self._drop)
        named = encoding.named and table.header and None not in table.named(encoding.target_names)
        places = match_columns(
            table, encoding, need_targets=self._need_targets or bool(named), dropped=dropped
        )
        return replace(places, targets=[at for at in places.targets if at not in dropped])

    def _note(self, notes: Sequence[str]) -> None:
        for note in notes:
            if len(self.notes) < _MOST_NOTES:
                self.notes[note] = None
