"""QDQ and QONNX networks keep the grids that they were quantised to."""

import itertools

import numpy as np
import onnx
import pytest
from onnxruntime import quantization

from gateprop import InputError, import_network
from gateprop.golden.numbers.formats import Format
from tests.importing.graphs import Chain, run

ROWS = np.random.RandomState(0).randn(1000, 6).astype(np.float32)
QONNX = {"domain": "qonnx.custom_op.general"}


def qdq(chain, tensor, step, low, high, zero=0):
    """As Brevitas writes it, with a Clip between the two for fewer than 8 bits."""
    kind = np.int8 if low < 0 else np.uint8
    grid = chain.constant(step), chain.constant(zero, kind)
    codes = chain.node("QuantizeLinear", tensor, *grid)
    codes = chain.node("Clip", codes, chain.constant(low, kind), chain.constant(high, kind))
    return chain.node("DequantizeLinear", codes, *grid)


def qonnx(chain, tensor, step, low, high, zero=0):
    operands = map(chain.constant, (step, zero, int(high - low).bit_length()))
    narrow = int((high - low) % 2 == 0)
    return chain.node("Quant", tensor, *operands, signed=int(low < 0), narrow=narrow, **QONNX)


def quantised(quantiser, steps, hidden, *, relu=True, bias_step=None):
    """Inputs of 6 bits, weights of 4, and the range and zero point of hidden codes."""
    chain = Chain("n", 6)
    chain.last = quantiser(chain, "x", steps[0], -32, 31)
    for inputs, neurons in itertools.pairwise((6, 8, 2)):
        weights, bias = (
            quantiser(chain, chain.random(inputs, neurons), steps[1], -7, 7),
            chain.random(neurons),
        )
        chain.then("Gemm", weights, quantiser(chain, bias, bias_step, -7, 7) if bias_step else bias)
        if neurons == 8:
            chain.last = quantiser(
                chain, (chain.then("Relu") if relu else chain).last, steps[2], *hidden
            )
    return chain.model()


@pytest.mark.parametrize("quantiser", [qdq, qonnx])
@pytest.mark.parametrize("steps", [(1 / 8, 1 / 4, 1 / 4), (0.071, 0.193, 0.317)])
@pytest.mark.parametrize(
    ("hidden", "relu"),
    [((0, 15), True), ((0, 14), True), ((-8, 7), False), ((-1, 1), False), ((0, 15, 5), False)],
)
def test_coarse_grids_give_onnxruntimes_values(quantiser, steps, hidden, relu):
    expected = run(quantised(qdq, steps, hidden, relu=relu), 2 * ROWS)[0]
    # The input's quantiser gives the range, and clips the rows that pass it.
    model = import_network(quantised(quantiser, steps, hidden, relu=relu), task="regress").model
    assert model.network.input.width == 6
    assert model.network.layers[0].output.width <= 5
    with pytest.warns(UserWarning, match="range"):
        assert np.mean(np.abs(model.predict(2 * ROWS) - expected) < 0.005) > 0.99


@pytest.mark.parametrize("quantiser", [qdq, qonnx])
def test_powers_of_two_become_the_formats(quantiser):
    document = quantised(quantiser, (1 / 8, 1 / 4, 1 / 2), (0, 15), bias_step=1 / 4)
    network = import_network(document, task="classify").model.network
    assert (network.input, network.layers[0].output) == (Format(6, 3), Format(5, 1))
    assert {(layer.weight.frac, layer.weight.width <= 4) for layer in network.layers} == {(2, True)}


def test_bipolar_activations_become_signs():
    chain = Chain("n", 6).gemm(6, 8)
    signs = np.where(run(chain.model(), ROWS)[0] >= 0, 0.5, -0.5)
    chain.then("BipolarQuant", chain.constant(0.5), **QONNX)
    weights = np.random.RandomState(0).randn(8, 1)
    chain.then(
        "MatMul", chain.node("BipolarQuant", chain.constant(weights), chain.constant(2), **QONNX)
    )
    answers = import_network(chain.model(), data=ROWS).model.predict(ROWS)
    assert np.mean(answers == signs @ (2 * np.sign(weights[:, 0]))) > 0.99


class Calibration(quantization.CalibrationDataReader):
    def __init__(self):
        self.batches = iter([{"x": ROWS}])

    def get_next(self):
        return next(self.batches, None)


@pytest.mark.parametrize(
    ("layer", "activation", "per_channel", "tolerance"),
    [
        (Chain.gemm, "Relu", False, 0.002),
        (Chain.gemm, "Relu", True, 0.002),
        (Chain.matmul, "Relu", False, 0.04),
        (Chain.gemm, "Tanh", False, 0.04),
    ],
)
def test_what_onnxruntimes_quantiser_writes(tmp_path, layer, activation, per_channel, tolerance):
    chain, path = layer(layer(Chain("n", 6), 6, 8).then(activation), 8, 3), tmp_path / "net.onnx"
    quantization.quantize_static(chain.model(), path, Calibration(), per_channel=per_channel)
    expected = run(onnx.load(path), ROWS)[0]
    result = import_network(path, task="regress")
    assert np.abs(result.model.predict(ROWS) - expected).mean() < tolerance * expected.std()
    assert any("left out quantisers" in note for note in result.notes) == (tolerance > 0.01)
    classes = import_network(path, task="classify").model.predict(ROWS)
    assert np.mean(expected[np.arange(len(ROWS)), classes] == expected.max(axis=1)) > 0.985


def test_a_rounding_that_the_hardware_lacks_is_refused():
    chain = Chain("n", 6).gemm(6, 2)
    chain.then("Quant", *map(chain.constant, (0.1, 0, 4)), rounding_mode="CEIL", **QONNX)
    with pytest.raises(InputError, match="'Quant' in an unsupported way"):
        import_network(chain.model(), data=ROWS)
