"""`adapt`: a board follows a recording, as the golden model does in `gateprop.adapt`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from gateprop.adapting.adaptation import Adaptation
from gateprop.adapting.follower import Follower, set_up_to_follow
from gateprop.adapting.outputs import Excerpts, Outputs
from gateprop.board.connection import PortOptions, Traffic, connect
from gateprop.board.ports import Port
from gateprop.board.session import BLOCK_ROWS
from gateprop.board.state_check import check_state
from gateprop.data import Source
from gateprop.errors import LinkError
from gateprop.files import PathLike
from gateprop.model import Model, as_model
from gateprop.options import AdaptOptions, only, refuse_unknown
from gateprop.progress import Progress, silent


class BoardAdaptOptions(PortOptions, AdaptOptions, total=False):
    pass


@dataclass(frozen=True, eq=False, kw_only=True)
class BoardAdaptation:
    adaptation: Adaptation  # The golden model's, which the board's has been found to equal.
    seconds: float  # Of following. On the port "sim" they are simulated ones.
    traffic: Traffic

    @property
    def model(self) -> Model:
        return self.adaptation.model

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        done = self.adaptation
        return done.summary() | self.traffic.summary(samples=done.rows, seconds=self.seconds)


def adapt(
    model: Model | PathLike,
    data: Source,
    output: PathLike | None = None,
    *,
    port: str | Port,
    answers: PathLike | Callable[[np.ndarray], None] | None = None,
    plot: PathLike | None = None,
    compare: bool = True,
    progress: Progress = silent,
    **options: Unpack[BoardAdaptOptions],
) -> BoardAdaptation:
    """Have a board answer each row of `data` in turn and then learn from it.

    The arguments are those of `gateprop.adapt`. Nothing is written unless every answer of the
    board, and its weights at the end, are the golden model's.
    """
    refuse_unknown(BoardAdaptOptions, options)
    outputs = Outputs(model, data, output, answers, plot)
    model, chosen = as_model(model), only(AdaptOptions, options)
    wanted, needs = set_up_to_follow(model, chosen)
    with connect(port, wanted, progress, options, needs) as session:
        session.check_learns()
        core, clock = session.config.core, session.link.port.now
        follower = Follower(model, data, compare=compare, **chosen, **core.options)
        if follower.core != core:
            raise LinkError(
                f"the bitstream on {session.link.port.name} was built for another --decide-after "
                "or --fault-score: give the same to `gateprop board build`"
            )
        session.load(model.state)
        began, seconds = clock(), 0.0

        def follow_on_board(excerpts: Excerpts) -> None:
            nonlocal seconds
            first_row = 0
            for part in excerpts(BLOCK_ROWS):
                session.check_answers(follower.rows(part), part.sums, part.outputs, first_row)
                first_row += len(part)
            seconds = clock() - began
            check_state(session.read_state(), follower.learner.state, follower.learned)

        done = outputs.fill(follower, follow_on_board, progress)
    return BoardAdaptation(adaptation=done, seconds=seconds, traffic=Traffic.of(session))
