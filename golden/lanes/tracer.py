"""The timing model: a script becomes the stimulus and the expected value of every clock.

Nothing here sees a simulator. The trace follows from the configuration and the script alone.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from gateprop.errors import InputError
from gateprop.golden.bench import signals
from gateprop.golden.bench.actions import Action, Interrupt, Load, ReadBack, Samples, Stalls
from gateprop.golden.lanes import expectation, timeline
from gateprop.golden.lanes.config import CoreConfig
from gateprop.golden.lanes.schedule import SUM_STAGE, Schedule
from gateprop.golden.lanes.timeline import Frames
from gateprop.golden.network.packing import word_type
from gateprop.golden.network.state import State, flatten, unflatten
from gateprop.golden.network.workspace import workspace

POWER_ON_RESET_CLOCKS = 2
_CHUNK_VALUES = 1 << 19  # Small enough that a chunk stays in the processor's cache.
_NOISE_CLOCKS = 4093


@dataclass(frozen=True, eq=False)
class Chunk:
    """Consecutive clocks, one a row. The arrays are reused for the next chunk."""

    first_clock: int
    stimulus: np.ndarray
    expected: np.ndarray


class Tracer:
    """Follows a script from power-on, when the core holds `state`."""

    def __init__(self, core: CoreConfig, state: State, stalls: Stalls | None = None) -> None:
        state.check_fits(core.network)
        stalls = stalls or Stalls.random(0)
        self.core = core
        self.schedule = Schedule(core)
        self.samples = 0
        self.first_samples = range(0)  # The clocks from the first beat to the third result.
        self.recent: deque[tuple[int, Frames]] = deque(maxlen=8)  # With each first sample's number.
        self._timing = timeline.timing(self.schedule, stalls)
        self._clocks = timeline.clocks_at_rest(POWER_ON_RESET_CLOCKS)
        weights = flatten(state.weights, word_type(core.network))
        self._work = workspace(core.network, weights)
        self._seed, self._step = state.seed, state.step
        rows = np.zeros(max(core.network.shape) + 1, np.int64)
        self._banks = expectation.Banks(np.array(core.bank_starts), core.skip_zeros, rows)

        self._rest = np.array([net.rest for net in signals.traced_nets(core)])
        self._chunk_clocks = max(_CHUNK_VALUES // len(self._rest), 1024)
        # A bench that stalls also drives noise wherever the core must not look.
        self._noisy = bool(stalls.source.any())
        self._idle_inputs = _noise(core) * self._noisy
        self._sheet = self._blank_sheet(0, 2 * self._chunk_clocks)
        self._filled = 0  # Rows of the sheet that are in use.
        self._reserve(POWER_ON_RESET_CLOCKS)
        self._sheet.stimulus[:POWER_ON_RESET_CLOCKS, signals.RST] = 1

    @property
    def state(self) -> State:
        """What the core holds once all that was traced so far has happened."""
        weights = unflatten(self.core.network, self._work.weights.copy())
        return State(weights, self._seed, self._step)

    def trace(self, script: Iterable[Action]) -> Iterator[Chunk]:
        for action in script:
            match action:
                case Samples():
                    yield from self._stream(action)
                case Load(state):
                    yield from self._load(state)
                case ReadBack():
                    yield from self._requests(write=False)
                case Interrupt():
                    yield from self._interrupt(action)
        yield from self._flush(self._clocks[0].quiet)

    def _stream(self, samples: Samples) -> Iterator[Chunk]:
        network = self.core.network
        beats = network.inputs + network.outputs
        worst = self.schedule.sample_clocks(learning=self.core.learning)
        worst += beats / (
            1 - max(self._timing.source_stalls.mean(), self._timing.sink_stalls.mean())
        )
        # Up to two samples are still open after a batch, and must be moved: so not too few.
        batch = int(max(self._chunk_clocks // worst, min(8, 16 * self._chunk_clocks // worst), 1))
        for first in range(0, len(samples), batch):
            self._add_frames(samples[first : first + batch])
            yield from self._flush_if_full()

    def _add_frames(self, samples: Samples) -> None:
        frames = _frames(self.core, len(self._timing.steps), samples)
        timeline.plan_frames(self._timing, frames, self._clocks)
        self._reserve(self._clocks[0].quiet)
        self._step = expectation.lay_out_frames(
            *(self._sheet, self._timing, self._banks, frames),
            *(self._work, self._seed, self._step, self._noisy),
        )
        if not self.recent:
            shown = frames.result_taken[:3]
            self.first_samples = range(int(frames.offered[0, 0]), int(shown[-1, -1]) + 1)
        self.recent.append((self.samples, frames))
        self.samples += len(samples)

    def _load(self, state: State) -> Iterator[Chunk]:
        state.check_fits(self.core.network)
        self._work.weights[:] = flatten(state.weights, self._work.weights.dtype)
        self._seed, self._step = state.seed, state.step
        yield from self._requests(write=True)

    def _requests(self, *, write: bool) -> Iterator[Chunk]:
        """Read or write the whole state."""
        addresses, words = self.core.state_addresses, self.core.state_words(self.state)
        batch = max(1, int(self._chunk_clocks * (1 - self._timing.source_stalls.mean())))
        for first in range(0, len(words), batch):
            part = slice(first, first + batch)
            self._add_requests(addresses[part], words[part], write)
            yield from self._flush_if_full()

    def _add_requests(self, addresses: np.ndarray, words: np.ndarray, write: bool) -> None:
        offered, taken = np.zeros((2, len(words)), np.int64)
        timeline.plan_requests(self._timing, write, self._clocks, offered, taken)
        self._reserve(self._clocks[0].quiet)
        first_clock, stimulus, expected = self._sheet
        offered, taken = offered - first_clock, taken - first_clock
        waits = taken - offered + 1
        request = np.repeat(np.arange(len(words)), waits)
        clocks = np.arange(len(request)) + (taken + 1 - np.cumsum(waits))[request]
        stimulus[clocks, signals.HOST_VALID] = 1
        stimulus[clocks, signals.HOST_WRITE] = write
        stimulus[clocks, signals.HOST_ADDR] = addresses[request]
        expected[taken, signals.HOST_READY] = 1

        latencies, is_weight = self.schedule.latencies, addresses < self.core.seed_address
        lane, address = np.divmod(addresses[is_weight], 1 << self.core.bank_address_bits)
        lane_columns = np.array([expectation.lane_column(n, 0) for n in range(self.core.lanes)])
        issued, weights = taken[is_weight], words[is_weight]
        if write:
            stimulus[clocks, signals.HOST_WDATA] = words[request]
            clocks, first = issued + lane + latencies.write, lane_columns[lane]
            expected[clocks, first + signals.WRITE_ENABLE] = 1
            expected[clocks, first + signals.WRITE_ADDR] = address
            expected[clocks, first + signals.WRITE_DATA] = weights
            return
        # A weight leaves through the accumulators of the lanes after its own.
        for later, column in enumerate(lane_columns + signals.ACCUMULATOR):
            expected[issued + later + latencies.accumulator, column] = weights * (lane <= later)
        expected[taken + latencies.host_read, signals.HOST_RVALID] = 1
        expected[taken + latencies.host_read, signals.HOST_RDATA] = words

    def _interrupt(self, action: Interrupt) -> Iterator[Chunk]:
        begin, before = self._clocks[0].quiet, self.state
        self._clocks = timeline.clocks_at_rest(begin)
        self._add_frames(action.samples[:])
        reset = begin + action.after
        self._reserve(reset + 1)
        self._filled = reset + 1 - self._sheet.first_clock
        self._sheet.stimulus[self._filled - 1, signals.RST] = 1
        yield from self._flush(reset + 1)
        self._clocks = timeline.clocks_at_rest(reset + 1)
        # Multipliers have no reset, so their last products still pass through the accumulators.
        self._reserve(reset + 1 + SUM_STAGE)
        accumulators = slice(
            expectation.lane_column(0, signals.ACCUMULATOR), None, signals.LANE_COLUMNS
        )
        self._sheet.expected[:SUM_STAGE, accumulators] = signals.UNSPECIFIED
        if np.any(action.samples.learn):
            yield from self._load(before)

    def _blank_sheet(self, first_clock: int, clocks: int) -> expectation.Sheet:
        stimulus = np.empty((clocks, self._idle_inputs.shape[1]), np.int64)
        return expectation.Sheet(
            first_clock, stimulus, np.empty((clocks, len(self._rest)), np.int64)
        )

    def _reserve(self, end_clock: int) -> None:
        """Extend the sheet, with a core at rest, up to `end_clock`."""
        old, filled = self._sheet, self._filled
        needed = int(end_clock) - old.first_clock
        if needed <= filled:
            return
        if needed > len(old.expected):
            self._sheet = self._blank_sheet(old.first_clock, needed + needed // 4)
            self._sheet.stimulus[:filled] = old.stimulus[:filled]
            self._sheet.expected[:filled] = old.expected[:filled]
        expectation.lay_out_rest(
            self._sheet, filled, needed, self._timing, self._idle_inputs, self._rest
        )
        self._filled = needed

    def _flush_if_full(self) -> Iterator[Chunk]:
        final = self._clocks[0].offer
        if final - self._sheet.first_clock >= self._chunk_clocks // 2:
            yield from self._flush(final)

    def _flush(self, end_clock: int) -> Iterator[Chunk]:
        """Hand over the clocks before `end_clock`, and move the rest to the top of the sheet."""
        first_clock, stimulus, expected = self._sheet
        done = int(end_clock) - first_clock
        for row in range(0, done, self._chunk_clocks):
            rows = slice(row, min(row + self._chunk_clocks, done))
            yield Chunk(first_clock + row, stimulus[rows], expected[rows])
        for table in (stimulus, expected):
            table[: self._filled - done] = table[done : self._filled]
        self._filled -= done
        self._sheet = expectation.Sheet(int(end_clock), stimulus, expected)


def _noise(core: CoreConfig) -> np.ndarray:
    """Random payloads for clocks on which nothing is valid."""
    highs = [1 << port.width for port in signals.input_ports(core)]
    noise = np.random.default_rng(0).integers(highs, size=(_NOISE_CLOCKS, len(highs)))
    noise[:, [signals.RST, signals.SAMPLE_VALID, signals.HOST_VALID]] = 0
    return noise


def _frames(core: CoreConfig, steps: int, samples: Samples) -> Frames:
    """`samples`, which slicing has given an entry for each sample, ready to be planned."""
    network, count = core.network, len(samples)
    learn = np.array(samples.learn, bool)
    if learn.any() and (samples.targets is None or not core.learning):
        raise InputError("learning needs targets, and a core that was built to learn")
    beats = np.zeros((count, network.inputs + network.outputs), word_type(network))
    beats[:, : network.inputs] = samples.inputs[samples.order]
    if samples.targets is not None:
        beats[:, network.inputs :] = samples.targets[samples.order]
    proper_length = network.inputs + network.outputs * learn
    length = np.maximum(proper_length + samples.length_error, 1)
    malformed = length != proper_length
    inputs = beats[:, : network.inputs] * (np.arange(network.inputs) < length[:, None])
    kept = (inputs != 0).sum(axis=1) if core.skip_zeros else np.minimum(length, network.inputs)

    def clocks(*shape: int) -> np.ndarray:
        return np.zeros((count, *shape), np.int64)

    return Frames(
        beats=beats,
        inputs=inputs,
        length=length,
        learn=learn,
        rate=np.array(samples.rate, np.int64),
        malformed=malformed,
        learning=learn & ~malformed,
        first_rows=1 + kept,
        offered=clocks(length.max()),
        taken=clocks(length.max()),
        ready_again=clocks(),
        step_starts=clocks(steps),
        result_offered=clocks(network.outputs),
        result_taken=clocks(network.outputs),
    )
