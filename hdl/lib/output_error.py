"""Twin of golden `output_error`. None of it is clocked.

It is in two parts, so that a core need not keep a whole sum until the target comes.
"""

from amaranth.hdl import Cat, Const, Mux, Value

from gateprop.golden.network.shape import Network


def clearance(network: Network, total: Value) -> Value:
    """Two flags: the sum reaches the margin; it reaches minus the margin. Zero with no margin."""
    if not network.margin:
        return Const(0, 2)
    return Cat(total >= network.margin, total >= -network.margin)


def means_yes(network: Network, target: Value) -> Value:
    """Whether a target is nearer to "yes" than to "no"."""
    layer = network.layers[-1]
    return target > (layer.activation.low + 1) * layer.output.one // 2


def output_error(network: Network, output: Value, cleared: Value, target: Value) -> Value:
    """`target - output`. An output that has not `cleared` the margin counts as the wrong answer."""
    if network.margin:
        layer = network.layers[-1]
        fires = Mux(means_yes(network, target), cleared[0], cleared[1])
        output = Mux(fires, layer.output.one, Const(layer.activation.low * layer.output.one))
    return target - output
