"""The checker can fail. `benchmarks.mutation` is the full count."""

import pytest

from gateprop.golden.lanes.architecture import LaneArchitecture
from gateprop.golden.numbers.formats import Format
from tests.designs import make_network
from tests.verification.mutants import KINDS, TABLE, Mutations

ROUNDS = 40


@pytest.fixture(scope="module")
def mutations(tmp_path_factory):
    word = Format(6, 4)
    config = LaneArchitecture(make_network(2, 2, weight=word, value=word, delta=word), lanes=1)
    return Mutations(config, (5, 5, 5, 5), tmp_path_factory.mktemp("mutants"))


def test_with_no_fault_active_nothing_is_caught(mutations):
    assert mutations.caught(0, ROUNDS) is None


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != TABLE])
def test_most_faults_of_each_kind_are_caught(mutations, kind):
    """Not all: a fault may land on a bit that no result depends on."""
    numbers = [mutant.number for mutant in mutations.mutants if mutant.kind == kind]
    assert sum(bool(mutations.caught(number, ROUNDS)) for number in numbers) >= 3


def test_a_wrong_table_entry_is_caught_exactly_if_it_changes_an_activation(mutations):
    numbers = [mutant.number for mutant in mutations.mutants if mutant.kind == TABLE]
    caught = [number for number in numbers if mutations.caught(number, ROUNDS)]
    assert caught == [number for number in numbers if not mutations.harmless(number)] != []


def test_the_prover_excuses_only_what_changes_no_port(mutations):
    shown = {m: mutations.caught(m.number, ROUNDS, ports_only=True) for m in mutations.mutants}
    in_logic = [m for m in shown if shown[m] and m.kind != TABLE]
    soonest = min(in_logic, key=lambda mutant: shown[mutant].cycle)  # It has a short refutation.
    assert mutations.harmless(0) is True
    assert mutations.harmless(soonest.number) is False
