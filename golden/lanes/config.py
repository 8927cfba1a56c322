"""A core: a network laid out over lanes. Sizes and addresses only; `schedule` has the clocks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gateprop.errors import InputError
from gateprop.golden.network.shape import Network, Stage
from gateprop.golden.network.state import State, flatten, unflatten
from gateprop.golden.numbers.formats import index_bits

MAX_LANES = 128
HOST_DATA_BITS = 32


@dataclass(frozen=True)
class CoreConfig:
    """Everything that decides a core's logic. No field but `network` can change a result."""

    network: Network
    lanes: int
    learning: bool = True  # False leaves out the backward pass and the update.
    skip_zeros: bool = True  # False makes every sample take the same time.
    single_port: bool = False  # Banks that read or write in a clock, and start empty.

    def __post_init__(self) -> None:
        if not 1 <= self.lanes <= MAX_LANES:
            raise InputError(f"a core has 1 to {MAX_LANES} lanes, not {self.lanes}")

    def groups(self, stage: Stage) -> int:
        """How many turns the lanes take to serve a layer: neuron n is on lane `n % lanes`."""
        return -(-stage.neurons // self.lanes)

    def last_group_size(self, stage: Stage) -> int:
        return (stage.neurons - 1) % self.lanes + 1

    @cached_property
    def bank_starts(self) -> tuple[int, ...]:
        """Where each layer starts in every lane's bank, and then the bank's depth."""
        sizes = [self.groups(stage) * stage.rows for stage in self.network.stages]
        return tuple(np.cumsum([0, *sizes]).tolist())

    @property
    def bank_depth(self) -> int:
        return self.bank_starts[-1]

    @property
    def bank_address_bits(self) -> int:
        return index_bits(self.bank_depth)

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

    @property
    def multipliers(self) -> int:
        """One for each lane; to learn, one for deltas and up to two for slopes."""
        if not self.learning:
            return self.lanes
        return self.lanes + 1 + self.needs_slope_multiplier + self.network.output_has_slope

    # The host port's address is {register flag, lane, address in the lane's bank}.

    @property
    def host_address_bits(self) -> int:
        return 1 + index_bits(self.lanes) + self.bank_address_bits

    @property
    def seed_address(self) -> int:
        return 1 << (self.host_address_bits - 1)

    @property
    def step_address(self) -> int:
        return self.seed_address + 1

    def weight_addresses(self, stage: Stage) -> np.ndarray:
        """The host address of each weight of a layer, in the shape of its matrix."""
        group, lane = np.divmod(np.arange(stage.neurons), self.lanes)
        first_row = self.bank_starts[stage.index] + group * stage.rows
        return (lane << self.bank_address_bits) + first_row + np.arange(stage.rows)[:, None]

    @cached_property
    def state_addresses(self) -> np.ndarray:
        """The host address of each of `state_words`."""
        weights = flatten([self.weight_addresses(s) for s in self.network.stages], np.int64)
        return np.append(weights, [self.seed_address, self.step_address])

    def state_words(self, state: State) -> np.ndarray:
        """All weights, then the seed and the step."""
        return np.append(flatten(state.weights, np.int64), [state.seed, state.step])

    def state_from_words(self, words: np.ndarray) -> State:
        """The state that reading `state_addresses` found, from signed or unsigned 32-bit words."""
        bits = np.asarray(words, np.int64).astype(np.uint32)
        weights = unflatten(self.network, bits[:-2].view(np.int32))
        return State(weights, seed=int(bits[-2]), step=int(bits[-1]))

    def banks(self, state: State) -> np.ndarray:
        """The contents of every lane's bank, as (lanes, depth)."""
        banks = np.zeros((self.lanes, 1 << self.bank_address_bits), np.int64)
        banks.ravel()[self.state_addresses[:-2]] = flatten(state.weights, np.int64)
        return banks[:, : self.bank_depth]
