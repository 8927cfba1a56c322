"""A model as an ONNX graph that fills, scales, rounds and saturates as `predict` does."""

import json
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

from gateprop.data import Encoding
from gateprop.golden.network.activations import LEAK_FRAC
from gateprop.golden.network.layers import Stage
from gateprop.golden.numbers.formats import Format
from gateprop.golden.numbers.sigmoid import sigmoid_table
from gateprop.model import Model

_OPSET = 17
_FINE_TABLE_FRAC = 8  # From here on a table's error, which is under one step, hardly shows.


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

    def cast(self, values: str, old: type, new: type) -> str:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(new))
        return values if new is old else self.add(f"{values}.cast", "Cast", values, to=kind)

    def apply(
        self, operator: str, values: str, *numbers: ArrayLike, dtype: Any = np.float32
    ) -> str:
        """An operator whose other operands are constants."""
        name = f"{operator.lower()}{len(self.nodes)}"
        constants = (self.constant(f"{name}.{at}", n, dtype) for at, n in enumerate(numbers))
        return self.add(name, operator, values, *constants)

    def rounded(self, values: str, frac: int) -> str:
        """Ties go up, as in the hardware; ONNX's own Round takes them to even."""
        steps = self.apply("Add", self.apply("Mul", values, 2.0**frac), 0.5)
        return self.apply("Mul", self.apply("Floor", steps), 2.0**-frac)

    def held_in(self, values: str, fmt: Format) -> str:
        ends = fmt.real([fmt.lowest, fmt.highest])
        return self.apply("Clip", self.rounded(values, fmt.frac), *ends)

    def fires(self, name: str, sums: str) -> str:
        return self.add(name, "GreaterOrEqual", sums, self.constant(f"{name}.threshold", 0))


def onnx_document(model: Model) -> onnx.ModelProto:
    encoding, graph = model.encoding, _Builder()
    spans = _input_spans(model)
    input_type = _real_type(spans, np.tile(encoding.scale, encoding.taps), model.network.input)
    values = graph.cast(_scaled_inputs(graph, encoding, input_type), input_type, np.float32)
    values = inputs = graph.held_in(values, model.network.input)
    for stage in model.network.stages:
        name = f"layer{stage.index}"
        sums = _weighed(graph, name, model, stage, values)
        if (path := model.network.linear_stage) and stage is model.network.stages[-1]:
            sums = graph.add("joined", "Add", sums, _weighed(graph, "linear", model, path, inputs))
        if not (model.softmax and stage is model.network.stages[-1]):
            values = _activate(graph, name, stage, sums)

    if encoding.task == "regress":
        offset, scale = encoding.target_offset, encoding.target_scale
        output_type = _real_type(offset[None], scale, model.network.layers[-1].output)
        values = graph.cast(values, np.float32, output_type)
        values = graph.add("unscaled", "Div", values, graph.constant("y_scale", scale, output_type))
        graph.add("output", "Add", values, graph.constant("y_offset", offset, output_type))
        outputs = [_rows_of("output", output_type, encoding.outputs)]
    elif encoding.task == "reconstruct":
        errors = graph.add("errors", "Sub", inputs, values)
        graph.add("output", "ReduceSumSquare", errors, axes=[1])
        outputs = [_rows_of("output", np.float32, 1)]
    else:
        if model.softmax:
            graph.add("output", "Softmax", sums, axis=1)
        else:
            graph.add("output", "Identity", values)
        outputs = [_label(graph, model, sums), _rows_of("output", np.float32, encoding.outputs)]

    rows = _rows_of("input", input_type, model.network.inputs)
    document = helper.make_model_gen_version(
        helper.make_graph(graph.nodes, "gateprop", [rows], outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        producer_name="gateprop",
    )
    facts = {
        "inputs": encoding.window_names,
        "outputs": encoding.output_names,
        "input_ranges": spans.T.tolist(),
        "task": encoding.task,
    }
    helper.set_model_props(document, {key: json.dumps(each) for key, each in facts.items()})
    return document


def _weighed(graph: _Builder, name: str, model: Model, stage: Stage, values: str) -> str:
    weights = model.real_weights[stage.index] / 2**stage.gain_shift
    matrix = graph.constant(f"{name}.weights", weights[1:])
    bias = graph.constant(f"{name}.bias", weights[0] * model.network.bias)
    return graph.add(f"{name}.sums", "Gemm", values, matrix, bias)


def _scaled_inputs(graph: _Builder, encoding: Encoding, dtype: type) -> str:
    """With each missing or wild one filled in."""
    rules, gaps = (
        np.tile(encoding.cell_rules, encoding.taps),
        graph.add("missing", "IsNaN", "input"),
    )
    if np.isfinite(rules["wild_above"]).any():
        below = graph.apply("Less", "input", rules["wild_below"], dtype=dtype)
        above = graph.apply("Greater", "input", rules["wild_above"], dtype=dtype)
        gaps = graph.add("gaps", "Or", gaps, graph.add("wild", "Or", below, above))
    if (is_mark := np.roll(rules["marks_gaps"], 1)).any():
        # An input that marks gaps becomes 1 where the input before it has one.
        judged = graph.constant("judged", np.arange(len(rules)) - is_mark, np.int64)
        gaps = graph.add("marked", "Gather", gaps, judged, axis=1)
    fill = graph.constant("fill", np.where(is_mark, 1, rules["fill"]), dtype)
    values = graph.add("filled", "Where", gaps, fill, "input")
    offset, scale = np.tile([encoding.offset, encoding.scale], encoding.taps)
    values = graph.add("centred", "Sub", values, graph.constant("offset", offset, dtype))
    return graph.add("scaled", "Mul", values, graph.constant("scale", scale, dtype))


def _input_spans(model: Model) -> np.ndarray:
    """The least and the greatest value of each input: in training, or else in its format."""
    encoding, fmt = model.encoding, model.network.input
    held = np.outer(fmt.real([fmt.lowest, fmt.highest]), 1 / encoding.scale) + encoding.offset
    known = np.array([encoding.cell_rules["low"], encoding.cell_rules["high"]])
    return np.tile(np.where(np.isfinite(known), known, np.sort(held, axis=0)), encoding.taps)


def _real_type(values: np.ndarray, scale: np.ndarray, fmt: Format) -> type:
    """float32, unless it blurs values that lie half a step of `fmt` apart once scaled."""
    single, steps = np.finfo(np.float32), np.abs(scale) * fmt.one
    resolves = (np.abs(values) * steps < 0.5 / float(single.eps)).all()
    in_range = (np.abs(np.log2(steps)) < single.maxexp / 2).all()
    return np.float32 if resolves and in_range else np.float64


def _rows_of(name: str, dtype: type, width: int) -> onnx.ValueInfoProto:
    kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_tensor_value_info(name, kind, ["rows", width])


def _activate(graph: _Builder, name: str, stage: Stage, sums: str) -> str:
    traits, fmt, name = stage.traits, stage.output, f"{name}.activated"
    if stage.activation.is_threshold:
        levels = graph.constant(f"{name}.high", 1), graph.constant(f"{name}.low", traits.low)
        return graph.add(name, "Where", graph.fires(f"{name}.fires", sums), *levels)
    assert traits.onnx
    if stage.activation.has_table and fmt.frac < _FINE_TABLE_FRAC:
        return _looked_up(graph, name, stage, sums)
    if stage.activation.has_table:
        return graph.rounded(graph.add(name, traits.onnx, sums), fmt.frac)
    if traits.parameter == "leak":
        leak = stage.leak / (1 << LEAK_FRAC)
        values = graph.add(name, traits.onnx, graph.rounded(sums, fmt.frac), alpha=leak)
    elif traits.parameter == "ceiling":
        values = graph.apply(traits.onnx, sums, 0, fmt.real(stage.ceiling or fmt.highest))
    else:
        values = graph.add(name, traits.onnx, sums)
    return graph.held_in(values, fmt)


def _looked_up(graph: _Builder, name: str, stage: Stage, sums: str) -> str:
    """In the hardware's own table, spread out from the lowest sums to the highest."""
    tails = stage.output.real(sigmoid_table(stage.table_frac).tails)
    table = graph.constant(f"{name}.table", np.r_[stage.traits.low + tails[::-1], 1 - tails])
    index = graph.apply(
        "Floor", graph.apply("Mul", sums, 2.0 ** (stage.sum_frac - stage.index_shift))
    )
    index = graph.apply("Clip", graph.apply("Add", index, len(tails)), 0, 2 * len(tails) - 1)
    return graph.add(name, "Gather", table, graph.cast(index, np.float32, np.int64))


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
