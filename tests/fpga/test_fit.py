import re
from dataclasses import asdict
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateprop.errors import DoesNotFitError, InputError
from gateprop.fpga.devices import DEVICES, find_device
from gateprop.fpga.estimate import estimate
from gateprop.fpga.fit import Fitter, dense_clocks
from gateprop.fpga.resources import Resources
from gateprop.golden.choose_core import choose_core
from gateprop.golden.lanes.architecture import LaneArchitecture
from gateprop.golden.network.activations import Activation
from gateprop.golden.numbers.formats import Format
from gateprop.hdl.build_core import inventory_of
from tests.designs import make_network

UP5K, ECP5_25K, ECP5_85K = (DEVICES[name] for name in ("up5k", "ecp5-25k", "ecp5-85k"))
DIGITS, MNIST = make_network(64, 32, 10), make_network(784, 64, 10)
NOTHING = Resources()


def chosen(network, device, beside=NOTHING, **options):
    return Fitter(network, device, beside).fit(options)


def test_lanes_that_would_only_idle_are_left_out():
    # 26 lanes would fit, and would still take two turns over 32 neurons.
    assert chosen(DIGITS, ECP5_25K).lanes == 16
    assert chosen(DIGITS, ECP5_85K).lanes == 32


def test_two_dsps_are_kept_for_learning():
    assert chosen(DIGITS, UP5K).lanes == 6
    assert chosen(DIGITS, UP5K, inference_only=True).lanes == 8


def test_spram_is_chosen_only_when_block_ram_is_too_small():
    assert not chosen(DIGITS, UP5K).single_port
    assert chosen(MNIST, UP5K) == LaneArchitecture(MNIST, 4, single_port=True)
    assert chosen(MNIST, UP5K, lanes=2).single_port
    assert not chosen(MNIST, ECP5_25K).single_port


def test_narrow_weights_share_an_spram_word():
    network = make_network(784, 128, 10, weight=Format(8, 5))
    assert estimate(inventory_of(chosen(network, UP5K)), UP5K.family).spram == 4


def test_room_is_left_for_what_stands_beside_the_core():
    assert chosen(DIGITS, UP5K, beside=Resources(dsp=2)).lanes == 4
    assert chosen(DIGITS, UP5K, beside=Resources(ram=15)).single_port


@pytest.mark.parametrize(
    ("core", "device", "short", "advice"),
    [
        (LaneArchitecture(DIGITS, 8), UP5K, "10 DSPs (there are 8)", "--lanes 6"),
        (LaneArchitecture(MNIST, 6), UP5K, "6 SPRAMs (there are 4)", "--lanes 4"),
        (
            LaneArchitecture(make_network(784, 98, 10), 7),
            ECP5_25K,
            "block RAMs",
            "--device ecp5-45k",
        ),
        (
            LaneArchitecture(make_network(784, 999, 10), 8),
            ECP5_85K,
            "block RAMs",
            "a smaller network",
        ),
    ],
)
def test_a_refusal_names_what_is_short_and_what_would_fit(core, device, short, advice):
    with pytest.raises(DoesNotFitError, match=f"{re.escape(short)}.*; {advice}.* would fit"):
        chosen(core.network, device, **core.options)


@settings(max_examples=40)
@given(
    shape=st.lists(st.integers(1, 24), min_size=1, max_size=3),
    inputs=st.integers(1, 3000),
    device=st.sampled_from([UP5K, ECP5_25K]),
    lanes=st.integers(1, 30),
    learning=st.booleans(),
)
def test_no_roomy_count_beats_the_chosen_one(shape, inputs, device, lanes, learning):
    fit = partial(chosen, make_network(inputs, *shape), device, inference_only=not learning)
    try:
        other = fit(lanes=lanes)
    except DoesNotFitError as error:
        if advice := re.search(r"; --lanes (\d+)", str(error)):
            assert fit(lanes=int(advice[1]))
        return
    best = fit()
    needs, room = asdict(estimate(inventory_of(best), device.family)), asdict(device.capacity)
    assert all(needs[kind] <= room[kind] for kind in ("dsp", "ram", "spram"))
    if estimate(inventory_of(other), device.family).lut4 <= 0.9 * device.capacity.lut4:
        assert dense_clocks(best) <= dense_clocks(other)


def test_devices_are_found_in_any_letter_case():
    assert find_device("UP5K") is UP5K
    with pytest.raises(InputError, match=r"one of up5k, ecp5-25k, .*, not 'xc7'"):
        find_device("xc7")


def test_the_pipelined_core_gets_the_shortest_interval_that_fits():
    network = make_network(8, 8, 1, hidden=Activation.RELU)
    assert chosen(network, ECP5_85K, core="pipelined").interval == 1
    found = chosen(network, ECP5_25K, core="pipelined")
    assert found == choose_core(network, interval=found.interval)  # With that interval's delay.
    with pytest.raises(DoesNotFitError, match=f"DSPs .*; --interval {found.interval} or --device"):
        chosen(network, ECP5_25K, interval=1)


def test_a_pipeline_that_fits_at_no_interval_is_told_of_the_lane_core():
    with pytest.raises(DoesNotFitError, match=r"; --core lanes --lanes \d or --device ecp5"):
        chosen(DIGITS, UP5K, core="pipelined")
