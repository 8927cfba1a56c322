"""What commands show. Results go to standard output; notes and progress go to standard error."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from gateprop.printing import one_line

if TYPE_CHECKING:
    import rich.progress


@dataclass(frozen=True)
class Reply:
    """A command's result, both for `--json` and for people."""

    summary: dict[str, Any]
    lines: Sequence[str]
    status: int = 0


def labelled(rows: Iterable[tuple[str, str]]) -> list[str]:
    return [f"{label:<12}{one_line(text)}" for label, text in rows]


class Console:
    """A progress bar, shown only on a terminal, with notes above it."""

    def __init__(self) -> None:
        self._bar: rich.progress.Progress | None = None
        self._activity = ""

    def __enter__(self) -> "Console":
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def notes(self, notes: Iterable[str]) -> None:
        for note in notes:
            print(f"note: {one_line(note)}", file=sys.stderr)

    def progress(self, activity: str, done: int, total: int | None) -> None:
        if not sys.stderr.isatty():
            return
        bar = self._bar = self._bar or _start_bar()
        if activity != self._activity:
            for task in bar.task_ids:
                bar.remove_task(task)
            bar.add_task(activity, total=total)
            self._activity = activity
        bar.update(bar.task_ids[0], completed=done, total=total)


def _start_bar() -> "rich.progress.Progress":
    from rich import console, progress

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    bar.start()
    return bar
