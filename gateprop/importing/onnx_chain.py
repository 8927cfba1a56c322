"""Follows the data along one path through an ONNX graph, and says what each node does to it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import onnx

from gateprop.data.wording import quote
from gateprop.errors import InputError
from gateprop.golden.network.activations import Activation
from gateprop.importing.folding import Folding, UnfoldableError
from gateprop.importing.onnx_graph import RESHAPING, Graph, attribute
from gateprop.importing.onnx_operators import ROUNDING_MODES, code_range
from gateprop.importing.original import Dense

Node = onnx.NodeProto

PRODUCTS = {"Conv", "Gemm", "LinearClassifier", "LinearRegressor", "MatMul"}
_ACTIVATIONS = {each.traits.onnx: each for each in Activation if each.traits.onnx}
_QUANTISERS = {"BipolarQuant", "DequantizeLinear", "IntQuant", "Quant"}
_REAL_TYPES = {getattr(onnx.TensorProto, t) for t in ("FLOAT", "DOUBLE", "FLOAT16", "BFLOAT16")}
_CODE_RANGES = {
    **{f"int{bits}": code_range(bits, signed=1, narrow=0) for bits in (2, 4, 8, 16)},
    **{f"uint{bits}": code_range(bits, signed=0, narrow=0) for bits in (2, 4, 8, 16)},
}


@dataclass
class Chain:
    """The layers between the graph's input and `tensor`."""

    graph: Graph
    tensor: str
    folding: Folding = field(default_factory=Folding)
    taken: list[Node] = field(default_factory=list)
    order: np.ndarray | None = None  # After a transposition: the neuron at each place of a row.
    sums: str = ""  # The tensors of the last layer's sums, and of its outputs before any softmax.
    outputs: str = ""
    softmax: str | None = None  # The operator, once one has ended the chain.

    def copy(self) -> "Chain":
        return replace(self, folding=self.folding.copy(), taken=list(self.taken))

    def take(self, node: Node) -> None:
        step = _STEPS.get(node.op_type, Chain._activation)
        if step not in (Chain._arithmetic, Chain._fill) and node.input[0] != self.tensor:
            raise misplaced(self.graph, node)
        try:
            step(self, node)
        except UnfoldableError:
            raise misplaced(self.graph, node) from None
        self.taken.append(node)
        self.tensor = node.output[node.op_type == "LinearClassifier"]  # Its first is the label.
        if not self.softmax or node.op_type in PRODUCTS:
            self.outputs = self.tensor
            if self.folding.is_summing or node.op_type in PRODUCTS:
                self.sums = self.tensor

    def _product(self, node: Node) -> None:
        matrix = self._operand(node, 1) * attribute(node, "alpha", 1)
        if attribute(node, "transA") or matrix.ndim not in (1, 2):
            raise UnfoldableError
        matrix = matrix.reshape(len(matrix), -1)  # A vector is one neuron's weights.
        bias = self._operand(node, 2, 0).ravel() * attribute(node, "beta", 1)
        self._multiply(node, matrix.T if attribute(node, "transB") else matrix, bias)

    def _convolution(self, node: Node) -> None:
        """One whose window is its whole input is a dense layer."""
        kernels = self._operand(node, 1)
        window, whole = kernels.shape[1:], self.graph.row_shape(self.tensor)
        if window != whole or math.prod(self.graph.row_shape(node.output[0])[1:]) > 1:
            raise InputError(
                f"{self.graph.name} has a 'Conv' that slides over its input, to make "
                f"{quote(node.output[0])}: only one whose window is the whole input is supported"
            )
        self._multiply(node, kernels.reshape(len(kernels), -1).T, self._operand(node, 2, 0))

    def _linear_model(self, node: Node) -> None:
        layers = self.folding.layers
        inputs = layers[-1].weights.shape[1] if layers else self.graph.row_size
        bias = np.array(attribute(node, "intercepts", [0.0]))
        matrix = np.reshape(attribute(node, "coefficients"), (-1, inputs or 0)).T
        if node.op_type == "LinearClassifier" and matrix.shape[1] == 1:
            matrix, bias = matrix * [-1, 1], bias * [-1, 1]  # It gives a score for either class.
        self._multiply(node, matrix, bias)
        ending = attribute(node, "post_transform", b"NONE")
        if ending == b"LOGISTIC":
            self.folding.activate(Activation.SIGMOID)
        elif ending == b"SOFTMAX":
            self.softmax = "Softmax"
        elif ending != b"NONE":
            raise UnfoldableError

    def _multiply(self, node: Node, matrix: np.ndarray, bias: np.ndarray) -> None:
        if not self.folding.layers and self.graph.row_size not in (None, len(matrix)):
            raise UnfoldableError
        weights = np.vstack([np.zeros(matrix.shape[1]) + bias, self._by_neuron(matrix)])
        makers = {each.op_type for each in self.graph.makers(node.input[1:2])}
        self.folding.multiply(Dense(weights, quantised=bool(makers & _QUANTISERS)))
        self.order = None

    def _arithmetic(self, node: Node) -> None:
        kind, first = node.op_type, node.input[0] == self.tensor
        gain, shift = np.ones(1), np.zeros(1)
        if kind == "Neg":
            gain = -gain
        elif kind == "Scaler":
            gain = np.array(attribute(node, "scale", gain))
            shift = -np.array(attribute(node, "offset", shift)) * gain
        elif kind == "BatchNormalization":
            scale, bias, mean, variance = (self._operand(node, at) for at in range(1, 5))
            gain = scale / np.sqrt(variance + attribute(node, "epsilon", 1e-5))
            channels = (-1, *[1] * (len(self.graph.row_shape(self.tensor)) - 1))
            gain, shift = gain.reshape(channels), (bias - mean * gain).reshape(channels)
        elif kind == "DequantizeLinear":
            gain = self._operand(node, 1)
            shift = -self._operand(node, 2, 0) * gain
        else:
            value = self._operand(node, int(first))
            if kind == "Div" and not (first and value.all()):
                raise UnfoldableError
            if kind in ("Mul", "Div"):
                gain = value if kind == "Mul" else 1 / value
            elif kind == "Sub":
                gain, shift = (gain, -value) if first else (-gain, value)
            else:
                shift = value
        self.folding.scale_and_shift(self._for_each_value(gain), self._for_each_value(shift))

    def _activation(self, node: Node) -> None:
        """Any in the table of activations."""
        activation = _ACTIVATIONS[node.op_type]
        alpha = attribute(node, "alpha", 0.01) if activation.traits.parameter == "leak" else None
        self.folding.activate(activation, alpha)

    def _learned_leak(self, node: Node) -> None:
        self.folding.activate(Activation.LEAKY_RELU, self._number(node, 1))

    def _clip(self, node: Node) -> None:
        low = self._number(node, 1, attribute(node, "min", -math.inf))
        high = self._number(node, 2, attribute(node, "max", math.inf))
        if node.op_type != "Clip":
            low, high = (low, math.inf) if node.op_type == "Max" else (-math.inf, low)
        # Exporters write the largest float for an end that is open.
        self.folding.clip(*(end if abs(end) < 1e38 else end * math.inf for end in (low, high)))

    def _softmax(self, node: Node) -> None:
        self.folding.as_logits()
        self.softmax = node.op_type

    def _to_codes(self, node: Node) -> None:
        kind = "uint8"
        if any(node.input[2:]):
            kind = self.graph.constant(node.input[2]).dtype.name
        elif stated := attribute(node, "output_dtype"):
            kind = onnx.helper.tensor_dtype_to_np_dtype(stated).name
        if kind not in _CODE_RANGES:
            raise UnfoldableError
        step, zero = self._number(node, 1), self._number(node, 2, 0)
        self.folding.quantise(step, *(step * (code - zero) for code in _CODE_RANGES[kind]))
        self._scale_and_shift(1 / step, zero)

    def _qonnx(self, node: Node) -> None:
        step, zero, bits = self._number(node, 1), self._number(node, 2, 0), self._number(node, 3, 1)
        signed, mode = attribute(node, "signed", 1), attribute(node, "rounding_mode", b"ROUND")
        if mode.decode().upper() not in ROUNDING_MODES:
            raise UnfoldableError
        self._scale_and_shift(1, step * zero)
        if signed and bits == 1:
            self.folding.activate(Activation.SIGN)
            self._scale_and_shift(step, -step * zero)
            return
        self._scale_and_shift(1, -step / 2 * (mode.upper() == b"FLOOR"))
        codes = code_range(bits, signed, attribute(node, "narrow", 1))
        self.folding.quantise(step, *(step * code for code in codes))
        self._scale_and_shift(1, -step * zero)

    def _to_whole(self, node: Node) -> None:
        self._scale_and_shift(1, -0.5 * (node.op_type == "Floor"))
        self.folding.quantise(1)

    def _fill(self, node: Node) -> None:
        if node.op_type == "Imputer":
            values = np.array(attribute(node, "imputed_value_floats", ()))
            replaces_gaps = values.size and math.isnan(attribute(node, "replaced_value_float", 0))
        else:
            values, gaps = self._operand(node, 1), self.graph.makers(node.input[:1])[-1:]
            replaces_gaps = [(n.op_type, n.input[0]) for n in gaps] == [("IsNaN", self.tensor)]
        if not replaces_gaps:
            raise UnfoldableError
        self.folding.fill(self._for_each_value(values))

    def _transpose(self, node: Node) -> None:
        axes, shape = attribute(node, "perm", [1]), self.graph.row_shape(self.tensor)
        if axes[0] != 0:
            raise UnfoldableError
        order = np.arange(math.prod(shape)) if self.order is None else self.order
        self.order = order.reshape(1, *shape).transpose(axes).ravel()

    def _pass(self, node: Node) -> None:
        if node.op_type == "Cast" and attribute(node, "to") not in _REAL_TYPES:
            raise UnfoldableError

    def _scale_and_shift(self, gain: float, shift: float) -> None:
        self.folding.scale_and_shift(np.array([gain], np.float64), np.array([shift], np.float64))

    def _for_each_value(self, constant: np.ndarray) -> np.ndarray:
        """One number, or one for each neuron; a picture's channels each have one for many."""
        if constant.size > 1 and len(shape := self.graph.row_shape(self.tensor)) > 1:
            constant = np.broadcast_to(constant, (1, *shape))
        return self._by_neuron(constant.ravel())

    def _by_neuron(self, values: np.ndarray) -> np.ndarray:
        return values if self.order is None or len(values) == 1 else values[np.argsort(self.order)]

    def _operand(self, node: Node, position: int, absent: float | None = None) -> np.ndarray:
        if absent is not None and not any(node.input[position : position + 1]):
            return np.array(absent, np.float64)
        if not self.graph.is_constant(node.input[position]):
            raise UnfoldableError
        return self.graph.constant(node.input[position]).astype(np.float64)

    def _number(self, node: Node, position: int, absent: float | None = None) -> float:
        """An operand that has to be the same for every neuron."""
        values = np.unique(self._operand(node, position, absent))
        if len(values) != 1:
            raise UnfoldableError
        return values.item()


def misplaced(graph: Graph, node: Node) -> InputError:
    return InputError(
        f"{graph.name} uses the operator {quote(node.op_type)} in an unsupported way, "
        f"to make {quote(node.output[0])}"
    )


_STEPS: dict[str, Callable[[Chain, Node], None]] = {
    operator: step
    for step, operators in (
        (Chain._product, "Gemm MatMul"),
        (Chain._convolution, "Conv"),
        (Chain._linear_model, "LinearClassifier LinearRegressor"),
        (Chain._arithmetic, "Add Sub Mul Div Neg Scaler BatchNormalization DequantizeLinear"),
        (Chain._learned_leak, "PRelu"),
        (Chain._clip, "Clip Max Min"),
        (Chain._softmax, "Softmax LogSoftmax"),
        (Chain._to_codes, "QuantizeLinear"),
        (Chain._qonnx, "Quant IntQuant BipolarQuant"),
        (Chain._to_whole, "Floor Round"),
        (Chain._fill, "Imputer Where"),
        (Chain._transpose, "Transpose"),
        (Chain._pass, " ".join(["Cast", "Dropout", "Identity", *RESHAPING])),
    )
    for operator in operators.split()
}
FOLLOWED = {*_STEPS, *_ACTIVATIONS}
# A node of these that no chain takes would change the answer unseen.
ESSENTIAL = {*PRODUCTS, *_ACTIVATIONS, "Softmax", "LogSoftmax"} - {"Identity"}
