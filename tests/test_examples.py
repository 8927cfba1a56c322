"""Every lesson in examples/ runs, shows what the tutorial claims, and bears its *Try*."""

import ast
import importlib
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import gateprop
from gateprop import plot

EXAMPLES = Path(__file__).parents[1] / "examples"
LESSONS = sorted(path.stem for path in EXAMPLES.glob("[!_]*.py"))
CORNERS = [[0, 0], [0, 1], [1, 0], [1, 1]]


@pytest.fixture
def run_lesson(tmp_path, monkeypatch):
    """As `python SCRIPT FOLDER` would, but without loading the libraries again for each."""
    monkeypatch.setattr(sys, "argv", ["lesson", str(tmp_path / "out")])
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.delitem(sys.modules, "_course", raising=False)

    def run(name, changes=None):
        text = (EXAMPLES / f"{name}.py").read_text()
        for old, new in (changes or {}).items():
            assert old in text
            text = text.replace(old, new)
        if changes:  # Each changed core would take seconds to compile.
            monkeypatch.setattr(importlib.import_module("_course"), "check_in_hardware", id)
        (tmp_path / f"{name}.py").write_text(text)
        names = runpy.run_path(str(tmp_path / f"{name}.py"), run_name="__main__")
        assert (tmp_path / "out" / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        return SimpleNamespace(**names)

    return run


def perceptron_and(lesson):
    assert lesson.mistakes[0] > 0 and lesson.mistakes[-1] == 0 and len(lesson.mistakes) < 100
    assert lesson.training.model.predict(CORNERS).tolist() == [0, 0, 0, 1]


def perceptron_xor(lesson):
    assert min(lesson.mistakes) > 0
    assert lesson.different < len(lesson.weights)  # It comes back to weights that have failed.
    assert lesson.training.fixed.accuracy == 0.75


def margin(lesson):
    plain, wide = lesson.MARGINS
    assert all(training.converged for training in lesson.trainings.values())
    assert lesson.gaps[wide] > 5 * lesson.gaps[plain]


def full_adder(lesson):
    a, b, c = lesson.bits.T
    assert np.array_equal(lesson.answers, np.c_[(a + b + c) // 2, a ^ b, (a + b + c) % 2])


def backprop_xor(lesson):
    assert lesson.run.model.predict(CORNERS).tolist() == [0, 1, 1, 0]


def bias(lesson):
    assert lesson.trainings["With bias"].fixed.accuracy > 0.9
    assert lesson.trainings["Without bias"].fixed.accuracy < 0.7


def error_surface(lesson):
    """At the first end every direction leads uphill, although the second lies lower."""
    stuck, lucky = (path[-1] for path in lesson.paths)
    angles = np.linspace(0, 2 * np.pi, 36)
    around = stuck[:, None] + 0.4 * np.array([np.cos(angles), np.sin(angles)])
    assert lesson.error(*around).min() > lesson.error(*stuck) > lesson.error(*lucky) / 0.75


def learning_rate(lesson):
    small, right, large = lesson.errors.values()
    assert small == sorted(small, reverse=True)  # It falls in every epoch, but slowly.
    assert large != sorted(large, reverse=True)
    assert 3 * right[-1] < min(small[-1], large[-1])


def rounding(lesson):
    truncate, nearest, dither = (each.fixed.accuracy for each in lesson.trainings.values())
    assert truncate < 0.2  # Every update errs downwards, and the weights sink.
    assert nearest < dither - 0.1  # Small updates vanish.
    assert dither > lesson.trainings["dither"].float.accuracy - 0.02  # They count, on average.


def spirals(lesson):
    assert lesson.run.training.fixed.accuracy > 0.95


def system_identification(lesson):
    assert max(lesson.before, lesson.after) < lesson.yardstick / 2


def equaliser(lesson):
    last = lesson.result.summary()["running"][-1]
    assert 5 * last["fixed"] < last["lms"] < last["frozen"]


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_shows_what_it_claims(run_lesson, name):
    globals()[name](run_lesson(name))


def one_valley(lesson):
    first, second = (path[-1] for path in lesson.paths)
    assert first == pytest.approx(second, abs=0.05)


def decay_helps(lesson):
    assert lesson.errors["rate 1, decay 0.5"][-1] < lesson.errors["rate 8"][-1] / 3


def still_follows(lesson):
    assert lesson.after < lesson.errors[lesson.FAULT // 100]


def nearest_catches_up(lesson):
    assert lesson.trainings["nearest"].fixed.accuracy > 0.93


@pytest.mark.parametrize(
    ("name", "changes", "claim"),
    [
        ("perceptron_and", {'"seed": 127': '"seed": 3'}, perceptron_and),
        ("margin", {"(0, 2)": "(0, 20)"}, margin),
        ("full_adder", {'["n1", "n4"]': '["a", "b", "c"]', "VOTES = 3": "VOTES = 2"}, full_adder),
        ("error_surface", {'"loss": "squared"': '"loss": "cross-entropy"'}, one_valley),
        ("learning_rate", {"(8, 0)]": "(8, 0), (1, 0.5)]"}, decay_helps),
        ("rounding", {'8, "weight_frac": 5': '14, "weight_frac": 11'}, nearest_catches_up),
        ("system_identification", {"1 / 32": "1 / 128"}, still_follows),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_lesson_that_is_changed_as_its_try_says_shows_the_new_picture(
    run_lesson, name, changes, claim
):
    claim(run_lesson(name, changes))


@pytest.mark.parametrize("script", sorted(EXAMPLES.glob("*.py")), ids=lambda script: script.stem)
def test_a_lesson_asserts_nothing_and_imports_only_what_is_documented(script):
    nodes = list(ast.walk(ast.parse(script.read_text())))
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    own = {module for module in modules if module.startswith("gateprop")}
    assert own <= {"gateprop", "gateprop.plot", "gateprop.data"}
    assert not any(isinstance(node, ast.Assert) for node in nodes)


def test_given_weights_come_back_and_unfit_ones_are_refused():
    model = gateprop.train("and", perceptron=True, epochs=0).model
    either = model.with_weights([[[-0.5], [1], [1]]])
    assert either.real_weights[0].ravel().tolist() == [-0.5, 1, 1]
    assert either.predict(CORNERS).tolist() == [0, 1, 1, 1]
    for weights, cause in (([[1, 1, 1]], "shapes"), ([[[1e9], [np.nan], [1]]], "lie within")):
        with pytest.raises(gateprop.InputError, match=cause):
            model.with_weights(weights)


def test_what_cannot_be_drawn_is_refused_and_leaves_no_file(tmp_path):
    iris = gateprop.train("iris", epochs=0).model
    for name, cause in (("a.png", "one or two inputs, not 4"), ("a.doc", "ends in one of")):
        with pytest.raises(gateprop.InputError, match=cause):
            with plot.figure(tmp_path / name) as figure:
                plot.regions(figure.subplots(), iris, "iris")
    assert not list(tmp_path.iterdir())
