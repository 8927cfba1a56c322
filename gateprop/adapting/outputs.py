"""The files that following a recording leaves: the model, the answers and the plot."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np

from gateprop.adapting.adaptation import Adaptation
from gateprop.adapting.follower import Followed, Follower
from gateprop.adapting.loop_health import Health
from gateprop.data import Source
from gateprop.data.notes import warn
from gateprop.files import (
    ANSWERS,
    MODEL,
    PICTURE,
    PathLike,
    check_outputs,
    picture_format,
    write_files,
)
from gateprop.model import Model
from gateprop.printing import answer_lines
from gateprop.progress import Progress
from gateprop.verification import Verification

Excerpts = Callable[[int | None], Iterator[Followed]]  # Takes the most rows in each.


class Outputs:
    """Where the results of following a recording go. The places are checked at once."""

    def __init__(
        self,
        model: Model | PathLike,
        data: Source,
        output: PathLike | None,
        answers: PathLike | Callable[[np.ndarray], None] | None,
        plot: PathLike | None,
    ) -> None:
        self._original, self._output, self._answers = model, output, answers
        self._file = None if callable(answers) else answers
        if plot is None and output is not None:
            plot = f"{str(output).removesuffix('.safetensors')}.png"
        self._plot, self._plot_format = plot, picture_format(plot) if plot else ""
        check_outputs((output, MODEL), (self._file, ANSWERS), (self._plot, PICTURE), inputs=[data])

    def fill(
        self,
        follower: Follower,
        follow: Callable[[Excerpts], Verification | None],
        progress: Progress,
    ) -> Adaptation:
        """`follow` must go through all the excerpts. Files are written unless it finds a fault."""
        digits = follower.model.encoding.answer_digits

        def excerpts(most_rows: int | None) -> Iterator[Followed]:
            for followed in follower.follow(most_rows):
                progress("adapting", follower.errors.sums.rows, None)
                if callable(self._answers):
                    self._answers(followed.answers)
                elif self._answers is not None:
                    text = "\n".join(answer_lines(followed.answers.tolist(), digits))
                    lines.write(f"{text}\n".encode())
                yield followed

        with tempfile.TemporaryFile() as lines:
            verification = follow(excerpts)
            done = replace(Adaptation.of(follower), verification=verification)
            if done.passed:
                lines.seek(0)
                done = self._write(done, lines)
        warn(done.notes)
        return done

    def _write(self, done: Adaptation, lines: IO[bytes]) -> Adaptation:
        files: dict[Path, bytes | IO[bytes]] = {}
        if self._output is not None and done.health is not Health.TRACKING and self._is_in_place():
            note = f"kept {self._output} as it was, as the loop failed"
            done = replace(done, notes=(*done.notes, note))
        elif self._output is not None:
            files[Path(self._output)] = done.model.to_bytes()
        if self._file is not None:
            files[Path(self._file)] = lines
        if self._plot is not None:
            from gateprop.adapting.error_plot import tracking_picture  # Matplotlib loads slowly.

            files[Path(self._plot)] = tracking_picture(done, self._plot_format)
        write_files(files)
        return replace(done, files=tuple(files))

    def _is_in_place(self) -> bool:
        """Whether the adapted model would replace the one that it started from."""
        if isinstance(self._original, Model) or self._output is None:
            return False
        return Path(self._output).exists() and Path(self._output).samefile(self._original)
