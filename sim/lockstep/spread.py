"""Lockstep over many stretches at once, with a result as if they had run one after another."""

import contextlib
import itertools
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import joblib
import numpy as np

from gateprop.golden.bench.actions import Action, Load, Stalls
from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.bench.stretches import Stretch, split
from gateprop.golden.network.state import State
from gateprop.sim.drivers.driver import Driver, Opener
from gateprop.sim.lockstep.compare import LockstepResult, compile_kernels, lockstep
from gateprop.sim.lockstep.waveform import joined


def spread_lockstep(
    opener: Opener,
    core: Architecture,
    state: State,
    script: Iterable[Action],
    *,
    stretch_samples: int,
    parallel: joblib.Parallel,
    stalls: Stalls | None = None,
    window: range | None = None,
    progress: Callable[[int], None] = lambda done: None,
) -> LockstepResult:
    """`lockstep`, in stretches that `parallel` runs. It must return its results as a generator.

    Each stretch has a simulation of its own, and ends in a read-back that must equal the next
    one's start. Cycles and samples count on from one stretch to the next.
    """
    bench, whole = _Bench(opener, core, stalls), _Whole(core)
    stretches = split(core, state, script, stretch_samples)
    first = next(stretches)

    def in_turn(stretch: Stretch, driver: Driver | None = None) -> tuple[State, LockstepResult]:
        own = window and range(window.start - whole.cycles, window.stop - whole.cycles)
        return bench.run(stretch, own, lambda done: progress(whole.samples + done), driver)

    compile_kernels(core, state)  # Neither this nor a build counts in the seconds.
    driver, began = opener(), time.perf_counter()
    later = itertools.takewhile(lambda _: whole.passed, stretches)
    # Which stretch holds a window is known only once those before it have counted their cycles.
    if first.is_last or window is not None:
        results = itertools.chain([in_turn(first, driver)], map(in_turn, later))
    else:
        driver.close()
        results = parallel(map(joblib.delayed(bench.run), itertools.chain([first], later)))
    for start, result in results:
        if whole.passed:
            whole.add(start, result)
            progress(whole.samples)
    return replace(whole.result, seconds=time.perf_counter() - began)


@dataclass(frozen=True, eq=False)
class _Bench:
    opener: Opener
    core: Architecture
    stalls: Stalls | None

    def run(
        self,
        stretch: Stretch,
        window: range | None = None,
        progress: Callable[[int], None] | None = None,
        opened: Driver | None = None,
    ) -> tuple[State, LockstepResult]:
        """The stretch's first state, and its result without the samples that refill the line."""
        core, state, refill = self.core, stretch.state, stretch.refill
        with contextlib.closing(opened or self.opener()) as driver:
            load = [Load(state)] if driver.preloaded and not stretch.is_first else []
            script = [*load, refill, *stretch.actions]
            result = lockstep(
                driver, core, state, script, stalls=self.stalls, window=window, progress=progress
            )
        if result.passed and window is None and not stretch.is_first:
            result = replace(result, waveform=None)
        if not len(refill):
            return state, result
        at, chunks = core.columns.saturations, core.tracer(state).trace([refill])
        repeated = sum(int(chunk.expected[:, at].sum()) for chunk in chunks)
        return state, replace(
            result,
            samples=max(result.samples - len(refill), 0),
            saturations=max(result.saturations - repeated, 0),
            mismatches=tuple(each.moved(0, -len(refill)) for each in result.mismatches),
        )


class _Whole:
    """The results of the stretches so far, as one."""

    result: LockstepResult

    def __init__(self, core: Architecture) -> None:
        self._core = core
        self.passed, self.cycles, self.samples = True, 0, 0

    def add(self, start: State, part: LockstepResult) -> None:
        self.result = self._followed_by(start, part) if self.cycles else part
        self.passed, self.cycles, self.samples = (
            part.passed,
            self.result.cycles,
            self.result.samples,
        )

    def _followed_by(self, start: State, part: LockstepResult) -> LockstepResult:
        before, words = self.result, self._core.state_words
        if before.state is None or not np.array_equal(words(before.state), words(start)):
            raise AssertionError("a stretch did not end in the state that the next one starts from")
        waveform = before.waveform
        if part.waveform is not None:
            later = replace(part.waveform, first_clock=before.cycles + part.waveform.first_clock)
            waveform = joined(waveform, later)
        return replace(
            part,
            samples=before.samples + part.samples,
            cycles=before.cycles + part.cycles,
            mismatches=tuple(m.moved(before.cycles, before.samples) for m in part.mismatches),
            saturations=before.saturations + part.saturations,
            training=before.training.plus(part.training),
            inference=before.inference.plus(part.inference),
            waveform=waveform,
        )
