"""How samples and results lie in a computer's memory, and so on a bus."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.bench.nets import Net
from gateprop.golden.numbers.formats import index_bits

WORD_BITS = 32
WORD_BYTES = WORD_BITS // 8

# The first bit of each port in a result's summary word.
SUMMARY = {"result_class": 0, "result_mistake": 16, "result_error": 17, "result_fault": 18}


class Part(NamedTuple):
    """Where a word of a result comes from."""

    port: Net
    first_bit: int
    bits: int


def whole_bytes(bits: int) -> int:
    """The width of the narrowest C integer that holds `bits` bits."""
    return max(8, 1 << index_bits(bits))


@dataclass(frozen=True)
class WordLayout:
    """A sample is a value to a slot. A result is 32-bit words: each beat's, and then a trailer.

    The trailer carries what the core shows on its last beat, since DMA engines store only data.
    """

    core: Architecture

    @cached_property
    def ports(self) -> dict[str, Net]:
        return {net.name: net for net in (*self.core.input_ports, *self.core.output_ports)}

    @property
    def slot_bits(self) -> int:
        return whole_bytes(self.core.value_bits)

    def frame_slots(self, *, targets: bool) -> int:
        """The last beat is filled up with zeros."""
        return self.core.frame_beats(targets=targets) * self.core.sample_values

    @cached_property
    def beat_words(self) -> list[Part]:
        """A beat's outputs, and then any symbols."""
        present = [self.ports[n] for n in ("result_data", "result_symbol") if n in self.ports]
        return [
            Part(net, at, net.value_bits)
            for net in present
            for at in range(0, net.width, net.value_bits)
        ]

    @cached_property
    def summary_ports(self) -> list[Net]:
        return [self.ports[name] for name in SUMMARY if name in self.ports]

    @cached_property
    def score_words(self) -> list[Part]:
        """They follow the summary, the low word first."""
        if not (net := self.ports.get("result_score")):
            return []
        starts = range(0, net.width, WORD_BITS)
        return [Part(net, at, min(WORD_BITS, net.width - at)) for at in starts]

    @property
    def summary_at(self) -> int:
        return self.core.result_beats * len(self.beat_words)

    @property
    def result_words(self) -> int:
        return self.summary_at + 1 + len(self.score_words)

    @property
    def streams_whole_results(self) -> bool:
        """A core that takes a sample in one beat must give all its result's words in one, too."""
        return self.core.frame_beats(targets=True) == self.core.result_beats == 1

    @property
    def stream_words(self) -> int:
        """Words in a beat of a bus's result stream."""
        return self.result_words if self.streams_whole_results else 1
