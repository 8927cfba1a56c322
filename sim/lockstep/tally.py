"""What the simulated hardware showed: cycles per sample, saturations, the state read back."""

from typing import NamedTuple

import numpy as np

from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.bench.interface import Columns
from gateprop.golden.jit import kernel
from gateprop.golden.network.state import State

_FIELDS = (
    *("clock", "saturations", "words_read"),
    *("frames", "answered", "mid_frame", "results", "last_result_clock"),
    "last_learned",  # Whether the last result was of a sample sent with `learn`.
    "steady",  # Nothing but samples has come since the last result.
    *("infer_clocks", "infer_samples", "train_clocks", "train_samples"),
)
_COUNTS = np.dtype((np.record, [(name, np.int64) for name in _FIELDS]))


class Pace(NamedTuple):
    """Clocks from one result's end to the next, summed over samples of one kind in a row."""

    clocks: int
    samples: int

    @property
    def mean(self) -> float | None:
        return self.clocks / self.samples if self.samples else None

    def plus(self, other: "Pace") -> "Pace":
        return Pace(self.clocks + other.clocks, self.samples + other.samples)


class Tally:
    def __init__(self, core: Architecture) -> None:
        self._core = core
        self._counts = np.zeros(1, _COUNTS)
        self._words = np.zeros(len(core.state_addresses), np.int64)  # A ring of the last read.
        self._learn = np.zeros(0, bool)  # Of each frame that waits for its result.

    def add(self, stimulus: np.ndarray, observed: np.ndarray) -> None:
        count, room = self._counts[0], np.empty(len(stimulus), bool)
        self._learn = np.concatenate([self._learn[count.answered : count.frames], room])
        count.frames, count.answered = count.frames - count.answered, 0
        _count(stimulus, observed, self._core.columns, self._counts, self._learn, self._words)

    @property
    def samples(self) -> int:
        """Samples whose result came out."""
        return int(self._counts[0].results)

    @property
    def saturations(self) -> int:
        return int(self._counts[0].saturations)

    @property
    def state(self) -> State | None:
        """What the latest reads found, if they were a read-back."""
        words_read = self._counts[0].words_read
        if words_read < len(self._words):
            return None
        return self._core.state_from_words(np.roll(self._words, -words_read))

    @property
    def training(self) -> Pace:
        return Pace(int(self._counts[0].train_clocks), int(self._counts[0].train_samples))

    @property
    def inference(self) -> Pace:
        return Pace(int(self._counts[0].infer_clocks), int(self._counts[0].infer_samples))


@kernel
def _count(
    stimulus: np.ndarray,
    observed: np.ndarray,
    at: Columns,
    counts: np.ndarray,
    learn: np.ndarray,
    words: np.ndarray,
) -> None:
    count = counts[0]
    for row in range(len(observed)):
        inputs, outputs = stimulus[row], observed[row]
        count.clock += 1
        count.saturations += outputs[at.saturations]
        if outputs[at.host_rvalid]:
            words[count.words_read % len(words)] = outputs[at.host_rdata]
            count.words_read += 1
        if inputs[at.sample_valid] and outputs[at.sample_ready]:
            if not count.mid_frame:
                learn[count.frames] = inputs[at.learn]
                count.frames += 1
            count.mid_frame = not inputs[at.sample_last]
        taken = outputs[at.result_valid] and inputs[at.result_ready]
        if taken and outputs[at.result_last]:
            count.results += 1
            learned = learn[count.answered]
            count.answered += 1
            if count.steady and learned and count.last_learned:
                count.train_clocks += count.clock - count.last_result_clock
                count.train_samples += 1
            elif count.steady and not learned and not count.last_learned:
                count.infer_clocks += count.clock - count.last_result_clock
                count.infer_samples += 1
            count.last_result_clock, count.last_learned, count.steady = count.clock, learned, 1
        if inputs[at.host_valid] or inputs[at.rst]:
            count.steady = 0
        if inputs[at.rst]:
            count.frames, count.mid_frame = count.answered, 0
