"""Runs a script on a simulator, and compares every traced net with the golden trace."""

import itertools
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from gateprop.golden.bench.actions import Action, Load, ReadBack, Samples, Settle, Stalls
from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.bench.nets import UNKNOWN, UNSPECIFIED, column_masks
from gateprop.golden.jit import kernel
from gateprop.golden.network.state import State
from gateprop.sim.drivers.driver import Driver
from gateprop.sim.lockstep.mismatch import Mismatch, describe
from gateprop.sim.lockstep.tally import Pace, Tally
from gateprop.sim.lockstep.waveform import Recorder, Waveform


@dataclass(frozen=True, kw_only=True)
class LockstepResult:
    """All but `expected_state` is as the simulated hardware showed it."""

    samples: int
    cycles: int
    seconds: float
    mismatches: tuple[Mismatch, ...]  # All of the first cycle that differs. The run ends there.
    state: State | None  # As read back at the end.
    expected_state: State
    saturations: int
    training: Pace
    inference: Pace
    waveform: Waveform | None

    @property
    def passed(self) -> bool:
        return not self.mismatches

    @property
    def train_cycles(self) -> float | None:
        return self.training.mean

    @property
    def infer_cycles(self) -> float | None:
        return self.inference.mean


def lockstep(
    driver: Driver,
    core: Architecture,
    state: State,
    script: Iterable[Action],
    *,
    stalls: Stalls | None = None,
    window: range | None = None,
    progress: Callable[[int], None] | None = None,
) -> LockstepResult:
    """Start from `state`, follow `script`, and read the state back.

    The waveform holds the cycles in `window`; without one, those around a mismatch or else those
    of the first samples. `progress` is told how many samples are done.
    """
    began = time.perf_counter()
    tracer, tally = core.tracer(state, stalls), Tally(core)
    recorder = Recorder(core.input_ports, driver.nets, window)
    masks = np.array(column_masks(driver.nets))
    actions = itertools.chain([] if driver.preloaded else [Load(state)], script, [ReadBack()])
    mismatches: tuple[Mismatch, ...] = ()
    cycles = 0
    for chunk in tracer.trace(actions):
        if mismatches and not recorder.wants(chunk.first_clock):
            break
        if tracer.samples:
            recorder.default_to(tracer.first_samples)
        observed = driver.run(chunk.stimulus)
        if not mismatches:
            # The design is unknown until the reset's first edge.
            first_row = int(chunk.first_clock == 0)
            row = _first_difference(chunk.expected, observed, masks, first_row)
            tally.add(chunk.stimulus[first_row:row], observed[first_row:row])
            cycles = chunk.first_clock + min(row + 1, len(observed))
            if row < len(observed):
                values = zip(chunk.expected[row].tolist(), observed[row].tolist(), strict=False)
                mismatches = tuple(
                    describe(tracer, cycles - 1, column, expected, seen)
                    for column, (expected, seen) in enumerate(values)
                    if _differ(expected, seen, masks[column])
                )
                if window is None:
                    recorder.centre_on(cycles - 1)
        recorder.add(chunk, observed)
        if progress:
            progress(tally.samples)
    return LockstepResult(
        samples=tally.samples,
        cycles=cycles,
        seconds=time.perf_counter() - began,
        mismatches=mismatches,
        state=None if mismatches else tally.state,
        expected_state=tracer.state,
        saturations=tally.saturations,
        training=tally.training,
        inference=tally.inference,
        waveform=recorder.waveform(),
    )


def compile_kernels(core: Architecture, state: State) -> None:
    """Trace one sample against itself, which compiles all that lockstep needs."""
    sample = Samples(np.zeros((1, core.network.signals), np.int64))
    for chunk in core.tracer(state).trace([sample, Settle()]):
        _first_difference(chunk.expected, chunk.expected, chunk.expected[0], len(chunk.expected))
        Tally(core).add(chunk.stimulus[:0], chunk.expected[:0])


@kernel
def _differ(expected: int, observed: int, mask: int) -> bool:
    """An X is wrong even where any value would do."""
    wrong = (expected != UNSPECIFIED) & (expected & mask != observed)
    return wrong | (observed == UNKNOWN)


@kernel
def _first_difference(
    expected: np.ndarray, observed: np.ndarray, masks: np.ndarray, row: int
) -> int:
    """The first row from `row` on that differs, or the number of rows."""
    while row < len(observed):
        wanted, seen = expected[row], observed[row]
        differences = 0
        for column in range(len(masks)):
            differences += _differ(wanted[column], seen[column], masks[column])
        if differences:
            break
        row += 1
    return row
