"""A network laid out as a pipeline. Sizes and ports only; `schedule` has the clocks."""

from dataclasses import dataclass, field
from functools import cached_property

from gateprop.errors import InputError
from gateprop.golden.bench.address_map import Constants
from gateprop.golden.bench.interface import Interface
from gateprop.golden.bench.nets import Net
from gateprop.golden.network.shape import Network
from gateprop.golden.pipelined.fold import Fold
from gateprop.golden.pipelined.probes import Probe, list_probes
from gateprop.golden.pipelined.schedule import Schedule

MAX_INTERVAL = 4096
MAX_CELLS = 4096  # Many times what the largest known device holds. More would take hours to build.
MAX_NODES = 2048  # Inputs and neurons. Each has registers of its own, whatever the interval.


@dataclass(frozen=True)
class PipelinedConfig(Interface):
    """Everything that decides the core's logic. Only `network` and `constants` change a result."""

    network: Network
    interval: int = 1  # Clocks from one sample to the next.
    learning: bool = True
    live: bool = False
    constants: Constants = field(default=(), repr=False)

    def __post_init__(self) -> None:
        network = self.network
        if not 1 <= self.interval <= MAX_INTERVAL:
            raise InputError(f"the interval is 1 to {MAX_INTERVAL:,} clocks, not {self.interval}")
        if sum(network.shape) > MAX_NODES:
            raise InputError(
                f"the pipelined core takes up to {MAX_NODES:,} inputs and neurons, "
                f"and {network} has {sum(network.shape):,}: use the lane core"
            )

    @cached_property
    def schedule(self) -> Schedule:
        return Schedule(
            self.network, self.interval, self.learning, self.has_target_stream, self.constants
        )

    @cached_property
    def watched(self) -> tuple[Probe, ...]:
        """Lockstep and the hardware both start here, so this is where a vast core is refused."""
        if (cells := self._cells(self.interval)) > MAX_CELLS:
            longer = range(self.interval, MAX_INTERVAL)
            enough = next((n for n in longer if self._cells(n) <= MAX_CELLS), MAX_INTERVAL)
            raise InputError(
                f"at interval {self.interval}, {self.network} needs {cells:,} cells, and the limit "
                f"is {MAX_CELLS:,}: use at least --interval {enough}"
            )
        return tuple(list_probes(self.schedule))

    def _cells(self, interval: int) -> int:
        return sum(Fold.smallest(stage, interval).cells for stage in self.stored_matrices)

    @property
    def probes(self) -> tuple[Net, ...]:
        return tuple(probe.net for probe in self.watched)

    @property
    def most_saturations(self) -> int:
        network, schedule = self.network, self.schedule
        learners = [network.matrices[index] for index in schedule.learners]
        codes = self.sample_values + len(network.front_end.targets)
        return codes + sum(network.shape[1:]) + sum((s.rows + 1) * s.neurons for s in learners)

    @property
    def sample_values(self) -> int:
        return self.network.signals + (0 if self.network.reconstruct else self.network.outputs)

    @property
    def result_values(self) -> int:
        return self.network.outputs

    @property
    def bank_count(self) -> int:
        """With a bank for each neuron, an address is simply a neuron and a row."""
        return max(self.network.shape[1:])

    @property
    def waiting_updates(self) -> int:
        """The most that wait: one for each sample of the delay, and the one that is due."""
        return self.network.update_delay + 1

    def samples_before_lesson(self, index: int) -> int:
        """The most samples that have passed a layer, and whose lesson has yet to reach it."""
        if self.has_target_stream:
            return self.waiting_updates
        schedule = self.schedule
        clocks = schedule.lesson + schedule.backward[index].start - schedule.forward[index].weights
        return min(clocks // self.interval + 1, self.waiting_updates)
