"""`sweep`: try number formats on validation rows, then confirm the narrowest good one."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from gateprop.api.run import Run, RunOptions, folder_files, run
from gateprop.api.sweep_network import sweep_network
from gateprop.data import Dataset, Source
from gateprop.declaration import checks_arguments
from gateprop.defaults.choices import Recipe
from gateprop.defaults.new_network import design
from gateprop.errors import InputError
from gateprop.files import PathLike, check_folder, write_files
from gateprop.golden.network.shape import Rounding
from gateprop.options import (
    CoreOptions,
    DataOptions,
    RecipeOptions,
    checked_epochs,
    only,
    refuse_unknown,
)
from gateprop.progress import Progress, silent
from gateprop.sweeping.comparison import Comparison
from gateprop.sweeping.narrowest import Narrowed
from gateprop.sweeping.trials import FOLDS, Candidate, Point, memory_bits, trial
from gateprop.training import as_dataset, prepare
from gateprop.training.first_model import facts_of
from gateprop.workers import check_jobs, workers

FIGURE_FILE, TABLE_FILE = "sweep.svg", "sweep.csv"
MAX_SEEDS = 1000
_MANY_ROWS = 10_000  # From here on, two folds hold enough validation rows.


@dataclass(frozen=True, eq=False, kw_only=True)
class Sweep(Comparison):
    confirmation: Run | None = None  # The recommended format, trained on all the training rows.
    files: tuple[Path, ...] = ()

    @property
    def passed(self) -> bool:
        """False if the hardware and the golden model differed."""
        return self.confirmation is None or self.confirmation.passed

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        rows = {"rows": {"train": len(self.dataset.train), "test": len(self.dataset.test)}}
        confirmed = self.confirmation.summary() if self.confirmation else rows
        return confirmed | {"sweep": super().summary(), "files": [str(path) for path in self.files]}


@checks_arguments
def sweep(
    data: Source | Dataset,
    output: PathLike | None = None,
    *,
    network: Any = None,
    max_loss: float = 0.5,
    progress: Progress = silent,
    **options: Any,
) -> Sweep | Narrowed:
    """Find the narrowest number formats that lose at most `max_loss` points on `data`.

    With a trained `network` (a model, its file, or what `import_network` takes), each layer gets
    its own, and the narrowed model is saved as `output`. Without one, see `sweep_training`.
    """
    if not 0 <= max_loss < math.inf:
        raise InputError(f"the loss is a number of points from 0 up, not {max_loss}")
    if network is None:
        return sweep_training(data, output, max_loss=max_loss, progress=progress, **options)
    return sweep_network(network, data, output, max_loss, progress, options)


def sweep_training(
    data: Source | Dataset,
    output: PathLike | None,
    *,
    max_loss: float,
    progress: Progress,
    weight_bits: Iterable[int] | int = (4, 5, 6, 7, 8, 10, 12, 16),
    activation_frac: Iterable[int] | int = (4, 6, 8),
    rounding: Iterable[str] | str = tuple(Rounding),
    seeds: int | None = None,
    epochs: int | None = None,
    jobs: int | None = None,
    dask: str | None = None,
    **options: Any,
) -> Sweep:
    """Train with every combination of the three lists, and find the least memory that will do.

    That format scores within `max_loss` points of float, and is then put through `run`, with
    `options`. The folder `output` gets what `run` writes, a figure and a table. `jobs` is the
    number of processes (default: one a core); `dask` is a scheduler's address, or "local".
    """
    refuse_unknown(RunOptions, options)
    _check_numbers(seeds, jobs)
    epochs = checked_epochs(epochs)
    check_folder(output, [FIGURE_FILE, TABLE_FILE, *folder_files()], [data, options.get("test")])
    lists = (_distinct(weight_bits), _distinct(activation_frac), _distinct(rounding))
    candidates = [Candidate(*each) for each in itertools.product(*lists)]
    if not candidates:
        raise InputError("there is no format to try: a list of widths or roundings is empty")
    choices: Any = only(RecipeOptions, options)
    recipes = [Recipe(**choices | candidate.options) for candidate in candidates]

    dataset = as_dataset(data, bipolar=recipes[0].bipolar, **only(DataOptions, options))
    if len(dataset.train) < 2 * FOLDS and not dataset.truth_table:
        raise InputError(f"a sweep needs {2 * FOLDS} training rows, not {len(dataset.train)}")
    memories = _memories(dataset, recipes)
    core = prepare(dataset, **choices).model.core(**only(CoreOptions, options))
    choices["hidden"] = core.network.shape[1:-1]  # A fold's fewer rows must not shrink it.

    seeds = seeds or (FOLDS if len(dataset.train) < _MANY_ROWS else 2)
    seeded = [choices | {"seed": (recipes[0].seed + n) % 2**32} for n in range(seeds)]
    tasks = list(itertools.product([None, *candidates], seeded))
    scores: list[float] = []
    with workers(jobs, dask, dataset) as parallel:
        progress("sweeping", 0, len(tasks))
        for score in parallel(joblib.delayed(trial)(dataset, *task, epochs) for task in tasks):
            scores.append(score)
            progress("sweeping", len(scores), len(tasks))
    floats, *fixed = np.reshape(scores, (-1, seeds)).tolist()
    points = (
        Point(candidate=candidate, memory_bits=memory, scores=tuple(each))
        for candidate, memory, each in zip(candidates, memories, fixed, strict=True)
    )
    found = Sweep(
        dataset=dataset,
        points=tuple(sorted(points, key=lambda point: point.memory_bits)),
        float_score=float(np.mean(floats)),
        max_loss=max_loss,
    )
    if output is not None:
        found = replace(found, files=_write(found, Path(output)))
    if best := found.recommended:
        options |= best.candidate.options
        done = run(dataset, output, epochs=epochs, jobs=jobs, progress=progress, **options)
        found = replace(found, confirmation=done, files=found.files + done.files)
    return found


def _check_numbers(seeds: int | None, jobs: int | None) -> None:
    if seeds is not None and not 1 <= seeds <= MAX_SEEDS:
        raise InputError(f"a sweep takes 1 to {MAX_SEEDS:,} seeds, not {seeds}")
    check_jobs(jobs)


def _distinct(values: Any) -> list[Any]:
    """A list's values in order, without repeats; a single value is a list of one."""
    listed = [values] if np.isscalar(values) else list(values)
    return list(dict.fromkeys(np.array(listed).tolist()))  # As Python's own numbers and strings.


def _memories(dataset: Dataset, recipes: Sequence[Recipe]) -> list[int]:
    problem = facts_of(dataset, recipes[0])
    return [memory_bits(design(recipe, problem)[0]) for recipe in recipes]


def _write(found: Sweep, folder: Path) -> tuple[Path, ...]:
    from gateprop.report.style import styled, to_svg
    from gateprop.sweeping.figure import sweep_figure

    with styled():
        figure = to_svg(sweep_figure(found))
    files = {folder / FIGURE_FILE: figure, folder / TABLE_FILE: found.to_csv()}
    write_files(files)
    return tuple(files)
