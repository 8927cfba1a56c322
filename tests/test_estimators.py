import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.datasets import load_diabetes, load_iris, load_wine, make_circles
from sklearn.ensemble import AdaBoostClassifier, BaggingRegressor, VotingClassifier
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

import gateprop
from gateprop import InputError, MLPClassifier, MLPRegressor, Perceptron
from gateprop.cli import main
from gateprop.declaration import declared
from gateprop.options import TrainOptions

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

IRIS, WINE = load_iris(return_X_y=True), load_wine(return_X_y=True)
DIABETES = load_diabetes(return_X_y=True)
XOR = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])

# An estimator, data, and the same estimator on the command line. The iris classes overlap, so the
# perceptron's best weights are not its latest.
CASES = pytest.mark.parametrize(
    ("estimator", "data", "options"),
    [
        (Perceptron(margin=0.5, seed=3), IRIS, "--perceptron --margin 0.5 --seed 3"),
        (MLPClassifier((6, 4), bipolar=True), WINE, "--hidden 6,4 --bipolar"),
        (MLPClassifier(3, weight_bits=12), XOR, "--hidden 3 --weight-bits 12"),
        (MLPRegressor(5, activation="relu"), DIABETES, "--hidden 5 --activation relu"),
    ],
    ids=["perceptron", "classifier", "truth-table", "regressor"],
)


def fitted(estimator, data, epochs):
    return clone(estimator).set_params(epochs=epochs).fit(*data)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [Perceptron, MLPClassifier, MLPRegressor])
def test_scikit_learns_own_checks(kind):
    # These shuffle the weighted rows. scikit-learn excuses its own SGD estimators from them too.
    reason = "learning one row at a time depends on the rows' order"
    by_order = {f"check_sample_weight_equivalence_on_{k}_data": reason for k in ("dense", "sparse")}
    results = check_estimator(kind(), on_skip=None, expected_failed_checks=by_order)
    not_run = {result["check_name"] for result in results if result["status"] != "passed"}
    not_run -= by_order.keys()
    # The first needs SciPy's array API switched on; the second, probabilities.
    excused = {"check_array_api_input"}
    if kind is Perceptron:
        excused.add("check_classifiers_multilabel_output_format_predict_proba")
    assert not_run <= excused
    check_dataframe_column_names_consistency(kind.__name__, kind())


def test_every_training_option_is_a_parameter():
    every = Perceptron(), MLPClassifier(), MLPRegressor()
    parameters = {"perceptron", *(name for each in every for name in each.get_params())}
    assert parameters >= {name for name, (_, o) in declared(TrainOptions).items() if o.estimators}
    assert MLPClassifier(4, seed=2).get_params().items() >= {"hidden": 4, "seed": 2}.items()
    assert "margin" not in MLPClassifier().get_params()
    with pytest.raises(TypeError, match="hidden"):
        Perceptron(hidden=4)


@CASES
def test_the_command_line_gives_the_same_weights(estimator, data, options, tmp_path, capsys):
    table = tmp_path / "table.csv"
    np.savetxt(table, np.column_stack(data), "%.17g", ",")
    arguments = ["train", str(table), "--holdout", "0", "--epochs", "7", *options.split()]
    assert main([*arguments, "--json", "-o", str(tmp_path / "model")]) == 0
    printed = json.loads(capsys.readouterr().out)["training"]["weights_sha256"]
    assert printed == fitted(estimator, data, 7).model_.state.weights_sha256


@CASES
def test_repeated_partial_fit_is_fit(estimator, data, options):
    stepwise = clone(estimator)
    for _ in range(7):
        stepwise.partial_fit(*data)
    assert stepwise.model_.to_bytes() == fitted(estimator, data, 7).model_.to_bytes()


@CASES
def test_saved_or_pickled_and_resumed_is_straight_through(estimator, data, options, tmp_path):
    begun = fitted(estimator, data, 4)
    begun.predict(data[0])
    begun.save(tmp_path / "model")
    expected = fitted(estimator, data, 7).model_.to_bytes()
    for resumed in (pickle.loads(pickle.dumps(begun)), begun.from_model(tmp_path / "model")):
        for _ in range(3):
            resumed.partial_fit(*data)
        assert resumed.model_.to_bytes() == expected


@pytest.mark.parametrize("size", [1, 7])
def test_a_stream_of_tiny_batches_in_one_buffer_learns_unscaled_data(size):
    inputs, labels = WINE
    estimator, buffer = MLPClassifier(8), np.empty((size, inputs.shape[1]))
    for rows in np.random.RandomState(0).randint(len(inputs), size=(420 // size, size)):
        buffer[:] = inputs[rows]
        estimator.partial_fit(buffer, labels[rows], classes=[0, 1, 2])
    assert estimator.n_iter_ == 420 // size
    assert estimator.model_.state.step == 420
    assert estimator.score(inputs, labels) > 0.95


def test_partial_fit_warns_of_a_batch_that_saturates_and_survives_a_bad_one():
    estimator = fitted(MLPClassifier(4), IRIS, 2)
    with pytest.raises(InputError, match="9 is not one of the classes"):
        estimator.partial_fit(IRIS[0][:1], [9])
    with pytest.raises(InputError, match="infinity"):
        estimator.partial_fit([[1, 2, 3, np.inf]], [0])
    assert estimator.n_iter_ == 2
    with pytest.warns(UserWarning, match="inputs saturated"):
        estimator.partial_fit(100 * IRIS[0], IRIS[1])


def test_grid_search_over_a_pipeline_finds_that_xor_needs_a_product():
    inputs, labels = np.tile(XOR[0], (4, 1)), np.tile(XOR[1], 4)
    pipeline = make_pipeline(PolynomialFeatures(include_bias=False), Perceptron(epochs=60))
    grid = {"polynomialfeatures__degree": [1, 2], "perceptron__rate": [0.125, 1]}
    search = GridSearchCV(pipeline, grid, cv=2).fit(inputs, labels)
    assert search.best_params_["polynomialfeatures__degree"] == 2
    assert search.best_score_ == 1


@pytest.mark.parametrize("library", [pd, pl])
def test_a_frame_may_have_text_gaps_and_an_id(library):
    random = np.random.RandomState(0)
    colour, size = random.choice(["red", "green", "blue"], 200), random.rand(200)
    labels = np.where((colour == "red") | (size > 0.6), "keep", "scrap")
    size[:3] = np.nan
    frame = library.DataFrame({"id": np.arange(200), "colour": colour, "size": size})
    with pytest.warns(UserWarning, match="left out column 'id'"):
        estimator = MLPClassifier().fit(frame, labels)
    assert estimator.score(frame, labels) > 0.95
    assert estimator.feature_names_in_.tolist() == ["id", "colour", "size"]
    assert any("3 missing cells" in note for note in estimator.notes_)

    streamed = MLPClassifier(keep="id")
    for first in range(0, 200, 5):
        streamed.partial_fit(frame[first : first + 5], labels[first : first + 5], ["keep", "scrap"])
    assert "colour=blue" in streamed.model_.encoding.input_names


def test_a_perceptron_says_that_xor_has_no_line():
    with pytest.warns(ConvergenceWarning, match="no line separates"):
        Perceptron().fit(*XOR)


@pytest.mark.parametrize("bipolar", [False, True])
def test_probabilities_are_the_hardwares_outputs(bipolar):
    inputs, labels = IRIS[0], IRIS[1] == 1
    estimator = fitted(MLPClassifier(4, bipolar=bipolar), (inputs, labels), 20)
    model = estimator.model_
    _, outputs = model.evaluate((inputs - model.encoding.offset) * model.encoding.scale)
    expected = (outputs[:, 0] + bipolar) / (1 + bipolar)
    assert estimator.predict_proba(inputs)[:, 1] == pytest.approx(expected, abs=0.01)


def test_the_hardware_learns_what_partial_fit_does(tmp_path):
    data = IRIS[0][::15], IRIS[1][::15]
    estimator = fitted(MLPClassifier(2), data, 3)
    result = estimator.verify(*data, sim="amaranth", samples=10, lanes=2)
    assert result.passed
    estimator.partial_fit(*data)
    assert result.lockstep.state.weights_sha256 == estimator.model_.state.weights_sha256

    estimator.export(tmp_path, lanes=2)
    assert "module gateprop_core" in (tmp_path / "gateprop_core.v").read_text()


def test_synth_gets_the_model_and_the_options():
    with pytest.raises(NotFittedError):
        Perceptron().synth("up5k")
    with pytest.raises(InputError, match="no-such-chip"):
        fitted(Perceptron(), IRIS, 1).synth("no-such-chip")


def test_a_model_of_another_kind_is_refused():
    model = gateprop.train("and", perceptron=True).model
    assert Perceptron.from_model(model).predict(XOR[0]).tolist() == [0, 0, 0, 1]
    for kind in (MLPClassifier, MLPRegressor):
        with pytest.raises(InputError, match="a perceptron made to classify"):
            kind.from_model(model)


def weights_of(estimator):
    return estimator.model_.state.weights_sha256


def test_a_random_state_takes_the_place_of_the_seed():
    def weights(**options):
        return weights_of(MLPClassifier(epochs=2, **options).fit(*IRIS))

    assert weights(random_state=5) == weights(seed=5) != weights() == weights(random_state=None)
    generator = np.random.RandomState(0)
    assert weights(random_state=generator) != weights(random_state=generator)
    with pytest.raises(InputError, match="seed must be a whole number, not None"):
        weights(seed=None)


@CASES
@pytest.mark.parametrize("frame", [np.asarray, pd.DataFrame, pl.DataFrame])
def test_whole_weights_are_repeats_and_equal_weights_are_none(estimator, data, options, frame):
    inputs, targets = data
    counts = np.random.RandomState(1).randint(4, size=len(targets))
    estimator = clone(estimator).set_params(epochs=3)
    repeated = weights_of(estimator.fit(inputs.repeat(counts, axis=0), targets.repeat(counts)))
    assert weights_of(estimator.fit(frame(inputs), targets, counts)) == repeated
    equal = np.full(len(targets), 1 / len(targets))
    assert weights_of(estimator.fit(inputs, targets, equal)) == weights_of(estimator.fit(*data))


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_weighted_mean_is_learned(method):
    """Every input comes with a 0 and with a 1, which weighs four times as much."""
    inputs = np.random.RandomState(0).normal(size=(300, 1)).repeat(2, axis=0)
    estimator = MLPRegressor(0, rate=0.002)
    for _ in range(1 if method == "fit" else 30):
        getattr(estimator, method)(inputs, np.tile([0, 1], 300), np.tile([0.3, 1.2], 300))
    assert estimator.predict(inputs).mean() == pytest.approx(0.8, abs=0.03)


@pytest.mark.parametrize("weights", [[1, 2], "heavy", -np.ones(150), np.full(150, np.nan), 0])
def test_bad_weights_are_refused(weights):
    with pytest.raises(InputError, match="sample_weight"):
        MLPClassifier().fit(*IRIS, weights)


def test_boosting_makes_a_curve_of_lines_and_bagging_varies_its_members():
    inputs, labels = make_circles(300, noise=0.05, factor=0.5, random_state=0)
    member = MLPClassifier(1, epochs=60)
    boosted = AdaBoostClassifier(member, n_estimators=25, random_state=0).fit(inputs, labels)
    assert boosted.score(inputs, labels) > member.fit(inputs, labels).score(inputs, labels) + 0.1

    bagged = BaggingRegressor(MLPRegressor(4, epochs=10), 3, random_state=0).fit(*DIABETES)
    assert len(set(map(weights_of, bagged.estimators_))) == 3
    assert bagged.score(*DIABETES) > 0.45
    voters = [("line", Perceptron(epochs=20)), ("curve", MLPClassifier(epochs=20))]
    assert VotingClassifier(voters).fit(*WINE, sample_weight=1 + WINE[1]).score(*WINE) > 0.95


@CASES
def test_single_rows_are_learned_as_a_resumed_run_learns_them(estimator, data, options):
    estimator = fitted(estimator, data, 2)
    model = estimator.model_
    for row in range(4):
        batch = 1.1 * data[0][row : row + 1], data[1][row : row + 1]
        model = gateprop.train(batch, resume=model, epochs=1, holdout=0).model
        estimator.partial_fit(*batch)
    assert estimator.model_.to_bytes() == model.to_bytes()
    estimator.set_params(rate=0.01).partial_fit(*batch)
    assert estimator.model_.plan.rate == 0.01


@pytest.mark.parametrize("kind", [np.float64, np.float32, np.int16, pd.DataFrame])
def test_plain_rows_get_the_same_sums_and_warnings_as_any_others(kind, monkeypatch):
    monkeypatch.setattr("gateprop.model._BLOCK_VALUES", 500)
    names, rows = list("abcdefghijklm"), 1.02 * WINE[0]
    rows[100, 2], rows[150, 0] = 3000, 0 if kind is np.int16 else np.nan
    if kind is pd.DataFrame:
        trained, rows = kind(WINE[0], columns=names), kind(rows, columns=names)
    else:
        trained, rows = WINE[0], rows.astype(kind)
    estimator = fitted(MLPClassifier(5), (trained, WINE[1]), 5)
    assert estimator.model_.plain_matrix(rows) is not None
    with pytest.warns(gateprop.DataWarning) as quick:
        sums = estimator.decision_function(rows)
    with pytest.warns(gateprop.DataWarning) as general:
        expected = estimator.model_.evaluate(estimator.model_.read_inputs(rows))[0]
    assert np.array_equal(sums, expected)
    assert [str(w.message) for w in quick] == [str(w.message) for w in general]
    assert any("row 101" in str(w.message) for w in quick)
