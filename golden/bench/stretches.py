"""Cuts a script into stretches that can be simulated apart, because each one's start is known."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from gateprop.golden.bench.actions import Action, Interrupt, Load, Samples
from gateprop.golden.bench.frames import Frames, frames_in_blocks, note_answer
from gateprop.golden.bench.interface import Interface
from gateprop.golden.jit import kernel
from gateprop.golden.network import fixed
from gateprop.golden.network.packing import word_type
from gateprop.golden.network.state import State, flatten, unflatten
from gateprop.golden.network.workspace import Workspace, workspace


@dataclass(frozen=True, eq=False)
class Stretch:
    state: State  # What the core holds at its start.
    refill: Samples  # The samples that the delay line holds then. They go first, unlearned.
    actions: list[Action]
    is_first: bool = False
    is_last: bool = False


def split(core: Interface, state: State, script: Iterable[Action], size: int) -> Iterator[Stretch]:
    """Stretches of `size` samples.

    Updates that wait cannot be loaded into a core. So with an update delay, a stretch goes on
    until the script itself has landed them, with a host request. Which of them a reset drops
    is up to the core, so after one the stretch goes on until the script loads a state.
    """
    follower = _Follower(core, state)
    stretch, count, may_cut = replace(follower.begin(), is_first=True), 0, True
    known = True
    for action in script:
        if not isinstance(action, Samples):
            stretch.actions.append(action)
            if isinstance(action, Interrupt | Load):
                known = isinstance(action, Load) or not core.network.update_delay
            may_cut = known
            continue
        done = 0
        while done < len(action):
            if count >= size and may_cut:
                yield stretch
                follower.follow(stretch.actions)
                stretch, count = follower.begin(), 0
            may_cut = not core.network.update_delay
            part = action[done : done + size - count if may_cut else None]
            stretch.actions.append(_with_own_rows(part))
            done, count = done + len(part), count + len(part)
    yield replace(stretch, is_last=True)


def _with_own_rows(samples: Samples) -> Samples:
    """So that a stretch that is sent to another machine does not take a whole table along."""
    if len(samples) >= len(samples.inputs):
        return samples
    targets = None if samples.targets is None else samples.targets[samples.order]
    return replace(samples, inputs=samples.inputs[samples.order], targets=targets, order=None)


class _Follower:
    """The bit-exact model, following a script with no regard for clocks."""

    def __init__(self, core: Interface, state: State) -> None:
        self._core, network = core, core.network
        self._line = np.zeros((network.front_end.taps - 1, network.signals), np.int64)
        self._latest = self._line[:0]  # The port values behind the words in the line.
        self._hold(state)

    def begin(self) -> Stretch:
        return Stretch(self._state(), Samples(self._latest), [])

    def follow(self, actions: Iterable[Action]) -> None:
        for action in actions:
            match action:
                case Samples():
                    for frames in frames_in_blocks(self._core, action, self._line):
                        self._learn(frames)
                case Load(state):
                    self._hold(state)
                case Interrupt():
                    self._hold(self._state())
                    self._line[:], self._latest = 0, self._latest[:0]
                case _ if self._core.network.update_delay:
                    fixed.settle(self._work)

    def _state(self) -> State:
        weights = unflatten(self._core.network, self._work.weights.copy())
        return State(weights, self._seed, self._step)

    def _hold(self, state: State) -> None:
        """Start afresh from `state`, with no update waiting."""
        network = self._core.network
        self._work = workspace(network, flatten(state.weights, word_type(network)))
        self._seed, self._step = state.seed, state.step

    def _learn(self, frames: Frames) -> None:
        reconstruct = self._core.network.reconstruct
        self._step = _learn_from(frames, self._work, self._seed, self._step, reconstruct)
        if held := len(self._line):
            moved = frames.values[~frames.malformed, : self._line.shape[1]]
            self._latest = np.concatenate([self._latest, moved])[-held:]


@kernel
def _learn_from(frames: Frames, work: Workspace, seed: int, step: int, reconstruct: bool) -> int:
    for n in range(len(frames.learning)):
        if frames.learning[n]:
            fixed.forward(work, frames.inputs[n])
            wanted = note_answer(frames, n, work, reconstruct)
            fixed.learn_from_errors(work, wanted, frames.rate[n], seed, step)
            step = (step + 1) & fixed.STEP_MASK
    return step
