"""Networks with several outputs give all of them, in order, or are refused."""

import numpy as np
import pytest

from gateprop import InputError, import_network
from tests.importing.graphs import Chain, run

ROWS = np.random.RandomState(0).randn(300, 4)


def grown(*heads):
    """A trunk of 6 ReLUs, and each head's last tensor. A head is its sizes and operators."""
    chain = Chain("n", 4).gemm(4, 6).then("Relu")
    trunk, ends = chain.last, []
    for head in heads:
        width = 6
        chain.back_to(trunk)
        for part in head:
            if isinstance(part, str):
                chain.then(part)
            else:
                chain.gemm(width, part)
                width = part
        ends.append(chain.last)
    return chain, ends


@pytest.mark.parametrize(
    ("heads", "shape"),
    [
        ([[1], [2]], (4, 6, 3)),
        ([[5, "Relu", 1], [3, "Relu", 2]], (4, 6, 8, 3)),
        ([[1], [3, "Relu", 2], [1]], (4, 6, 9, 4)),
        ([[], [2]], (4, 6, 8)),
        ([[2, "Tanh"], [1, "Tanh"]], (4, 6, 3)),
    ],
    ids=["plain", "deep", "uneven", "a hidden layer", "tanh"],
)
@pytest.mark.parametrize("joined", [False, True])
def test_every_head_is_answered(heads, shape, joined):
    chain, ends = grown(*heads)
    joined = joined and all(heads)
    document = chain.model(*([chain.node("Concat", *ends[::-1], axis=1)] if joined else ends[::-1]))
    model = import_network(document, data=ROWS).model
    assert model.network.shape == shape
    assert model.predict(ROWS) == pytest.approx(np.hstack(run(document, ROWS)), abs=0.01)


def test_logistic_heads_are_separate_decisions():
    chain, ends = grown([1, "Sigmoid"], [1, "Sigmoid"])
    expected = np.hstack(run(chain.model(*ends), ROWS)) >= 0.5
    assert (import_network(chain.model(*ends), data=ROWS).model.predict(ROWS) == expected).all()


def test_logits_beside_their_softmax_are_one_head():
    chain, (logits,) = grown([3])
    document = chain.model(logits, chain.then("Softmax").last)
    assert import_network(document, data=ROWS).model.network.shape == (4, 6, 3)


@pytest.mark.parametrize(
    ("heads", "message"),
    [
        ([[3, "Softmax"], [1]], "softmax on one of several heads"),
        ([[3, "Softmax"], []], "softmax on one of several heads"),
        ([[1, "Sigmoid"], [1]], "sigmoid and linear units side by side"),
        ([[3, "Tanh", 1], [1]], "tanh and relu units side by side"),
    ],
)
def test_heads_that_no_stack_of_layers_can_give_are_refused(heads, message):
    chain, ends = grown(*heads)
    with pytest.raises(InputError, match=message):
        import_network(chain.model(*ends), data=ROWS)
