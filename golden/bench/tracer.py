"""The timing model: a script becomes the stimulus and the expected value of every clock.

Nothing here sees a simulator. The trace follows from the configuration and the script alone.
"""

import abc
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from gateprop.golden.bench.actions import (
    Action,
    Interrupt,
    Load,
    ReadBack,
    Samples,
    Settle,
    Stalls,
)
from gateprop.golden.bench.frames import Frames, frames_in_blocks, make_frames
from gateprop.golden.bench.interface import ABSENT, Interface
from gateprop.golden.bench.nets import by_column
from gateprop.golden.bench.sheet import Chunk, Scroll
from gateprop.golden.bench.streams import describe_streams, show_frames
from gateprop.golden.network.packing import word_type
from gateprop.golden.network.state import State, flatten, unflatten
from gateprop.golden.network.workspace import workspace

POWER_ON_RESET_CLOCKS = 2
_FEW_SAMPLES = 8


class Place(NamedTuple):
    """Where a value belongs. Samples, layers and neurons count from 0, or do not apply."""

    sample: int | None = None
    phase: str = "idle"
    layer: int | None = None
    neuron: int | None = None
    frac: int = 0  # Of the value.


class Batch(NamedTuple):
    """Samples that were traced together."""

    first_sample: int
    frames: Frames
    plan: Any  # What `trace_frames` returned.
    quiet: int  # The clock by which their work is done.


class Tracer(abc.ABC):
    """Follows a script from power-on. A core's own tracer fills in the abstract methods.

    Those work out when things happen, and show the probes, the saturations and the streams' ready
    outputs on the sheet that `self.scroll.reserve` gives. All other ports are shown here.
    """

    def __init__(
        self, core: Interface, state: State, stalls: Stalls | None, sample_clocks: int
    ) -> None:
        """`sample_clocks` is about what a sample takes. It only sizes the first batch."""
        self.core, self.stalls = core, stalls or Stalls.none()
        self.scroll = Scroll(core, self.stalls)
        self.samples = 0
        self.first_samples = range(0)  # The clocks from the first beat to the third result.
        self.recent: deque[Batch] = deque()  # At least those that the latest chunk shows.
        # The bit-exact model, in which a core's own tracer learns.
        self._work = workspace(core.network, flatten(state.weights, word_type(core.network)))
        self._seed, self._step = state.seed, state.step
        self._streams = describe_streams(core, self.scroll.noisy)
        self._line = np.zeros((core.network.front_end.taps - 1, core.network.signals), np.int64)
        self._moving = 1 - self.stalls.worst_share
        self._sample_clocks = sample_clocks + core.frame_beats(targets=True) / self._moving
        self._fewest_clocks = self._sample_clocks / 4  # Slow samples may follow quick ones.
        for clock in range(POWER_ON_RESET_CLOCKS):
            self._show_reset(clock)

    @property
    def state(self) -> State:
        """What the core holds once it is quiet, without the updates that still wait then."""
        weights = unflatten(self.core.network, self._work.weights.copy())
        return State(weights, self._seed, self._step)

    def hold(self, state: State) -> None:
        """Go on with `state` in the core."""
        self._work.weights[:] = flatten(state.weights, self._work.weights.dtype)
        self._seed, self._step = state.seed, state.step

    @property
    @abc.abstractmethod
    def final(self) -> int:
        """No later action can change a clock before this one."""

    @property
    @abc.abstractmethod
    def quiet(self) -> int:
        """The clock from which every net is at rest, unless more comes."""

    @abc.abstractmethod
    def wait_until(self, clock: int) -> None:
        """The core is quiet by `clock`, and the bench offers nothing before it."""

    @abc.abstractmethod
    def after_reset(self, clock: int) -> None:
        """`rst` was high just before `clock`: drop all work, and show what lingers."""

    @abc.abstractmethod
    def trace_frames(self, frames: Frames) -> Any:
        """Fill in the clocks and answers of `frames`, and learn. Returns what `place_of` needs."""

    @abc.abstractmethod
    def plan_requests(self, write: bool, offered: np.ndarray, taken: np.ndarray) -> None:
        """Land any waiting updates, and fill in the clocks of that many host requests."""

    @abc.abstractmethod
    def trace_requests(
        self, write: bool, addresses: np.ndarray, words: np.ndarray, taken: np.ndarray
    ) -> int:
        """Show planned requests on the probes. Returns the clocks from a read to its word."""

    @abc.abstractmethod
    def place_of(self, cycle: int, net: str, index: int) -> Place:
        """The work that value `index` of `net` shows in `cycle`, or else what the core is at."""

    def locate(self, cycle: int, column: int) -> Place:
        """Where the value in a column of the latest chunk belongs."""
        name, _, number = by_column(self.core.traced_nets)[column].name.rstrip("]").partition("[")
        index = int(number or 0)
        if name.startswith("host_"):
            return Place(phase="host")
        last = self.core.network.stages[-1]
        for batch in self.recent if name.startswith("result_") else ():
            frames = batch.frames
            showing = (frames.result_offered <= cycle) & (cycle <= frames.result_taken)
            for n, beat in np.argwhere(showing).tolist():
                neuron = beat * self.core.result_values + index
                frac = last.output.frac if name == "result_data" else 0
                return Place(batch.first_sample + n, "result", last.index, neuron, frac)
        return self.place_of(cycle, name, index)

    def trace(self, script: Iterable[Action]) -> Iterator[Chunk]:
        for action in script:
            match action:
                case Samples():
                    yield from self._stream(action)
                case Load(state):
                    yield from self._requests(load=state)
                case ReadBack():
                    yield from self._requests()
                case Settle():
                    yield from self._requests(first_word=len(self.core.state_addresses) - 1)
                case Interrupt():
                    yield from self._interrupt(action)
        yield from self.scroll.flush(self.quiet)

    def _stream(self, samples: Samples) -> Iterator[Chunk]:
        for frames in frames_in_blocks(self.core, samples, self._line):
            done = 0
            while done < len(frames.length):
                batch = frames.part(done, done + self._batch_size(frames.late[done]))
                began = self.final
                self._add_frames(batch)
                done += len(batch.length)
                if len(batch.length) >= _FEW_SAMPLES:
                    self._sample_clocks = max(
                        (self.final - began) / len(batch.length), self._fewest_clocks
                    )
                yield from self.scroll.flush_if_full(self.final)

    def _batch_size(self, late: int) -> int:
        """About a chunk's worth of samples, at the latest pace."""
        fitting = self.scroll.chunk_clocks / (self._sample_clocks + late)
        # Some samples are still open after a batch, and their rows must be moved: so not too few.
        return int(max(fitting, min(_FEW_SAMPLES, 2 * _FEW_SAMPLES * fitting), 1))

    def _add_frames(self, frames: Frames) -> None:
        plan = self.trace_frames(frames)
        sheet = self.scroll.reserve(self.quiet)
        show_frames(sheet, frames, self._streams)
        if not self.samples:
            shown = frames.result_taken[:3]
            self.first_samples = range(int(frames.offered[0, 0]), int(shown[-1, -1]) + 1)
        while self.recent and self.recent[0].quiet < sheet.first_clock:
            self.recent.popleft()
        self.recent.append(Batch(self.samples, frames, plan, self.quiet))
        self.samples += len(frames.length)

    def _requests(self, load: State | None = None, first_word: int = 0) -> Iterator[Chunk]:
        """Write `load`, or else read the state from its word `first_word` on."""
        addresses, write = self.core.state_addresses, load is not None
        batch = max(1, int(self.scroll.chunk_clocks * self._moving))
        for first in range(first_word, len(addresses), batch):
            part = slice(first, first + batch)
            offered, taken = np.zeros((2, len(addresses[part])), np.int64)
            self.plan_requests(write, offered, taken)
            if first == first_word:
                if load is not None:
                    self.core.check_holds(load)
                    self.hold(load)
                words = self.core.state_words(self.state)
            self._show_requests(write, addresses[part], words[part], offered, taken)
            yield from self.scroll.flush_if_full(self.final)

    def _show_requests(
        self,
        write: bool,
        addresses: np.ndarray,
        words: np.ndarray,
        offered: np.ndarray,
        taken: np.ndarray,
    ) -> None:
        read_latency = self.trace_requests(write, addresses, words, taken)
        first_clock, stimulus, expected, at, *_ = self.scroll.reserve(self.quiet)
        waits, taken = taken - offered + 1, taken - first_clock
        request = np.repeat(np.arange(len(words)), waits)
        rows = np.arange(len(request)) + (taken + 1 - np.cumsum(waits))[request]
        stimulus[rows, at.host_valid] = 1
        stimulus[rows, at.host_write] = write
        stimulus[rows, at.host_addr] = addresses[request]
        expected[taken, at.host_ready] = 1
        if write:
            stimulus[rows, at.host_wdata] = words[request]
        else:
            expected[taken + read_latency, at.host_rvalid] = 1
            expected[taken + read_latency, at.host_rdata] = words

    def _show_reset(self, clock: int) -> None:
        """A core takes nothing while `rst` is high."""
        first_clock, stimulus, expected, at, *_ = self.scroll.reserve(clock + 1)
        readies = {at.sample_ready, at.target_ready, at.host_ready} - {ABSENT}
        stimulus[clock - first_clock, at.rst] = 1
        expected[clock - first_clock, list(readies)] = 0

    def _interrupt(self, action: Interrupt) -> Iterator[Chunk]:
        begin, before = self.quiet, self.state
        self.wait_until(begin)
        self._add_frames(make_frames(self.core, action.samples[:], self._line))
        reset = begin + action.after
        self._show_reset(reset)
        self.scroll.erase_from(reset + 1)
        yield from self.scroll.flush(reset + 1)
        self.recent.clear()
        self._line[:] = 0
        self.after_reset(reset + 1)
        # A sample that only asks for an answer may still bring an earlier one's update with it.
        if np.any(action.samples.learn) or self.state.weights_sha256 != before.weights_sha256:
            yield from self._requests(load=before)
