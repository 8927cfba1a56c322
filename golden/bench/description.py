"""A network as plain data, from which a core's identity is hashed.

Chips in the field hold that hash, so no key here may be renamed. A key that is added must be left
out for the networks that could be built before it.
"""

from typing import Any

from gateprop.golden.network.layers import Layer
from gateprop.golden.network.shape import Network
from gateprop.golden.numbers.formats import Format


def describe_network(network: Network) -> dict[str, Any]:
    front_end, linear = network.front_end, network.linear
    unless_zero = {
        "dead_zone": network.dead_zone,
        "frozen": network.frozen,
        "power_of_two_deltas": bool(network.power_of_two_deltas),
        "update_delay": network.update_delay,
        "earlier_taps": front_end.taps - 1,
        "code_bits": front_end.code_bits,
        "input_scaling": [[each.offset, each.shift] for each in front_end.inputs],
        "target_scaling": [[each.offset, each.shift] for each in front_end.targets],
        "linear": linear and [*_format(linear.weight), linear.gain_shift, linear.rate_shift],
        "levels": list(network.levels),
        "reconstruct": bool(network.reconstruct),
        "fault_score": network.fault_score,
    }
    return {key: value for key, value in unless_zero.items() if value} | {
        "inputs": network.inputs,
        "input": _format(network.input),
        "layers": [_layer(layer) for layer in network.layers],
        "rate": _format(network.rate),
        "loss": str(network.loss),
        "rounding": str(network.rounding),
        "bias": bool(network.bias),
        "margin": network.margin,
    }


def _layer(layer: Layer) -> dict[str, Any]:
    ramp = {"leak": layer.leak, "ceiling": layer.ceiling}
    return {key: value for key, value in ramp.items() if value} | {
        "neurons": layer.neurons,
        "activation": str(layer.activation),
        "weight": _format(layer.weight),
        "output": _format(layer.output),
        "delta": _format(layer.delta),
    }


def _format(fmt: Format) -> list[int]:
    return [fmt.width, fmt.frac]
