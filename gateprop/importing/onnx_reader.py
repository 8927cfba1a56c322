"""Reads a multilayer perceptron out of an ONNX graph.

The reader follows the chain of layers until what remains can only be choosing and naming a class.
It then runs the graph beside what it read, so that a graph that it misunderstood is refused.
"""

from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import onnx

from gateprop.data.encoding import as_labels
from gateprop.data.wording import first_line, listing, quote
from gateprop.errors import InputError
from gateprop.importing.onnx_chain import FOLLOWED, Chain
from gateprop.importing.onnx_file import load_onnx, self_contained
from gateprop.importing.onnx_graph import Graph, attribute
from gateprop.importing.original import Original

_CHOOSING = {"ArgMax", "Binarizer", "Greater", "GreaterOrEqual", "ZipMap"}
_NAMING = {"ArrayFeatureExtractor", "Gather"}
_SHAPES_AND_CONSTANTS = {"Concat", "Constant", "Shape", "Slice", "Transpose"}
_SUPPORTED = FOLLOWED | _CHOOSING | _NAMING | _SHAPES_AND_CONSTANTS
_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")


def read_onnx(source: Path | onnx.ModelProto) -> Original:
    if isinstance(source, Path):
        name, model, folder = str(source), load_onnx(source), source.parent
    else:
        name, model, folder = "the ONNX model", source, None
    unknown = dict.fromkeys(
        quote(node.op_type if node.domain in _DOMAINS else f"{node.domain}.{node.op_type}")
        for node in model.graph.node
        if node.op_type not in _SUPPORTED or node.domain not in _DOMAINS
    )
    if unknown:
        what = "the unsupported operator" + "s" * (len(unknown) > 1)
        raise InputError(f"{name} uses {what} {listing(list(unknown), 10)}")
    try:
        with np.errstate(all="ignore"):  # Weights that are not finite are refused by name.
            original = _read(Graph(self_contained(model, name, folder), name))
            return _with_own_facts(original, model)
    except InputError:
        raise
    except (LookupError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"{name} is not a valid network: {first_line(error)}") from None


def _read(graph: Graph) -> Original:
    chain = Chain(graph, graph.input.name)
    while node := chain.next_node():
        chain.take(node)
    if not chain.layers:
        raise InputError(f"{graph.name} has no Gemm or MatMul, so it is no multilayer perceptron")

    last = max(at for at, node in enumerate(chain.taken) if node.op_type in ("Gemm", "MatMul"))
    inner = {node.output[0] for node in chain.taken[:last]} & {each.name for each in graph.outputs}
    if inner:
        raise InputError(f"{graph.name} also gives {quote(min(inner))}, from a hidden layer")

    def reference(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sums, outputs = graph.run([chain.sums, chain.outputs], rows)
        return sums, outputs

    operators = {node.op_type for node in graph.nodes}
    task = "classify" if chain.softmax or operators & {"ArgMax", "ZipMap"} else None
    if "Binarizer" in operators:
        task = "multilabel" if chain.width > 1 else "classify"
    elif task is None and graph.outputs[0].name == "variable":  # As skl2onnx calls a regressor's.
        task = "regress"
    original = Original(
        name=graph.name,
        layers=tuple(chain.layers),
        input_scaling=chain.input_scaling,
        target_scaling=chain.scaling().inverse,
        softmax=chain.softmax,
        task=task,
        labels=_labels(graph) if task == "classify" else None,
        reference=reference,
    )
    _confirm(original, graph, chain)
    return original


def _with_own_facts(original: Original, model: onnx.ModelProto) -> Original:
    """What `export_onnx` wrote beside the graph."""
    facts = {each.key: each.value for each in model.metadata_props}
    if model.producer_name != "gateprop" or not {"task", "input_ranges"} <= facts.keys():
        return original
    spans = msgspec.json.decode(facts["input_ranges"], type=list[tuple[float, float]])
    span = np.sort(np.reshape(spans, (original.inputs, 2))).T
    return replace(original, task=msgspec.json.decode(facts["task"], type=str), input_span=span)


def _labels(graph: Graph) -> tuple | None:
    for node in graph.nodes:
        if node.op_type in _NAMING and graph.is_constant(node.input[0]):
            if not graph.is_constant(node.input[1]):
                return as_labels(graph.constant(node.input[0]).ravel().tolist())
        elif node.op_type == "ZipMap":
            words = [word.decode() for word in attribute(node, "classlabels_strings", ())]
            return tuple(words or attribute(node, "classlabels_int64s"))
    return None


def _confirm(original: Original, graph: Graph, chain: Chain) -> None:
    """Refuse unless each of the graph's outputs is something that `original` gives too."""
    rows = original.input_scaling.undo(np.random.RandomState(0).randn(32, original.inputs))
    rows = rows.astype(graph.input_type).astype(np.float64)
    sums, outputs = original.evaluate(rows)
    if chain.softmax:
        outputs = sums - np.logaddexp.reduce(sums, axis=1, keepdims=True)
        outputs = np.exp(outputs) if chain.taken[-1].op_type == "Softmax" else outputs
    winners = (sums >= 0) * 1 if original.outputs == 1 else sums.argmax(axis=1, keepdims=True)
    answers = [outputs, np.hstack([1 - outputs, outputs]), winners, (sums >= 0) * 1]
    if original.labels is not None:
        answers.append(np.array(original.labels)[winners])

    on_chain = {node.output[0] for node in chain.taken}
    tensors = [each.name for each in graph.outputs if each.type.HasField("tensor_type")]
    end, *others = graph.run([chain.tensor, *(t for t in tensors if t not in on_chain)], rows)
    if not _alike(end, outputs) or not all(any(_alike(t, a) for a in answers) for t in others):
        raise InputError(f"{graph.name} does not compute what a chain of its layers computes")


def _alike(theirs: np.ndarray, ours: np.ndarray) -> bool:
    """Nearly everywhere: where outputs saturate, float32 ties and may choose another class."""
    if theirs.shape != ours.shape or (theirs.dtype.kind in "OU") != (ours.dtype.kind == "U"):
        return False
    if ours.dtype.kind != "f":
        return np.mean(theirs == ours) > 0.9
    return np.mean(np.abs(theirs - ours) <= 0.01 * np.abs(ours).max()) > 0.9
