"""Tells what kind of network a user has given, and hands it to the reader for that kind."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gateprop.errors import InputError
from gateprop.importing.original import Original
from gateprop.importing.python_readers import read_arrays, read_sklearn

_PYTORCH = (
    "a PyTorch file, which can run code when it is loaded. Convert the module with: "
    'torch.onnx.export(module.eval(), (example_rows,), "net.onnx")'
)
_KERAS = 'a Keras file. Convert the model with: model.export("net.onnx", format="onnx")'
_TFLITE = (
    "a TensorFlow Lite file. Convert it with: "
    "python -m tf2onnx.convert --tflite FILE --output net.onnx"
)
_SAVED_MODEL = (
    "part or all of a TensorFlow SavedModel. Convert it with: "
    "python -m tf2onnx.convert --saved-model FOLDER --output net.onnx"
)
_PICKLE = (
    "a pickle, which can run code when it is loaded. If you trust it, convert it with: "
    'gateprop.import_network(joblib.load(FILE), "model.safetensors", data=rows)'
)
_WEIGHTS_ALONE = (
    "a file of arrays, with no graph. Convert them with: gateprop.import_network([(weights, "
    'biases), ...], "model.safetensors", activations=[...], data=rows)'
)
_OTHER_FORMATS = {
    **dict.fromkeys((".pt", ".pth", ".pt2", ".ckpt"), _PYTORCH),
    **dict.fromkeys((".keras", ".h5", ".hdf5"), _KERAS),
    **dict.fromkeys((".pkl", ".pickle", ".joblib"), _PICKLE),
    **dict.fromkeys((".npz", ".safetensors"), _WEIGHTS_ALONE),
    ".tflite": _TFLITE,
}


def read_network(source: Any, activations: Sequence[str] | None) -> Original:
    if isinstance(source, list | tuple):
        return read_arrays(source, activations)
    if activations is not None:
        raise InputError("activations go with a list of layers; other sources have their own")
    if isinstance(source, str | os.PathLike):
        source = Path(source)
        _refuse_other_formats(source)
    elif not hasattr(source, "opset_import"):
        return read_sklearn(source)
    from gateprop.importing.onnx_reader import read_onnx  # onnx is slow to import.

    return read_onnx(source)


def _refuse_other_formats(path: Path) -> None:
    if path.exists() and (path.name == "saved_model.pb" or (path / "saved_model.pb").exists()):
        raise InputError(f"{path} is {_SAVED_MODEL}")
    if path.exists() and (kind := _OTHER_FORMATS.get(path.suffix.lower())):
        raise InputError(f"{path} is {kind}")
