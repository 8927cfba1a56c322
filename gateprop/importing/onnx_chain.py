"""Follows the data through an ONNX graph, folding arithmetic with constants into layers."""

from dataclasses import dataclass, field, replace

import numpy as np
import onnx

from gateprop.data.wording import listing, quote
from gateprop.errors import InputError
from gateprop.golden.network.shape import Activation
from gateprop.importing.onnx_graph import RESHAPING, Graph, attribute
from gateprop.importing.original import Dense, Scaling

_ACTIVATIONS = {"Relu": Activation.RELU, "Sigmoid": Activation.SIGMOID, "Tanh": Activation.TANH}
_PRODUCTS = {"Gemm", "MatMul"}
_ARITHMETIC = {"Add", "BatchNormalization", "Div", "Mul", "Neg", "Scaler", "Sub"}
_SOFTMAXES = {"LogSoftmax", "Softmax"}
_PASSING = {"Cast", "Dropout", "Identity", *RESHAPING}
FOLLOWED = {*_ACTIVATIONS, *_PRODUCTS, *_ARITHMETIC, *_SOFTMAXES, *_PASSING}
_REAL_TYPES = {getattr(onnx.TensorProto, t) for t in ("FLOAT", "DOUBLE", "FLOAT16", "BFLOAT16")}


@dataclass
class Chain:
    """The layers between the graph's input and `tensor`."""

    graph: Graph
    tensor: str
    layers: list[Dense] = field(default_factory=list)
    input_scaling: Scaling = field(default_factory=Scaling)
    # Arithmetic that waits for a layer: `gain * value + shift`.
    gain: np.ndarray = field(default_factory=lambda: np.ones(1))
    shift: np.ndarray = field(default_factory=lambda: np.zeros(1))
    sums: str = ""  # The tensors of the last layer's sums, and of its outputs before any softmax.
    outputs: str = ""
    softmax: bool = False
    taken: list[onnx.NodeProto] = field(default_factory=list)

    @property
    def width(self) -> int:
        return self.layers[-1].weights.shape[1]

    @property
    def is_summing(self) -> bool:
        """Whether `tensor` is still a layer's sums."""
        return bool(self.layers) and self.layers[-1].activation is Activation.LINEAR

    def next_node(self) -> onnx.NodeProto | None:
        readers = self.graph.readers[self.tensor]
        onward = [node for node in readers if node.op_type in FOLLOWED]
        # skl2onnx joins a probability to its complement.
        joined = any(node.op_type == "Concat" for node in readers)
        if len(onward) == 1 and not joined and not self.softmax and onward[0] not in self.taken:
            return onward[0]
        later = [node for node in self.graph.nodes if node not in self.taken]
        for node in later:
            constant = self.graph.is_constant(node.output[0])
            if not constant and node.op_type in {*_PRODUCTS, *_ACTIVATIONS, *_SOFTMAXES}:
                if len(onward) > 1:
                    raise InputError(
                        f"{self.graph.name} branches into {listing([n.op_type for n in onward])}; "
                        "only a single chain of layers can be imported"
                    )
                raise self.misplaced(self.taken[-1] if self.softmax or not readers else readers[0])
        return None

    def misplaced(self, node: onnx.NodeProto) -> InputError:
        return InputError(
            f"{self.graph.name} uses the operator {quote(node.op_type)} in an unsupported way, "
            f"to make {quote(node.output[0])}"
        )

    def take(self, node: onnx.NodeProto) -> None:
        kind = node.op_type
        if kind in _PRODUCTS:
            self._start_layer(node)
        elif kind in _ARITHMETIC:
            self._fold(*self._gain_and_shift(node))
        elif kind in _ACTIVATIONS or kind in _SOFTMAXES:
            if not self.is_summing:
                raise self.misplaced(node)
            self.softmax = kind in _SOFTMAXES
            if not self.softmax:
                self.layers[-1] = replace(self.layers[-1], activation=_ACTIVATIONS[kind])
        elif kind == "Cast" and attribute(node, "to") not in _REAL_TYPES:
            raise self.misplaced(node)
        self.taken.append(node)
        self.tensor = node.output[0]
        if not self.softmax:
            self.outputs = self.tensor
            self.sums = self.tensor if self.is_summing else self.sums

    def scaling(self) -> Scaling:
        """The waiting arithmetic. A column that it multiplies by 0 is left as it is."""
        gain = np.where(self.gain == 0, 1, self.gain)
        return Scaling(-self.shift / gain, gain)

    def _start_layer(self, node: onnx.NodeProto) -> None:
        if node.input[0] != self.tensor or attribute(node, "transA"):
            raise self.misplaced(node)
        matrix = self._operand(node, 1) * attribute(node, "alpha", 1)
        if matrix.ndim not in (1, 2):
            raise self.misplaced(node)
        matrix = matrix.reshape(len(matrix), -1)  # A vector is one neuron's weights.
        matrix = matrix.T if attribute(node, "transB") else matrix
        if not self.layers and self.graph.row_size not in (None, len(matrix)):
            raise self.misplaced(node)
        bias = np.zeros(matrix.shape[1])
        if any(node.input[2:]):
            bias += self._operand(node, 2).ravel() * attribute(node, "beta", 1)

        dead = np.broadcast_to(self.gain == 0, len(matrix))
        bias += (dead * self.shift) @ matrix
        layer = Dense(np.vstack([bias, matrix * ~dead[:, None]]))
        if not self.layers:
            self.input_scaling = self.scaling()
        self.layers.append(layer.after(self.scaling()) if self.layers else layer)
        self.gain, self.shift = np.ones(1), np.zeros(1)

    def _fold(self, gain: np.ndarray, shift: np.ndarray) -> None:
        if self.is_summing:
            weights = self.layers[-1].weights * gain
            weights[0] += shift
            self.layers[-1] = Dense(weights)
        else:
            self.gain, self.shift = self.gain * gain, self.shift * gain + shift

    def _gain_and_shift(self, node: onnx.NodeProto) -> tuple[np.ndarray, np.ndarray]:
        one, zero, first = np.ones(1), np.zeros(1), node.input[0] == self.tensor
        if node.op_type == "Neg":
            return -one, zero
        if node.op_type == "Scaler":
            scale = np.array(attribute(node, "scale", one))
            return scale, -np.array(attribute(node, "offset", zero)) * scale
        if node.op_type == "BatchNormalization":
            scale, bias, mean, variance = (self._operand(node, at) for at in range(1, 5))
            gain = scale / np.sqrt(variance + attribute(node, "epsilon", 1e-5))
            return gain, bias - mean * gain

        value = self._operand(node, int(first))
        if not self.layers and value.size not in (1, self.graph.row_size or value.size):
            value = np.broadcast_to(
                value, (1, *self.graph.input_shape[1:])
            )  # A picture's channels.
        value = value.ravel()
        if node.op_type == "Div" and not (first and value.all()):
            raise self.misplaced(node)
        if node.op_type in ("Mul", "Div"):
            return value if node.op_type == "Mul" else 1 / value, zero
        if node.op_type == "Sub":
            return (one, -value) if first else (-one, value)
        return one, value

    def _operand(self, node: onnx.NodeProto, position: int) -> np.ndarray:
        if not self.graph.is_constant(node.input[position]):
            raise self.misplaced(node)
        return self.graph.constant(node.input[position]).astype(np.float64)
