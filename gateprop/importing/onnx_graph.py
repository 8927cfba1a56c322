"""An ONNX graph to look through, and to run in the ONNX project's own reference evaluator."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from gateprop.data.wording import listing, quote
from gateprop.errors import InputError
from gateprop.importing.onnx_operators import OPERATORS

RESHAPING = frozenset({"Flatten", "Reshape", "Squeeze", "Unsqueeze"})


def attribute(node: onnx.NodeProto, name: str, default: Any = None) -> Any:
    found = (helper.get_attribute_value(each) for each in node.attribute if each.name == name)
    return next(found, default)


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
        self._places = {t: at for at, node in enumerate(self.nodes) for t in node.output if t}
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

    def makers(self, tensors: Iterable[str]) -> list[onnx.NodeProto]:
        """The nodes that `tensors` need, in the graph's order."""
        places: set[int] = set()
        waiting = list(tensors)
        while waiting:
            if (place := self._places.get(waiting.pop())) is not None and place not in places:
                places.add(place)
                waiting += self.nodes[place].input
        return [self.nodes[place] for place in sorted(places)]

    def run(self, tensors: Sequence[str], rows: np.ndarray) -> list[np.ndarray]:
        """The values of `tensors` for each of the flat `rows`, as (rows, values)."""
        size = self._batch_size(len(rows))
        evaluator, parts = self._evaluator(tensors), []
        for first in range(0, len(rows), size):
            batch = np.resize(rows[first : first + size], (size, rows.shape[1]))
            values = self._run(evaluator, tensors, batch)
            parts.append([np.reshape(each, (size, -1)) for each in values])
        return [np.concatenate(each)[: len(rows)] for each in zip(*parts, strict=True)]

    def row_shape(self, tensor: str) -> tuple[int, ...]:
        """The shape that one row has there, or () if the file leaves the input's open."""
        if self.row_size is None:
            return ()
        zeros = np.zeros((self._batch_size(1), self.row_size))
        shape = self._run(self._evaluator([tensor]), [tensor], zeros)[0].shape
        return shape[len(shape) > 1 :]

    def _batch_size(self, wanted: int) -> int:
        """An exporter that was shown a batch of some size may have built that into a shape."""
        shape, reshapes = self.input_shape, any(node.op_type in RESHAPING for node in self.nodes)
        return 1 if len(shape) == 1 else (reshapes and shape and shape[0]) or wanted

    def _run(self, evaluator: ReferenceEvaluator, tensors: Sequence[str], rows: np.ndarray) -> list:
        shape, rows = self.input_shape, rows.astype(self.input_type)
        if all(shape[1:]) and len(shape) > 1:
            rows = rows.reshape(len(rows), *shape[1:])
        with np.errstate(all="ignore"):
            feeds = {self.input.name: rows[0] if len(shape) == 1 else rows}
            return list(evaluator.run(list(tensors), feeds))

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
        nodes = self.makers(tensors)
        needed = {*tensors, *(tensor for node in nodes for tensor in node.input)}
        graph = helper.make_graph(
            nodes,
            "part",
            [self.input],
            [helper.make_empty_tensor_value_info(tensor) for tensor in tensors],
            [tensor for name, tensor in self._stored.items() if name in needed],
        )
        model = helper.make_model(graph, opset_imports=self._model.opset_import)
        return ReferenceEvaluator(model, new_ops=OPERATORS)
