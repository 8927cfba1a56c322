"""`export_onnx`: a model's exact weights in a float network that other tools can run."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

from gateprop.files import PathLike, write_files
from gateprop.golden.network.shape import Activation
from gateprop.model import Model, as_model

_OPSET = 17
_OPERATORS = {Activation.SIGMOID: "Sigmoid", Activation.TANH: "Tanh", Activation.RELU: "Relu"}


class _Builder:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, name: str, operator: str, *inputs: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def constant(self, name: str, values: ArrayLike, dtype: Any = np.float32) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def fires(self, name: str, sums: str) -> str:
        return self.add(name, "GreaterOrEqual", sums, self.constant(f"{name}.threshold", 0))


def export_onnx(model: Model | PathLike, output: PathLike | None = None) -> onnx.ModelProto:
    """The model as ONNX, from the user's units to their labels or units; saved if `output`."""
    model = as_model(model)
    encoding, graph = model.encoding, _Builder()
    values = graph.add("centred", "Sub", "input", graph.constant("offset", encoding.offset))
    values = graph.add("scaled", "Mul", values, graph.constant("scale", encoding.scale))
    for stage, weights in zip(model.network.stages, model.real_weights, strict=True):
        name = f"layer{stage.index}"
        matrix = graph.constant(f"{name}.weights", weights[1:])
        bias = graph.constant(f"{name}.bias", weights[0] * model.network.bias)
        sums = graph.add(f"{name}.sums", "Gemm", values, matrix, bias)
        values = _activate(graph, name, stage.activation, sums)

    scores = helper.make_tensor_value_info("output", TensorProto.FLOAT, ["rows", encoding.outputs])
    if encoding.task == "regress":
        values = graph.add(
            "unscaled", "Div", values, graph.constant("y_scale", encoding.target_scale)
        )
        graph.add("output", "Add", values, graph.constant("y_offset", encoding.target_offset))
        outputs = [scores]
    else:
        graph.add("output", "Identity", values)
        outputs = [_label(graph, model, sums), scores]

    rows = helper.make_tensor_value_info("input", TensorProto.FLOAT, ["rows", encoding.inputs])
    document = helper.make_model_gen_version(
        helper.make_graph(graph.nodes, "gateprop", [rows], outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        producer_name="gateprop",
    )
    names = {"inputs": encoding.input_names, "outputs": encoding.output_names}
    helper.set_model_props(document, {key: json.dumps(each) for key, each in names.items()})
    if output is not None:
        write_files({Path(output): document.SerializeToString()})
    return document


def _activate(graph: _Builder, name: str, activation: Activation, sums: str) -> str:
    if activation is Activation.LINEAR:
        return sums
    if not activation.is_threshold:
        return graph.add(f"{name}.outputs", _OPERATORS[activation], sums)
    levels = graph.constant(f"{name}.high", 1), graph.constant(f"{name}.low", activation.low)
    return graph.add(f"{name}.outputs", "Where", graph.fires(f"{name}.fires", sums), *levels)


def _label(graph: _Builder, model: Model, sums: str) -> onnx.ValueInfoProto:
    """The class comes from the sums, as in the hardware: saturated outputs would tie."""
    encoding = model.encoding
    labels = np.array(encoding.labels).ravel()  # Labels of mixed types become text.
    multilabel = encoding.task == "multilabel"
    if multilabel or encoding.outputs == 1:
        winner = graph.add("decision", "Cast", graph.fires("yes", sums), to=TensorProto.INT64)
        if multilabel:
            pairs = graph.constant("pairs", 2 * np.arange(encoding.outputs), np.int64)
            winner = graph.add("winner", "Add", winner, pairs)
        else:
            winner = graph.add("winner", "Reshape", winner, graph.constant("flat", [-1], np.int64))
    else:
        winner = graph.add("winner", "ArgMax", sums, axis=1, keepdims=0)
    table = graph.constant("labels", labels, object if labels.dtype.kind == "U" else None)
    graph.add("label", "Gather", table, winner)
    shape = ["rows", encoding.outputs] if multilabel else ["rows"]
    return helper.make_tensor_value_info("label", graph.constants[-1].data_type, shape)  # type: ignore[arg-type]
