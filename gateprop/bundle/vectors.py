"""What the testbench does and expects, in the form of its two hex files."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from gateprop.hdl.bus.word_layout import WORD_BITS

# The kinds of step. A beat's kind is one higher if it ends its sample, or skips its targets.
# PEEK and POKE go straight to the core's host port, behind any bus.
STEP_KINDS = ("BEAT", "LAST_BEAT", "WRITE", "READ", "TARGET", "SKIP", "POKE", "PEEK")
BEAT, LAST_BEAT, WRITE, READ, TARGET, SKIP, POKE, PEEK = range(1, len(STEP_KINDS) + 1)
ADDRESS_BITS = 36

_WORD = (1 << WORD_BITS) - 1


@dataclass
class Vectors:
    word_bits: int  # Of the widest beat. A multiple of four.
    steps: list[tuple[int, int, int]] = field(default_factory=list)  # Kind, address, word.
    expected: list[tuple[int, int]] = field(default_factory=list)  # Ends a result; word.
    errors: list[int] = field(default_factory=list)  # They come at their own pace.
    inferred: int = 0
    learned: int = 0
    state_at: int = 0  # Where the final read-back starts in `expected`.

    @property
    def kinds(self) -> set[int]:
        return {kind for kind, _, _ in self.steps}

    def stimulus_text(self) -> str:
        digits = self.word_bits // 4
        return "".join(f"{k:x}_{at:09x}_{word:0{digits}x}\n" for k, at, word in self.steps)

    def expected_text(self) -> str:
        lines = [*self.expected, *((0, word) for word in self.errors)]
        return "".join(f"{last:x}{word:0{self.word_bits // 4}x}\n" for last, word in lines)

    def write(self, places: Iterable[int], words: Iterable[int], kind: int = WRITE) -> None:
        self.steps += [(kind, at, word & _WORD) for at, word in zip(places, words, strict=True)]

    def read(self, places: Iterable[int], words: Iterable[int], kind: int = READ) -> None:
        for at, word in zip(places, words, strict=True):
            self.steps.append((kind, at, 0))
            self.expected.append((0, word & _WORD))


def side_by_side(fields: Iterable[tuple[int, int]]) -> int:
    """Numbers, each with its width, as one. The first is in the lowest bits."""
    whole, at = 0, 0
    for number, bits in fields:
        whole |= (number & ((1 << bits) - 1)) << at
        at += bits
    return whole
