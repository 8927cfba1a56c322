"""Where the host port finds each weight, the seed and the step."""

from functools import cached_property

import numpy as np

from gateprop.errors import InputError
from gateprop.golden.network.layers import Stage
from gateprop.golden.network.shape import Network
from gateprop.golden.network.state import State, flatten, unflatten
from gateprop.golden.numbers.formats import index_bits

HOST_DATA_BITS = 32

Constants = tuple[tuple[tuple[int, ...], ...], ...]  # Raw weights, by matrix, row and neuron.


class AddressMap:
    """An address is {register flag, bank, address in the bank}.

    A bank holds its neurons one after another, matrix by matrix: each one's bias, and then its
    other weights.
    """

    network: Network
    constants: Constants = ()  # The first matrices, if they are built into the logic.

    @property
    def stored_matrices(self) -> tuple[Stage, ...]:
        """Those that are not constants. No others have addresses."""
        return self.network.matrices[len(self.constants) :]

    @property
    def bank_count(self) -> int:
        """Neuron n of each layer is in bank `n % bank_count`."""
        return 1

    def groups(self, stage: Stage) -> int:
        """How many of a layer's neurons a bank has room for."""
        return 0 if stage.index < len(self.constants) else -(-stage.neurons // self.bank_count)

    @cached_property
    def bank_starts(self) -> tuple[int, ...]:
        """Where each layer starts in every bank, and then a bank's depth."""
        sizes = [self.groups(stage) * stage.rows for stage in self.network.matrices]
        return tuple(np.cumsum([0, *sizes]).tolist())

    @property
    def bank_depth(self) -> int:
        return self.bank_starts[-1]

    @property
    def bank_address_bits(self) -> int:
        return index_bits(self.bank_depth)

    @property
    def host_address_bits(self) -> int:
        return 1 + index_bits(self.bank_count) + self.bank_address_bits

    @property
    def seed_address(self) -> int:
        return 1 << (self.host_address_bits - 1)

    @property
    def step_address(self) -> int:
        return self.seed_address + 1

    def weight_addresses(self, stage: Stage) -> np.ndarray:
        """The host address of each weight of a layer, in the shape of its matrix."""
        group, bank = np.divmod(np.arange(stage.neurons), self.bank_count)
        first_row = self.bank_starts[stage.index] + group * stage.rows
        return (bank << self.bank_address_bits) + first_row + np.arange(stage.rows)[:, None]

    @cached_property
    def state_addresses(self) -> np.ndarray:
        """The host address of each of `state_words`."""
        weights = [self.weight_addresses(stage) for stage in self.stored_matrices]
        return flatten([*weights, np.array([self.seed_address, self.step_address])], np.int64)

    def check_holds(self, state: State) -> None:
        """Refuse a state that this core cannot have."""
        state.check_fits(self.network)
        for index, built_in in enumerate(self.constants):
            if not np.array_equal(built_in, state.weights[index]):
                raise InputError(
                    f"this core has other weights built into layer {index}: "
                    "make a new core from these weights"
                )

    def state_words(self, state: State) -> np.ndarray:
        """All stored weights, then the seed and the step."""
        self.check_holds(state)
        stored = state.weights[len(self.constants) :]
        return flatten([*stored, np.array([state.seed, state.step])], np.int64)

    def state_from_words(self, words: np.ndarray) -> State:
        """The state that reading `state_addresses` found, from signed or unsigned 32-bit words."""
        bits = np.asarray(words, np.int64).astype(np.uint32)
        built_in = [np.array(matrix) for matrix in self.constants]
        weights = unflatten(self.network, flatten([*built_in, bits[:-2].view(np.int32)], np.int32))
        return State(weights, seed=int(bits[-2]), step=int(bits[-1]))
