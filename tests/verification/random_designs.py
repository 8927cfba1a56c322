"""Whole random designs. Hypothesis supplies the `Random` in tests, and a seed does in the soak."""

import contextlib

import numpy as np

from gateprop.errors import InputError
from gateprop.golden.lanes.architecture import LaneArchitecture
from gateprop.golden.network.shape import Activation, Layer, Loss, Network, Rounding
from gateprop.golden.numbers.formats import Format
from gateprop.sim.lockstep.compare import lockstep
from gateprop.sim.lockstep.stress import stress_script, stress_stalls, stress_state

WIDTHS = range(4, 19)


def random_config(random, largest=6):
    """Depth 1 to 4, with 1 to `largest` units a layer, on fewer lanes than that or more."""
    return LaneArchitecture(
        _network(random, largest),
        lanes=random.randint(1, random.choice([3, largest + 1])),
        learning=not _one_in(random, 8),
        skip_zeros=not _one_in(random, 4),
        single_port=_one_in(random, 4),
    )


def start_state(config, seed):
    return stress_state(config.network, np.random.default_rng(seed))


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
