"""Small ONNX files, and onnxruntime's opinion of them."""

import itertools

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper


def random_layers(shape, seed=0):
    random = np.random.RandomState(seed)
    return [
        (random.randn(inputs, neurons) / inputs**0.5, 0.2 * random.randn(neurons))
        for inputs, neurons in itertools.pairwise(shape)
    ]


class Chain:
    """A graph that grows one node at a time, each reading the one before."""

    def __init__(self, *shape, opset=13):
        self.shape, self.opset = shape, opset
        self.nodes, self.constants = [], []
        self.last = "x"
        self._random = np.random.RandomState(0)

    def constant(self, values, dtype=np.float32):
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def random(self, *shape, scale=0.5):
        return self.constant(scale * self._random.randn(*shape))

    def node(self, operator, *inputs, **attributes):
        """A node off the chain. Returns its output."""
        name = f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def then(self, operator, *others, **attributes):
        self.last = self.node(operator, self.last, *others, **attributes)
        return self

    def back_to(self, tensor):
        self.last = tensor
        return self

    def gemm(self, inputs, neurons):
        """A layer as PyTorch writes it."""
        return self.then("Gemm", self.random(neurons, inputs), self.random(neurons), transB=1)

    def matmul(self, inputs, neurons):
        """A layer as tf2onnx writes it."""
        return self.then("MatMul", self.random(inputs, neurons)).then("Add", self.random(neurons))

    def model(self, *outputs, weights_as_inputs=False):
        inputs = [helper.make_tensor_value_info("x", TensorProto.FLOAT, self.shape)]
        if weights_as_inputs:
            inputs += [
                helper.make_tensor_value_info(c.name, c.data_type, c.dims) for c in self.constants
            ]
        outputs = [
            helper.make_tensor_value_info(t, TensorProto.FLOAT, None)
            for t in outputs or [self.last]
        ]
        graph = helper.make_graph(self.nodes, "test", inputs, outputs, self.constants)
        opsets = [helper.make_opsetid("", self.opset), helper.make_opsetid("ai.onnx.ml", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)


def run(model, rows):
    """Each of the graph's outputs for the flat `rows`."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 3, 1
    # Its optimiser would round the biases of a quantised graph.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    (given,) = session.get_inputs()
    rows = np.asarray(rows, np.float64 if "double" in given.type else np.float32)
    if given.shape[0] != 1:
        return session.run(None, {given.name: rows.reshape(-1, *given.shape[1:])})
    each = [session.run(None, {given.name: row.reshape(given.shape)}) for row in rows]
    return [np.concatenate(parts) for parts in zip(*each, strict=True)]
