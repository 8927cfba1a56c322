"""docs/arithmetic.md, followed line by line in Python's own integers.

It shares no code with gateprop, so it shows that the page is enough to reimplement the arithmetic,
and it freezes the tables and the hash on which saved models depend.
"""

import functools
import math
from fractions import Fraction


def rounded(value, shift):
    return (value + (1 << shift >> 1)) >> shift if shift > 0 else value << -shift


def held(value, fmt):
    return min(max(value, -(2 ** (fmt.width - 1))), 2 ** (fmt.width - 1) - 1)


@functools.cache
def tail(index, p):
    r = max(2, math.ceil(math.log2((p + 0.5) * math.log(2))))
    n, c = r + p - 1, (p + 2) // 3
    a = r + c - 2
    if index >= 2**n:
        return 0

    def exact(i):
        return 2 ** (p + 3) / (1 + math.exp((i + 0.5) / 2 ** (p - 1)))

    block, offset = divmod(index, 2**c)
    coarse = math.floor((exact(block * 2**c) + exact(block * 2**c + 2**c - 1)) / 2) + 5
    q = min(offset, 2**c - 1 - offset)
    first = index >> (n - a) << (n - a)
    blocks = range(first, first + 2 ** (n - a), 2**c)
    odd = [(exact(b + q) - exact(b + 2**c - 1 - q)) / 2 for b in blocks]
    fine = math.floor((min(odd) + max(odd)) / 2)
    return (coarse + (fine if offset == q else -fine - 1)) >> 3


def levels(layer):
    one = 2**layer.output.frac
    return (-one if layer.activation in ("sign", "tanh") else 0), one


def power_of_two(value):
    powers = [0] + [2**k for k in range(64)]
    nearest = min(powers, key=lambda power: (abs(power - abs(value)), -power))
    return nearest if value > 0 else -nearest


def times(network, a, b, shift):
    if not network.power_of_two_deltas:
        return rounded(a * b, shift)
    return math.trunc(power_of_two(a) * power_of_two(b) / Fraction(2) ** shift)


def held_delta(network, value, fmt):
    limit = 2 ** (fmt.width - 2)
    return min(max(value, -limit), limit) if network.power_of_two_deltas else held(value, fmt)


def ramp(layer):
    """Its raw leak and ceiling."""
    leak, ceiling = {"relu": 0, "linear": 1, "clipped-relu": 0}.get(layer.activation), math.inf
    if layer.activation == "leaky-relu":
        leak = 1 / 16 if layer.parameter is None else layer.parameter
    if layer.activation == "clipped-relu":
        ceiling = max(math.floor((layer.parameter or 6) * 2**layer.output.frac + 0.5), 1)
    return math.floor(leak * 2**12 + 0.5), ceiling


def activate(total, sum_frac, layer):
    low, one = levels(layer)
    if layer.activation in ("step", "sign"):
        return one if total >= 0 else low
    if layer.activation in ("sigmoid", "tanh"):
        doubled = layer.activation == "tanh"
        p = layer.output.frac + doubled
        shift = sum_frac - doubled - (p - 1)
        z = total >> shift if shift >= 0 else total << -shift
        return one - tail(z, p) if total >= 0 else low + tail(-z - 1, p)
    leak, ceiling = ramp(layer)
    value = rounded(total, sum_frac - layer.output.frac)
    return held(min(value, ceiling) if value >= 0 else rounded(value * leak, 12), layer.output)


def slope(network, output, layer):
    low, one = levels(layer)
    frac = layer.delta.width - 2
    if layer.activation in ("sigmoid", "tanh"):
        return times(network, output - low, one - output, 2 * layer.output.frac - frac)
    if layer.activation in ("step", "sign"):
        return 0
    leak, ceiling = ramp(layer)
    return rounded(leak, 12 - frac) if output <= 0 else 2**frac * (output < ceiling)


def dither(seed, step, layer, row):
    x, y = step % 2**16, step >> 16
    for key in (seed % 2**16, seed >> 16, 2, 3, 4, 5):
        x = (((x >> 7 | x << 9) + y) % 2**16) ^ key
        y = ((y << 2 | y >> 14) % 2**16) ^ x
    return y ^ (layer * 0x9E37 % 2**16) ^ int(f"{row:016b}"[::-1], 2)


def input_fracs(network):
    return [network.input.frac] + [layer.output.frac for layer in network.layers[:-1]]


def weighed(x, matrix):
    return [sum(map(math.prod, zip(x, w, strict=True))) for w in zip(*matrix, strict=True)]


def gain_shift(network, index):
    return network.linear.gain_shift if network.linear and index == len(network.layers) - 1 else 0


def forward(network, weights, inputs):
    """Each layer's sums and outputs."""
    results, values = [], inputs
    for index, (layer, frac) in enumerate(zip(network.layers, input_fracs(network), strict=True)):
        sums = weighed([network.bias << frac, *values], weights[index])
        sum_frac = layer.weight.frac + frac + gain_shift(network, index)
        if network.linear and index == len(network.layers) - 1:
            linear = weighed([network.bias << network.input.frac, *inputs], weights[-1])
            scale = Fraction(2) ** (sum_frac - network.linear.weight.frac - network.input.frac)
            sums = [own + math.floor(more * scale) for own, more in zip(sums, linear, strict=True)]
        values = [activate(total, sum_frac, layer) for total in sums]
        results.append((sums, values))
    return results


def decided(network, sums, outputs):
    if network.levels:
        return [min(network.levels, key=lambda level: (abs(level - o), -level)) for o in outputs]
    low, one = levels(network.layers[-1])
    if len(sums) == 1:
        return [one if sums[0] >= 0 else low]
    return [one if j == sums.index(max(sums)) else low for j in range(len(sums))]


def output_error(network, total, output, target):
    layer = network.layers[-1]
    low, one = levels(layer)
    if layer.activation in ("step", "sign"):
        threshold = network.margin if 2 * target > low + one else -network.margin
        output = one if total >= threshold else low
    return target - output


def output_delta(network, error, output, rate):
    layer, gain = network.layers[-1], rate
    if network.loss == "squared" and layer.activation not in ("step", "sign"):
        gain = times(network, rate, slope(network, output, layer), layer.delta.width - 2)
    shift = layer.output.frac + network.rate.frac - layer.delta.frac
    shift -= gain_shift(network, len(network.layers) - 1)
    return held_delta(network, times(network, error, gain, shift), layer.delta)


def find_update(network, weights, inputs, targets, rate):
    """For each matrix that learns: its number, inputs, deltas, shift and weight format."""
    layers, results, fracs = network.layers, forward(network, weights, inputs), input_fracs(network)
    errors = [output_error(network, *each) for each in zip(*results[-1], targets, strict=True)]
    is_fault = 0 < network.fault_score < sum(error**2 for error in errors)
    if is_fault or max(map(abs, errors)) <= network.dead_zone:
        return []
    deltas = [
        output_delta(network, *each, rate) for each in zip(errors, results[-1][1], strict=True)
    ]
    moves = []
    if path := network.linear:
        shift = layers[-1].delta.frac + fracs[0] - path.weight.frac
        shift += path.gain_shift + path.rate_shift
        moves.append((len(layers), [network.bias << fracs[0], *inputs], deltas, shift, path.weight))
    for index in reversed(range(network.frozen, len(layers))):
        layer, below = layers[index], layers[index - 1]
        x = [network.bias << fracs[index], *(results[index - 1][1] if index else inputs)]
        shift = layer.delta.frac + fracs[index] - layer.weight.frac
        moves.append((index, x, deltas, shift, layer.weight))
        passed_back = []
        for row in range(1, len(x)) if index else ():
            total = sum(map(math.prod, zip(weights[index][row], deltas, strict=True)))
            error = rounded(total, layer.weight.frac + layer.delta.frac - below.delta.frac)
            error, gain = held_delta(network, error, below.delta), slope(network, x[row], below)
            passed_back.append(times(network, error, gain, below.delta.width - 2))
        deltas = passed_back
    return moves


def land(network, weights, moves, seed, step):
    for index, x, deltas, shift, fmt in moves:
        formats = [network.input, *(layer.output for layer in network.layers)]
        given = formats[index % len(network.layers)]
        cut = max(min(given.frac - 4, given.width - 6), 0) * network.power_of_two_deltas
        for row, value in enumerate(value >> cut << cut for value in x):
            fractions = {"dither": dither(seed, step, index, row), "nearest": 2**15, "truncate": 0}
            for j, delta in enumerate(deltas):
                change = delta * value << max(-shift, 0)
                if shift > 0:
                    change = (change + (fractions[network.rounding] << shift >> 16)) >> shift
                weights[index][row][j] = held(weights[index][row][j] + change, fmt)


def learn(network, weights, rows, rate, seed, step):
    """Changes `weights`, which are nested lists. Returns each row's outputs.

    A row is its inputs and its targets, which are `None` if the network is to decide them.
    """
    waiting, answers = [], []
    for n, (inputs, targets) in enumerate(rows):
        sums, outputs = forward(network, weights, inputs)[-1]
        answers.append(outputs)
        targets = decided(network, sums, outputs) if targets is None else targets
        moves = find_update(network, weights, inputs, targets, rate)
        waiting.append((moves, seed, (step + n) % 2**32))
        if len(waiting) > network.update_delay:
            land(network, weights, *waiting.pop(0))
    for late in waiting:
        land(network, weights, *late)
    return answers
