"""The model file: safetensors for the numbers, and JSON in its metadata. See docs/model-file.md.

The stored types are spelled out here, apart from the classes in use, so that those can change
while saved files keep opening.
"""

from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from gateprop.data import Encoding
from gateprop.errors import InputError
from gateprop.golden.learning.epochs import Plan
from gateprop.golden.network.learner import Pass
from gateprop.golden.network.shape import Activation, Layer, Loss, Network, Rounding
from gateprop.golden.network.state import State, Weights
from gateprop.golden.numbers.formats import Format
from gateprop.model import Model

FORMAT_VERSION = 1
_KEY = "gateprop"


class _Version(msgspec.Struct):
    format_version: Annotated[int, msgspec.Meta(ge=1)]


class _Format(msgspec.Struct, forbid_unknown_fields=True):
    width: int
    frac: int


class _Layer(msgspec.Struct, forbid_unknown_fields=True):
    neurons: int
    activation: Activation
    weight: _Format
    output: _Format
    delta: _Format


class _Network(msgspec.Struct, forbid_unknown_fields=True):
    inputs: int
    input: _Format
    layers: list[_Layer]
    rate: _Format
    loss: Loss
    rounding: Rounding
    bias: bool
    margin: int


class _Plan(msgspec.Struct, forbid_unknown_fields=True):
    rate: float
    decay: float
    epochs: int
    goal: float


class _Description(_Version, forbid_unknown_fields=True):
    network: _Network
    plan: _Plan
    seed: int
    step: int
    encoding: dict[str, Any]
    softmax: bool = False


def model_bytes(model: Model) -> bytes:
    description = _Description(
        FORMAT_VERSION,
        msgspec.convert(model.network, _Network, from_attributes=True),
        msgspec.convert(model.plan, _Plan, from_attributes=True),
        int(model.state.seed),
        int(model.state.step),
        model.encoding.to_json(),
        model.softmax,
    )
    tensors = {"history": np.array(model.history, np.float64).reshape(-1, len(Pass._fields))}
    for kind, matrices in (("weights", model.state.weights), ("latest", model.latest_weights)):
        for index, matrix in enumerate(matrices or ()):
            tensors[f"layer{index}.{kind}"] = np.ascontiguousarray(matrix, np.int32)
    return safetensors.numpy.save(tensors, {_KEY: msgspec.json.encode(description).decode()})


def read_model(path: Path) -> Model:
    if not path.is_file():
        raise InputError(f"{path} is not a file" if path.exists() else f"{path} does not exist")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            text = (file.metadata() or {}).get(_KEY)
            if text is None:
                raise InputError("it is a safetensors file from another program")
            version = msgspec.json.decode(text, type=_Version).format_version
            if version > FORMAT_VERSION:
                raise InputError(
                    f"its format is version {version} and this gateprop reads up to "
                    f"{FORMAT_VERSION}, so upgrade gateprop"
                )
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        return _model(msgspec.json.decode(text, type=_Description), tensors)
    except safetensors.SafetensorError as error:
        raise InputError(f"{path} is cut short or is not a model file ({error})") from None
    except KeyError as error:
        raise InputError(f"cannot use the model {path}: it has no tensor {error}") from None
    except (msgspec.DecodeError, ValueError, TypeError, OverflowError, OSError) as error:
        raise InputError(f"cannot use the model {path}: {error}") from None


def _model(description: _Description, tensors: dict[str, np.ndarray]) -> Model:
    def fmt(stored: _Format) -> Format:
        return Format(stored.width, stored.frac)

    def matrices(kind: str) -> Weights:
        return tuple(tensors[f"layer{index}.{kind}"] for index in range(len(layers)))

    stored = description.network
    layers = tuple(
        Layer(
            neurons=layer.neurons,
            activation=layer.activation,
            weight=fmt(layer.weight),
            output=fmt(layer.output),
            delta=fmt(layer.delta),
        )
        for layer in stored.layers
    )
    formats: dict[str, Any] = {
        "input": fmt(stored.input),
        "rate": fmt(stored.rate),
        "layers": layers,
    }
    history = tensors["history"].reshape(-1, len(Pass._fields)).tolist()
    return Model(
        network=Network(**msgspec.structs.asdict(stored) | formats),
        encoding=Encoding.from_json(description.encoding),
        state=State(matrices("weights"), description.seed, description.step),
        plan=Plan(**msgspec.structs.asdict(description.plan)),
        history=tuple(Pass(int(wrong), int(fixed), error) for wrong, fixed, error in history),
        latest_weights=matrices("latest") if "layer0.latest" in tensors else None,
        softmax=description.softmax,
    )
