"""`verify`: a model goes on learning in simulated hardware, in lockstep with the golden model."""

import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import Unpack

from gateprop.data import Dataset, Source
from gateprop.declaration import checks_arguments
from gateprop.errors import InputError
from gateprop.files import WAVEFORM, PathLike, check_outputs, write_files
from gateprop.golden.bench.actions import Action, Stalls
from gateprop.model import Model, as_model
from gateprop.options import CoreOptions, DataOptions, native, only, refuse_unknown
from gateprop.progress import Progress, silent
from gateprop.sim.drivers.by_name import start_driver
from gateprop.training import as_dataset, raw_examples
from gateprop.verification import (
    Verification,
    affordable_samples,
    check,
    inference_samples,
    live_samples,
    training_samples,
)
from gateprop.workers import check_jobs

_FEWEST_SAMPLES = 64  # A smaller table is gone through several times.


class VerifyOptions(DataOptions, CoreOptions, total=False):
    pass


@checks_arguments
def verify(
    model: Model | PathLike,
    data: Source | Dataset,
    *,
    sim: str | None = None,
    samples: int | None = None,
    stall: float = 0.0,
    vcd: PathLike | None = None,
    window: range | None = None,
    verilog: PathLike | None = None,
    jobs: int | None = None,
    dask: str | None = None,
    progress: Progress = silent,
    **options: Unpack[VerifyOptions],
) -> Verification:
    """Learn from `samples` of the training rows in hardware, then answer some of the test rows.

    `vcd` gets the cycles in `window`; without one, those around a mismatch or else the first
    samples. `verilog` is checked at its ports, in place of the core. The model is not changed.
    The check is spread over `jobs` cores (default: all), or over the Dask cluster at `dask`.
    """
    refuse_unknown(VerifyOptions, options)
    check_outputs((vcd, WAVEFORM), inputs=[model, data, options.get("test"), verilog])
    check_jobs(jobs)
    model = as_model(model)
    core, stalls = model.core(**only(CoreOptions, options)), Stalls.random(stall, model.state.seed)
    model = model.for_core(core)
    sim = sim or ("icarus" if verilog else "cxxrtl")
    if samples is not None and samples < 1:
        raise InputError(f"at least 1 sample must be checked, not {samples}")
    opener = start_driver(sim, core, model.state, None if verilog is None else Path(verilog))
    dataset = as_dataset(data, encoding=model.encoding, **only(DataOptions, options))
    if samples is None:
        affordable = affordable_samples(sim, core, dataset.train.inputs, stall)
        samples = max(min(max(len(dataset.train), _FEWEST_SAMPLES), affordable), 2)

    samples = native(samples)
    learned = samples if core.learning else 0
    inferred = max(2, min(samples // 4, len(dataset.test))) if core.learning else samples
    inputs, targets = raw_examples(model, dataset.train)
    script: list[Iterable[Action]] = [
        training_samples(model, inputs, targets, len(model.history), range(learned)),
        live_samples(model, core, inputs, targets) if core.learning else [],
        [inference_samples(model, dataset, inferred)],
    ]
    progress("building the simulator", 0, None)
    result = check(
        opener,
        core,
        model.state,
        itertools.chain(*script),
        like=dataset.train.inputs,
        jobs=jobs,
        dask=dask,
        samples=learned + inferred,
        stalls=stalls,
        window=window,
        progress=progress,
    )
    if vcd is not None:
        if result.waveform is None:
            raise InputError(f"the window is past the run's {result.cycles:,} cycles")
        write_files({Path(vcd): result.waveform.to_vcd()})
    return Verification(
        core=core,
        simulator=sim,
        learned=learned,
        inferred=inferred,
        lockstep=result,
        notes=dataset.notes,
    )
