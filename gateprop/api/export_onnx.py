"""`export_onnx`: a model as a network that other tools can run."""

from pathlib import Path

import onnx

from gateprop.declaration import checks_arguments
from gateprop.files import ONNX, PathLike, check_outputs, write_files
from gateprop.importing.onnx_writer import onnx_document
from gateprop.model import Model, as_model


@checks_arguments
def export_onnx(model: Model | PathLike, output: PathLike | None = None) -> onnx.ModelProto:
    """The model as ONNX, from the user's units to their labels or units; saved if `output`."""
    check_outputs((output, ONNX), inputs=[model])
    document = onnx_document(as_model(model))
    if output is not None:
        write_files({Path(output): document.SerializeToString()})
    return document
