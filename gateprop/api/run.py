"""`run`: train, repeat that training in simulated hardware, and write model, Verilog and report."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

from gateprop.bundle.contents import bundle_files
from gateprop.bundle.folder import write_bundle
from gateprop.data import Dataset, Source
from gateprop.declaration import checks_arguments
from gateprop.errors import InputError
from gateprop.files import PathLike, check_folder, write_files
from gateprop.golden.bench.actions import check_stall
from gateprop.model import Model
from gateprop.options import (
    CoreOptions,
    RecipeOptions,
    TrainOptions,
    checked_epochs,
    only,
    refuse_unknown,
)
from gateprop.progress import Progress, silent
from gateprop.report.advice import Advice, advise
from gateprop.report.page import possible_files, report_files
from gateprop.report.sections import training_sections
from gateprop.report.snapshots import Snapshots
from gateprop.sim.drivers.by_name import start_driver
from gateprop.training import Training, prepare, train_from
from gateprop.training_check import SIMULATOR, check_training
from gateprop.verification import (
    Verification,
)
from gateprop.workers import check_jobs

MODEL_FILE = "model.safetensors"
VERILOG_FOLDER = "verilog"
MISMATCH_FILE = "mismatch.vcd"


class RunOptions(TrainOptions, CoreOptions, total=False):
    pass


@dataclass(frozen=True, eq=False)
class Run:
    training: Training
    verification: Verification
    advice: Advice
    notes: tuple[str, ...]
    files: tuple[Path, ...] = ()

    @property
    def model(self) -> Model:
        return self.training.model

    @property
    def passed(self) -> bool:
        return self.verification.passed

    @property
    def share_checked(self) -> float:
        """Of the samples that training learned from."""
        total = len(self.training.epochs) * len(self.training.dataset.train)
        return self.verification.learned / total if total else 1.0

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        summary = self.training.summary() | self.verification.summary() | self.advice.summary()
        summary["lockstep"]["share"] = self.share_checked
        return summary | {"files": [str(path) for path in self.files]}


@checks_arguments
def run(
    data: Source | Dataset,
    output: PathLike | None = None,
    *,
    epochs: int | None = None,
    resume: Model | PathLike | None = None,
    check_all: bool = False,
    stall: float = 0.0,
    jobs: int | None = None,
    dask: str | None = None,
    progress: Progress = silent,
    **options: Unpack[RunOptions],
) -> Run:
    """Train on `data`, check the hardware in lockstep, and fill the folder `output` if given.

    Long training is checked at its start and its end, unless `check_all`. After a mismatch only
    the report and a waveform are written. The check is spread over `jobs` cores (default: all),
    or over the Dask cluster at `dask`.
    """
    refuse_unknown(RunOptions, options)
    epochs = checked_epochs(epochs)
    check_jobs(jobs)
    check_stall(stall)
    inputs = [data, options.get("test")]
    check_folder(output, folder_files(), inputs)
    start = prepare(data, resume, **only(TrainOptions, options))
    core = start.model.core(**only(CoreOptions, options))
    start = replace(start, model=start.model.for_core(core))
    if not core.learning:
        raise InputError("`run` trains in the hardware; `export` makes an inference-only core")

    # The compiler and Yosys are other processes, so they work while this one trains and checks.
    with ThreadPoolExecutor(1) as pool:
        building = pool.submit(start_driver, SIMULATOR, core, start.model.latest_state)
        snapshots = Snapshots()
        training = train_from(start, epochs, progress=progress, watch=snapshots)
        progress("studying the number formats", 0, None)
        advice = advise(training, only(RecipeOptions, options) if resume is None else None, epochs)
        sections = training_sections(training, snapshots) if output is not None else []
        progress("building the simulator", 0, None)
        opener = building.result()
        shipped = training.model.core(**only(CoreOptions, options))
        bundle = pool.submit(bundle_files, training.model, shipped) if output is not None else None
        verification = check_training(
            training,
            core,
            opener,
            shipped,
            everything=check_all,
            stall=stall,
            jobs=jobs,
            dask=dask,
            progress=progress,
        )
    done = Run(training, verification, advice, training.dataset.notes)
    if output is None or bundle is None:
        return done

    report = report_files(training, verification, advice, sections, done.share_checked)
    check_folder(Path(output, VERILOG_FOLDER), bundle.result(), [*inputs, resume])
    return _write(done, Path(output), bundle.result(), report)


def folder_files() -> list[PathLike]:
    """What `run` may write or remove in its folder. The Makefile stands for the bundle."""
    return [MODEL_FILE, MISMATCH_FILE, Path(VERILOG_FOLDER, "Makefile"), *possible_files()]


def _write(
    done: Run, folder: Path, bundle: Mapping[str, str], report: Mapping[Path, str | bytes]
) -> Run:
    files = {folder / name: content for name, content in report.items()}
    # An earlier run's files would pass for this one's.
    stale = {*possible_files(), Path(MISMATCH_FILE)} - report.keys()
    if done.passed:
        files = {folder / MODEL_FILE: done.model.to_bytes(), **files}
        notes = write_bundle(folder / VERILOG_FOLDER, bundle, beside=files)
        verilog = (folder / VERILOG_FOLDER / name for name in bundle)
        done = replace(done, files=(*files, *verilog), notes=(*done.notes, *notes))
    else:
        if waveform := done.verification.lockstep.waveform:
            files[folder / MISMATCH_FILE] = waveform.to_vcd()
            stale.remove(Path(MISMATCH_FILE))
        write_files(files)
        done = replace(done, files=tuple(files))
    for name in stale:
        (folder / name).unlink(missing_ok=True)
    return done
