"""Tells what kind of network a user has given, and hands it to the reader for that kind."""

import os
import sys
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
_KERAS_SUFFIXES = (".keras", ".h5", ".hdf5")
_OTHER_FORMATS = {
    **dict.fromkeys((".pt", ".pth", ".pt2", ".ckpt"), _PYTORCH),
    **dict.fromkeys((".pkl", ".pickle", ".joblib"), _PICKLE),
    **dict.fromkeys((".npz", ".safetensors"), _WEIGHTS_ALONE),
    ".tflite": _TFLITE,
}


def read_network(source: Any, activations: Sequence | None, data: Any) -> Original:
    if isinstance(source, list | tuple):
        return read_arrays(source, activations)
    if activations is not None:
        raise InputError("activations go with a list of layers; other sources have their own")
    if hasattr(source, "get_params"):
        return read_sklearn(source)
    # These two import onnx, which is slow.
    from gateprop.importing import frameworks
    from gateprop.importing.onnx_reader import read_onnx

    name = f"the {type(source).__name__}"
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        _refuse_other_formats(path)
        if path.suffix.lower() not in _KERAS_SUFFIXES or not path.is_file():
            return read_onnx(path)
        return read_onnx(frameworks.from_keras(frameworks.load_keras(path), str(path)), str(path))
    if _is_a(source, "keras", "Model"):  # First, as on the torch backend it is a module too.
        return read_onnx(frameworks.from_keras(source, name), name)
    if _is_a(source, "torch.nn", "Module"):
        return read_onnx(frameworks.from_pytorch(source, name, data), name)
    if _is_a(source, "onnx", "ModelProto"):
        return read_onnx(source)
    raise InputError(
        f"cannot import {name}: give an ONNX file, a PyTorch module, a Keras model, "
        "a scikit-learn MLP or a list of layers"
    )


def _is_a(source: Any, package: str, kind: str) -> bool:
    """Nothing can be of a class whose package was never imported."""
    return isinstance(source, getattr(sys.modules.get(package), kind, ()))


def _refuse_other_formats(path: Path) -> None:
    if path.exists() and (path.name == "saved_model.pb" or (path / "saved_model.pb").exists()):
        raise InputError(f"{path} is {_SAVED_MODEL}")
    if path.exists() and (kind := _OTHER_FORMATS.get(path.suffix.lower())):
        raise InputError(f"{path} is {kind}")
