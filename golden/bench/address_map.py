"""Where the host port finds each weight, the seed and the step."""

from functools import cached_property

import numpy as np

from gateprop.errors import InputError
from gateprop.golden.network.layers import Stage
from gateprop.golden.network.shape import Network
from gateprop.golden.network.state import State, flatten, unflatten
from gateprop.golden.numbers.formats import index_bits

HOST_DATA_BITS = 32

# Raw weights, by matrix, row and neuron. A matrix that is stored is empty, or left off the end.
Constants = tuple[tuple[tuple[int, ...], ...], ...]


class AddressMap:
    """An address is {register flag, bank, address in the bank}.

    A bank holds its neurons one after another, matrix by matrix: each one's bias, and then its
    other weights.
    """

    network: Network
    constants: Constants = ()

    @cached_property
    def built_in(self) -> dict[int, np.ndarray]:
        """The matrices that are part of the logic, by their index."""
        return {index: np.array(rows) for index, rows in enumerate(self.constants) if rows}

    @property
    def stored_matrices(self) -> tuple[Stage, ...]:
        """Those that are not constants. No others have addresses."""
        return tuple(stage for stage in self.network.matrices if stage.index not in self.built_in)

    @property
    def bank_count(self) -> int:
        """Neuron n of each layer is in bank `n % bank_count`."""
        return 1

    def groups(self, stage: Stage) -> int:
        """How many of a layer's neurons a bank has room for."""
        return 0 if stage.index in self.built_in else -(-stage.neurons // self.bank_count)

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
        for index, built_in in self.built_in.items():
            if not np.array_equal(built_in, state.weights[index]):
                raise InputError(
                    f"this core has other weights built into layer {index}: "
                    "make a new core from these weights"
                )

    def state_words(self, state: State) -> np.ndarray:
        """All stored weights, then the seed and the step."""
        self.check_holds(state)
        stored = [state.weights[stage.index] for stage in self.stored_matrices]
        return flatten([*stored, np.array([state.seed, state.step])], np.int64)

    def state_from_words(self, words: np.ndarray) -> State:
        """The state that reading `state_addresses` found, from signed or unsigned 32-bit words."""
        bits = np.asarray(words, np.int64).astype(np.uint32)
        ends = np.cumsum([stage.rows * stage.neurons for stage in self.stored_matrices], dtype=int)
        stored = iter(np.split(bits.view(np.int32), ends))
        matrices = (self.built_in.get(stage.index) for stage in self.network.matrices)
        flat = flatten([next(stored) if each is None else each for each in matrices], np.int32)
        weights = unflatten(self.network, flat)
        return State(weights, seed=int(bits[-2]), step=int(bits[-1]))
