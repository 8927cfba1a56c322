# amaranth: UnusedElaboratable=no
"""One neuron's activation and slope, against the golden table."""

from dataclasses import replace

import numpy as np
import pytest

from gateprop.golden.network.activations import Activation, activate, slope
from gateprop.golden.network.packing import pack
from gateprop.golden.numbers.formats import Format
from gateprop.hdl.lib.activations import Activate, Slope
from tests.designs import make_network
from tests.hdl.driver import pipe

KINDS = [
    *((activation, None) for activation in Activation),
    *((Activation.LEAKY_RELU, leak) for leak in (0, 0.01, 0.3333, 0.9999, 1)),
    *((Activation.CLIPPED_RELU, ceiling) for ceiling in (1 / 8, 1.5, 31 / 8)),
]


def network_of(*kinds):
    """Sums have 4 fractional bits, and outputs run from -4 to 4 in eighths."""
    network = make_network(1, *[1] * len(kinds), weight=Format(6, 1), value=Format(6, 3))
    layers = tuple(
        replace(layer, activation=activation, parameter=parameter)
        for layer, (activation, parameter) in zip(network.layers, kinds, strict=True)
    )
    return replace(network, layers=layers)


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_every_sum_gives_the_golden_output(kind):
    network = network_of(kind)
    (layer,), tables, _ = pack(network)
    totals = np.r_[-130:130, -2048:2048:37]
    exact = np.array([activate(total, layer, tables) for total in totals])
    held = exact.clip(-32, 31)
    seen = pipe(Activate(network.stages[0], 12), {"total": totals})
    assert seen == {"output": held.tolist(), "saturated": (held != exact).tolist()}


@pytest.mark.parametrize("kinds", [KINDS, KINDS[4:], KINDS[2:3]], ids=["all", "ramps", "sigmoid"])
@pytest.mark.parametrize("powers", [False, True])
def test_every_output_of_every_layer_gives_the_golden_slope(kinds, powers):
    network = replace(network_of(*kinds), power_of_two_deltas=powers)
    records = pack(network).matrices
    cases = [
        (stage.index, output)
        for output in range(-32, 32)
        for stage in network.stages
        if not stage.activation.is_bounded or 8 * stage.activation.low <= output <= 8
    ]
    layers, outputs = zip(*cases, strict=True)
    seen = pipe(Slope(network.stages, powers), {"layer": layers, "output": outputs})
    assert seen["slope"] == [slope(output, records[layer]) for layer, output in cases]


def test_a_family_with_no_logic_is_refused(monkeypatch):
    stage = network_of((Activation.RELU, None)).stages[0]
    monkeypatch.setattr(Activation, "family", "wave")
    with pytest.raises(AssertionError, match="wave"):
        Activate(stage, 12)
