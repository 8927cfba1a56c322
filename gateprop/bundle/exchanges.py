"""The samples that the testbench sends, and what the golden model says that they bring back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gateprop.golden.bench.actions import Samples, Settle, TargetSource
from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.bench.nets import UNSPECIFIED, Net, first_columns, join_rows
from gateprop.golden.bench.replay import to_codes
from gateprop.golden.bench.sheet import Chunk
from gateprop.golden.network.learner import FixedLearner
from gateprop.golden.network.state import State

Beat = dict[str, int]  # Each port's bits, in a clock when a stream moves.

_CLOCK_BUDGET = 2_000  # For each batch of samples: about a second of Icarus.
_BATCH_SIZES = (2, 8)
_FEW_INPUTS = 64  # That are not zero in most rows. A core that skips zeros is quicker for it.


@dataclass(frozen=True)
class Exchange:
    """One sample, as the core's own ports carry it."""

    sample: list[Beat]
    result: list[Beat]
    late_targets: list[Beat]

    @property
    def is_malformed(self) -> bool:
        return bool(self.result[-1]["result_error"])

    @property
    def learn(self) -> int:
        return self.sample[0]["learn"]


@dataclass(frozen=True)
class Trial:
    exchanges: list[Exchange]
    errors: list[Beat]
    saturations: int
    state: State  # At the end.


def run_trial(core: Architecture, state: State, rate: int) -> Trial:
    tracer, saturations = core.tracer(state), 0
    moved: dict[str, list[Beat]] = {"sample": [], "result": [], "target": [], "error": []}
    for chunk in tracer.trace([*_batches(core, state, rate), Settle()]):
        for stream, beats in moved.items():
            beats += _beats(core, chunk, stream)
        saturations += int(chunk.expected[:, core.columns.saturations].sum())

    exchanges, late = [], iter(moved["target"])
    frames = (_frames(moved[stream], f"{stream}_last") for stream in ("sample", "result"))
    for sample, result in zip(*frames, strict=True):
        exchange = Exchange(sample, result, [])
        is_late = exchange.learn and sample[0].get("target_source") == TargetSource.LATER
        for _ in range(core.result_beats if is_late and not exchange.is_malformed else 0):
            exchange.late_targets.append(beat := next(late))
            if beat["target_skip"]:
                break
        exchanges.append(exchange)
    return Trial(exchanges, moved["error"], saturations, tracer.state)


def _beats(core: Architecture, chunk: Chunk, stream: str) -> list[Beat]:
    """A port that has no meaning in a beat counts as zero."""
    nets: Sequence[Net] = (*core.input_ports, *core.output_ports)
    at = first_columns(nets)
    if f"{stream}_valid" not in at:
        return []
    table = np.hstack([chunk.stimulus, chunk.expected[:, : core.columns.probes]])
    handshake = [at[name] for name in (f"{stream}_valid", f"{stream}_ready") if name in at]
    rows = table[(table[:, handshake] == 1).all(axis=1)]
    wholes = join_rows(nets, np.where(rows == UNSPECIFIED, 0, rows))
    return [dict(zip(at, row, strict=True)) for row in wholes]


def _frames(beats: list[Beat], last: str) -> Iterator[list[Beat]]:
    start = 0
    for stop, beat in enumerate(beats, 1):
        if beat[last]:
            yield beats[start:stop]
            start = stop


def _batches(core: Architecture, state: State, rate: int) -> list[Samples]:
    """Infer, learn in every way that the core can, and infer again."""
    network, rng = core.network, np.random.default_rng(0)
    inputs = _inputs(core, rng)
    infer = Samples(inputs)
    if not core.learning:
        return [infer, *_misframed(infer), infer[:1]]

    last, front_end = network.layers[-1], network.front_end
    if network.is_for_signals:
        is_yes = rng.random((len(inputs), network.outputs)) < 0.5
    else:  # Asking for the opposite of each output makes even a perceptron learn.
        is_yes = FixedLearner(network, state).infer(inputs)[0] < 0
    targets = np.minimum(
        np.where(is_yes, 1, last.activation.low) * last.output.one, last.output.highest
    )
    targets = to_codes(targets, front_end.targets, front_end.code_bits)
    learn = Samples(inputs, targets, learn=True, rate=rate)
    faster = replace(learn, rate=min(2 * rate + network.rate.one // 8, network.rate.highest))
    live = []
    if core.has_target_stream:
        late = replace(learn, source=TargetSource.LATER)
        live = [
            late[:2],
            replace(late, skip=1)[:1],
            replace(learn, source=TargetSource.DECIDED)[:2],
        ]
    return [infer, learn, *_misframed(learn), *live, faster[:1], infer[:1], infer[:1]]


def _inputs(core: Architecture, rng: np.random.Generator) -> np.ndarray:
    """Random rows. The second lies at the very ends of what the port carries."""
    network = core.network
    fmt, front_end = network.input, network.front_end
    clocks = core.sample_clocks(learning=core.learning)
    shape = int(np.clip(_CLOCK_BUDGET // clocks, *_BATCH_SIZES)), network.signals
    words = rng.integers(-fmt.one, min(fmt.one, fmt.highest) + 1, shape)
    if network.reconstruct:
        words[::2] //= 16  # Rows near the mean do not score as faults, and so are learned from.
    is_given = rng.random(shape) < min(0.7, _FEW_INPUTS / network.signals)
    is_given[:, 0] = is_given[1] = True
    values = to_codes(words * is_given, front_end.inputs, front_end.code_bits)
    end = 1 << ((front_end.code_bits or fmt.width) - 1)
    values[1] = rng.choice([-end, end - 1], network.signals)
    return values


def _misframed(samples: Samples) -> list[Samples]:
    return [replace(samples, length_error=beats)[:1] for beats in (-1, 1)]
