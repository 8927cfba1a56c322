"""Perceptrons and backpropagation networks that learn inside an FPGA.

>>> result = gateprop.run("iris", "out", hidden=8)
>>> result.model.predict([[5.1, 3.5, 1.4, 0.2]])

Each name is imported when it is first used, so that the command line starts quickly.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gateprop.api.adapt import adapt as adapt
    from gateprop.api.component import Component as Component
    from gateprop.api.export import export as export
    from gateprop.api.export_onnx import export_onnx as export_onnx
    from gateprop.api.import_network import import_network as import_network
    from gateprop.api.predict import predict as predict
    from gateprop.api.read_back import read_back as read_back
    from gateprop.api.run import run as run
    from gateprop.api.sweep import sweep as sweep
    from gateprop.api.synth import synth as synth
    from gateprop.api.train import train as train
    from gateprop.api.verify import verify as verify
    from gateprop.errors import DataWarning as DataWarning
    from gateprop.errors import GatepropError as GatepropError
    from gateprop.errors import InputError as InputError
    from gateprop.errors import ToolError as ToolError
    from gateprop.estimators import MLPClassifier as MLPClassifier
    from gateprop.estimators import MLPRegressor as MLPRegressor
    from gateprop.estimators import Perceptron as Perceptron
    from gateprop.model import Model as Model
    from gateprop.training import Training as Training
    from gateprop.verification import Verification as Verification

_HOMES = {
    "Component": "api.component",
    "DataWarning": "errors",
    "GatepropError": "errors",
    "InputError": "errors",
    "MLPClassifier": "estimators",
    "MLPRegressor": "estimators",
    "Model": "model",
    "Perceptron": "estimators",
    "ToolError": "errors",
    "Training": "training",
    "Verification": "verification",
    "adapt": "api.adapt",
    "export": "api.export",
    "export_onnx": "api.export_onnx",
    "import_network": "api.import_network",
    "predict": "api.predict",
    "read_back": "api.read_back",
    "run": "api.run",
    "sweep": "api.sweep",
    "synth": "api.synth",
    "train": "api.train",
    "verify": "api.verify",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gateprop' has no attribute {name!r}")
    return getattr(importlib.import_module(f"gateprop.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
