import json
import subprocess
import sys

import pytest

import gateprop
from gateprop.cli import COMMANDS

PETS = "weight,ears,kind\n" + "".join(
    f"{4 + n % 3},{3 + n % 2 / 2},cat\n{20 + n % 7},{9 + n % 3},dog\n" for n in range(20)
)


@pytest.fixture(scope="module")
def iris(tmp_path_factory):
    path = tmp_path_factory.mktemp("iris") / "iris.safetensors"
    gateprop.train("iris", path, hidden=8)
    return path


def test_a_csv_trains_and_predicts_in_the_users_labels(cli, tmp_path):
    (tmp_path / "pets.csv").write_text(PETS)
    (tmp_path / "new.csv").write_text("ears,weight\n3,5\n10,24\n3.5,4\n")
    status, out, _ = cli("train", tmp_path / "pets.csv", "-o", tmp_path / "model")
    assert status == 0
    assert "fixed point 100.00%, float 100.00%" in out
    assert cli("predict", tmp_path / "model", tmp_path / "new.csv")[:2] == (0, "cat\ndog\ncat\n")


def test_regression_reports_and_predicts_in_the_users_units(cli, tmp_path):
    rows = "".join(f"{(n * 37 % 200) / 10},{1000 + (n * 37 % 200) ** 2 / 20}\n" for n in range(200))
    (tmp_path / "curve.csv").write_text("speed,drag\n" + rows)
    (tmp_path / "new.csv").write_text("speed\n10\n")
    _, out, notes = cli("train", tmp_path / "curve.csv", "-o", tmp_path / "model", "--json")
    assert "regress" in notes
    assert 1 < json.loads(out)["rmse"]["fixed"] < 60  # The target's own spread is 600.
    answer = cli("predict", tmp_path / "model", tmp_path / "new.csv")[1]
    assert float(answer) == pytest.approx(1500, abs=100)


def test_the_command_line_and_python_give_the_same_weights(cli, tmp_path):
    options = ["--hidden", "6,4", "--loss", "squared", "--rate", 0.4, "--epochs", 3, "--seed", 7]
    options += ["--weight-bits", 12, "--no-bias", "--holdout", 0.5, "--json"]
    summary = json.loads(cli("train", "wine", "-o", tmp_path / "model", *options)[1])
    same = {"loss": "squared", "rate": 0.4, "seed": 7, "weight_bits": 12, "holdout": 0.5}
    training = gateprop.train("wine", hidden=[6, 4], epochs=3, bias=False, **same)
    assert summary["training"]["weights_sha256"] == training.model.state.weights_sha256
    assert (summary["training"]["epochs"], summary["rows"]["test"]) == (3, 89)
    assert not any(matrix[0].any() for matrix in training.model.state.weights)


def test_verify_learns_the_samples_asked_for_and_leaves_the_model_alone(cli, iris, tmp_path):
    before = iris.read_bytes()
    options = ["--samples", 5, "--lanes", 3, "--json", "--vcd", tmp_path / "wave.vcd"]
    results = [
        json.loads(cli("verify", iris, "iris", *options, *more)[1])["lockstep"]
        for more in (["--sim", "amaranth"], ["--stall", 0.5, "--window", "100:150"])
    ]
    assert [(r["samples"], r["mismatches"]) for r in results] == [(5, 0), (5, 0)]
    assert results[0]["weights_sha256"] == results[1]["weights_sha256"]
    times = [line for line in (tmp_path / "wave.vcd").read_text().split("\n") if line[:1] == "#"]
    assert (times[0], times[-1]) == ("#1000", "#1505")
    assert iris.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train iris --hidden many", "list of sizes"),
        ("train iris --hidden 4,0", "needs a unit or more"),
        ("train iris --hidden 0,0", "needs a unit or more"),
        ("train iris --hidden 60000,60000", "the limit is 2,000,000"),
        ("train iris --weight-bits 1", "weight_bits must lie between 2 and 32"),
        ("train iris --weight-bits 32 --delta-bits 32", "the limit is 63 bits"),
        ("train iris --rate 0", "rate must be above 0"),
        ("train iris --rate nan", "rate must be above 0"),
        ("train and --perceptron --rate 2", "at most 1"),
        ("train and --perceptron --hidden 3", "no hidden layers"),
        ("train iris --margin 1", "for a perceptron"),
        ("train iris --epochs -1", "epochs must lie"),
        ("train iris --seed -1", "seed must lie"),
        ("train iris --holdout 1", "holdout"),
        ("train iris --target colour", "colour"),
        ("train iris --frobnicate", "--frobnicate"),
        ("train missing.csv", "missing.csv"),
        ("train iris --resume missing", "missing does not exist"),
        ("train iris --resume MODEL --hidden 4", "keeps its hidden"),
        ("train iris --resume MODEL --rate 500", "rate must be below"),
        ("run iris --lanes 0", "1 to 128 lanes"),
        ("run iris --lanes 129", "1 to 128 lanes"),
        ("run iris --stall 1", "stall probability"),
        ("export MODEL --module 9lives", "9lives"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(cli, iris, tmp_path, arguments, cause):
    words = [iris if word == "MODEL" else word for word in arguments.split()]
    status, out, error = cli(*words, "-o", tmp_path / "out")
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert cause in error
    assert not list(tmp_path.iterdir())


def test_an_unwritable_place_is_refused_before_training(cli, tmp_path):
    (tmp_path / "file").write_text("mine")
    for command, place in (("train", tmp_path), ("run", tmp_path / "file")):
        status, _, error = cli(command, "digits", "--epochs", 1_000_000, "-o", place)
        assert status == 2
        assert "cannot write" in error
    assert (tmp_path / "file").read_text() == "mine"


def test_an_interrupted_run_spares_the_earlier_model(cli, tmp_path, monkeypatch, earlier):
    def interrupt(descriptor):
        raise KeyboardInterrupt

    (tmp_path / "model").write_bytes(earlier)
    monkeypatch.setattr("os.fsync", interrupt)
    assert cli("train", "and", "-o", tmp_path / "model") == (130, "", "gateprop: interrupted\n")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("model", earlier)]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(cli, capsys, command):
    with pytest.raises(SystemExit, match="0"):
        cli(command, "--help")
    assert f"usage: gateprop {command}" in capsys.readouterr().out


def test_help_imports_nothing_slow():
    program = "import sys, gateprop.cli; gateprop.cli.build_parser(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"numba", "amaranth", "sklearn", "polars", "matplotlib", "rich"} & set(loaded)
