"""What an imported network's outputs mean, and their probabilities."""

import numpy as np
import pytest
from scipy import special

import gateprop
from gateprop import InputError, MLPClassifier, import_network
from tests.importing.graphs import Chain, random_layers, run

ROWS = np.random.RandomState(0).randn(300, 4)
THREE, ONE = random_layers((4, 3)), random_layers((4, 1))
SUMS, SUM = (ROWS @ weights + bias for ((weights, bias),) in (THREE, ONE))
COPY = [(np.eye(4), None)]
ONE_FIRES = [([[9, -9], [0, 0], [0, 0], [0, 0]], None)]


@pytest.mark.parametrize(
    ("layers", "last", "targets", "task"),
    [
        (THREE, "linear", SUMS.argmax(axis=1), "classify"),
        (THREE, "linear", np.eye(3)[SUMS.argmax(axis=1)], "classify"),
        (THREE, "linear", SUMS, "regress"),
        (THREE, "linear", np.round(SUMS), "regress"),
        (THREE, "sigmoid", special.expit(SUMS), "regress"),
        (THREE, "sigmoid", 1 * (SUMS > 0), "multilabel"),
        (THREE, "relu", None, "regress"),
        (COPY, "linear", None, "regress"),
        (COPY, "tanh", None, "regress"),
        (ONE_FIRES, "sigmoid", None, "classify"),
        (ONE, "linear", None, "regress"),
        ([(9 * ONE[0][0], 9 * ONE[0][1])], "linear", 1 * (SUM[:, 0] > 0), "classify"),
        (ONE, "linear", np.where(SUM[:, 0] > 0, "yes", "no"), "classify"),
        (ONE, "sigmoid", None, "classify"),
        (ONE, "sigmoid", special.expit(SUM[:, 0]), "regress"),
    ],
)
def test_the_task_follows_from_evidence(layers, last, targets, task):
    data = ROWS if targets is None else (ROWS, targets)
    result = import_network(layers, activations=[last], data=data)
    assert result.model.encoding.task == task
    assert result.agreement.is_close


@pytest.mark.parametrize("last", ["linear", "sigmoid", "tanh"])
@pytest.mark.parametrize("told", [{"data": ROWS}, {"input_range": (-4, 4)}], ids=list)
def test_several_outputs_of_unknown_meaning_are_refused(last, told):
    with pytest.raises(InputError, match=r"--task classify.*--task regress"):
        import_network(THREE, activations=[last], **told)
    for task in ("classify", "multilabel", "regress"):
        model = import_network(THREE, activations=[last], task=task, **told).model
        assert model.encoding.task == task


@pytest.mark.parametrize("ending", ["Softmax", "LogSoftmax", "Identity"])
def test_probabilities_are_the_softmax_through_a_file_and_back_to_onnx(ending, tmp_path):
    chain = Chain("n", 4).gemm(4, 8).then("Relu").gemm(8, 5)
    expected = pytest.approx(special.softmax(run(chain.model(), 2 * ROWS)[0], axis=1), abs=0.004)
    path = tmp_path / "model.safetensors"
    import_network(chain.then(ending).model(), path, data=2 * ROWS, task="classify")
    assert MLPClassifier.from_model(path).predict_proba(2 * ROWS) == expected
    document = gateprop.export_onnx(path)
    assert run(document, 2 * ROWS)[1] == expected
    again = import_network(document, data=2 * ROWS).model
    assert MLPClassifier.from_model(again).predict_proba(2 * ROWS) == expected


def test_independent_logistic_outputs_keep_their_own_probabilities():
    model = import_network(THREE, activations=["linear"], data=ROWS, task="multilabel").model
    chances = MLPClassifier.from_model(model).predict_proba(ROWS)
    assert chances == pytest.approx(special.expit(SUMS), abs=0.002)


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("net.pt", "PyTorch.*torch.onnx.export"),
        ("NET.PTH", "PyTorch.*torch.onnx.export"),
        ("net.tflite", "Lite.*tf2onnx.convert --tflite"),
        ("saved_model.pb", "SavedModel.*--saved-model"),
        ("net.joblib", "pickle.*import_network"),
    ],
)
def test_other_formats_are_named_with_the_line_that_converts_them(tmp_path, name, line):
    (tmp_path / name).write_bytes(b"never opened")
    with pytest.raises(InputError, match=line):
        import_network(tmp_path / name, input_range=(0, 1))
