"""Every kind of task gets a sensible page."""

import numpy as np
import pytest

import gateprop
from gateprop.data import load_dataset
from gateprop.report.advice import advise
from gateprop.report.mistakes import confusion
from gateprop.report.page import report_files
from gateprop.report.sections import training_sections
from gateprop.report.snapshots import Snapshots
from gateprop.report.style import label
from gateprop.training import prepare, train_from
from tests.report.pages import svg_texts, words

pytestmark = pytest.mark.filterwarnings("error", "ignore::gateprop.DataWarning")

X = np.random.RandomState(0).uniform(-1, 1, (900, 3))
MANY_CLASSES = np.array([f"c{row % 300}" for row in range(len(X))])

# The data, the options, the figures before "formats", and words that the page or a figure has.
CASES = {
    "one input, regression": (
        (X[:, :1], 1000 + 50 * np.sin(3 * X[:, 0])),
        {"hidden": 4},
        ["regions", "learning", "residuals"],
        ["RMS error", "The tanh table", "1000"],
    ),
    "one input, classes": (
        (X[:, :1], np.digitize(X[:, 0], [-0.3, 0.4])),
        {"hidden": 4},
        ["regions", "learning", "confusion"],
        ["After 8 epochs"],
    ),
    "many targets, float diverges": (
        (X[:, :2], X[:, :2] @ X[:2].repeat(2, axis=1)),
        {"hidden": 4, "activation": "linear", "rate": 8},
        ["regions", "learning", "residuals"],
        ["float diverged", "Of the 6 targets"],
    ),
    "perceptron": (
        "xor",
        {"perceptron": True, "bipolar": True},
        ["regions", "learning", "confusion"],
        ["perceptron of sign units", "the 4 rows of the truth table"],
    ),
    "multi-label, no test rows": (
        (X[:, :2], (X > 0).astype(int)),
        {"hidden": 4, "holdout": 0},
        ["regions", "learning", "label-errors"],
        ["the 900 training rows, as none were held out", "y3 (0 / 1)"],
    ),
    "hundreds of classes": (
        (X[:, :2], MANY_CLASSES),
        {"hidden": 4},
        ["regions", "learning", "confusion"],
        ["Of the 300 classes", "all others"],
    ),
    "deepest": (
        "iris",
        {"hidden": [3] * 63, "activation": "relu"},
        ["learning", "confusion"],
        ["layer 60", "63 3 sigmoid"],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_page(case, finished, tmp_path):
    data, options, names, expected = CASES[case]
    snapshots = Snapshots()
    training = train_from(prepare(data, **options), 8, watch=snapshots)
    sections = training_sections(training, snapshots)
    advice = advise(training, {k: v for k, v in options.items() if k != "holdout"}, 8)
    page, *svgs = report_files(training, finished[0].verification, advice, sections, 1).values()
    (tmp_path / "report.html").write_text(page, encoding="utf-8")  # To look at.

    assert [section.name for section in sections][: len(names) + 2] == [
        "network",
        *names,
        "formats",
    ]
    text = " ".join([words(page), *(text for svg in svgs for text in svg_texts(svg))])
    assert [phrase for phrase in expected if phrase not in text] == []
    assert not {"nan", "nan%", "inf", "None"} & set(text.split())
    assert len(page) < 1_500_000


@pytest.mark.parametrize("name", ["iris", "cancer"])
def test_the_confusion_matrix_counts_the_models_predictions(name):
    from sklearn.metrics import confusion_matrix

    training = gateprop.train(name, epochs=1, rate=0.01)
    model, rows = training.model, training.dataset.test
    right = model.encoding.decode(rows.targets - 0.5, rows.targets)
    answered = model.encoding.decode(*model.evaluate(rows.inputs))
    names, counts = confusion(model, rows)
    assert counts.trace() < counts.sum()
    assert counts.tolist() == confusion_matrix(right, answered, labels=names).tolist()


def test_a_cut_confusion_matrix_keeps_every_row():
    dataset = load_dataset((X, MANY_CLASSES))
    names, counts = confusion(prepare(dataset).model, dataset.test)
    assert (len(names), counts.sum()) == (20, len(dataset.test))


def test_labels_are_made_fit_for_an_axis():
    assert label("a\x00b\nc") == "a b c"
    assert label("x" * 100 + "17", 9) == "xxxxx…x17"
