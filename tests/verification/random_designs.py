"""Whole random designs. Hypothesis supplies the `Random` in tests, and a seed does in the soak."""

import contextlib
from dataclasses import replace

import numpy as np

from gateprop.errors import InputError
from gateprop.golden.lanes.architecture import LaneArchitecture
from gateprop.golden.network.front_end import FrontEnd, Scaling
from gateprop.golden.network.layers import LinearPath
from gateprop.golden.network.shape import Activation, Layer, Loss, Network, Rounding
from gateprop.golden.numbers.formats import Format
from gateprop.golden.pipelined.architecture import PipelinedArchitecture
from gateprop.sim.lockstep.compare import lockstep
from gateprop.sim.lockstep.stress import stress_script, stress_stalls, stress_state, with_constants

WIDTHS = range(4, 19)


def random_config(random, largest=6):
    """Depth 1 to 4, with 1 to `largest` units a layer, on fewer lanes than that or more."""
    network = _network(random, largest)
    if not _one_in(random, 3):
        network = with_options(random, network)
    wide = network.front_end.taps == 1 and _one_in(random, 3)
    return LaneArchitecture(
        network,
        lanes=random.randint(1, random.choice([3, largest + 1])),
        learning=not _one_in(random, 8),
        skip_zeros=not _one_in(random, 4),
        single_port=_one_in(random, 4),
        live=network.is_for_signals != _one_in(random, 4),
        values_per_beat=random.choice([2, 4, 8]) if wide else 1,
    )


def random_pipeline(random, largest=6):
    """Intervals that divide the layers, do not, or exceed them; delays around the least."""
    network = with_options(random, _network(random, largest))
    interval = random.randint(1, random.choice([1, 3, largest + 1, (largest + 1) * largest + 4]))
    learning, live = not _one_in(random, 8), network.is_for_signals != _one_in(random, 4)
    return _with_some_delay(random, PipelinedArchitecture(network, interval, learning, live))


def random_constant_pipeline(random, largest=6):
    """Its frozen layers, or all its matrices, are constants: dense or sparse, small or extreme.

    One of them may keep its multipliers.
    """
    core = random_pipeline(random, largest)
    network, rng = core.network, np.random.default_rng(random.getrandbits(32))
    learning = len(network.layers) > 1 and _one_in(random, 2)
    frozen = random.randint(1, len(network.layers) - 1) if learning else 0
    constants = []
    for stage in network.matrices[: frozen or None]:
        shape, word = (stage.rows, stage.neurons), stage.weight
        matrix = rng.integers(word.lowest, word.highest + 1, shape) >> rng.integers(word.width - 1)
        if _one_in(random, 4):
            matrix = stress_state(network, rng).weights[stage.index]
        matrix = matrix * (rng.random(shape) >= random.choice([0, 0, 0.3, 0.8]))
        constants.append(tuple(map(tuple, matrix.tolist())))
    if len(constants) > 1 and _one_in(random, 3):
        constants[random.randrange(len(constants))] = ()
    network = replace(network, frozen=frozen)
    core = replace(core, network=network, learning=learning, constants=tuple(constants))
    return _with_some_delay(random, core)


def _with_some_delay(random, core):
    least = core.schedule.least_delay
    delays = [least, least, 0, random.randint(0, least), least + random.randint(1, 9)]
    return core.with_delay(random.choice(delays) * core.learning)


DRAWS = {
    "lanes": random_config,
    "pipelined": random_pipeline,
    "constants": random_constant_pipeline,
}


def start_state(config, seed):
    return with_constants(config, stress_state(config.network, np.random.default_rng(seed)))


def stress(driver, config, seed, rounds, burst=8, longest_stall=200):
    """Lockstep from `start_state` under the stress script. One seed in four never stalls."""
    stalls = stress_stalls(seed, longest_stall) if seed % 4 else None
    script = stress_script(config, rounds, seed, burst)
    return lockstep(driver, config, start_state(config, seed), script, stalls=stalls)


def _network(random, largest):
    while True:
        # Some draws need sums of more than 63 bits, or a margin that no sum can reach.
        with contextlib.suppress(InputError):
            layers = [_layer(random, largest)]
            for _ in range(random.randint(0, 3)):
                layer = _layer(random, largest)
                # Layers that are alike share logic.
                alike = Layer(**vars(layers[-1]) | {"neurons": layer.neurons})
                layers.append(alike if _one_in(random, 4) else layer)
            has_margin = layers[-1].activation.is_threshold and _one_in(random, 2)
            return Network(
                inputs=random.randint(1, largest),
                input=_value_format(random),
                layers=tuple(layers),
                rate=_format(random),
                loss=random.choice(list(Loss)),
                rounding=random.choice(list(Rounding)),
                bias=not _one_in(random, 4),
                margin=random.randint(1, 1 << random.randint(0, 20)) if has_margin else 0,
            )


def with_options(random, network):
    """Each of the choices for learning and for signals, now and then."""
    for option in (_reconstructing, _with_linear_path, _with_front_end, _with_levels, _taught):
        # Some draws clash with the formats, so a few are tried.
        for _ in range(5 * (option is _taught or _one_in(random, 3))):
            with contextlib.suppress(InputError):
                network = option(random, network)
                break
    return network


def _with_last(network, **changes):
    last = replace(network.layers[-1], **changes)
    return replace(network, layers=(*network.layers[:-1], last), margin=0)


def _reconstructing(random, network):
    if _one_in(random, 2):
        return network
    word = Format(network.input.width + random.randint(0, 2), network.input.frac)
    network = replace(_with_last(network, neurons=network.inputs, output=word), reconstruct=True)
    fault = random.randrange(1 << random.randint(0, network.score_bits))
    return replace(network, fault_score=fault)


def _with_linear_path(random, network):
    path = LinearPath(
        weight=_format(random), gain_shift=random.randint(0, 6), rate_shift=random.randint(-3, 3)
    )
    return replace(_with_last(network, activation=Activation.LINEAR, parameter=None), linear=path)


def _with_front_end(random, network):
    taps = random.choice([n for n in range(1, network.inputs + 1) if network.inputs % n == 0])
    if _one_in(random, 3):
        return replace(network, front_end=FrontEnd(taps=taps))
    bits = random.randint(2, 16)

    def scalings(count):
        reach = (1 << random.randint(0, bits - 1)) - 1
        draws = ((random.randint(-reach, reach), random.randint(-6, 6)) for _ in range(count))
        return tuple(Scaling(*draw) for draw in draws)

    inputs, targets = network.inputs // taps, network.outputs * _one_in(random, 2)
    front_end = FrontEnd(
        taps=taps, code_bits=bits, inputs=scalings(inputs), targets=scalings(targets)
    )
    return replace(network, front_end=front_end)


def _with_levels(random, network):
    front_end = network.front_end
    bits = front_end.code_bits if front_end.targets else network.layers[-1].output.width
    reach = 1 << random.randint(1, bits - 1)
    levels = {random.randrange(-reach, reach) for _ in range(random.randint(1, 5))}
    return replace(network, levels=tuple(sorted(levels)))


def _taught(random, network):
    zone = random.randrange(1 << random.randint(0, network.layers[-1].output.width - 1))
    return replace(
        network,
        power_of_two_deltas=_one_in(random, 2),
        frozen=random.randrange(len(network.layers)) * _one_in(random, 3),
        dead_zone=zone * _one_in(random, 3),
    )


def _layer(random, largest):
    activation = random.choice(list(Activation))
    return Layer(
        neurons=random.randint(1, largest),
        activation=activation,
        weight=_format(random),
        output=_value_format(random, least_frac=int(activation.has_table)),
        delta=_format(random),
        parameter=_parameter(random, activation),
    )


def _parameter(random, activation):
    if not activation.traits.parameter or _one_in(random, 3):
        return None
    is_leak = activation.traits.parameter == "leak"
    return random.randint(0, 4096) / 4096 if is_leak else random.randint(1, 64) / 16


def _format(random):
    """Mostly with a few whole bits; now and then all whole, or too fine to hold a half."""
    width = random.choice(WIDTHS)
    if _one_in(random, 3):
        return Format(width, random.randint(0, width + 3))
    return Format(width, width - random.randint(1, 4))


def _value_format(random, least_frac=0):
    width = random.choice(WIDTHS)
    return Format(width, max(width - random.randint(2, random.choice([4, width])), least_frac))


def _one_in(random, count):
    return random.randrange(count) == count - 1
