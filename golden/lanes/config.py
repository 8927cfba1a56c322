"""A core: a network laid out over lanes. Sizes and parts only; `schedule` has the clocks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gateprop.errors import InputError
from gateprop.golden.bench.interface import Interface
from gateprop.golden.bench.nets import UNSPECIFIED, Net
from gateprop.golden.network.layers import Stage
from gateprop.golden.network.shape import Network
from gateprop.golden.network.state import State, flatten
from gateprop.golden.numbers.formats import index_bits

MAX_LANES = 128
VALUES_PER_BEAT = (1, 2, 4, 8, 16)


@dataclass(frozen=True)
class LaneConfig(Interface):
    """Everything that decides a core's logic. No field but `network` can change a result."""

    network: Network
    lanes: int
    learning: bool = True  # False leaves out the backward pass and the update.
    skip_zeros: bool = True  # False makes every sample take the same time.
    single_port: bool = False  # Banks that read or write in a clock, and start empty.
    live: bool = False
    values_per_beat: int = 1  # Of `sample_data`.

    def __post_init__(self) -> None:
        if not 1 <= self.lanes <= MAX_LANES:
            raise InputError(f"a core has 1 to {MAX_LANES} lanes, not {self.lanes}")
        if self.values_per_beat not in VALUES_PER_BEAT:
            raise InputError(f"a beat has 1, 2, 4, 8 or 16 values, not {self.values_per_beat}")
        if self.values_per_beat > 1 and self.has_delay_line:
            raise InputError(
                "a lane core with a delay line takes one value a beat: its samples already enter "
                "faster than it answers them"
            )

    # Which parts it has.

    @property
    def has_delay_line(self) -> bool:
        return self.network.front_end.taps > 1

    @property
    def leaves_out_zeros(self) -> bool:
        """A delay line keeps every value in its place, and signals are seldom zero."""
        return self.skip_zeros and not self.has_delay_line

    @property
    def clips_values(self) -> bool:
        """Whether `sample_data` can carry a value that its word cannot hold."""
        network = self.network
        words = [network.input]
        if self.learning and not network.reconstruct:
            words.append(network.layers[-1].output)
        return bool(network.front_end.inputs) or any(w.width < self.value_bits for w in words)

    @property
    def shows_score(self) -> bool:
        """Then every well-formed sample has errors, also one that is not learned from."""
        return self.network.reconstruct and self.live

    @property
    def keeps_score(self) -> bool:
        return self.shows_score or (self.learning and self.network.fault_score > 0)

    @property
    def has_errors(self) -> bool:
        return self.learning or self.shows_score

    @property
    def has_verdict(self) -> bool:
        """Whether the sequencer waits to be told if a sample is to be learned from."""
        network = self.network
        # A perceptron that is right changes nothing anyway, so a verdict can only save time.
        may_skip = network.dead_zone or (network.is_perceptron and self.skip_zeros)
        return self.keeps_score or self.has_target_stream or (self.learning and bool(may_skip))

    @cached_property
    def updated(self) -> tuple[Stage, ...]:
        """The layers, and any linear path, whose weights learn."""
        return tuple(stage for stage in self.network.matrices if self.learning and stage.learns)

    @cached_property
    def passing_back(self) -> tuple[Stage, ...]:
        """The layers that have a backward pass."""
        return self.network.stages[self.network.frozen + 1 :] if self.learning else ()

    @cached_property
    def sloped(self) -> tuple[Stage, ...]:
        """The layers whose deltas are scaled by a slope."""
        network = self.network
        stages = network.stages[network.frozen : None if network.output_has_slope else -1]
        return stages if self.learning else ()

    # Counts and widths.

    def last_group_size(self, stage: Stage) -> int:
        return (stage.neurons - 1) % self.lanes + 1

    @property
    def hidden_neurons(self) -> int:
        return sum(self.network.shape[1:-1])

    @property
    def learning_neurons(self) -> int:
        return sum(self.network.shape[1 + self.network.frozen :])

    @property
    def layer_bits(self) -> int:
        return index_bits(len(self.network.matrices))

    @cached_property
    def input_bits(self) -> int:
        """Width that holds an input of any layer."""
        return max(stage.input.width for stage in self.network.stages)

    @cached_property
    def part_bits(self) -> int:
        """Width that holds what a lane sums up for a neuron."""
        return max(map(self.network.product_sum_bits, self.network.matrices))

    @cached_property
    def sum_bits(self) -> int:
        """Width that holds a sum as it is activated, with the linear path's part in it."""
        if not self.network.linear:
            return self.part_bits
        return max(map(self.network.sum_bits, self.network.stages))

    @cached_property
    def accumulator_bits(self) -> int:
        return max([self.part_bits, *map(self.network.back_sum_bits, self.passing_back)])

    @cached_property
    def output_bits(self) -> int:
        return max(layer.output.width for layer in self.network.layers)

    @cached_property
    def delta_bits(self) -> int:
        return max(layer.delta.width for layer in self.network.layers[self.network.frozen :])

    def banks(self, state: State) -> np.ndarray:
        """The contents of every lane's bank, as (lanes, depth)."""
        banks = np.zeros((self.lanes, 1 << self.bank_address_bits), np.int64)
        banks.ravel()[self.state_addresses[:-2]] = flatten(state.weights, np.int64)
        return banks[:, : self.bank_depth]

    # What `Interface` asks.

    @property
    def bank_count(self) -> int:
        return self.lanes

    @property
    def sample_values(self) -> int:
        return self.values_per_beat

    @property
    def starts_empty(self) -> bool:
        return self.single_port

    @property
    def most_saturations(self) -> int:
        """A write in each lane, an output, a delta or a hidden error, and values at the ports."""
        return self.lanes + 2 + self.values_per_beat + self.has_target_stream

    @cached_property
    def probes(self) -> tuple[Net, ...]:
        """In the order of `golden.lanes.probes`."""
        nets = [
            Net("issue_phase", 2),
            Net("issue_layer", self.layer_bits, rest=UNSPECIFIED),
            Net("activation_valid", 1),
            Net("activation_output", self.output_bits, True, UNSPECIFIED),
            Net("delta_valid", 1),
            Net("delta_output", self.delta_bits, True, UNSPECIFIED),
        ]
        for lane in range(self.lanes):
            nets += [
                Net(f"lane{lane}_accumulator", self.accumulator_bits, True),
                Net(f"lane{lane}_write_enable", 1),
                Net(f"lane{lane}_write_addr", self.bank_address_bits, rest=UNSPECIFIED),
                Net(f"lane{lane}_write_data", self.network.weight_bits, True, UNSPECIFIED),
            ]
        return tuple(nets)
