"""Stimulus that real data seldom gives: extremes, saturation, bad frames, reloads and resets."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from gateprop.golden.bench.actions import (
    Action,
    Interrupt,
    Load,
    ReadBack,
    Samples,
    Settle,
    Stalls,
    TargetSource,
)
from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.bench.replay import to_codes
from gateprop.golden.network.shape import Network
from gateprop.golden.network.state import State
from gateprop.golden.numbers.formats import Format

T = TypeVar("T")

_STALL_CLOCKS = 8191  # Prime, so that the pattern never falls into step with the samples.


def stress_script(
    core: Architecture, rounds: int, seed: int = 0, burst: int = 8
) -> Iterator[Action]:
    """Each round streams up to `burst` samples, and then may disturb the core."""
    rng = np.random.default_rng(seed)
    clocks = core.sample_clocks(learning=core.learning)
    clocks = max(clocks, core.latency)
    burst += core.network.update_delay  # Enough for updates to land by themselves.
    for _ in range(rounds):
        yield stress_samples(core, int(rng.integers(1, burst + 1)), rng)
        if rng.random() < 0.25:
            yield ReadBack()
        if core.network.update_delay and rng.random() < 0.25:
            yield Settle()
        if rng.random() < 0.3:
            yield Interrupt(stress_samples(core, 3, rng), after=int(rng.integers(3 * clocks)))
        if rng.random() < 0.5:
            yield Load(with_constants(core, stress_state(core.network, rng)))


def stress_state(network: Network, rng: np.random.Generator) -> State:
    weights = tuple(_words(s.weight, (s.rows, s.neurons), rng) for s in network.matrices)
    # A step that ends in ones is about to carry.
    step = int(rng.integers(2**32)) | ((1 << int(rng.integers(33))) - 1)
    return State(weights, seed=int(rng.integers(2**32)), step=step)


def with_constants(core: Architecture, state: State) -> State:
    """`state`, but with the weights that are built into `core`."""
    weights = (core.built_in.get(index, own) for index, own in enumerate(state.weights))
    return replace(state, weights=tuple(weights))


def stress_samples(core: Architecture, count: int, rng: np.random.Generator) -> Samples:
    network, last = core.network, core.network.layers[-1]
    # The port is as wide as an input or a target, whichever is wider, and takes any word.
    word = Format(core.value_bits, 0)
    inputs = _words(_any_of(rng, network.input, word), (count, network.signals), rng)
    inputs *= rng.random(inputs.shape) >= rng.choice([0, 0, 0.3, 0.9], (count, 1))
    hot = rng.integers(network.outputs + 1, size=(count, 1)) == np.arange(network.outputs)
    targets = _any_of(
        rng,
        np.where(hot, 1, last.activation.low) * last.output.one,
        _words(_any_of(rng, last.output, word), hot.shape, rng),
    )
    beats = core.frame_beats(targets=True)
    length_error = _any_of(rng, rng.choice([-1, 1], count), rng.integers(-beats, 4 * beats, count))
    front_end = network.front_end
    if network.levels and rng.random() < 0.5:
        targets = rng.choice(network.levels, hot.shape)
    elif front_end.targets and rng.random() < 0.5:
        targets = to_codes(targets, front_end.targets, front_end.code_bits)
    if front_end.inputs and rng.random() < 0.5:
        inputs = to_codes(inputs, front_end.inputs, front_end.code_bits)
    samples = Samples(
        np.clip(inputs, word.lowest, word.highest),
        np.clip(targets, word.lowest, word.highest),
        learn=rng.random(count) < rng.choice([0, 0.5, 1, 1]) * core.learning,
        rate=_words(network.rate, (count,), rng) & network.rate.highest,
        length_error=length_error * (rng.random(count) < rng.choice([0, 0, 0.3])),
    )
    return _with_other_sources(core, samples, rng) if core.has_target_stream else samples


def _with_other_sources(core: Architecture, samples: Samples, rng: np.random.Generator) -> Samples:
    """Targets come in the frame, late, not at all or from the core: in a row, or mixed."""
    count, late_word = len(samples), Format(core.target_bits, 0)
    source = _any_of(rng, np.full(count, rng.integers(3)), rng.integers(4, size=count))
    patience = core.latency + core.sample_clocks(learning=True)
    narrowed = np.clip(np.asarray(samples.targets), late_word.lowest, late_word.highest)
    return replace(
        samples,
        targets=np.where(
            source[:, None] == TargetSource.LATER, narrowed, np.asarray(samples.targets)
        ),
        source=source,
        late=rng.integers(_any_of(rng, 1, patience, 3 * patience), size=count),
        skip=rng.integers(1, core.result_beats + 1, count) * (rng.random(count) < 0.25),
    )


def stress_stalls(seed: int = 0, longest: int = 200) -> Stalls:
    """Spells of up to `longest` clocks, in which a stream runs freely, stutters or stops."""
    rng = np.random.default_rng(seed)

    def pattern() -> np.ndarray:
        lengths = np.rint(longest ** rng.random(_STALL_CLOCKS)).astype(int)
        chances = np.repeat(rng.choice([0, 0, 0.3, 0.8, 1], _STALL_CLOCKS), lengths)
        return rng.random(_STALL_CLOCKS) < chances[:_STALL_CLOCKS]

    return Stalls(pattern(), pattern(), pattern())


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
