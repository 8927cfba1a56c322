"""Stimulus that real data seldom gives: extremes, saturation, bad frames, reloads and resets."""

from collections.abc import Iterator
from typing import TypeVar

import numpy as np

from gateprop.golden.bench.actions import Action, Interrupt, Load, ReadBack, Samples, Stalls
from gateprop.golden.lanes.config import CoreConfig
from gateprop.golden.lanes.schedule import Schedule
from gateprop.golden.network.shape import Network
from gateprop.golden.network.state import State
from gateprop.golden.numbers.formats import Format

T = TypeVar("T")

_STALL_CLOCKS = 8191  # Prime, so that the pattern never falls into step with the samples.


def stress_script(
    config: CoreConfig, rounds: int, seed: int = 0, burst: int = 8
) -> Iterator[Action]:
    """Each round streams up to `burst` samples, and then may disturb the core."""
    rng = np.random.default_rng(seed)
    clocks = Schedule(config).sample_clocks(learning=config.learning)
    for _ in range(rounds):
        yield stress_samples(config, int(rng.integers(1, burst + 1)), rng)
        if rng.random() < 0.25:
            yield ReadBack()
        if rng.random() < 0.3:
            yield Interrupt(stress_samples(config, 3, rng), after=int(rng.integers(3 * clocks)))
        if rng.random() < 0.5:
            yield Load(stress_state(config.network, rng))


def stress_state(network: Network, rng: np.random.Generator) -> State:
    weights = tuple(_words(s.weight, (s.rows, s.neurons), rng) for s in network.stages)
    # A step that ends in ones is about to carry.
    step = int(rng.integers(2**32)) | ((1 << int(rng.integers(33))) - 1)
    return State(weights, seed=int(rng.integers(2**32)), step=step)


def stress_samples(config: CoreConfig, count: int, rng: np.random.Generator) -> Samples:
    network, last = config.network, config.network.layers[-1]
    # The port is as wide as an input or a target, whichever is wider, and takes any word.
    word = Format(network.sample_bits, 0)
    inputs = _words(_any_of(rng, network.input, word), (count, network.inputs), rng)
    inputs *= rng.random(inputs.shape) >= rng.choice([0, 0, 0.3, 0.9], (count, 1))
    hot = rng.integers(network.outputs + 1, size=(count, 1)) == np.arange(network.outputs)
    targets = _any_of(
        rng,
        np.where(hot, 1, last.activation.low) * last.output.one,
        _words(_any_of(rng, last.output, word), hot.shape, rng),
    )
    beats = network.inputs + network.outputs
    length_error = _any_of(rng, rng.choice([-1, 1], count), rng.integers(-beats, 4 * beats, count))
    return Samples(
        inputs,
        targets,
        learn=rng.random(count) < rng.choice([0, 0.5, 1, 1]) * config.learning,
        rate=_words(network.rate, (count,), rng) & network.rate.highest,
        length_error=length_error * (rng.random(count) < rng.choice([0, 0, 0.3])),
    )


def stress_stalls(seed: int = 0, longest: int = 200) -> Stalls:
    """Spells of up to `longest` clocks, in which a stream runs freely, stutters or stops."""
    rng = np.random.default_rng(seed)

    def pattern() -> np.ndarray:
        lengths = np.rint(longest ** rng.random(_STALL_CLOCKS)).astype(int)
        chances = np.repeat(rng.choice([0, 0, 0.3, 0.8, 1], _STALL_CLOCKS), lengths)
        return rng.random(_STALL_CLOCKS) < chances[:_STALL_CLOCKS]

    return Stalls(pattern(), pattern())


def _words(fmt: Format, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Raw values, all drawn in one of several ways."""
    anything = rng.integers(fmt.lowest, fmt.highest + 1, shape)
    one = min(fmt.one, fmt.highest)
    return _any_of(
        rng,
        anything,
        anything >> rng.integers(fmt.width),
        anything >> rng.integers(fmt.width, size=shape),
        rng.integers(-one, one + 1, shape),
        rng.choice([fmt.lowest, fmt.highest, -one, one, -1, 0, 1], shape),
        np.full(shape, rng.choice([fmt.lowest, fmt.highest])),
    )


def _any_of(rng: np.random.Generator, *choices: T) -> T:
    return choices[rng.integers(len(choices))]
