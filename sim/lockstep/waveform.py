"""Keeps a window of clocks, and writes it as a VCD file that holds hardware and model both."""

import io
from dataclasses import dataclass, replace

import numpy as np
from vcd import VCDWriter

from gateprop.errors import InputError
from gateprop.golden.bench.nets import UNKNOWN, UNSPECIFIED, Net, by_column
from gateprop.golden.bench.sheet import Chunk

AROUND_MISMATCH = 200  # Clocks kept on either side.
MAX_WINDOW_VALUES = 20_000_000
_PERIOD_NS = 10


@dataclass(frozen=True, eq=False)
class Waveform:
    """One row a clock. `inputs` and `nets` have an entry for each column."""

    first_clock: int
    inputs: tuple[Net, ...]
    nets: tuple[Net, ...]
    stimulus: np.ndarray
    expected: np.ndarray
    observed: np.ndarray

    @property
    def clocks(self) -> range:
        return range(self.first_clock, self.first_clock + len(self.stimulus))

    def __getitem__(self, name: str) -> np.ndarray:
        """The values of an input or an observed net."""
        for nets, table in ((self.inputs, self.stimulus), (self.nets, self.observed)):
            for net, bits in zip(nets, table.T, strict=True):
                if net.name == name:
                    spare = 64 - net.width
                    return bits << spare >> spare if net.signed else bits & ((1 << net.width) - 1)
        raise KeyError(name)

    def to_vcd(self) -> str:
        """Cycle n is sampled by the rising edge at 10 * n + 5 ns."""
        text = io.StringIO()
        scopes = (
            ("inputs", self.inputs, self.stimulus, None),
            ("hardware", self.nets, self.observed, UNKNOWN),
            ("golden", self.nets, self.expected, UNSPECIFIED),
        )
        start = self.first_clock * _PERIOD_NS
        with VCDWriter(text, timescale="1 ns", date="", init_timestamp=start) as vcd:
            clock = vcd.register_var("inputs", "clk", "wire", size=1, init=0)
            cycle = vcd.register_var("inputs", "cycle", "integer")
            columns = [
                (vcd.register_var(scope, net.name, "wire", size=net.width), net, unknown)
                for scope, nets, _, unknown in scopes
                for net in nets
            ]
            table = np.hstack([values for _, _, values, _ in scopes])
            for row, number in enumerate(self.clocks):
                time = number * _PERIOD_NS
                vcd.change(clock, time, 0)
                vcd.change(cycle, time, number)
                for index in np.flatnonzero((table[row] != table[row - 1]) | (row == 0)):
                    (variable, net, unknown), value = columns[index], int(table[row, index])
                    vcd.change(
                        variable, time, "x" if value == unknown else value % (1 << net.width)
                    )
                vcd.change(clock, time + _PERIOD_NS // 2, 1)
        return text.getvalue()


def joined(earlier: Waveform | None, later: Waveform) -> Waveform:
    """Both as one, if `later` starts where `earlier` ends. Otherwise only `later`."""
    if earlier is None or earlier.clocks.stop != later.first_clock:
        return later
    return replace(
        earlier,
        stimulus=np.vstack([earlier.stimulus, later.stimulus]),
        expected=np.vstack([earlier.expected, later.expected]),
        observed=np.vstack([earlier.observed, later.observed]),
    )


class Recorder:
    """Keeps the clocks in `window`, and always enough to look back from a mismatch."""

    def __init__(
        self, inputs: tuple[Net, ...], nets: tuple[Net, ...], window: range | None
    ) -> None:
        inputs, nets = by_column(inputs), by_column(nets)
        if window is not None and len(window) > (limit := MAX_WINDOW_VALUES // len(nets)):
            raise InputError(f"a waveform of this core holds at most {limit:,} cycles")
        self._inputs, self._nets, self._window = inputs, nets, window
        self._kept: list[tuple[int, np.ndarray]] = []
        self._recent: list[tuple[int, np.ndarray]] = []

    def add(self, chunk: Chunk, observed: np.ndarray) -> None:
        def part(clocks: range) -> list[tuple[int, np.ndarray]]:
            first = max(clocks.start, chunk.first_clock)
            rows = slice(first - chunk.first_clock, max(clocks.stop - chunk.first_clock, 0))
            tables = (chunk.stimulus[rows], chunk.expected[rows, : len(self._nets)], observed[rows])
            return [(first, np.hstack(tables))] if len(tables[0]) else []

        end = chunk.first_clock + len(observed)
        self._recent = part(range(end - AROUND_MISMATCH, end))
        if self._window is not None:
            self._kept += part(self._window)

    def default_to(self, window: range) -> None:
        if self._window is None:
            self._window = window[: MAX_WINDOW_VALUES // len(self._nets) // 8]

    def centre_on(self, cycle: int) -> None:
        """Move the window. Call this before adding the chunk that holds `cycle`."""
        self._window = range(cycle - AROUND_MISMATCH, cycle + AROUND_MISMATCH + 1)
        start = self._window.start
        self._kept = [(max(at, start), rows[max(start - at, 0) :]) for at, rows in self._recent]
        self._kept = [(at, rows) for at, rows in self._kept if len(rows)]

    def wants(self, clock: int) -> bool:
        return self._window is not None and clock < self._window.stop

    def waveform(self) -> Waveform | None:
        if not self._kept:
            return None
        table = np.vstack([rows for _, rows in self._kept])
        parts = np.split(table, [len(self._inputs), len(self._inputs) + len(self._nets)], axis=1)
        return Waveform(self._kept[0][0], self._inputs, self._nets, *parts)
