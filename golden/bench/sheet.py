"""The stretch of a trace that is being filled in, and is handed over in chunks."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gateprop.golden.bench.actions import Stalls
from gateprop.golden.bench.interface import Columns, Interface
from gateprop.golden.bench.nets import by_column, column_masks
from gateprop.golden.jit import kernel

_CHUNK_VALUES = 1 << 19  # Small enough that a chunk stays in the processor's cache.
_NOISE_CLOCKS = 4093


class Sheet(NamedTuple):
    """A row for each clock from `first_clock` on. Untouched rows show a core at rest."""

    first_clock: int
    stimulus: np.ndarray
    expected: np.ndarray
    at: Columns
    probes: np.ndarray  # The columns of `expected` that hold them.
    saturations: np.ndarray  # Likewise.


@dataclass(frozen=True, eq=False)
class Chunk:
    """Consecutive clocks, one a row. The arrays are reused for the next chunk."""

    first_clock: int
    stimulus: np.ndarray
    expected: np.ndarray


class Scroll:
    """Moves a `sheet` along the clocks, so that memory does not grow with the run."""

    def __init__(self, core: Interface, stalls: Stalls) -> None:
        self._at, self._sink_stalls = core.columns, stalls.sink
        self._rest = np.array([net.rest for net in by_column(core.traced_nets)])
        self.chunk_clocks = max(_CHUNK_VALUES // len(self._rest), 1024)
        # A bench that stalls also drives noise wherever the core must not look.
        self.noisy = bool(stalls.source.any())
        self._idle_inputs = _noise(core) * self.noisy
        self.sheet = self._blank(0, 2 * self.chunk_clocks)
        self._filled = 0  # Rows of the sheet that are in use.

    def reserve(self, end_clock: int) -> Sheet:
        """The sheet, extended with a core at rest up to `end_clock`."""
        old, filled = self.sheet, self._filled
        needed = int(end_clock) - old.first_clock
        if needed > len(old.expected):
            self.sheet = self._blank(old.first_clock, needed + needed // 4)
            self.sheet.stimulus[:filled] = old.stimulus[:filled]
            self.sheet.expected[:filled] = old.expected[:filled]
        if needed > filled:
            _show_rest(self.sheet, filled, needed, self._sink_stalls, self._idle_inputs, self._rest)
            self._filled = needed
        return self.sheet

    def erase_from(self, clock: int) -> None:
        self._filled = min(self._filled, clock - self.sheet.first_clock)

    def flush(self, end_clock: int) -> Iterator[Chunk]:
        """Hand over the clocks before `end_clock`, and move the rest to the top of the sheet."""
        sheet = self.reserve(end_clock)
        done = int(end_clock) - sheet.first_clock
        for row in range(0, done, self.chunk_clocks):
            rows = slice(row, min(row + self.chunk_clocks, done))
            yield Chunk(sheet.first_clock + row, sheet.stimulus[rows], sheet.expected[rows])
        for table in (sheet.stimulus, sheet.expected):
            table[: self._filled - done] = table[done : self._filled]
        self._filled -= done
        self.sheet = sheet._replace(first_clock=int(end_clock))

    def flush_if_full(self, end_clock: int) -> Iterator[Chunk]:
        if end_clock - self.sheet.first_clock >= self.chunk_clocks // 2:
            yield from self.flush(end_clock)

    def _blank(self, first_clock: int, clocks: int) -> Sheet:
        at, stimulus = self._at, np.empty((clocks, self._idle_inputs.shape[1]), np.int64)
        expected = np.empty((clocks, len(self._rest)), np.int64)
        views = expected[:, at.probes :], expected[:, at.saturations]
        return Sheet(first_clock, stimulus, expected, at, *views)


def _noise(core: Interface) -> np.ndarray:
    """Random payloads for clocks on which nothing is valid."""
    inputs = by_column(core.input_ports)
    noise = np.random.default_rng(0).integers(
        column_masks(inputs), size=(_NOISE_CLOCKS, len(inputs)), endpoint=True
    )
    noise[:, [net.name == "rst" or net.name.endswith("_valid") for net in inputs]] = 0
    return noise


@kernel
def _show_rest(
    sheet: Sheet,
    first: int,
    end: int,
    sink_stalls: np.ndarray,
    idle_inputs: np.ndarray,
    rest: np.ndarray,
) -> None:
    """Show an idle core and bench on rows `first` up to `end`."""
    for row in range(first, end):
        clock = sheet.first_clock + row
        stimulus, expected = sheet.stimulus[row], sheet.expected[row]
        inputs = idle_inputs[clock % len(idle_inputs)]
        for column in range(len(inputs)):
            stimulus[column] = inputs[column]
        stimulus[sheet.at.result_ready] = not sink_stalls[clock % len(sink_stalls)]
        for column in range(len(rest)):
            expected[column] = rest[column]


@kernel
def first_unstalled(stalls: np.ndarray, clock: int) -> int:
    """The first clock from `clock` on at which a pattern of `Stalls` lets a stream move."""
    while stalls[clock % len(stalls)]:
        clock += 1
    return clock
