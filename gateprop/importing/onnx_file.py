"""Opens an ONNX file, and no other file but the weights that were saved beside it."""

from pathlib import Path

import onnx
from google.protobuf.message import DecodeError
from onnx import AttributeProto, external_data_helper

from gateprop.data.limits import check_limit
from gateprop.data.wording import first_line, quote
from gateprop.errors import InputError
from gateprop.importing.onnx_operators import OLDER_QONNX_DOMAINS, QONNX_DOMAIN

MAX_FILE_BYTES = 128 << 20  # The most weights that a network may have take 16 MB as doubles.
MAX_NODES = 4096

_NESTED = (
    *(AttributeProto.GRAPH, AttributeProto.GRAPHS, AttributeProto.TENSORS),
    *(AttributeProto.SPARSE_TENSOR, AttributeProto.SPARSE_TENSORS),
)


def load_onnx(path: Path) -> onnx.ModelProto:
    if not path.is_file():
        raise InputError(f"{path} is not a file" if path.exists() else f"{path} does not exist")
    check_limit(str(path), path.stat().st_size, MAX_FILE_BYTES, "bytes")
    try:
        return onnx.load_model_from_string(path.read_bytes())
    except DecodeError:
        raise InputError(f"{path} is cut short or is not an ONNX file") from None


def self_contained(model: onnx.ModelProto, name: str, folder: Path | None) -> onnx.ModelProto:
    """A copy with only the graph and its operator sets, and with all of its weights inside."""
    if not model.graph.node or not model.opset_import:
        raise InputError(f"{name} is cut short or is not an ONNX file")
    check_limit(name, len(model.graph.node), MAX_NODES, "nodes")
    copy = onnx.ModelProto(graph=model.graph, opset_import=model.opset_import)
    for each in (*copy.graph.node, *copy.opset_import):
        if each.domain in OLDER_QONNX_DOMAINS:
            each.domain = QONNX_DOMAIN
    if QONNX_DOMAIN not in {each.domain for each in copy.opset_import}:  # Some files leave it out.
        copy.opset_import.add(domain=QONNX_DOMAIN, version=1)
    attributes = [attribute for node in copy.graph.node for attribute in node.attribute]
    if copy.graph.sparse_initializer or any(each.type in _NESTED for each in attributes):
        raise InputError(f"{name} has sparse weights or a nested graph, which are not supported")
    size = 0
    for tensor in [*copy.graph.initializer, *(each.t for each in attributes)]:
        if external_data_helper.uses_external_data(tensor):
            _load_external(tensor, name, folder)
            size += len(tensor.raw_data)
            check_limit(name, size, MAX_FILE_BYTES, "bytes of weights")
    return copy


def _load_external(tensor: onnx.TensorProto, name: str, folder: Path | None) -> None:
    location = {entry.key: entry.value for entry in tensor.external_data}.get("location", "")
    where = f"{name} keeps its weights in {quote(location)}"
    if folder is None:
        raise InputError(f"{where}: give the file's path, not the loaded model")
    path = folder / location
    if path.name != location or location.startswith(".") or path.is_symlink():
        raise InputError(f"{where}, but only a plain file in the same folder is read")
    if not path.is_file():
        raise InputError(f"{where}, which is not in its folder")
    check_limit(str(path), path.stat().st_size, MAX_FILE_BYTES, "bytes")
    try:
        external_data_helper.load_external_data_for_tensor(tensor, str(folder))
    except (ValueError, onnx.checker.ValidationError) as error:
        raise InputError(f"{where}: {first_line(error)}") from None
    tensor.data_location = onnx.TensorProto.DEFAULT
    del tensor.external_data[:]
