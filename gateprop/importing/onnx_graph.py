"""An ONNX graph to look through, and to run in the ONNX project's own reference evaluator."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun

from gateprop.data.wording import listing, quote
from gateprop.errors import InputError

RESHAPING = frozenset({"Flatten", "Reshape", "Squeeze", "Unsqueeze"})


def attribute(node: onnx.NodeProto, name: str, default: Any = None) -> Any:
    found = (helper.get_attribute_value(each) for each in node.attribute if each.name == name)
    return next(found, default)


class BatchNormalization(OpRun):
    """The evaluator's own takes its statistics from the batch in operator sets 9 to 13."""

    def _run(self, values: np.ndarray, *statistics: np.ndarray, **attributes: Any) -> tuple:
        channels = (-1, *[1] * (values.ndim - 2))
        scale, bias, mean, variance = (each.reshape(channels) for each in statistics)
        return (scale * (values - mean) / np.sqrt(variance + attributes["epsilon"]) + bias,)


class Graph:
    def __init__(self, model: onnx.ModelProto, name: str) -> None:
        self.name = name
        self.nodes = list(model.graph.node)
        self.outputs = list(model.graph.output)
        self._model = model
        self._stored = {tensor.name: tensor for tensor in model.graph.initializer}
        # Older exporters list the weights as inputs too.
        inputs = [each for each in model.graph.input if each.name not in self._stored]
        if len(inputs) != 1:
            names = listing([quote(each.name) for each in inputs])
            raise InputError(f"{name} must have one input, and has {len(inputs)}: {names}")
        self.input = inputs[0]
        # A size that is left open is 0.
        self.input_shape = [max(d.dim_value, 0) for d in self.input.type.tensor_type.shape.dim]

        self.readers: dict[str, list[onnx.NodeProto]] = defaultdict(list)
        self._variable = {self.input.name}
        for node in self.nodes:
            for tensor in node.input:
                self.readers[tensor].append(node)
            if self._variable.intersection(node.input):
                self._variable.update(filter(None, node.output))

    def is_constant(self, tensor: str) -> bool:
        return tensor not in self._variable

    def constant(self, tensor: str) -> np.ndarray:
        if tensor in self._stored:
            return numpy_helper.to_array(self._stored[tensor])
        return np.asarray(*self._evaluator([tensor]).run([tensor], {}))

    def run(self, tensors: Sequence[str], rows: np.ndarray) -> list[np.ndarray]:
        """The values of `tensors` for each of the flat `rows`, as (rows, values)."""
        shape = self.input_shape
        row_shape = shape[1:] if all(shape[1:]) and len(shape) > 1 else [rows.shape[1]]
        rows = rows.astype(self.input_type).reshape(len(rows), *row_shape)
        # An exporter that was shown a batch of some size may have built that size into a shape.
        reshapes = any(node.op_type in RESHAPING for node in self.nodes)
        size = 1 if len(shape) == 1 else (reshapes and shape and shape[0]) or len(rows)
        evaluator, parts = self._evaluator(tensors), []
        for first in range(0, len(rows), size):
            batch = np.resize(rows[first : first + size], (size, *row_shape))
            with np.errstate(all="ignore"):
                values = evaluator.run(
                    list(tensors), {self.input.name: batch[0] if len(shape) == 1 else batch}
                )
            parts.append([np.reshape(each, (size, -1)) for each in values])
        return [np.concatenate(each)[: len(rows)] for each in zip(*parts, strict=True)]

    @property
    def input_type(self) -> np.dtype:
        return helper.tensor_dtype_to_np_dtype(self.input.type.tensor_type.elem_type)

    @property
    def row_size(self) -> int | None:
        """How many values a row has, if the file says."""
        shape = self.input_shape[len(self.input_shape) > 1 :]
        return (math.prod(shape) or None) if shape else None

    def _evaluator(self, tensors: Sequence[str]) -> ReferenceEvaluator:
        """Of only the nodes that `tensors` need."""
        needed, nodes = set(tensors), []
        for node in reversed(self.nodes):
            if needed.intersection(node.output):
                nodes.append(node)
                needed.update(node.input)
        graph = helper.make_graph(
            nodes[::-1],
            "part",
            [self.input],
            [helper.make_empty_tensor_value_info(tensor) for tensor in tensors],
            [tensor for name, tensor in self._stored.items() if name in needed],
        )
        model = helper.make_model(graph, opset_imports=self._model.opset_import)
        return ReferenceEvaluator(model, new_ops=[BatchNormalization])
