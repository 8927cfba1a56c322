"""How well signals are learned and followed, in fixed point with the defaults, and how fast.

python -m benchmarks.signals MADE_UP MEASURED

MADE_UP has a folder for each seed, with drifting_channel.csv, echo.csv, sensors.csv and
three_regimes.csv as docs/signals.md describes them. MEASURED has amplifier_train.csv and
amplifier_test.csv. The speeds need padasip.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.datasets import load_digits
from sklearn.linear_model import SGDRegressor
from sklearn.metrics import roc_auc_score

import gateprop
from gateprop.adapting.follower import Follower

KNOWN = 4000  # Rows that are trained on, before the drift begins.
EQUALISER = {"target": "symbol", "task": "regress", "taps": 7, "lag": 3, "raw_inputs": True}


def read(path: Path) -> pl.DataFrame:
    return pl.read_csv(path, infer_schema_length=None)


def answers(model: gateprop.Model, data: object, **options: object) -> np.ndarray:
    parts: list[np.ndarray] = []
    gateprop.adapt(model, data, answers=parts.append, check=False, compare=False, **options)
    return np.concatenate(parts)


def channel(folder: Path, **options: object) -> float:
    table = read(folder / "drifting_channel.csv")
    model = gateprop.train(table[:KNOWN], **EQUALISER, **options).model
    core = {name: value for name, value in options.items() if name == "core"}
    given = answers(model, table[KNOWN:], decide_after=0, **core)[-10_000:]
    sent = table["symbol"].to_numpy()[-10_003:-3]
    return 100 * np.mean(np.clip(2 * np.floor(given / 2) + 1, -3, 3) != sent)


def echo(folder: Path, **options: object) -> float:
    options = {"target": ["rx_i", "rx_q"], "taps": 8, "hidden": 16} | options
    return -gateprop.train(folder / "echo.csv", **options).fixed.nmse_db


def amplifier(folder: Path, **options: object) -> float:
    train, test = (folder / f"amplifier_{part}.csv" for part in ("train", "test"))
    return gateprop.train(
        train, test=test, target=["out_i", "out_q"], taps=8, **options
    ).fixed.nmse_db


def three_regimes(folder: Path) -> float:
    table = read(folder / "three_regimes.csv")
    model = gateprop.train(table, hidden=8, init="spread", epochs=0).model
    return np.square(answers(model, table, rate=0.125) - table["y"].to_numpy()).sum()


def sensors(folder: Path, **options: object) -> np.ndarray:
    """The AUC, and the share of the longest fault that is flagged."""
    table = read(folder / "sensors.csv")
    model = gateprop.train(table[:KNOWN], task="reconstruct", drop="fault").model
    scores, faults = answers(model, table[KNOWN:], **options), table["fault"].to_numpy()[KNOWN:]
    spell = slice(15_000 - KNOWN, 15_300 - KNOWN)
    return np.array([roc_auc_score(faults, scores), np.mean(scores[spell] > model.fault_score)])


def drifted_digits(seed: int, freeze: int) -> float:
    """Every pixel's gain and offset change. 300 such rows tune the model, and 497 test it."""
    random = np.random.default_rng(seed)
    pixels, labels = (
        part[np.random.default_rng(seed).permutation(1797)] for part in load_digits(return_X_y=True)
    )
    model = gateprop.train((pixels[:1000], labels[:1000]), hidden=32, holdout=0, seed=seed).model
    pixels = pixels * random.uniform(0.3, 1.2, 64) + random.uniform(0, 6, 64)
    rows, test = (pixels[1000:1300], labels[1000:1300]), (pixels[1300:], labels[1300:])
    if freeze < 0:
        return 100 * np.mean(model.predict(test[0]) == test[1])
    return 100 * gateprop.train(rows, resume=model, test=test, freeze=freeze).fixed.accuracy


def per_second(work: Callable[[], object], samples: int) -> float:
    def once() -> float:
        began = time.process_time()
        work()
        return time.process_time() - began

    return samples / min(once() for _ in range(5))


def speeds(folder: Path) -> dict[str, float]:
    import padasip

    table = read(folder / "drifting_channel.csv")
    found = {}
    for name, hidden in (("LMS (`--hidden 0`)", 0), ("7-8-1 with a linear path", 8)):
        model = gateprop.train(table[:KNOWN], hidden=hidden, **EQUALISER).model
        follower = Follower(model, table, compare=False)
        rows = next(follower.follow())
        arguments = rows.inputs, rows.targets, rows.lessons, follower.rate
        found[f"golden model, {name}"] = per_second(
            lambda learner=follower.learner, arguments=arguments: learner.follow(*arguments),
            len(rows),
        )
        found[f"`adapt` from a DataFrame, {name}"] = per_second(
            lambda model=model: answers(model, table), len(table)
        )
    x, y = model.read_inputs(table)[:20_000].astype(float), table["symbol"].to_numpy()[:20_000] / 2
    found["padasip's LMS"] = per_second(
        lambda: padasip.filters.FilterLMS(7, 0.01).run(y, x), len(y)
    )
    line = SGDRegressor().partial_fit(x[:1], y[:1])
    found["scikit-learn's `predict` and `partial_fit`, a row at a time"] = per_second(
        lambda: [(line.predict(x[[n]]), line.partial_fit(x[[n]], y[[n]])) for n in range(200)], 200
    )
    return found


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("made_up", type=Path)
    parser.add_argument("measured", type=Path)
    args = parser.parse_args()
    folders, seeds = sorted(args.made_up.iterdir()), range(5)
    rows = {
        "channel, % wrong": [channel(f) for f in folders],
        "the same, LMS": [channel(f, hidden=0) for f in folders],
        "the same, pipelined core": [channel(f, core="pipelined") for f in folders],
        "echo, dB cancelled": [echo(f) for f in folders],
        "the same, no hidden layer": [echo(f, hidden=0) for f in folders],
        "the same, no linear path": [echo(f, linear_path=False) for f in folders],
        "amplifier, NMSE in dB": [amplifier(args.measured, seed=seed) for seed in seeds],
        "three regimes, summed squared error": [three_regimes(f) for f in folders],
        "sensors, AUC and share flagged": [sensors(f) for f in folders],
        "the same, no gate": [sensors(f, fault_score=0) for f in folders],
        "digits, % right, not tuned": [drifted_digits(seed, -1) for seed in seeds],
        "the same, all layers tuned": [drifted_digits(seed, 0) for seed in seeds],
        "the same, last layer tuned": [drifted_digits(seed, 1) for seed in seeds],
    }
    print("| Work | Mean | Range |\n|---|---|---|")
    for name, values in rows.items():
        mean, low, high = (np.round(f(values, axis=0), 3) for f in (np.mean, np.min, np.max))
        print(f"| {name} | {mean} | {low} to {high} |")
    print("\n| Learner | Samples a second |\n|---|---|")
    for name, speed in speeds(folders[0]).items():
        print(f"| {name} | {speed:,.0f} |")


if __name__ == "__main__":
    warnings.simplefilter("ignore", gateprop.DataWarning)
    main()
