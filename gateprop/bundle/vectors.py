"""What the testbench does, and what the golden model says must come back."""

from dataclasses import dataclass, field, replace

import numpy as np

from gateprop.bundle.design import Design
from gateprop.golden.bench.actions import Samples
from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.bench.nets import UNSPECIFIED
from gateprop.golden.bench.tracer import Tracer
from gateprop.golden.network.learner import FixedLearner
from gateprop.golden.network.state import State
from gateprop.hdl.bus.axi_map import ERROR_BIT, MISTAKE_BIT, Register

BEAT, LAST_BEAT, WRITE, READ = range(1, 5)  # The kinds of step.
LEARN_BIT = 31  # Of a beat's address field on the plain streams. The rate lies below it.

_WORD = 0xFFFF_FFFF
_CLOCK_BUDGET = 2_000  # For each batch of samples: about a second of Icarus.
_BATCH_SIZES = (2, 8)


@dataclass
class Vectors:
    steps: list[tuple[int, int, int]] = field(default_factory=list)  # Kind, address, word.
    expected: list[tuple[int, int]] = field(default_factory=list)  # Flags and word, as they come.
    inferred: int = 0
    learned: int = 0
    state_at: int = 0  # Where the final read-back starts in `expected`.

    def stimulus_text(self) -> str:
        return "".join(f"{k:x}_{at:08x}_{word & _WORD:08x}\n" for k, at, word in self.steps)

    def expected_text(self) -> str:
        return "".join(f"{flags:08x}{word & _WORD:08x}\n" for flags, word in self.expected)

    def write(self, places: list[int], words: list[int]) -> None:
        self.steps += [(WRITE, at, word) for at, word in zip(places, words, strict=True)]

    def read(self, places: list[int], words: list[int]) -> None:
        self.steps += [(READ, at, 0) for at in places]
        self.expected += [(0, word) for word in words]


def make_vectors(design: Design) -> Vectors:
    """Try the host port, infer, learn, infer again, and read everything back."""
    core, state, vectors = design.core, design.model.state, Vectors()
    places, words = design.state_places.tolist(), core.state_words(state).tolist()
    if design.axi:
        vectors.read([Register.ID, Register.RATE], [design.axi.identity, design.rate])
    if core.starts_empty:
        vectors.write(places, words)
    tried = [0, -3, -2, -1]  # The first and the last weight, the seed and the step.
    some_places, some_words = [places[i] for i in tried], [words[i] for i in tried]
    vectors.write(some_places, [~word for word in some_words])
    vectors.read(some_places, [~word for word in some_words])
    vectors.write(some_places, some_words)

    batches = _batches(core, state, design.rate)
    tracer = core.tracer(state)
    beats, saturations = _follow(tracer, batches)
    results = iter(beats.reshape(-1, core.network.outputs, beats.shape[1]).tolist())
    for batch in batches:
        _add_frames(vectors, design, batch)
        for _ in range(len(batch)):
            _add_result(vectors, design, next(results))

    vectors.state_at = len(vectors.expected)
    vectors.read(places, core.state_words(tracer.state).tolist())
    if design.axi:
        _, last, _, mistake, error = beats.T
        counts = {
            Register.SAMPLES: last.sum(),
            Register.MISTAKES: (last * mistake).sum(),
            Register.BAD_FRAMES: (last * error).sum(),
            Register.SATURATIONS: saturations,
        }
        vectors.read(list(counts), list(map(int, counts.values())))
    else:
        vectors.expected.append((0, saturations))  # The testbench sums the port itself.
    return vectors


def _batches(core: Architecture, state: State, rate: int) -> list[Samples]:
    """Random rows. The second of a batch has inputs at the very ends of their format."""
    network, rng = core.network, np.random.default_rng(0)
    fmt, last = network.input, network.layers[-1]
    clocks = core.sample_clocks(learning=core.learning)
    count = int(np.clip(_CLOCK_BUDGET // clocks, *_BATCH_SIZES))
    inputs = rng.integers(-fmt.one, fmt.one + 1, (count, network.inputs))
    inputs[1] = rng.choice([fmt.lowest, fmt.highest], network.inputs)
    inputs[:, 1:] *= rng.random((count, network.inputs - 1)) < 0.7
    infer = Samples(inputs)
    if not core.learning:
        return [infer, *_misframed(infer), infer[:1]]

    # Asking for the opposite of each output makes even a perceptron learn.
    sums = FixedLearner(network, state).infer(inputs)[0]
    targets = np.where(sums < 0, 1, last.activation.low) * last.output.one
    learn = Samples(inputs, targets, learn=True, rate=rate)
    faster = replace(learn, rate=min(2 * rate + network.rate.one // 8, network.rate.highest))
    return [infer, learn, *_misframed(learn), faster[:1], infer[:2]]


def _misframed(samples: Samples) -> list[Samples]:
    return [replace(samples, length_error=beats)[:1] for beats in (-1, 1)]


def _follow(tracer: Tracer, batches: list[Samples]) -> tuple[np.ndarray, int]:
    """Every result beat as (data, last, class, mistake, error), and the sum of saturations."""
    beats, saturations, at = [], 0, tracer.core.columns
    wanted = slice(at.result_data, at.result_error + 1)
    for chunk in tracer.trace(batches):
        beats.append(chunk.expected[chunk.expected[:, at.result_valid] == 1, wanted])
        saturations += int(chunk.expected[:, at.saturations].sum())
    found = np.concatenate(beats)
    return np.where(found == UNSPECIFIED, 0, found), saturations


def _add_frames(vectors: Vectors, design: Design, batch: Samples) -> None:
    """The samples of a batch share their `learn`, `rate` and `length_error`."""
    batch, network = batch[:], design.core.network
    learn, rate, excess = (int(np.max(x)) for x in (batch.learn, batch.rate, batch.length_error))
    if design.axi:
        vectors.write([Register.LEARN, Register.RATE], [learn, rate])
    mode = 0 if design.axi else learn << LEARN_BIT | rate
    rows = batch.inputs if batch.targets is None else np.hstack([batch.inputs, batch.targets])
    proper_length = network.inputs + network.outputs * learn
    for row in rows[batch.order]:
        *beats, final = np.resize(row, max(proper_length + excess, 1)).tolist()
        vectors.steps += [*((BEAT, mode, beat) for beat in beats), (LAST_BEAT, mode, final)]
    if not excess:
        vectors.learned += len(batch) * learn
        vectors.inferred += len(batch) * (not learn)


def _add_result(vectors: Vectors, design: Design, beats: list[list[int]]) -> None:
    """Both buses use the AXI summary's bits for class, mistake and error, and bit 31 for last."""
    summaries = [
        winner | mistake << MISTAKE_BIT | error << ERROR_BIT
        for _, _, winner, mistake, error in beats
    ]
    if design.axi:
        vectors.expected += [*((0, data) for data, *_ in beats), (1 << 31, summaries[-1])]
    else:
        pairs = zip(beats, summaries, strict=True)
        vectors.expected += [(last << 31 | summary, data) for (data, last, *_), summary in pairs]
