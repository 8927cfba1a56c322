"""Reads a multilayer perceptron out of an ONNX graph.

The reader follows each chain of layers until what remains can only be choosing and naming a class.
It then runs the graph beside what it read, so that a graph that it misunderstood is refused.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import onnx

from gateprop.data.encoding import as_labels
from gateprop.data.wording import first_line, listing, quote
from gateprop.errors import InputError
from gateprop.golden.network.activations import Activation
from gateprop.importing.heads import join_heads
from gateprop.importing.onnx_chain import ESSENTIAL, FOLLOWED, PRODUCTS, Chain, misplaced
from gateprop.importing.onnx_file import load_onnx, self_contained
from gateprop.importing.onnx_graph import Graph, attribute
from gateprop.importing.onnx_operators import OLDER_QONNX_DOMAINS, QONNX_DOMAIN
from gateprop.importing.original import Original

_CHOOSING = {"ArgMax", "Binarizer", "Greater", "GreaterOrEqual", "Normalizer", "ZipMap"}
_NAMING = {"ArrayFeatureExtractor", "Gather"}
_SHAPES_AND_CONSTANTS = {"Concat", "Constant", "IsNaN", "Shape", "Slice"}
_SUPPORTED = FOLLOWED | _CHOOSING | _NAMING | _SHAPES_AND_CONSTANTS
_DOMAINS = ("", "ai.onnx", "ai.onnx.ml", QONNX_DOMAIN, *OLDER_QONNX_DOMAINS)


def read_onnx(source: Path | onnx.ModelProto, name: str = "the ONNX model") -> Original:
    if isinstance(source, Path):
        name, model, folder = str(source), load_onnx(source), source.parent
    else:
        model, folder = source, None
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
    except (AttributeError, LookupError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"{name} is not a valid network: {first_line(error)}") from None


def _read(graph: Graph) -> Original:
    chains = _chains(graph)
    original = join_heads([_head(chain) for chain in chains])

    def reference(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values = graph.run([t for chain in chains for t in (chain.sums, chain.outputs)], rows)
        return np.hstack(values[::2]), np.hstack(values[1::2])

    task, notes = _task(graph, original, chains), []
    if any(chain.folding.left_out for chain in chains):
        notes.append("left out quantisers in places where the hardware does not round")
    labels = _labels(graph) if task == "classify" else None
    original = replace(original, task=task, labels=labels, reference=reference, notes=tuple(notes))
    _confirm(original, graph, chains)
    return original


def _chains(graph: Graph) -> list[Chain]:
    """One for each head, in the order of the outputs."""
    outputs = [each.name for each in graph.outputs]
    heads: dict[str, Chain] = {}  # By their last product: logits and their softmax are one head.
    waiting, ends = [Chain(graph, graph.input.name)], []
    while waiting:
        chain = waiting.pop()
        readers = graph.readers[chain.tensor]
        # Heads are joined so, and skl2onnx joins a probability to its complement.
        is_last = chain.softmax or any(node.op_type == "Concat" for node in readers)
        onward = [] if is_last else [node for node in readers if node.op_type in FOLLOWED]
        if chain.tensor in outputs or not onward:
            ends.append(chain)
        for node in onward:
            if node in chain.taken:
                raise misplaced(graph, node)
            waiting.append(chain.copy())
            waiting[-1].take(node)
    for chain in sorted(ends, key=lambda chain: len(chain.taken)):
        if products := [node for node in chain.taken if node.op_type in PRODUCTS]:
            heads[products[-1].output[0]] = chain

    taken = {node.output[0] for chain in ends for node in chain.taken}
    for node in graph.nodes:
        tensor = node.output[0]
        if node.op_type in ESSENTIAL and tensor not in taken and not graph.is_constant(tensor):
            # The fault lies where the chain that leads here was given up.
            path = [
                each for each in graph.makers([tensor]) if not graph.is_constant(each.output[0])
            ]
            first = next(at for at, each in enumerate(path) if each.output[0] not in taken)
            after_softmax = first and path[first - 1].op_type.endswith("Softmax")
            raise misplaced(graph, path[first - bool(after_softmax)])
    if not heads:
        raise InputError(f"{graph.name} has no Gemm or MatMul, so it is no multilayer perceptron")
    places = [t for node in graph.nodes if node.op_type == "Concat" for t in node.input] + outputs
    ranks = {tensor: at for at, tensor in enumerate(places)}
    return sorted(heads.values(), key=lambda chain: ranks.get(chain.tensor, 0))


def _head(chain: Chain) -> Original:
    folding = chain.folding
    target_scaling = folding.finish(last=True).inverse
    span = None
    if grid := folding.input_grid:
        span = np.outer(
            grid.real([grid.lowest, grid.highest]), np.ones(len(folding.layers[0].weights) - 1)
        )
        span = np.sort(folding.input_scaling.undo(span), axis=0)
    return Original(
        name=chain.graph.name,
        layers=tuple(folding.layers),
        input_scaling=folding.input_scaling,
        input_grid=grid,
        input_span=span,
        input_fill=folding.input_fill,
        target_scaling=target_scaling,
        softmax=bool(chain.softmax),
    )


def _task(graph: Graph, original: Original, chains: Sequence[Chain]) -> str | None:
    """What the graph says of its outputs' meaning, if anything."""
    operators = {node.op_type for node in graph.nodes}
    if "Binarizer" in operators:
        return "multilabel" if original.outputs > 1 else "classify"
    if original.softmax or operators & {"ArgMax", "LinearClassifier", "ZipMap"}:
        return "classify"
    # skl2onnx calls a regressor's output "variable".
    if "LinearRegressor" in operators or graph.outputs[0].name == "variable":
        return "regress"
    if len(chains) > 1:  # Separate heads are no rivals.
        is_logistic = original.layers[-1].activation is Activation.SIGMOID
        return "multilabel" if is_logistic and len(chains) == original.outputs else "regress"
    return None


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
        elif node.op_type in ("LinearClassifier", "ZipMap"):
            words = [word.decode() for word in attribute(node, "classlabels_strings", ())]
            numbers = attribute(node, "classlabels_int64s") or attribute(node, "classlabels_ints")
            return tuple(words or numbers)
    return None


def _confirm(original: Original, graph: Graph, chains: Sequence[Chain]) -> None:
    """Refuse unless each of the graph's outputs is something that `original` gives too."""
    rows = np.random.RandomState(0).randn(64, original.inputs)
    if grid := original.input_grid:
        rows *= grid.real(grid.highest) / 4
    rows = original.input_scaling.undo(rows).astype(graph.input_type).astype(np.float64)
    sums, outputs = original.evaluate(rows)
    if original.softmax:
        outputs = sums - np.logaddexp.reduce(sums, axis=1, keepdims=True)
        outputs = np.exp(outputs) if chains[0].softmax == "Softmax" else outputs
    fires = (sums >= 0) * 1
    winners = fires if original.outputs == 1 else sums.argmax(axis=1, keepdims=True)
    shares = outputs / np.abs(outputs).sum(axis=1, keepdims=True)
    answers = [outputs, np.hstack([1 - outputs, outputs]), outputs[:, -1:], shares, winners, fires]
    if original.labels is not None:
        answers.append(np.array(original.labels)[winners])

    # A quantiser turns a small difference into a whole step.
    tolerance = 0.2 if any(chain.folding.quantised for chain in chains) else 0.01
    on_chain = {chain.tensor for chain in chains} | {n.output[0] for c in chains for n in c.taken}
    on_chain -= {node.output[0] for node in graph.nodes if node.op_type == "LinearClassifier"}
    tensors = [each.name for each in graph.outputs if each.type.HasField("tensor_type")]
    values = graph.run(
        [*(c.tensor for c in chains), *(t for t in tensors if t not in on_chain)], rows
    )
    ends, others = np.hstack(values[: len(chains)]), values[len(chains) :]
    if not _alike(ends, outputs, tolerance) or not all(
        any(_alike(other, answer, tolerance) for answer in answers) for other in others
    ):
        raise InputError(f"{graph.name} does not compute what a chain of its layers computes")


def _alike(theirs: np.ndarray, ours: np.ndarray, tolerance: float) -> bool:
    """Nearly everywhere: where outputs saturate, float32 ties and may choose another class."""
    if theirs.shape != ours.shape or (theirs.dtype.kind in "OU") != (ours.dtype.kind == "U"):
        return False
    if ours.dtype.kind != "f":
        return np.mean(theirs == ours) > 0.9 - tolerance
    return np.mean(np.abs(theirs - ours) <= tolerance * np.abs(ours).max()) > 0.9
