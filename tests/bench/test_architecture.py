"""What any core says of itself."""

import dataclasses
import random

import numpy as np
import pytest

from gateprop.golden.bench.actions import Samples
from gateprop.golden.choose_core import choose_core
from gateprop.golden.network.activations import Activation
from gateprop.golden.network.front_end import FrontEnd, Scaling
from gateprop.golden.network.layers import Layer, LinearPath
from gateprop.golden.network.shape import Loss, Network, Rounding
from gateprop.golden.numbers.formats import Format
from tests.designs import make_network, random_state
from tests.verification.random_designs import random_config

NETWORK = make_network(2, 3, 2, hidden=Activation.LEAKY_RELU, output=Activation.LINEAR)
PERCEPTRON = make_network(2, 1, output=Activation.STEP)
WIDER, SCALING = Format(12, 8), (Scaling(0, 1),) * 2
CODES = FrontEnd(code_bits=12, inputs=SCALING)

# Other values for every field that decides a core's logic.
OTHER = {
    Network: {
        "inputs": 4,
        "input": WIDER,
        "layers": NETWORK.layers[1:],
        "rate": WIDER,
        "loss": Loss.SQUARED,
        "rounding": Rounding.NEAREST,
        "bias": False,
        "dead_zone": 3,
        "frozen": 1,
        "power_of_two_deltas": True,
        "update_delay": 2,
        "front_end": CODES,
        "linear": LinearPath(weight=WIDER),
        "levels": (-1, 1),
        "reconstruct": True,
    },
    Layer: {
        "neurons": 4,
        "activation": Activation.RELU,
        "weight": WIDER,
        "output": WIDER,
        "delta": WIDER,
        "parameter": 0.5,
    },
    FrontEnd: {"taps": 2, "code_bits": 14, "inputs": (Scaling(1, 1),) * 2, "targets": SCALING},
    LinearPath: {"weight": Format(14, 8), "gain_shift": 1, "rate_shift": 1},
}


def test_the_identity_is_the_same_in_every_release():
    assert choose_core(make_network(4, 8, 3), 8).identity == 0x994DA86D
    assert choose_core(dataclasses.replace(NETWORK, front_end=CODES), 2).identity == 0xCC8F4EF7


def test_every_field_of_a_network_and_every_option_changes_the_identity():
    def variants(base):
        changes = OTHER[type(base)].items()
        if type(base) is FrontEnd:
            yield FrontEnd(taps=2)
            changes = [change for change in changes if change[0] != "taps"]
        yield from (dataclasses.replace(base, **{name: value}) for name, value in changes)

    def network(**changes):
        return dataclasses.replace(NETWORK, **changes)

    networks = [NETWORK, *variants(NETWORK), network(reconstruct=True, fault_score=5)]
    networks += [PERCEPTRON, dataclasses.replace(PERCEPTRON, margin=1)]
    networks += [network(layers=(each, NETWORK.layers[1])) for each in variants(NETWORK.layers[0])]
    networks += [network(front_end=each) for each in variants(CODES)]
    networks += [network(linear=each) for each in variants(OTHER[Network]["linear"])]
    options = {"lanes": 1, "inference_only": True, "skip_zeros": False, "single_port": True}
    options |= {"live": True, "values_per_beat": 2}
    cores = [choose_core(each, 2) for each in networks if not each.update_delay]
    cores += [choose_core(NETWORK, interval=n, update_delay=d) for n in (1, 2) for d in (1, 2)]
    cores += [choose_core(NETWORK, **{"lanes": 2, name: value}) for name, value in options.items()]
    assert len({core.identity for core in cores}) == len(cores)
    for kind, tried in OTHER.items():
        assert {f.name for f in dataclasses.fields(kind)} - {"margin", "fault_score"} == set(tried)


@pytest.mark.parametrize("seed", range(30))
def test_the_stated_latency_is_the_traced_one(seed):
    core = random_config(random.Random(seed))
    tracer = core.tracer(random_state(core.network))
    inputs = np.full((core.network.front_end.taps, core.network.signals), -1 << core.value_bits - 1)
    for row in inputs:
        tracer.wait_until(tracer.quiet)
        for _ in tracer.trace([Samples(row[None])]):
            pass
    frames = tracer.recent[-1].frames
    assert frames.result_taken[0, -1] - frames.taken[0, -1] == core.latency
