"""Each option is declared once, and a value of the wrong type gets one line."""

import subprocess
import sys

import numpy as np
import pytest

import gateprop
from gateprop import InputError
from gateprop.cli import build_parser
from gateprop.declaration import declared
from gateprop.options import CoreOptions, EpochOptions, TrainOptions

TRAINING = declared(TrainOptions) | declared(EpochOptions)


@pytest.fixture(scope="module")
def model():
    return gateprop.train("and", perceptron=True).model


@pytest.mark.parametrize("wrong", [object(), {"a": 1}, 1j, [[1]], -1.5, np.nan], ids=type)
@pytest.mark.parametrize("name", TRAINING)
def test_a_wrong_value_of_any_training_option_gets_one_line(name, wrong):
    with pytest.raises(InputError) as refusal:
        gateprop.train("iris", **{"epochs": 0, name: wrong})
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("name", declared(CoreOptions))
def test_so_does_one_of_any_core_option(model, name, tmp_path):
    with pytest.raises(InputError, match=name):
        gateprop.export(model, tmp_path / "core", **{name: 2.5})


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda m: gateprop.train("iris", weight_bits="8"), "weight_bits must be a whole number"),
        (lambda m: gateprop.train("iris", hidden="8,4"), "hidden must be a whole number or a list"),
        (lambda m: gateprop.train("iris", hidden=[4, 0]), "a unit or more"),
        (lambda m: gateprop.train("iris", epochs=True), "epochs must be a whole number"),
        (lambda m: gateprop.train("iris", bias="no"), "bias must be True or False"),
        (lambda m: gateprop.train("iris", 5), "output must be a path"),
        (lambda m: gateprop.train("iris", resume=5), "must be a path"),
        (lambda m: gateprop.verify(m, "and", stall="half"), "stall must be a number"),
        (lambda m: gateprop.export(m, None), "output must be a path"),
        (lambda m: gateprop.synth(m, seeds=None), "seeds must be a whole number"),
        (lambda m: gateprop.MLPRegressor(epochs=2.5).fit([[0], [1]], [0, 1]), "epochs must be"),
    ],
)
def test_the_line_says_what_is_wanted(model, call, cause):
    with pytest.raises(InputError, match=cause):
        call(model)


@pytest.mark.parametrize("hidden", [0, (), [0], np.array([0]), np.int8(0)], ids=repr)
def test_zero_means_no_hidden_layer(hidden):
    assert gateprop.train("iris", hidden=hidden, epochs=0).model.network.shape == (4, 3)


def test_each_kind_of_option_gets_its_kind_of_flag():
    words = "run d -o f --no-bias --bipolar --no-series --drop a --drop 2 --hidden 4,2 --rate 1e-2"
    typed = vars(build_parser().parse_args([*words.split(), "--rounding", "Nearest"]))
    assert {name: typed[name] for name in typed.keys() & TRAINING.keys()} == {
        "bias": False,
        "bipolar": True,
        "series": False,
        "drop": ["a", "2"],
        "hidden": (4, 2),
        "rate": 0.01,
        "rounding": "nearest",
        "epochs": None,
    }


def test_help_needs_no_heavy_import():
    code = "import sys, gateprop.cli as c; c.build_parser(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "numba", "msgspec", "amaranth"} & set(loaded)
