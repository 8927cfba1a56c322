"""Seconds for each command, as a whole process, and for each estimator method, on six problems.

    python -m benchmarks.commands MNIST_FOLDER [--only quick board sweep tools]

Simulators are built before the clock starts; `benchmarks.growth` times that. Everything but XOR
and digits trains for two epochs.
"""

import argparse
import tempfile
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import gateprop
from benchmarks.processes import gateprop_command
from gateprop.data import load_dataset
from gateprop.sim.drivers.cxxrtl import CxxrtlDriver

BOARD_ROWS = 100  # The simulated link spends 40 clocks on a byte.

Timings = Iterator[tuple[str, str]]  # What was done, and the table's cell for it.


@dataclass(frozen=True)
class Problem:
    data: str | Path
    hidden: list[int]
    epochs: int | None = 2

    @property
    def options(self) -> list[object]:
        epochs = ["--epochs", self.epochs] if self.epochs else []
        return ["--hidden", ",".join(map(str, self.hidden)), *epochs]

    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        rows = load_dataset(self.data).train
        one_hot = rows.targets.shape[1] > 1
        return rows.inputs, rows.targets.argmax(axis=1) if one_hot else rows.targets[:, 0]


def made_up(path: Path, rows: int, inputs: int, classes: int) -> Path:
    rng = np.random.default_rng(0)
    table = rng.normal(size=(rows, inputs)).astype(np.float32)
    np.savez(path, X=table, y=(table @ rng.normal(size=(inputs, classes))).argmax(axis=1))
    return path


def cell(seconds: float) -> str:
    return f"{seconds:.0f}" if seconds >= 10 else f"{seconds:.2g}"


def command(name: str, *arguments: object, may_not_fit: bool = False) -> tuple[str, str]:
    done = gateprop_command(*name.split(), *arguments, statuses=(0, 1) if may_not_fit else (0,))
    return f"`{name}`", cell(done.seconds) + " (no fit)" * bool(done.status)


def commands(problem: Problem, folder: Path) -> Timings:
    data, path, onnx, dump = problem.data, folder / "model", folder / "a.onnx", folder / "dump"
    yield command("train", data, *problem.options, "-o", path)
    model = gateprop.Model.load(path)
    CxxrtlDriver.for_core(model.core()).close()
    np.savetxt(dump, model.core().state_words(model.state) & 0xFFFF_FFFF, "%08x")
    yield command("predict", path, data)
    yield command("verify", path, data)
    yield command("export", path, "-o", folder / "core")
    yield command("readback", path, dump, "-o", folder / "read")
    yield command("run", data, *problem.options, "-o", folder / "out")
    yield command("export-onnx", path, "-o", onnx)
    yield command("import", onnx, "--data", data, "-o", folder / "imported")
    yield command("adapt", path, data, "-o", folder / "adapted")


def simulated_board(problem: Problem, folder: Path) -> Timings:
    (x, y), rows, path = problem.arrays(), folder / "few.npz", folder / "few"
    np.savez(rows, X=x[:BOARD_ROWS], y=y[:BOARD_ROWS])
    gateprop.train(rows, path, hidden=problem.hidden, epochs=0, holdout=0)
    pull = ("board pull", path, "--port", "sim", "-o", folder / "pulled")
    command(*pull)  # Builds the simulator.
    once = ("--epochs", 1, "--holdout", 0)
    yield command("board train", path, rows, "--port", "sim", *once, "-o", folder / "trained")
    yield command("board predict", path, rows, "--port", "sim")
    yield command(*pull)


def methods(problem: Problem, folder: Path) -> Timings:
    network = gateprop.MLPClassifier(hidden=problem.hidden, epochs=problem.epochs)
    x, y = problem.arrays()
    calls: dict[str, tuple[object, ...]] = {
        **dict.fromkeys(("fit", "partial_fit"), (x, y)),
        **dict.fromkeys(("predict", "predict_proba", "decision_function"), (x,)),
        **dict.fromkeys(("score", "verify"), (x, y)),
        **{name: (folder / name,) for name in ("save", "export")},
    }
    for name, arguments in calls.items():
        if name == "verify":
            CxxrtlDriver.for_core(network.model_.core()).close()
        began = time.perf_counter()
        getattr(network, name)(*arguments)
        yield f"`.{name}`", cell(time.perf_counter() - began)


def sweep(problem: Problem, folder: Path) -> Timings:
    yield command("sweep", problem.data, *problem.options)


def fpga_tools(problem: Problem, folder: Path) -> Timings:
    path = folder / "model"
    gateprop.train(problem.data, path, hidden=problem.hidden, epochs=1, compare_float=False)
    yield command("synth", path, "--device", "ecp5-25k", "--lanes", 8, may_not_fit=True)
    bitstream = ("--board", "icebreaker", "-o", folder / "bitstream")
    yield command("board build", path, *bitstream, may_not_fit=True)


GROUPS: dict[str, list[Callable[[Problem, Path], Timings]]] = {
    "quick": [commands, methods],
    "board": [simulated_board],
    "sweep": [sweep],
    "tools": [fpga_tools],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mnist", type=Path)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    args = parser.parse_args()
    warnings.simplefilter("ignore")  # Two epochs do not converge.
    print(f"`gateprop --help`: {min(gateprop_command('--help').seconds for _ in range(3)):.2f} s\n")
    table = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        problems = {
            "XOR, 2-8-1": Problem("xor", [8], None),
            "digits, 64-32-10": Problem("digits", [32], None),
            "MNIST, 784-64-10": Problem(args.mnist.resolve(), [64]),
            "wide, 3000-100-4": Problem(made_up(folder / "wide.npz", 2000, 3000, 4), [100]),
            "deep, 20 layers of 24": Problem(made_up(folder / "deep.npz", 5000, 24, 5), [24] * 19),
            "one output, 30-16-1": Problem(made_up(folder / "long.npz", 300_000, 30, 2), [16]),
        }
        gateprop.run("xor")  # Compiles the kernels.
        list(methods(problems["XOR, 2-8-1"], folder))  # Loads them.
        for work in (work for group in args.only for work in GROUPS[group]):
            for problem in problems.values():
                for name, seconds in work(problem, folder):
                    table[name].append(seconds)
    print(f"| Seconds | {' | '.join(problems)} |\n|---" + "|---:" * len(problems) + "|")
    for name, cells in table.items():
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
