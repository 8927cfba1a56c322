"""`verify`: a model goes on learning in simulated hardware, in lockstep with the golden model."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from gateprop.data import Dataset, Source
from gateprop.files import PathLike, check_writable, write_files
from gateprop.golden.core import CoreConfig
from gateprop.golden.errors import InputError
from gateprop.golden.learner import raw_rate
from gateprop.golden.schedule import Schedule
from gateprop.golden.script import Action, Samples, Stalls
from gateprop.golden.state import State
from gateprop.golden.training import epoch_orders
from gateprop.model import Model, as_model
from gateprop.options import CoreOptions, DataOptions, native, only, refuse_unknown
from gateprop.progress import Progress, silent
from gateprop.sim.driver import Driver
from gateprop.sim.drivers import start_driver
from gateprop.sim.lockstep import LockstepResult, lockstep
from gateprop.training import as_dataset, raw_examples

# Simulating a clock costs about as much as `lanes + _SHARED_LOGIC` lanes. A budget is some
# seconds' worth, and is counted rather than timed so that every machine checks the same samples.
_SHARED_LOGIC = 6
_BUDGETS = {"cxxrtl": 70_000_000, "verilator": 500_000, "icarus": 120_000, "amaranth": 60_000}
_FEWEST_SAMPLES = 64  # A smaller table is gone through several times.
_SAMPLES_A_BATCH = 4096


class VerifyOptions(DataOptions, CoreOptions, total=False):
    pass


@dataclass(frozen=True, eq=False, kw_only=True)
class Verification:
    core: CoreConfig
    simulator: str
    learned: int  # Samples that were to be learned from,
    inferred: int  # and that were only to be answered.
    lockstep: LockstepResult
    notes: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return self.lockstep.passed

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        result = self.lockstep
        checked = {
            "simulator": self.simulator,
            "samples": min(self.learned or self.inferred, result.samples),
            "inferences": max(result.samples - self.learned, 0),
            "cycles": result.cycles,
            "mismatches": len(result.mismatches),
            "seconds": result.seconds,
            "saturations": result.saturations,
            "weights_sha256": result.state.weights_sha256 if result.state else None,
            "first_mismatch": asdict(result.mismatches[0]) if result.mismatches else None,
        }
        core = {
            "lanes": self.core.lanes,
            "multipliers": self.core.multipliers,
            "train_cycles": result.train_cycles,
            "infer_cycles": result.infer_cycles,
        }
        parts: dict[str, dict[str, Any]] = {"lockstep": checked, "core": core}
        return {
            key: {k: v for k, v in part.items() if v is not None} for key, part in parts.items()
        }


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
    progress: Progress = silent,
    **options: Unpack[VerifyOptions],
) -> Verification:
    """Learn from `samples` of the training rows in hardware, then answer some of the test rows.

    `vcd` gets the cycles in `window`; without one, those around a mismatch or else the first
    samples. `verilog` is checked at its ports, in place of the core. The model is not changed.
    """
    refuse_unknown(VerifyOptions, options)
    model = as_model(model)
    core, stalls = model.core(**only(CoreOptions, options)), Stalls.random(stall, model.state.seed)
    sim = sim or ("icarus" if verilog else "cxxrtl")
    if samples is not None and samples < 1:
        raise InputError(f"at least 1 sample must be checked, not {samples}")
    if vcd is not None:
        check_writable(Path(vcd))
    open_driver = start_driver(sim, core, model.state, None if verilog is None else Path(verilog))
    dataset = as_dataset(data, encoding=model.encoding, **only(DataOptions, options))
    if samples is None:
        affordable = affordable_samples(sim, core, dataset.train.inputs, stall)
        samples = max(min(max(len(dataset.train), _FEWEST_SAMPLES), affordable), 2)

    samples = native(samples)
    learned = samples if core.learning else 0
    inferred = max(2, min(samples // 4, len(dataset.test))) if core.learning else samples
    inputs, targets = raw_examples(model, dataset.train)
    script = [
        training_samples(model, inputs, targets, len(model.history), range(learned)),
        [inference_samples(model, dataset, inferred)],
    ]
    progress("building the simulator", 0, None)
    result = check(
        *(open_driver(), core, model.state, (action for part in script for action in part)),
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


def affordable_samples(simulator: str, core: CoreConfig, inputs: np.ndarray, stall: float) -> int:
    """How many samples like `inputs` the simulator gets through in some seconds."""
    nonzero = round(np.count_nonzero(inputs[:1000]) / len(inputs[:1000]))
    clocks = Schedule(core).sample_clocks(learning=core.learning, nonzero_inputs=nonzero)
    clocks = max(clocks, int(inputs.shape[1] / (1 - stall)))
    return _BUDGETS.get(simulator, 0) // (clocks * (core.lanes + _SHARED_LOGIC))


def check(
    driver: Driver,
    core: CoreConfig,
    state: State,
    script: Iterable[Action],
    *,
    samples: int,
    progress: Progress,
    **options: Any,
) -> LockstepResult:
    """`lockstep` over a script of `samples` samples. Closes the driver."""

    def report(done: int) -> None:
        progress("lockstep", done, samples)

    with contextlib.closing(driver):
        return lockstep(driver, core, state, script, progress=report, **options)


def training_samples(
    model: Model, inputs: np.ndarray, targets: np.ndarray, first_epoch: int, part: range
) -> Iterator[Samples]:
    """The samples that training presents from `first_epoch` on, counted from 0: those in `part`."""
    rows = len(inputs)
    epochs = range(part.start // rows, -(-part.stop // rows))
    together = max(1, _SAMPLES_A_BATCH // rows)  # A truth table's epochs are too short to go alone.
    for some in (epochs[at : at + together] for at in range(0, len(epochs), together)):
        numbers = range(first_epoch + some.start, first_epoch + some.stop)
        order = list(epoch_orders(model.state.seed, numbers, rows))
        rates = [raw_rate(model.network, model.plan.rate_at(epoch)) for epoch in numbers]
        samples = Samples(inputs, targets, np.concatenate(order), True, np.repeat(rates, rows))
        before = some.start * rows
        yield samples[max(part.start - before, 0) : part.stop - before]


def inference_samples(model: Model, dataset: Dataset, count: int) -> Samples:
    """`count` of the test rows, or of the training rows if there are none."""
    rows = (dataset.test if len(dataset.test) else dataset.train).take(slice(count))
    return Samples(raw_examples(model, rows)[0], order=np.arange(count) % len(rows))
