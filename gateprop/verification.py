"""A model's samples as a script for lockstep, and what the check found."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from gateprop.data import Dataset
from gateprop.golden.bench.actions import Action, Samples, Settle, TargetSource
from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.bench.replay import through_ports
from gateprop.golden.learning.row_order import epoch_orders
from gateprop.golden.network.learner import raw_rate
from gateprop.golden.network.state import State
from gateprop.model import Model
from gateprop.progress import Progress
from gateprop.sim.drivers.driver import Opener
from gateprop.sim.lockstep.compare import LockstepResult
from gateprop.sim.lockstep.spread import spread_lockstep
from gateprop.training import raw_examples
from gateprop.workers import workers

# Some seconds' worth of clocks times their `simulation_cost`. It is counted rather than timed, so
# that every machine checks the same samples.
_BUDGETS = {"cxxrtl": 200_000_000, "verilator": 130_000_000, "icarus": 120_000, "amaranth": 60_000}
_STRETCH = 6_000_000  # In the same units: a fraction of a second.
_STRETCH_CLOCKS_A_WORD = 40  # Loading and reading back then add no more than a twentieth.
_LIVE_ROWS = 32
_SAMPLES_A_BATCH = 4096


@dataclass(frozen=True, eq=False, kw_only=True)
class Verification:
    core: Architecture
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
            "inferences": min(max(result.samples - self.learned, 0), self.inferred),
            "cycles": result.cycles,
            "mismatches": len(result.mismatches),
            "seconds": result.seconds,
            "saturations": result.saturations,
            "weights_sha256": result.state.weights_sha256 if result.state else None,
            "first_mismatch": asdict(result.mismatches[0]) if result.mismatches else None,
        }
        cycles = {"train_cycles": result.train_cycles, "infer_cycles": result.infer_cycles}
        core = self.core.summary() | cycles
        parts: dict[str, dict[str, Any]] = {"lockstep": checked, "core": core}
        return {
            key: {k: v for k, v in part.items() if v is not None} for key, part in parts.items()
        }


def affordable_samples(simulator: str, core: Architecture, inputs: np.ndarray, stall: float) -> int:
    """How many samples like `inputs` the simulator gets through in some seconds."""
    return _BUDGETS.get(simulator, 0) // (_clocks(core, inputs, stall) * core.simulation_cost)


def _clocks(core: Architecture, inputs: np.ndarray, stall: float) -> int:
    """About what a row like those of `inputs` takes."""
    nonzero = round(np.count_nonzero(inputs[:1000]) / len(inputs[:1000]))
    clocks = core.sample_clocks(learning=core.learning, nonzero_inputs=nonzero)
    return max(clocks, int(core.frame_beats(targets=False) / (1 - stall)))


def check(
    opener: Opener,
    core: Architecture,
    state: State,
    script: Iterable[Action],
    *,
    samples: int,
    progress: Progress,
    like: np.ndarray | None = None,
    jobs: int | None = None,
    dask: str | None = None,
    **options: Any,
) -> LockstepResult:
    """Lockstep over a script of about `samples` samples, on `jobs` cores or a Dask cluster.

    `like` holds rows of inputs that are as sparse as the script's, by which stretches are sized.
    """
    like = np.ones((1, core.network.inputs)) if like is None else like
    clocks = max(
        _STRETCH // core.simulation_cost, _STRETCH_CLOCKS_A_WORD * len(core.state_addresses)
    )
    with workers(jobs, dask, threads=True) as parallel:
        return spread_lockstep(
            opener,
            core,
            state,
            script,
            stretch_samples=max(clocks // _clocks(core, like, 0), 1),
            parallel=parallel,
            progress=lambda done: progress("lockstep", min(done, samples), samples),
            **options,
        )


def training_samples(
    model: Model, inputs: np.ndarray, targets: np.ndarray, first_epoch: int, part: range
) -> Iterator[Samples | Settle]:
    """The samples that training presents from `first_epoch` on, counted from 0: those in `part`.

    As in training, updates that wait are landed after each epoch.
    """
    network, rows = model.network, len(inputs)
    epochs = range(part.start // rows, -(-part.stop // rows))
    # A truth table's epochs are too short to go alone.
    together = 1 if network.update_delay or model.plan.turning else max(1, _SAMPLES_A_BATCH // rows)
    for some in (epochs[at : at + together] for at in range(0, len(epochs), together)):
        numbers = range(first_epoch + some.start, first_epoch + some.stop)
        order = list(epoch_orders(model.state.seed, numbers, rows, network.front_end.taps))
        rates = [raw_rate(network, model.plan.rate_at(epoch)) for epoch in numbers]
        shown = model.in_epoch(inputs, targets, numbers.start)
        samples = Samples(*shown, np.concatenate(order), True, np.repeat(rates, rows))
        before = some.start * rows
        yield through_ports(network, samples[max(part.start - before, 0) : part.stop - before])
        if network.update_delay and some.stop * rows <= part.stop:
            yield Settle()


def live_samples(
    model: Model, core: Architecture, inputs: np.ndarray, targets: np.ndarray
) -> Iterator[Samples]:
    """The first rows as a live signal brings them: in order, with each source of targets."""
    if not (core.live or model.network.is_for_signals):
        return
    sources = list(TargetSource) if core.has_target_stream else [TargetSource.IN_FRAME]
    source = np.repeat(sources, _LIVE_ROWS)
    order, rate = np.arange(len(source)) % len(inputs), raw_rate(model.network, model.rate)
    rows = Samples(inputs, targets, order, True, rate, source=source, skip=order % 8 == 7)
    yield through_ports(model.network, rows)


def inference_samples(model: Model, dataset: Dataset, count: int) -> Samples:
    """`count` of the test rows, or of the training rows if there are none."""
    rows = (dataset.test if len(dataset.test) else dataset.train).take(slice(count))
    samples = Samples(raw_examples(model, rows)[0], order=np.arange(count) % len(rows))
    return through_ports(model.network, samples)
