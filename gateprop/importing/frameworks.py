"""PyTorch modules and Keras models, turned into ONNX by their framework's own exporter.

Neither framework is a dependency: whoever has such a model has its framework.
"""

import importlib.util
import io
import os
import re
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from gateprop.data.wording import first_line
from gateprop.errors import InputError

_SAFE_KERAS = (3, 15)  # Earlier releases had ways round safe mode.
_KERAS_LINE = 'model.export("net.onnx", format="onnx")'


def from_pytorch(module: Any, name: str, data: Any) -> onnx.ModelProto:
    """The module is left as it was, in training mode too."""
    import torch

    modes, file = {part: part.training for part in module.modules()}, io.BytesIO()
    try:
        with _blaming(f"PyTorch cannot export {name}"), torch.no_grad():
            rows = _example_rows(module.eval(), name, data)
            # The newer exporter needs another package, and takes thirty times as long.
            options = {"input_names": ["rows"], "dynamic_axes": {"rows": {0: "count"}}}
            torch.onnx.export(module, (rows,), file, dynamo=False, **options)
    finally:
        for part, training in modes.items():
            part.training = training
    return onnx.load_model_from_string(file.getvalue())


def _example_rows(module: Any, name: str, data: Any) -> Any:
    """A module does not state its input's shape: it is the first that the module accepts."""
    inputs = data[0] if isinstance(data, tuple) and data else data
    shapes = [tuple(inputs.shape[1:])] if hasattr(inputs, "shape") else []
    for part in module.modules():
        if hasattr(part, "in_features"):
            shapes.append((part.in_features,))
        elif hasattr(part, "in_channels"):
            shapes.append((part.in_channels, *part.kernel_size))
    like = next(module.parameters(), None)
    for shape in shapes if like is not None else ():
        with suppress(RuntimeError, ValueError, IndexError):
            module(rows := like.new_zeros((2, *shape)))  # type: ignore[union-attr]
            return rows
    raise InputError(f"{name} takes no input of a shape that its layers or the data suggest")


def from_keras(model: Any, name: str) -> onnx.ModelProto:
    with _blaming(f"Keras cannot export {name}"), tempfile.TemporaryDirectory() as folder:
        # Keras exports only a model that it has called, which one from a file is not.
        if isinstance(shape := getattr(model, "input_shape", None), tuple):
            model(np.zeros([size or 1 for size in shape], np.float32), training=False)
        model.export(path := str(Path(folder, "net.onnx")), format="onnx", verbose=False)
        return onnx.load(path)


def load_keras(path: Path) -> Any:
    """In safe mode, which refuses a file that holds code."""
    if not importlib.util.find_spec("keras"):
        raise InputError(
            f"{path} is a Keras file, and Keras is not installed. Convert it with: {_KERAS_LINE}"
        )
    if "keras" not in sys.modules and not importlib.util.find_spec("tensorflow"):
        # Keras would look for TensorFlow unless it is told otherwise.
        for backend in filter(importlib.util.find_spec, ("torch", "jax")):
            os.environ.setdefault("KERAS_BACKEND", backend)
    with _blaming(f"Keras cannot load {path}"):
        import keras

        if tuple(map(int, re.findall(r"\d+", keras.__version__)[:3])) < _SAFE_KERAS:
            raise InputError(
                f"Keras {keras.__version__} could run code from {path}: upgrade to "
                f"{'.'.join(map(str, _SAFE_KERAS))} or later, or convert it with: {_KERAS_LINE}"
            )
        return keras.saving.load_model(path.resolve(), compile=False, safe_mode=True)


@contextmanager
def _blaming(what: str) -> Iterator[None]:
    """A framework may raise anything, and warns of its own affairs."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{what}: {first_line(error)}") from None
