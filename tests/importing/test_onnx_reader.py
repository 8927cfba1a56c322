import numpy as np
import onnx
import pytest
from skl2onnx import to_onnx
from sklearn.datasets import load_wine, make_multilabel_classification, make_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import gateprop
from gateprop import InputError, export_onnx, import_network
from gateprop.importing.onnx_reader import read_onnx
from tests.importing.graphs import Chain, run

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

ROWS = np.random.RandomState(1).randn(2000, 6).astype(np.float32)
RANGE = {"input_range": (-5, 5)}


def imported(source):
    return import_network(source, task="classify", **RANGE).model.to_bytes()


def pytorch():
    return Chain("n", 6).gemm(6, 6).then("Relu").gemm(6, 4)


def keras():
    return Chain("n", 6).matmul(6, 8).then("Tanh").matmul(8, 3).then("Softmax")


def normalised():
    chain = Chain("n", 6)
    chain.then("Sub", chain.random(6)).then("Mul", chain.constant([2, 0, -1, 0.5, 3, 1]))
    return chain.then("Div", chain.constant(1.5)).matmul(6, 5).then("Sigmoid").matmul(5, 3)


def constants_first():
    chain = Chain("n", 6)
    chain.last = chain.node("Sub", chain.random(1, 6), "x")
    chain.then("MatMul", chain.random(6, 3))
    chain.last = chain.node("Add", chain.random(3), chain.last)
    return chain.then("Neg").then("LogSoftmax", axis=1)


def batch_norms():
    chain = Chain("n", 6)

    def normalise(width):
        variance = chain.constant(np.linspace(0.5, 2, width))
        chain.then("BatchNormalization", *(chain.random(width) for _ in range(3)), variance)

    normalise(6)
    chain.gemm(6, 7)
    normalise(7)
    chain.then("Relu").then("Dropout")
    normalise(7)
    return chain.gemm(7, 3)


def scaled_gemm():
    chain = Chain("n", 6)
    chain.then("Gemm", chain.random(6, 6), chain.random(1, 6), alpha=0.5, beta=2.0).then("Relu")
    return chain.then("Gemm", chain.random(6, 3))


def transposed_weights():
    chain = Chain("n", 6)
    stored = onnx.numpy_helper.from_array(np.float32(np.arange(18).reshape(3, 6) % 5 - 2))
    return chain.then("MatMul", chain.node("Transpose", chain.node("Constant", value=stored)))


def picture():
    chain = Chain("n", 2, 1, 3)
    chain.then("Sub", chain.random(1, 2, 1, 1)).then("Flatten")
    return chain.gemm(6, 5).then("Relu").gemm(5, 3)


def batch_of_one():
    chain = Chain(1, 2, 3)
    return chain.then("Reshape", chain.constant([1, 6], np.int64)).gemm(6, 3)


def viewed():
    """PyTorch's `x.view(x.size(0), -1)`."""
    chain = Chain("n", 2, 3)
    rows = chain.node("Gather", chain.node("Shape", "x"), chain.constant(0, np.int64))
    rows = chain.node("Unsqueeze", rows, chain.constant([0], np.int64))
    shape = chain.node("Concat", rows, chain.constant([-1], np.int64), axis=0)
    return chain.then("Reshape", shape).gemm(6, 3)


def convolved(shape, kernels, **attributes):
    chain = Chain("n", *shape)
    return chain.then("Conv", chain.random(*kernels), chain.random(kernels[0]), **attributes).then(
        "Flatten"
    )


def pointwise_convolution():
    return convolved((6, 1), (5, 6, 1)).then("Relu").gemm(5, 3)


def whole_window():
    return convolved((1, 2, 3), (5, 1, 2, 3)).then("Relu").gemm(5, 3)


def channels_last():
    """As Keras writes a convolution."""
    chain = Chain("n", 3, 2).then("Transpose", perm=[0, 2, 1])
    chain.then("Mul", chain.constant([[1], [3]])).then("Conv", chain.random(5, 2, 3))
    return chain.then("Transpose", perm=[0, 2, 1]).then("Relu").then("Flatten").gemm(5, 3)


HABITS = [
    *(pointwise_convolution, whole_window, channels_last),
    *(pytorch, keras, normalised, constants_first, batch_norms, scaled_gemm),
    *(transposed_weights, picture, batch_of_one, viewed),
]


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("told", [RANGE, {"data": ROWS[:200]}], ids=["range", "data"])
def test_classes_agree_with_onnxruntime(habit, told):
    model = habit().model()
    expected = run(model, ROWS)[0].argmax(axis=1)
    assert len(set(expected)) > 1
    result = import_network(model, task="classify", **told)
    assert np.mean(result.model.predict(ROWS) == expected) >= 0.995
    assert result.agreement.classes >= 0.995


@pytest.mark.parametrize("transposed", [0, 1])
def test_a_square_gemm_honours_trans_b(transposed):
    chain = Chain("n", 2)
    model = chain.then("Gemm", chain.constant([[1, 2], [3, 4]]), transB=transposed).model()
    answer = import_network(model, task="regress", **RANGE).model.predict([[1, 0]])
    assert answer == pytest.approx(run(model, [[1, 0]])[0], abs=0.02)
    assert answer.round().tolist() == [[1, 3] if transposed else [1, 2]]


def test_weights_may_be_listed_as_inputs():
    assert imported(pytorch().model(weights_as_inputs=True)) == imported(pytorch().model())


def test_arithmetic_after_the_last_unit_becomes_the_targets_scaling():
    chain = Chain("n", 6).gemm(6, 1).then("Sigmoid")
    model = chain.then("Mul", chain.constant(500)).then("Add", chain.constant(-40)).model()
    answers = import_network(model, **RANGE).model.predict(ROWS)
    assert answers == pytest.approx(run(model, ROWS)[0][:, 0], abs=1.5)


@pytest.mark.parametrize("names", [["red", "white"], ["a", "b", "*/ c"], [2, 4], [7, -1, 30]])
@pytest.mark.parametrize("zipmap", [True, False])
@pytest.mark.parametrize("scaler", [StandardScaler, MinMaxScaler])
def test_skl2onnx_classifiers_keep_their_labels(names, zipmap, scaler):
    inputs, codes = load_wine(return_X_y=True)
    inputs, labels = np.float32(inputs), np.array(names)[np.minimum(codes, len(names) - 1)]
    mlp = MLPClassifier((6,), solver="lbfgs", max_iter=15, random_state=0)
    model = to_onnx(
        make_pipeline(scaler(), mlp).fit(inputs, labels), inputs[:1], options={"zipmap": zipmap}
    )
    rows = np.float32(
        np.tile(inputs, (20, 1)) * np.random.RandomState(0).normal(1, 0.05, (3560, 13))
    )
    answers = import_network(model).model.predict(rows)
    assert np.mean(answers == run(model, rows)[0]) >= 0.995
    assert set(answers) == set(names)


@pytest.mark.parametrize("targets", [1, 3])
@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_skl2onnx_regressors_answer_in_their_units(targets, kind):
    inputs, values = make_regression(100, 6, n_targets=targets, random_state=0)
    mlp = MLPRegressor(hidden_layer_sizes=(8,), solver="lbfgs", max_iter=30, random_state=0)
    model = to_onnx(mlp.fit(inputs, values), kind(inputs[:1]))
    result = import_network(model, data=inputs)
    error = np.abs(result.model.predict(inputs).ravel() - run(model, inputs)[0].ravel()).max()
    assert error < 0.005 * values.std()
    assert result.agreement.largest_difference == pytest.approx(error, rel=0.01)


def test_skl2onnx_multilabel():
    inputs, labels = make_multilabel_classification(200, 6, n_classes=3, random_state=0)
    mlp = MLPClassifier((8,), solver="lbfgs", max_iter=30, random_state=0).fit(inputs, labels)
    model = to_onnx(mlp, np.float32(inputs[:1]), options={"zipmap": False})
    answers = import_network(model, data=inputs).model.predict(inputs)
    assert np.mean(answers == run(model, inputs)[0]) >= 0.995


def residual():
    chain = Chain("n", 6).gemm(6, 6).then("Relu")
    skipped = chain.last
    return chain.gemm(6, 6).then("Add", skipped).gemm(6, 2)


def squared():
    chain = Chain("n", 6).gemm(6, 6)
    return chain.then("Mul", chain.last).gemm(6, 2)


def infinite():
    chain = Chain("n", 1)
    return chain.then("MatMul", chain.constant([[np.inf]]))


def sliced():
    chain = Chain("n", 6).gemm(6, 3)
    return chain.then("Slice", *(chain.constant([at], np.int64) for at in (0, 1, 1)))


@pytest.mark.parametrize(
    ("chain", "message"),
    [
        (pytorch().then("Selu").gemm(4, 2), "the unsupported operator 'Selu'$"),
        (pytorch().then("MaxPool").then("Elu"), "operators 'MaxPool', 'Elu'$"),
        (pytorch().then("LeakyRelu", alpha=-0.5).gemm(4, 2), "'LeakyRelu' in an unsupported"),
        (pytorch().then("Relu").then("Tanh").gemm(4, 2), "'Tanh' in an unsupported way"),
        (pytorch().then("Floor").then("Softmax").then("Exp"), "'Exp'"),
        (convolved((2, 5), (4, 2, 3)).gemm(12, 2), "'Conv' that slides"),
        (convolved((2, 3), (4, 2, 3), pads=[1, 1]).gemm(12, 2), "'Conv' that slides"),
        (convolved((2, 3), (4, 2, 1)).gemm(12, 2), "'Conv' that slides"),
        (pytorch().then("Relu", domain="com.example"), "'com.example.Relu'"),
        (pytorch().then("Softmax").gemm(4, 2), "'Softmax' in an unsupported way"),
        (Chain("n", 6).then("Relu").gemm(6, 2), "'Relu' in an unsupported way"),
        (Chain("n", 6).then("Transpose").gemm(6, 2), "'Transpose' in an unsupported way"),
        (pytorch().then("Softmax", axis=0), "does not compute"),
        (residual(), "'Add' in an unsupported way"),
        (squared(), "'Mul'|Mul, Mul"),
        (sliced(), "does not compute"),
        (pytorch().then("Relu").gemm(5, 2), "5 x 2 weights, but is given 4|not a valid"),
        (Chain("n", 6).then("Identity"), "no Gemm or MatMul"),
        (Chain("n", 6).then("MatMul"), "not a valid network"),
        (infinite(), "not finite"),
    ],
)
def test_other_graphs_are_refused_in_one_line(chain, message):
    with pytest.raises(InputError, match=message) as refusal:
        read_onnx(chain.model())
    assert "\n" not in str(refusal.value)


def test_a_file_cut_anywhere_is_refused(tmp_path):
    whole, path = keras().model().SerializeToString(), tmp_path / "cut.onnx"
    for length in range(0, len(whole) - 20, 7):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match="cut short"):
            read_onnx(path)


@pytest.fixture
def split_file(tmp_path):
    path = tmp_path / "folder" / "net.onnx"
    path.parent.mkdir()
    onnx.save(
        pytorch().model(), path, save_as_external_data=True, location="net.data", size_threshold=0
    )
    return path


def test_weights_beside_the_file_are_read(split_file):
    assert imported(split_file) == imported(pytorch().model())
    with pytest.raises(InputError, match="give the file's path"):
        import_network(onnx.load(split_file, load_external_data=False))
    split_file.with_suffix(".data").write_bytes(b"short")
    with pytest.raises(InputError, match=r"keeps its weights in 'net\.data': "):
        import_network(split_file)
    split_file.with_suffix(".data").unlink()
    with pytest.raises(InputError, match="not in its folder"):
        import_network(split_file)


@pytest.mark.parametrize("location", ["../outside", "absolute", "link", ".hidden"])
def test_weights_anywhere_else_are_not_read(split_file, tmp_path, location):
    outside = split_file.with_suffix(".data").rename(tmp_path / "outside")
    split_file.with_name("link").symlink_to(outside)
    split_file.with_name(".hidden").write_bytes(outside.read_bytes())
    model = onnx.load(split_file, load_external_data=False)
    for tensor in model.graph.initializer:
        tensor.external_data[0].value = str(outside) if location == "absolute" else location
    split_file.write_bytes(model.SerializeToString())
    with pytest.raises(InputError, match="only a plain file in the same folder"):
        import_network(split_file)


@pytest.mark.parametrize(
    ("operator", "operands", "attributes", "becomes"),
    [
        ("LeakyRelu", [], {}, "leaky-relu"),
        ("LeakyRelu", [], {"alpha": 0.3}, "leaky-relu"),
        ("LeakyRelu", [], {"alpha": 2.5}, "leaky-relu"),
        ("LeakyRelu", [], {"alpha": 0.0}, "relu"),
        ("PRelu", [[0.25]], {}, "leaky-relu"),
        ("Clip", [0, 1.5], {}, "clipped-relu"),
        ("Clip", [-1, 0.7], {}, "clipped-relu"),
        ("Clip", [0], {}, "relu"),
        ("Clip", [0, np.finfo(np.float32).max], {}, "relu"),
        ("Clip", [None, 0.5], {}, "relu"),
        ("Clip", [], {"min": 0.0, "max": 2.0}, "clipped-relu"),
        ("Max", [-0.3], {}, "relu"),
    ],
)
@pytest.mark.parametrize("last", [False, True], ids=["hidden", "last"])
def test_leaks_and_clips_go_in_and_out(operator, operands, attributes, becomes, last):
    chain = Chain("n", 6, opset=9 if "min" in attributes else 13).gemm(6, 8)
    constants = ["" if each is None else chain.constant(each) for each in operands]
    chain.then(operator, *constants, **attributes)
    document = (chain if last else chain.gemm(8, 2)).model()
    model = import_network(document, task="regress", **RANGE).model
    assert model.network.layers[0].activation == becomes
    assert model.predict(ROWS) == pytest.approx(run(document, ROWS)[0], abs=0.03)
    assert run(export_onnx(model), ROWS)[0] == pytest.approx(model.predict(ROWS), abs=0.01)


@pytest.mark.parametrize(
    ("estimator", "classes"),
    [
        (LogisticRegression(), 3),
        (LogisticRegression(), 2),
        (RidgeClassifier(), 3),
        (RidgeClassifier(), 2),
        (Ridge(), None),
    ],
)
def test_skl2onnx_linear_models_with_an_imputer(estimator, classes):
    inputs, codes = load_wine(return_X_y=True)
    inputs[np.random.RandomState(0).rand(*inputs.shape) < 0.1] = np.nan
    targets = np.array([5, 7, 9])[codes % classes] if classes else np.c_[codes, codes**2] / 3
    pipeline = make_pipeline(SimpleImputer(), StandardScaler(), estimator).fit(inputs, targets)
    document = to_onnx(pipeline, np.float32(inputs[:1]), target_opset=17)
    for data in (None, inputs):
        model = import_network(document, data=data).model
        assert model.predict(inputs) == pytest.approx(run(document, inputs)[0], abs=0.01)
        if hasattr(estimator, "predict_proba"):
            chances = gateprop.MLPClassifier.from_model(model).predict_proba(inputs)
            assert chances == pytest.approx(pipeline.predict_proba(inputs), abs=0.005)
