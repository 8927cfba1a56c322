"""How closely imported networks follow their originals, adapt to a drift, and narrow.

python -m benchmarks.import_networks [FOLDER_OF_ONNX_FILES]
"""

import itertools
import math
import os
import sys
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from sklearn import datasets
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import gateprop
from gateprop.golden.numbers.formats import Format, signed_digits
from gateprop.scoring import Score

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Before onnxruntime loads, or it reports to its makers.

ROWS = 20_000
SEEDS = range(5)
KINDS_OF_ROWS: dict[str, tuple[Callable, tuple[float, float]]] = {
    "normal": (lambda random, shape: random.randn(*shape), (-5, 5)),
    "0 to 1": (lambda random, shape: random.rand(*shape), (0, 1)),
}
RATE_FACTORS = 2.0 ** np.arange(-8, 5)


def onnxruntime_classes(document: onnx.ModelProto, rows: np.ndarray) -> np.ndarray:
    import onnxruntime

    for value in (document.graph.input[0], *document.graph.output):
        if value.type.HasField("tensor_type"):
            value.type.tensor_type.shape.dim[0].dim_param = "rows"
    onnxruntime.set_default_logger_severity(3)
    session = onnxruntime.InferenceSession(document.SerializeToString())
    first = session.run(None, {session.get_inputs()[0].name: np.float32(rows)})[0]
    if first.ndim == 1:
        return first
    return first[:, 0] >= 0.5 if first.shape[1] == 1 else first.argmax(axis=1)


def files_table(folder: Path) -> None:
    columns = [f"{kind}, `{how}`" for kind in KINDS_OF_ROWS for how in ("--input-range", "--data")]
    print(f"| File | Network | {' | '.join(columns)} |\n|---|---|{'---|' * len(columns)}")
    for path in sorted(folder.glob("*.onnx")):
        network, cells = gateprop.import_network(path, input_range=(0, 1)).model.network, []
        for make, span in KINDS_OF_ROWS.values():
            random = np.random.RandomState(1)
            shown, rows = (make(random, (count, network.inputs)) for count in (500, ROWS))
            expected = onnxruntime_classes(onnx.load(path), rows)
            for told in ({"input_range": span}, {"data": shown}):
                model = gateprop.import_network(path, **told).model
                cells.append(f"{np.mean(model.predict(rows) == expected):.2%}")
        print(f"| `{path.name}` | {network} | {' | '.join(cells)} |")


def tasks(seed: int) -> Iterator[tuple[str, Any, np.ndarray, np.ndarray, np.ndarray]]:
    """A name, a network to train, its inputs and targets, and the inputs after a drift."""
    random = np.random.RandomState(seed)

    def miscalibrated(inputs: np.ndarray) -> np.ndarray:
        """Each column gets another gain, and an offset of about its deviation."""
        gains, offsets = random.randn(2, inputs.shape[1])
        mean = inputs.mean(axis=0)
        return (inputs - mean) * np.exp(0.4 * gains) + mean + offsets * inputs.std(axis=0)

    options = {"random_state": seed, "learning_rate_init": 0.003}
    inputs, targets = datasets.load_digits(return_X_y=True)
    moved = np.roll(inputs.reshape(-1, 8, 8), 1, axis=2).reshape(-1, 64)
    yield "digits", MLPClassifier((32,), **options), inputs / 16, targets, moved / 16
    for name, mlp, (inputs, targets) in (
        ("cancer", MLPClassifier((16,), **options), datasets.load_breast_cancer(return_X_y=True)),
        (
            "Friedman 1",
            MLPRegressor(hidden_layer_sizes=(32,), **options),
            datasets.make_friedman1(2000, noise=0.5, random_state=0),
        ),
    ):
        yield name, make_pipeline(StandardScaler(), mlp), inputs, targets, miscalibrated(inputs)


def points(score: Score | None) -> float:
    if score is None:
        return -math.inf
    return 100 * (score.r2 if score.accuracy is None else score.accuracy)


def adapting_and_narrowing_tables() -> None:
    adapting, narrowing = defaultdict(list), defaultdict(list)
    for seed in SEEDS:
        for name, original, inputs, targets, drifted in tasks(seed):
            train, test = train_test_split(np.arange(len(inputs)), test_size=0.3, random_state=seed)
            original.fit(inputs[train], targets[train])
            model = gateprop.import_network(original, data=inputs[train]).model
            rows = {
                "data": (drifted[train], targets[train]),
                "test": (drifted[test], targets[test]),
            }
            for freeze, epochs in itertools.product((0, 1), (1, 10)):
                options = rows | {"resume": model, "freeze": freeze, "epochs": epochs}
                scores = [100 * original.score(*rows["test"]), *scores_by_rate(options)]
                adapting[name, "last" if freeze else "both", epochs].append(scores)

            began = time.process_time()
            found = gateprop.sweep(
                (inputs[train], targets[train]),
                network=original,
                test=(inputs[test], targets[test]),
            )
            share = found.cost / cost_at_eight_bits(found.start)
            scores = points(found.verdict.before), points(found.verdict.after)
            narrowing[name, model.network.shape].append(
                [*scores, share, time.process_time() - began]
            )

    print("\n| Task | Layers that learn | Epochs | Before | Default rate | Best rate |")
    print("|---|---|---|---|---|---|")
    for key, each in adapting.items():
        before, default, *swept = np.mean(each, axis=0)
        print("| {} | {} | {} |".format(*key), f"{before:.1f} | {default:.1f} | {max(swept):.1f} |")
    print("\n| Task | Network | Before | Narrowed | Cost, of that at 8 bits | CPU seconds |")
    print("|---|---|---|---|---|---|")
    for (name, shape), each in narrowing.items():
        cells = "{:.2f} | {:.2f} | {:.0%} | {:.1f}".format(*np.mean(each, axis=0))
        print(f"| {name} | {'-'.join(map(str, shape))} | {cells} |")


def scores_by_rate(options: dict[str, Any]) -> Iterator[float]:
    """At the default rate, and then at each multiple of the rate that the default starts at."""
    default = gateprop.train(**options, compare_float=False)
    yield points(default.fixed)
    for factor in RATE_FACTORS:
        try:
            rate = factor * default.start.model.rate
            yield points(gateprop.train(**options, rate=rate, compare_float=False).fixed)
        except gateprop.InputError:  # The model's formats do not hold this rate.
            yield -math.inf


def cost_at_eight_bits(model: gateprop.Model) -> int:
    """With plainly rounded weights, as `sweep` counts it."""
    total = 0
    for layer, weights in zip(model.network.layers, model.real_weights, strict=True):
        raw = Format.holding(np.abs(weights).max(), 8).quantize(weights[1:])
        total += 8 * (int(signed_digits(raw).sum()) + layer.neurons)
    return total


def timing_table() -> None:
    print("\n| Network | Rows of data | CPU seconds to import |\n|---|---|---|")
    random = np.random.RandomState(0)
    for shape, rows in (
        ((64, 32, 10), 2_000),
        ((784, 128, 10), 60_000),
        ((1000, 1900, 10), 10_000),
    ):
        layers = [(random.randn(a, b) / a**0.5, None) for a, b in itertools.pairwise(shape)]
        data, began = random.rand(rows, shape[0]), time.process_time()
        result = gateprop.import_network(layers, activations=["relu", "softmax"], data=data)
        print(f"| {result.model.network} | {rows:,} | {time.process_time() - began:.2f} |")


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    warnings.simplefilter("ignore", gateprop.DataWarning)
    if len(sys.argv) > 1:
        files_table(Path(sys.argv[1]))
    adapting_and_narrowing_tables()
    timing_table()
