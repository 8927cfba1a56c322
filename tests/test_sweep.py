"""`sweep` picks the least memory within the loss, from the training rows alone."""

import csv
import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from distributed import LocalCluster

from gateprop import InputError, Model, sweep, train
from gateprop.api.sweep import Sweep
from gateprop.data import Examples, load_dataset
from gateprop.sweeping.trials import FOLDS, fold

SMALL = {"weight_bits": (2, 8), "activation_frac": 8, "rounding": "dither", "seeds": 2, "hidden": 4}


@pytest.fixture(scope="module")
def iris():
    return load_dataset("iris")


@pytest.fixture
def points(monkeypatch):
    """A sweep's points, without the confirmation, whose simulator takes seconds to build."""
    monkeypatch.setattr(Sweep, "recommended", None)
    return lambda data, **options: sweep(data, **SMALL | {"jobs": 1} | options).points


def test_the_command_recommends_confirms_and_writes(cli, tmp_path):
    options = ["iris", "--hidden", 4, "--lanes", 1, "--weight-bits", "2,8,12", "--jobs", 1]
    options += ["--activation-frac", 8, "--rounding", "dither,truncate", "--max-loss", 3]
    status, out, _ = cli("sweep", *options, "-o", tmp_path, "--json")
    result = json.loads(out)
    tried, best = result["sweep"]["points"], result["sweep"]["recommended"]
    assert (status, len(tried), result["lockstep"]["mismatches"]) == (0, 6, 0)
    assert (best["weight_bits"], best["rounding"]) == (8, "dither")
    assert best["loss"] <= 3 < min(p["loss"] for p in tried if p["weight_bits"] == 2)
    assert tried[-1]["memory_bits"] - best["memory_bits"] == (12 - 8) * (5 * 4 + 5 * 3)

    chosen = train("iris", hidden=4, weight_bits=8, activation_frac=8)
    assert result["lockstep"]["weights_sha256"] == chosen.model.state.weights_sha256
    assert result["accuracy"]["fixed"] == chosen.fixed.accuracy
    assert Model.load(tmp_path / "model.safetensors").network == chosen.model.network
    table = csv.DictReader((tmp_path / "sweep.csv").read_text().splitlines())
    assert [float(row["score"]) for row in table] == [p["score"] for p in tried]
    assert "8-bit weights" in ElementTree.parse(tmp_path / "sweep.svg").getroot().itertext()

    text = cli("sweep", *options)[1]
    assert "Choice      --weight-bits 8 --activation-frac 8 --rounding dither" in text
    assert f"{100 * best['score']:.2f}*" in text
    assert "0 mismatches" in text


def test_it_says_when_no_format_will_do(cli):
    options = ["--weight-bits", 2, "--activation-frac", 1, "--rounding", "nearest", "--jobs", 1]
    status, out, _ = cli("sweep", "iris", *options)
    assert status == 0
    assert "no format is within 0.5 points of float" in out
    assert "Lockstep" not in out


def test_the_test_rows_play_no_part(iris, points):
    unusable = Examples(np.full_like(iris.test.inputs, np.nan), iris.test.targets)
    assert points(replace(iris, test=unusable)) == points(iris)


def test_folds_are_stratified_and_validate_on_each_training_row_once(iris):
    numbered = Examples(np.arange(len(iris.train))[:, None], iris.train.targets)
    folds = [fold(replace(iris, train=numbered), number) for number in range(FOLDS)]
    everything = list(range(len(numbered)))
    assert sorted(np.concatenate([each.test.inputs[:, 0] for each in folds])) == everything
    for each in folds:
        assert sorted([*each.train.inputs[:, 0], *each.test.inputs[:, 0]]) == everything
        assert each.test.targets.sum(axis=0).tolist() == [7, 7, 7]


def test_regression_truth_tables_and_perceptrons_are_swept(points):
    rows = np.random.default_rng(0).normal(size=(100, 2))
    narrow, wide = points((rows, rows.sum(axis=1)), weight_bits=(2, 16))
    assert narrow.score < 0.95 < wide.score
    assert points("xor", weight_bits=16)[0].scores == (1, 1)
    assert points("and", perceptron=True, hidden=None)[-1].scores == (1, 1)


def test_processes_give_the_same_scores(iris, points):
    assert points(iris, jobs=None) == points(iris)


def test_a_dask_cluster_does_the_work_and_gives_the_same_scores(iris, points):
    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        assert points(iris, dask=cluster.scheduler_address) == points(iris)
        assert any("trial" in name for name in cluster.scheduler.task_prefixes)
    assert points(iris, dask="local") == points(iris)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--weight-bits", "8,x"], "not a list of widths"),
        (["--weight-bits", "8,40"], "weight_bits must lie between 2 and 32"),
        (["--weight-bits", ""], "no format to try"),
        (["--rounding", "up"], "the rounding is one of"),
        (["--seeds", 0], "seeds"),
        (["--max-loss", "nan"], "the loss"),
        (["--jobs", 0], "at least 1 job"),
        (["--lanes", 0], "lanes"),
        (["--dask", "nonsense://"], "not a Dask address"),
    ],
)
def test_bad_options_get_one_line_and_write_nothing(cli, tmp_path, options, cause):
    status, _, error = cli("sweep", "iris", "-o", tmp_path / "out", *options)
    assert (status, error.count("\n")) == (2, 1)
    assert cause in error
    assert not (tmp_path / "out").exists()


def test_too_few_rows_are_refused():
    with pytest.raises(InputError, match="needs 10 training rows"):
        sweep((np.arange(12.0).reshape(6, 2) ** 2, list("ababab")), holdout=0)
