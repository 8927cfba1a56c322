"""Test accuracy with default settings: `python -m benchmarks.accuracy FOLDER`.

FOLDER holds proben1/NAME.{train,test}.csv, tables/ionosphere.data and mnist/ with its IDX files.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gateprop.api.train import train
from gateprop.data import Dataset, load_dataset
from gateprop.options import RecipeOptions

PROBEN1 = {"cancer1": 98.6, "card1": 86.0, "diabetes1": 75.9, "thyroid1": 97.6}  # Its table 10.


@dataclass(frozen=True)
class Case:
    name: str
    dataset: Dataset
    options: RecipeOptions
    published: str = ""
    weight_bits: tuple[int, ...] = (16,)
    epochs: int | None = None


def small_cases(folder: Path) -> Iterator[Case]:
    for name, published in PROBEN1.items():
        rows, test = (folder / "proben1" / f"{name}.{part}.csv" for part in ("train", "test"))
        yield Case(name, load_dataset(rows, test=test), {}, f"{published}")
    cells = np.loadtxt(folder / "tables" / "ionosphere.data", delimiter=",", dtype=str)
    inputs, labels = cells[:, :-1].astype(float), cells[:, -1]
    ionosphere = load_dataset((inputs[:200], labels[:200]), test=(inputs[200:], labels[200:]))
    yield Case("ionosphere", ionosphere, {}, "over 96")
    yield Case("ionosphere, perceptron", ionosphere, {"perceptron": True}, "90.7")
    for name in ("iris", "wine", "cancer"):
        yield Case(name, load_dataset(name), {})
    yield Case("digits", load_dataset("digits"), {"hidden": 32}, weight_bits=(16, 8))


def mnist_cases(folder: Path) -> Iterator[Case]:
    mnist = load_dataset(folder / "mnist")
    yield Case("MNIST, first epoch", mnist, {"hidden": 64}, epochs=1)
    yield Case("MNIST", mnist, {"hidden": 64}, weight_bits=(16, 8))
    yield Case("MNIST", mnist, {"hidden": (98, 64)})


def measure(case: Case, seeds: range) -> Iterator[str]:
    floats: list[float] = []  # Float training does not depend on the width, so it runs once.
    for bits in case.weight_bits:
        options: RecipeOptions = {**case.options, "weight_bits": bits}
        runs = [
            train(
                case.dataset,
                epochs=case.epochs,
                compare_float=not floats,
                **options | {"seed": seed},
            )
            for seed in seeds
        ]
        floats = floats or [100 * run.summary()["accuracy"]["float"] for run in runs]
        fixed = [100 * run.summary()["accuracy"]["fixed"] for run in runs]
        epochs = np.mean([len(run.model.history) for run in runs])
        yield (
            f"| {case.name} | {runs[0].model.network} | {bits} | {epochs:.0f} "
            f"| {np.mean(fixed):.2f} | {min(fixed):.2f} to {max(fixed):.2f} "
            f"| {np.mean(floats):.2f} | {case.published} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--no-mnist", action="store_true", help="leave out the slow rows")
    args = parser.parse_args()
    print("| Data | Network | Weight bits | Epochs | Fixed, % | Range | Float, % | Published |")
    print("|---|---|---|---|---|---|---|---|")
    for cases in (small_cases, mnist_cases)[: 1 if args.no_mnist else 2]:
        for case in cases(args.folder):
            for row in measure(case, range(args.first_seed, args.first_seed + args.seeds)):
                print(row, flush=True)


if __name__ == "__main__":
    main()
