"""How matrices are folded, and what the schedule promises. None of it needs a simulator."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateprop.errors import InputError
from gateprop.golden.choose_core import choose_core
from gateprop.golden.network.activations import Activation
from gateprop.golden.pipelined.fold import UNUSED, Fold
from tests.designs import make_network

sizes = st.integers(1, 40)
RELU = make_network(8, 8, 1, hidden=Activation.RELU, output=Activation.LINEAR)


@given(sizes, sizes, st.integers(1, 200))
def test_a_fold_holds_every_weight_once_within_the_interval(inputs, neurons, interval):
    stage = make_network(inputs, neurons).stages[0]
    fold = Fold.smallest(stage, interval)
    held = fold.by_cell(np.arange(stage.rows * neurons).reshape(-1, neurons), UNUSED)
    assert sorted(held[held != UNUSED]) == list(range(stage.rows * neurons))
    assert fold.slots <= interval
    assert fold.multipliers < 2 * inputs * neurons / interval + 1


@pytest.mark.parametrize(("interval", "multipliers"), [(1, 72), (2, 36), (3, 27), (8, 9), (64, 2)])
def test_only_the_forward_pass_needs_multipliers(interval, multipliers):
    assert choose_core(RELU, interval=interval).multipliers == multipliers


def test_the_default_core_answers_within_18_clocks_and_learns_on_every_one():
    core = choose_core(RELU, core="pipelined")
    assert (core.latency, core.sample_clocks(learning=True)) == (18, 1)


def test_deltas_are_powers_of_two_unless_the_lane_cores_weights_are_asked_for():
    def powers(network=RELU, **options):
        return choose_core(network, **options).network.power_of_two_deltas

    assert powers(core="pipelined")
    assert powers(deltas="power-of-two")
    assert not powers()
    assert not powers(core="pipelined", update_delay=0)
    assert not powers(interval=2, deltas="exact")
    assert not powers(choose_core(RELU, interval=2, deltas="exact").network, interval=4)


@pytest.mark.parametrize(
    "options",
    [{"interval": 3}, {"update_delay": 5}, {"core": "pipelined", "update_delay": 0, "live": True}],
    ids=str,
)
def test_a_cores_options_give_it_again_from_a_model_for_either_core(options):
    core = choose_core(RELU, **options)
    for network in (RELU, replace(RELU, update_delay=9, power_of_two_deltas=True)):
        assert choose_core(network, **core.options) == core
        assert choose_core(network, lanes=2).network.update_delay == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"interval": 0}, "interval is 1 to 4,096"),
        ({"update_delay": -1}, "0 to 1,024 samples late"),
        ({"interval": 2, "lanes": 2}, "has no lanes"),
        ({"interval": 2, "single_port": True}, "single-port"),
        ({"core": "lanes", "interval": 2}, "only the pipelined core"),
        ({"core": "lanes", "update_delay": 3}, "only the pipelined core"),
    ],
    ids=str,
)
def test_options_that_clash_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        choose_core(RELU, **options)


def test_a_vast_core_is_refused_with_an_interval_that_is_not():
    network = make_network(784, 64, 10)
    with pytest.raises(InputError, match=r"--interval \d+") as refusal:
        choose_core(network, core="pipelined").probes  # noqa: B018
    assert choose_core(network, interval=int(str(refusal.value).split()[-1])).probes
