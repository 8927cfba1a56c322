"""`adapt`: follow a recording in time order, and check that simulated hardware does the same."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Unpack

import numpy as np

from gateprop.adapting.adaptation import Adaptation
from gateprop.adapting.follower import Followed, Follower, FollowingOptions
from gateprop.adapting.outputs import Excerpts, Outputs
from gateprop.data import Source
from gateprop.files import PathLike
from gateprop.golden.bench.actions import Action, Load, ReadBack, Stalls
from gateprop.model import Model, as_model
from gateprop.progress import Progress, silent
from gateprop.verification import Verification, affordable_samples
from gateprop.verification import check as check_in_lockstep


def adapt(
    model: Model | PathLike,
    data: Source,
    output: PathLike | None = None,
    *,
    answers: PathLike | Callable[[np.ndarray], None] | None = None,
    plot: PathLike | None = None,
    compare: bool = True,
    check: bool = True,
    check_all: bool = False,
    stall: float = 0.0,
    progress: Progress = silent,
    **options: Unpack[FollowingOptions],
) -> Adaptation:
    """Answer each row of `data` in turn and then learn from it. Save the model as `output`.

    `answers` is a file that gets a line for each row, or a function that gets them in arrays.
    `plot` gets the running error; by default it is `output` as a PNG file. With `compare`, float
    and LMS learners run alongside. With `check`, simulated hardware repeats the start and the
    end, or with `check_all` every row. After a mismatch nothing is written.
    """
    outputs = Outputs(model, data, output, answers, plot)
    follower = Follower(as_model(model), data, compare=compare, **options)

    def follow(excerpts: Excerpts) -> Verification | None:
        if check or check_all:
            return _follow_checked(follower, excerpts, check_all, stall, progress)
        deque(excerpts(None), maxlen=0)
        return None

    return outputs.fill(follower, follow, progress)


def _follow_checked(
    follower: Follower,
    excerpts: Excerpts,
    everything: bool,
    stall: float,
    progress: Progress,
) -> Verification:
    from gateprop.sim.drivers.by_name import start_driver  # Amaranth is slow to import.

    core, state, like = follower.core, follower.model.state, follower.recording.opening
    opener = start_driver("cxxrtl", core, state)
    half = max(affordable_samples("cxxrtl", core, like, stall) // 2, 2)
    learned = total = 0

    def script(parts: Iterable[Followed | Load]) -> Iterator[Action]:
        nonlocal learned, total
        for part in parts:
            if isinstance(part, Load):
                yield from (ReadBack(), part)
            else:
                learned, total = learned + int(np.count_nonzero(part.lessons)), total + len(part)
                yield follower.samples(part)

    parts = excerpts(half) if everything else _start_and_end(excerpts(half), half)
    result = check_in_lockstep(
        opener,
        core,
        state,
        script(parts),
        like=like,
        samples=2 * half,
        stalls=Stalls.random(stall, state.seed),
        progress=silent if everything else progress,
    )
    # A load drops the updates that wait, so with a delay the checked end goes its own way.
    same_way = not core.network.update_delay or total == follower.errors.sums.rows
    reached = follower.learner.state.weights_sha256
    if result.state and same_way and result.state.weights_sha256 != reached:
        raise AssertionError("the samples that were checked are not those that were followed")
    return Verification(
        core=core, simulator="cxxrtl", learned=learned, inferred=total - learned, lockstep=result
    )


def _start_and_end(excerpts: Iterable[Followed], rows: int) -> list[Followed | Load]:
    """About `rows` rows from each end. The golden model carries the weights across the gap."""
    start: list[Followed] = []
    end: deque[Followed] = deque()
    has_gap = False
    for followed in excerpts:
        (start if sum(map(len, start)) < rows else end).append(followed)
        while end and sum(map(len, end)) - len(end[0]) >= rows:
            end.popleft()
            has_gap = True
    return [*start, *([Load(end[0].before)] if has_gap else []), *end]
