"""What the simulated hardware showed: cycles per sample, saturations, the state read back."""

import numpy as np

from gateprop.golden.bench import signals
from gateprop.golden.jit import kernel
from gateprop.golden.lanes.config import CoreConfig
from gateprop.golden.network.state import State

_FIELDS = (
    *("clock", "saturations", "words_read"),
    *("frames", "mid_frame", "results", "last_result_clock"),
    "learn_flags",  # One bit for each of the latest frames; the newest is bit 0.
    "steady",  # Nothing but samples has come since the last result.
    *("infer_clocks", "infer_samples", "train_clocks", "train_samples"),
)
_COUNTS = np.dtype((np.record, [(name, np.int64) for name in _FIELDS]))


class Tally:
    def __init__(self, core: CoreConfig) -> None:
        self._core = core
        self._counts = np.zeros(1, _COUNTS)
        self._words = np.zeros(len(core.state_addresses), np.int64)

    def add(self, stimulus: np.ndarray, observed: np.ndarray) -> None:
        _count(stimulus, observed, self._counts, self._words)

    @property
    def samples(self) -> int:
        """Samples whose result came out."""
        return int(self._counts[0].results)

    @property
    def saturations(self) -> int:
        return int(self._counts[0].saturations)

    @property
    def state(self) -> State | None:
        """What the latest whole read-back found."""
        words_read = self._counts[0].words_read
        whole = words_read and words_read % len(self._words) == 0
        return self._core.state_from_words(self._words) if whole else None

    def cycles_per_sample(self, kind: str) -> float | None:
        """Mean clocks from one result's end to the next, in a stream of "train" or "infer"."""
        clocks, samples = self._counts[0][f"{kind}_clocks"], self._counts[0][f"{kind}_samples"]
        return float(clocks / samples) if samples else None


@kernel
def _count(
    stimulus: np.ndarray, observed: np.ndarray, counts: np.ndarray, words: np.ndarray
) -> None:
    count = counts[0]
    for row in range(len(observed)):
        inputs, outputs = stimulus[row], observed[row]
        count.clock += 1
        count.saturations += outputs[signals.SATURATIONS]
        if outputs[signals.HOST_RVALID]:
            words[count.words_read % len(words)] = outputs[signals.HOST_RDATA]
            count.words_read += 1
        if inputs[signals.SAMPLE_VALID] and outputs[signals.SAMPLE_READY]:
            if not count.mid_frame:
                count.learn_flags = (count.learn_flags & 0xFFFF) << 1 | inputs[signals.LEARN]
                count.frames += 1
            count.mid_frame = not inputs[signals.SAMPLE_LAST]
        taken = outputs[signals.RESULT_VALID] and inputs[signals.RESULT_READY]
        if taken and outputs[signals.RESULT_LAST]:
            count.results += 1
            this_and_previous = (count.learn_flags >> (count.frames - count.results)) & 3
            if count.steady and this_and_previous == 3:
                count.train_clocks += count.clock - count.last_result_clock
                count.train_samples += 1
            elif count.steady and this_and_previous == 0:
                count.infer_clocks += count.clock - count.last_result_clock
                count.infer_samples += 1
            count.last_result_clock, count.steady = count.clock, 1
        if inputs[signals.HOST_VALID] or inputs[signals.RST]:
            count.steady = 0
        if inputs[signals.RST]:
            count.frames, count.mid_frame = count.results, 0
