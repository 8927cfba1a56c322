"""`synth`: how large and how fast a model's core is, after place and route."""

import tempfile
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from gateprop.data import Dataset, Source
from gateprop.declaration import checks_arguments
from gateprop.errors import InputError, MismatchError
from gateprop.files import PathLike, check_folder, write_files
from gateprop.fpga.devices import Device, find_device
from gateprop.fpga.fit import Fitter
from gateprop.fpga.flow import folder_files, place_and_route, synthesize
from gateprop.fpga.placement import Placement
from gateprop.fpga.resources import Resources
from gateprop.fpga.tools import find_tool
from gateprop.golden.bench.actions import Action, Samples
from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.bench.replay import through_ports
from gateprop.golden.network.learner import FixedLearner
from gateprop.model import Model, as_model
from gateprop.options import CoreOptions, only, refuse_unknown
from gateprop.progress import Progress, silent
from gateprop.sim.drivers.by_name import start_driver
from gateprop.training import as_dataset, raw_examples
from gateprop.verification import check, inference_samples, training_samples

MAX_SEEDS = 99
_DENSE_SAMPLES = 16  # All take equally long, so a few are enough.
_MOST_ROWS = 2000


@dataclass(frozen=True, kw_only=True)
class Synthesis:
    core: Architecture
    device: Device
    placements: tuple[Placement, ...]  # One for each placer seed.
    train_cycles: float | None  # Both are means for a sample, counted in simulation.
    infer_cycles: float | None
    data_name: str | None  # Whose rows they were counted on. `None` for inputs without zeros.
    notes: tuple[str, ...] = ()

    @property
    def placement(self) -> Placement:
        """The one with the median Fmax; of an even number, the slower."""
        by_speed = sorted(self.placements, key=lambda placement: placement.fmax_mhz or 0)
        return by_speed[(len(by_speed) - 1) // 2]

    @property
    def used(self) -> Resources:
        return self.placement.used

    @property
    def fmax_mhz(self) -> float | None:
        return self.placement.fmax_mhz

    @property
    def train_samples_per_second(self) -> float | None:
        return self._per_second(self.train_cycles)

    @property
    def infer_samples_per_second(self) -> float | None:
        return self._per_second(self.infer_cycles)

    def _per_second(self, cycles: float | None) -> float | None:
        return self.fmax_mhz * 1e6 / cycles if self.fmax_mhz and cycles else None

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        path = self.placement.critical_path
        cycles = {"train_cycles": self.train_cycles, "infer_cycles": self.infer_cycles}
        core = self.core.summary() | {"single_port": self.core.starts_empty} | cycles
        synth = {
            "device": self.device.name,
            **asdict(self.used),
            "capacity": asdict(self.device.capacity),
            "fmax_mhz": self.fmax_mhz,
            "fmax_mhz_by_seed": [placement.fmax_mhz for placement in self.placements],
            "critical_path": asdict(path) if path else None,
            "train_samples_per_second": self.train_samples_per_second,
            "infer_samples_per_second": self.infer_samples_per_second,
        }
        return {"core": {k: v for k, v in core.items() if v is not None}, "synth": synth}


@checks_arguments
def synth(
    model: Model | PathLike,
    device: str = "ecp5-25k",
    *,
    data: Source | Dataset | None = None,
    seeds: int = 1,
    output: PathLike | None = None,
    progress: Progress = silent,
    **options: Unpack[CoreOptions],
) -> Synthesis:
    """Synthesize the core, and place and route it once for each of `seeds` placer seeds.

    Without `lanes` or `interval`, the core has the fastest size that fits. Cycles are counted on
    rows of `data`, or else on inputs without zeros, which take longest. The folder `output` gets
    the tools' files.
    """
    refuse_unknown(CoreOptions, options)
    if not 1 <= seeds <= MAX_SEEDS:
        raise InputError(f"there can be 1 to {MAX_SEEDS} placer seeds, not {seeds}")
    inputs = [model, data]
    check_folder(output, folder_files(seeds), inputs)
    model, target = as_model(model), find_device(device)
    fitter = Fitter(model.network, target, weights=model.state.weights)
    core = fitter.fit(only(CoreOptions, options))
    # Whatever can fail at once must not wait for the minutes that the tools take.
    for tool in ("yosys", target.family.placer):
        find_tool(tool)
    dataset = None if data is None else as_dataset(data, encoding=model.encoding)

    train_cycles, infer_cycles = _count_cycles(model, core, dataset, progress)
    placements = _place(model, core, fitter, seeds, output, inputs, progress)
    notes = list(dataset.notes if dataset else ())
    if core.starts_empty:
        notes.append(
            "the weights are in single-port banks, which start empty: export with --single-port, "
            "and load the weights through the host port"
        )
    return Synthesis(
        core=core,
        device=target,
        placements=placements,
        train_cycles=train_cycles,
        infer_cycles=infer_cycles,
        data_name=dataset.name if dataset else None,
        notes=tuple(notes),
    )


def _place(
    model: Model,
    core: Architecture,
    fitter: Fitter,
    seeds: int,
    output: PathLike | None,
    inputs: list[object],
    progress: Progress,
) -> tuple[Placement, ...]:
    with tempfile.TemporaryDirectory(prefix="gateprop-") as name:
        folder = Path(name)
        try:
            synthesize(core, model.state, fitter.device, folder, progress)
            return tuple(
                place_and_route(core, fitter, folder, seed + 1, progress) for seed in range(seeds)
            )
        except KeyboardInterrupt:
            output = None
            raise
        finally:
            # The logs matter most when a tool has failed.
            if output is not None:
                files = {file.name: file.read_bytes() for file in folder.iterdir()}
                check_folder(output, files, inputs)
                write_files({Path(output, name): data for name, data in files.items()})


def _count_cycles(
    model: Model, core: Architecture, dataset: Dataset | None, progress: Progress
) -> tuple[float | None, float | None]:
    """Per training sample and per inference, in a steady stream through the simulated core."""
    script: list[Action] = []
    if dataset is None:
        rows = _slowest_samples(model)
        kinds = (True, False) if core.learning else (False,)
        script += (through_ports(core.network, replace(rows, learn=learn)) for learn in kinds)
    else:
        if core.learning:
            inputs, targets = raw_examples(model, dataset.train)
            first_rows = range(_enough(len(inputs)))
            script += training_samples(model, inputs, targets, len(model.history), first_rows)
        script.append(
            inference_samples(model, dataset, _enough(len(dataset.test or dataset.train)))
        )
    samples = sum(len(action) for action in script if isinstance(action, Samples))

    progress("building the simulator", 0, None)
    opener = start_driver("cxxrtl", core, model.state)
    result = check(opener, core, model.state, script, samples=samples, progress=progress)
    if not result.passed:
        raise MismatchError(f"hardware and model differ: {result.mismatches[0]}")
    return result.train_cycles, result.infer_cycles


def _slowest_samples(model: Model) -> Samples:
    """No input is zero, and only the last output is wrong: a core learns, but finds out late."""
    network, last = model.network, model.network.layers[-1]
    ones = np.ones((_DENSE_SAMPLES, network.inputs), np.int64)
    targets = FixedLearner(network, model.state).infer(ones)[1]
    no, yes = last.output.quantize([last.activation.low, 1])
    targets[:, -1] = np.where(2 * targets[:, -1] > no + yes, no, yes)
    return Samples(ones, targets)


def _enough(rows: int) -> int:
    return min(max(rows, _DENSE_SAMPLES), _MOST_ROWS)
