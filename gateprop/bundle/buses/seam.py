"""All that differs between buses: the top's hardware and ports, and how a testbench drives them.

A bus also has the templates `testbench_NAME.v.jinja` and `datasheet_NAME.md.jinja`.
"""

import abc
from typing import ClassVar

import numpy as np

from gateprop.bundle.exchanges import Trial, run_trial
from gateprop.bundle.vectors import Vectors
from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.network.state import State
from gateprop.hdl.bus.word_layout import WORD_BITS, WordLayout
from gateprop.hdl.bus.wrapper import Ports


class Bus(abc.ABC):
    name: ClassVar[str]  # In `--bus`.
    header: ClassVar[str]  # The template of the C header's way to the core.
    layout: WordLayout

    def __init__(self, core: Architecture, module: str, rate: int) -> None:
        """`rate` is the model's raw learning rate."""
        self.core, self.module, self.rate = core, module, rate

    @property
    def top(self) -> str:
        """The module that users instantiate."""
        return self.module

    @property
    @abc.abstractmethod
    def ports(self) -> Ports:
        """Of the top, starting with its clock and its reset."""

    @property
    @abc.abstractmethod
    def state_places(self) -> np.ndarray:
        """The address of each of the core's `state_words`."""

    @property
    def result_clocks(self) -> int:
        """How long a result takes on the top's stream, if it has one."""
        return self.core.result_beats

    def wrapper_files(self) -> dict[str, str]:
        return {}

    def vectors(self, state: State) -> Vectors:
        """Try reads and writes, send samples, and read everything back."""
        core, trial = self.core, run_trial(self.core, state, self.rate)
        widest = max(WORD_BITS, *self._beat_widths())
        vectors = Vectors(word_bits=-(-widest // 4) * 4)
        self._begin(vectors)
        places, words = self.state_places.tolist(), core.state_words(state).tolist()
        if core.starts_empty:
            self._write_state(vectors, words)
        # The first and the last weight, if any are stored, and then the seed and the step.
        tried = [0, -3, -2, -1] if core.stored_matrices else [-2, -1]
        some_places, some_words = [places[i] for i in tried], [words[i] for i in tried]
        vectors.write(some_places, [~word for word in some_words])
        vectors.read(some_places, [~word for word in some_words])
        vectors.write(some_places, some_words)

        self._exchange(vectors, trial)
        learns = [exchange.learn for exchange in trial.exchanges if not exchange.is_malformed]
        vectors.learned, vectors.inferred = learns.count(1), learns.count(0)
        self._read_state(vectors, core.state_words(trial.state).tolist())
        self._end(vectors, trial)
        return vectors

    def _beat_widths(self) -> list[int]:
        return [net.width for _, net in self.ports]

    def _begin(self, vectors: Vectors) -> None:  # noqa: B027 (A bus need not have such steps.)
        pass

    def _write_state(self, vectors: Vectors, words: list[int]) -> None:
        vectors.write(self.state_places.tolist(), words)

    def _read_state(self, vectors: Vectors, words: list[int]) -> None:
        vectors.state_at = len(vectors.expected)
        vectors.read(self.state_places.tolist(), words)

    @abc.abstractmethod
    def _exchange(self, vectors: Vectors, trial: Trial) -> None:
        """Adds the steps that send the samples, and what they bring back."""

    @abc.abstractmethod
    def _end(self, vectors: Vectors, trial: Trial) -> None:
        """Adds the check of the counters."""
