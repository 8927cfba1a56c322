"""A core: a network laid out over lanes. Sizes and addresses only; `schedule` has the clocks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gateprop.errors import InputError
from gateprop.golden.bench.interface import Interface
from gateprop.golden.bench.nets import UNSPECIFIED, Net
from gateprop.golden.network.shape import Network, Stage
from gateprop.golden.network.state import State, flatten
from gateprop.golden.numbers.formats import index_bits

MAX_LANES = 128


@dataclass(frozen=True)
class LaneConfig(Interface):
    """Everything that decides a core's logic. No field but `network` can change a result."""

    network: Network
    lanes: int
    learning: bool = True  # False leaves out the backward pass and the update.
    skip_zeros: bool = True  # False makes every sample take the same time.
    single_port: bool = False  # Banks that read or write in a clock, and start empty.
    live: bool = False

    def __post_init__(self) -> None:
        if not 1 <= self.lanes <= MAX_LANES:
            raise InputError(f"a core has 1 to {MAX_LANES} lanes, not {self.lanes}")

    @property
    def bank_count(self) -> int:
        return self.lanes

    @property
    def starts_empty(self) -> bool:
        return self.single_port

    @property
    def most_saturations(self) -> int:
        """A write in each lane, an output, a delta and a hidden error."""
        return self.lanes + 3

    @cached_property
    def probes(self) -> tuple[Net, ...]:
        """In the order of `golden.lanes.probes`."""
        nets = [
            Net("issue_phase", 2),
            Net("issue_layer", index_bits(len(self.network.layers)), rest=UNSPECIFIED),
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

    def last_group_size(self, stage: Stage) -> int:
        return (stage.neurons - 1) % self.lanes + 1

    @cached_property
    def accumulator_bits(self) -> int:
        network = self.network
        backward = network.stages[1:] if self.learning else ()
        return max([*map(network.sum_bits, network.stages), *map(network.back_sum_bits, backward)])

    @property
    def output_bits(self) -> int:
        return max(layer.output.width for layer in self.network.layers)

    @property
    def delta_bits(self) -> int:
        return max(layer.delta.width for layer in self.network.layers)

    @property
    def needs_slope_multiplier(self) -> bool:
        network = self.network
        sloped = network.layers if network.output_has_slope else network.layers[:-1]
        return self.learning and any(layer.activation.has_table for layer in sloped)

    def banks(self, state: State) -> np.ndarray:
        """The contents of every lane's bank, as (lanes, depth)."""
        banks = np.zeros((self.lanes, 1 << self.bank_address_bits), np.int64)
        banks.ravel()[self.state_addresses[:-2]] = flatten(state.weights, np.int64)
        return banks[:, : self.bank_depth]


CoreConfig = LaneConfig  # The name that hdl/lanes still uses.
