"""Says where in the computation a differing value belongs."""

from dataclasses import dataclass, replace

from gateprop.golden.bench.nets import UNKNOWN, UNSPECIFIED, by_column
from gateprop.golden.bench.tracer import Tracer


@dataclass(frozen=True)
class Mismatch:
    cycle: int
    signal: str
    sample: int | None
    phase: str
    layer: int | None
    neuron: int | None
    expected_raw: int | None  # `None`: any value but X would have done.
    observed_raw: int | None  # `None`: X or Z.
    expected_real: float | None
    observed_real: float | None

    def moved(self, cycles: int, samples: int) -> "Mismatch":
        """As counted by a run that had so many cycles and samples before this one's."""
        sample = None if self.sample is None else self.sample + samples
        return replace(self, cycle=self.cycle + cycles, sample=sample)

    def __str__(self) -> str:
        def shown(raw: int | None, real: float | None, otherwise: str) -> str:
            return otherwise if raw is None else f"{raw} ({real:.8g})"

        fields = ("cycle", "sample", "phase", "layer", "neuron")
        place = ", ".join(f"{f} {v}" for f in fields if (v := getattr(self, f)) is not None)
        observed = shown(self.observed_raw, self.observed_real, "X")
        expected = shown(self.expected_raw, self.expected_real, "a known value")
        return f"{place}: {self.signal} is {observed}, expected {expected}"


def describe(tracer: Tracer, cycle: int, column: int, expected: int, observed: int) -> Mismatch:
    net = by_column(tracer.core.traced_nets)[column]
    sample, phase, layer, neuron, frac = tracer.locate(cycle, column)
    wanted = None if expected == UNSPECIFIED else net.value(expected)
    seen = None if observed == UNKNOWN else net.value(observed)
    wanted_real, seen_real = (None if raw is None else raw / 2**frac for raw in (wanted, seen))
    return Mismatch(
        cycle, net.name, sample, phase, layer, neuron, wanted, seen, wanted_real, seen_real
    )
