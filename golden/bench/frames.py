"""Samples as they cross the ports: what goes in, what comes out, and on which clocks."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gateprop.errors import InputError
from gateprop.golden.bench.actions import Samples, TargetSource
from gateprop.golden.bench.interface import Interface
from gateprop.golden.jit import kernel
from gateprop.golden.network import fixed
from gateprop.golden.network.answers import nearest_level, winning_class
from gateprop.golden.network.front_end import Scaling, to_words, windows
from gateprop.golden.network.packing import word_type
from gateprop.golden.network.workspace import Workspace
from gateprop.golden.numbers.formats import Format

_IN_FRAME, _LATER, _DECIDED = map(int, TargetSource)
_BLOCK_VALUES = 1 << 15


class Frames(NamedTuple):
    """Each array has a row for each sample. Values are filled up with zeros to whole beats."""

    # What the bench sends.
    values: np.ndarray  # Of the frame. One that is too long wraps round.
    length: np.ndarray  # In beats.
    learn: np.ndarray
    rate: np.ndarray
    source: np.ndarray
    late_values: np.ndarray  # For the target stream.
    late_length: np.ndarray  # In beats, and 0 if none come. A malformed sample has none.
    skipped: np.ndarray  # The last of those beats carries `target_skip`.
    late: np.ndarray  # The first is offered no sooner than this long after the sample's first.
    # What the core makes of it.
    malformed: np.ndarray
    learning: np.ndarray  # `learn`, unless malformed. These advance the step.
    inputs: np.ndarray  # The network's: zero where a short frame left them out.
    targets: np.ndarray  # As words. `note_answer` fills in those that are decided.
    saturated: np.ndarray  # Per beat of a well-formed frame: the values that the front end clips.
    late_saturated: np.ndarray  # The same for each late beat.
    # The answer, which `note_answer` fills in.
    outputs: np.ndarray
    levels: np.ndarray  # The place of each output's nearest level.
    errors: np.ndarray
    winner: np.ndarray
    mistake: np.ndarray
    score: np.ndarray
    # The clocks of each beat, which a core's tracer fills in.
    offered: np.ndarray
    taken: np.ndarray
    late_offered: np.ndarray
    late_taken: np.ndarray
    result_offered: np.ndarray
    result_taken: np.ndarray
    error_shown: np.ndarray  # Only on a live core, if `learning` and not `skipped`.

    def part(self, first: int, end: int) -> "Frames":
        return Frames(*(array[first:end] for array in self))


def frames_in_blocks(core: Interface, samples: Samples, line: np.ndarray) -> Iterator[Frames]:
    """`make_frames`, of as many samples at a time as stay in the processor's cache."""
    block = max(_BLOCK_VALUES // (core.network.inputs + core.network.outputs), 1)
    for first in range(0, len(samples), block):
        yield make_frames(core, samples[first : first + block], line)


def make_frames(core: Interface, samples: Samples, line: np.ndarray) -> Frames:
    """`samples`, which slicing has given an entry for each sample, ready to be planned.

    `line` holds the words of the `taps - 1` samples before, and is moved on past these.
    """
    network, count = core.network, len(samples)
    learn, source = np.array(samples.learn, bool), np.array(samples.source, np.int64)
    _check(core, samples, learn, source)

    def blank(*shape: int) -> np.ndarray:
        return np.zeros((count, *shape), np.int64)

    values = blank(core.frame_beats(targets=True) * core.sample_values)
    late_values = blank(core.result_beats * core.result_values)
    at_signals, at_targets = slice(network.signals), slice(core.first_target, None)
    values[:, at_signals] = samples.inputs[samples.order]
    if samples.targets is not None and not network.reconstruct:
        late_values[:, : network.outputs] = samples.targets[samples.order]
        values[:, at_targets][:, : network.outputs] = late_values[:, : network.outputs]

    in_frame = learn & (source == _IN_FRAME)
    proper_length = np.where(in_frame, *(core.frame_beats(targets=t) for t in (True, False)))
    length = np.maximum(proper_length + samples.length_error, 1)
    malformed = length != proper_length
    learning = learn & ~malformed
    later = learning & (source == _LATER)
    skip = np.minimum(samples.skip, core.result_beats) * later
    late_length = np.where(skip, skip, core.result_beats * later)

    clipped, late_clipped = np.zeros(values.shape, bool), np.zeros(late_values.shape, bool)
    inputs, targets = values[:, at_signals], late_values[:, : network.outputs]
    front_end, output = network.front_end, network.layers[-1].output
    inputs = _words(inputs, front_end.inputs, network.input, clipped)
    targets = _words(targets, front_end.targets, output, late_clipped)
    if not network.reconstruct:
        beside = late_clipped[:, : network.outputs] & in_frame[:, None]
        clipped[:, at_targets][:, : network.outputs] = beside
    if malformed.any():
        inputs = inputs * (np.arange(network.signals) < core.sample_values * length[:, None])
    inputs = _through_line(inputs, malformed, line).astype(word_type(network), order="C")
    saturated = _per_beat(clipped, core.sample_values, length)
    late_saturated = _per_beat(late_clipped, core.result_values, late_length - (skip > 0))

    return Frames(
        values=values,
        length=length,
        learn=learn,
        rate=np.array(samples.rate, np.int64),
        source=source,
        late_values=late_values,
        late_length=late_length,
        skipped=skip > 0,
        late=np.array(samples.late, np.int64),
        malformed=malformed,
        learning=learning,
        inputs=inputs,
        targets=inputs if network.reconstruct else targets.astype(inputs.dtype),
        saturated=saturated,
        late_saturated=late_saturated,
        outputs=blank(late_values.shape[1]),
        levels=blank(network.outputs),
        errors=blank(late_values.shape[1]),
        winner=blank(),
        mistake=blank(),
        score=blank(),
        offered=blank(length.max()),
        taken=blank(length.max()),
        late_offered=blank(core.result_beats),
        late_taken=blank(core.result_beats),
        result_offered=blank(core.result_beats),
        result_taken=blank(core.result_beats),
        error_shown=blank(core.result_beats),
    )


def _check(core: Interface, samples: Samples, learn: np.ndarray, source: np.ndarray) -> None:
    given = (learn & (source < _DECIDED)).any() and not core.network.reconstruct
    if (given and samples.targets is None) or (learn.any() and not core.learning):
        raise InputError("learning needs targets, and a core that was built to learn")
    if source.any() and not core.has_target_stream:
        raise InputError("late and decided targets need a core with the live ports")


def _words(
    values: np.ndarray, scalings: Sequence[Scaling], fmt: Format, clipped: np.ndarray
) -> np.ndarray:
    """What the front end makes of port values. Marks in `clipped` those that saturate."""
    words, clipped[:, : values.shape[1]] = to_words(values, scalings, fmt)
    return words


def _per_beat(marked: np.ndarray, per_beat: int, length: np.ndarray) -> np.ndarray:
    """How many values are marked in each beat, up to each row's `length`."""
    if not marked.any():
        return np.zeros((len(marked), marked.shape[1] // per_beat), np.int64)
    counts = marked.reshape(len(marked), -1, per_beat).sum(axis=2)
    return counts * (np.arange(counts.shape[1]) < length[:, None])


def _through_line(words: np.ndarray, malformed: np.ndarray, line: np.ndarray) -> np.ndarray:
    """Each sample's window. A malformed sample sees the line too, but does not move it."""
    if not len(line):
        return words
    kept = np.concatenate([line, words[~malformed]])
    before = np.cumsum(~malformed) - ~malformed
    earlier = windows(kept[len(line) - 1 :], len(line), kept[: len(line) - 1])[before]
    line[:] = kept[-len(line) :]
    return np.hstack([earlier, words])


@kernel
def note_answer(frames: Frames, n: int, work: Workspace, reconstruct: bool) -> bool:
    """After sample `n`'s forward pass in `work`: note its answer, and find its errors.

    Returns whether it is to be learned from, as `fixed.find_errors` does.
    """
    nodes, targets = fixed.neurons(work.layers[-1]), frames.targets[n]
    outputs, errors = work.values[nodes], work.errors[nodes]
    for j in range(len(outputs)):
        frames.outputs[n, j] = outputs[j]
        frames.levels[n, j] = nearest_level(outputs[j], work.levels[j])
    frames.winner[n] = winning_class(work.sums[nodes], len(outputs))
    has_targets = frames.learning[n] and not frames.skipped[n]
    if not (has_targets or reconstruct):
        return False

    if frames.source[n] >= _DECIDED:
        fixed.decide(work, targets)
    wanted = fixed.find_errors(work, targets)
    for j in range(len(errors)):
        frames.errors[n, j] = errors[j]
    if reconstruct:
        frames.score[n] = fixed.score(work)
    elif frames.source[n] == _IN_FRAME:
        frames.mistake[n] = fixed.is_mistake(work, targets)
    return wanted and has_targets
