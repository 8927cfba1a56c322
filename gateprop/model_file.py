"""The model file: safetensors for the numbers, and JSON in its metadata. See docs/model-file.md.

`Network` and `Plan` are stored field by field, and a field that a file lacks takes its default.
So a new field's default must mean what older files meant. tests/test_model_file.py pins them all.
"""

import hashlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from gateprop.data import Encoding
from gateprop.declaration import native
from gateprop.errors import InputError
from gateprop.golden.learning.plan import Plan
from gateprop.golden.network.learner import Pass
from gateprop.golden.network.shape import Network
from gateprop.golden.network.state import State, Weights

FORMAT_VERSION = 2
_KEY = "gateprop"
_CHECKSUM = "sha256"

Built = TypeVar("Built")
Tensors = dict[str, np.ndarray]


class _Version(msgspec.Struct):
    format_version: Annotated[int, msgspec.Meta(ge=1)]


class Description(_Version, kw_only=True):
    """The JSON in the file. From `network` on, its members are fields of `Model`, as they are."""

    seed: int
    step: int
    encoding: dict[str, Any]
    network: Network
    plan: Plan
    softmax: bool = False


def model_bytes(
    *,
    state: State,
    latest_weights: Weights | None,
    history: Sequence[Pass],
    encoding: Encoding,
    **described: Any,
) -> bytes:
    """The file for a model with these fields."""
    description = Description(
        FORMAT_VERSION, seed=state.seed, step=state.step, encoding=encoding.to_json(), **described
    )
    text = msgspec.json.encode(description, enc_hook=native).decode()
    tensors = {"history": np.array(history, np.float64).reshape(-1, len(Pass._fields))}
    for kind, matrices in (("weights", state.weights), ("latest", latest_weights)):
        for index, matrix in enumerate(matrices or ()):
            tensors[f"layer{index}.{kind}"] = np.ascontiguousarray(matrix, np.int32)
    return safetensors.numpy.save(tensors | {_CHECKSUM: checksum(text, tensors)}, {_KEY: text})


def checksum(text: str, tensors: Tensors) -> np.ndarray:
    """SHA-256 of the description, and then of each tensor's name, type, shape and contents."""
    digest = hashlib.sha256(text.encode())
    for name in sorted(tensors.keys() - {_CHECKSUM}):
        tensor = tensors[name]
        digest.update(msgspec.json.encode([name, tensor.dtype.name, tensor.shape]))
        digest.update(tensor.tobytes())
    return np.frombuffer(digest.digest(), np.uint8)


def read_model(path: Path, build: Callable[..., Built]) -> Built:
    """`build` takes the fields that `model_bytes` does, and refuses those that do not agree."""
    if not path.is_file():
        raise InputError(f"{path} is not a file" if path.exists() else f"{path} does not exist")
    try:
        return build(**_fields(*_intact_contents(path)))
    except safetensors.SafetensorError as error:
        raise InputError(f"{path} is cut short or is not a model file ({error})") from None
    except KeyError as error:
        raise InputError(f"cannot use the model {path}: it has no tensor {error}") from None
    except (msgspec.DecodeError, ValueError, TypeError, OverflowError, OSError) as error:
        raise InputError(f"cannot use the model {path}: {error}") from None


def _intact_contents(path: Path) -> tuple[str, Tensors]:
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
    has_checksum = version > 1 or _CHECKSUM in tensors
    if has_checksum and not np.array_equal(tensors[_CHECKSUM], checksum(text, tensors)):
        raise InputError("it is damaged: its contents do not match their checksum")
    return text, tensors


def _fields(text: str, tensors: Tensors) -> dict[str, Any]:
    description = msgspec.json.decode(text, type=Description)
    for name in _unknown_members(msgspec.json.decode(text), msgspec.to_builtins(description)):
        raise InputError(f"this gateprop does not know its member {name!r}, so upgrade gateprop")

    def matrices(kind: str) -> Weights:
        names = (f"layer{index}.{kind}" for index in itertools.count())
        return tuple(tensors[name] for name in itertools.takewhile(tensors.__contains__, names))

    fields = msgspec.structs.asdict(description)
    del fields["format_version"]
    state = State(matrices("weights"), fields.pop("seed"), fields.pop("step"))
    history = tensors["history"].reshape(-1, len(Pass._fields)).tolist()
    return fields | {
        "encoding": Encoding.from_json(description.encoding),
        "state": state,
        "history": tuple(Pass(int(wrong), int(fixed), error) for wrong, fixed, error in history),
        "latest_weights": matrices("latest") or None,
    }


def _unknown_members(stored: Any, understood: Any) -> Iterator[str]:
    """Decoding drops them, which would quietly make another model of a newer file."""
    if isinstance(stored, dict):
        yield from stored.keys() - understood.keys()
        stored, understood = list(stored.values()), [understood.get(name) for name in stored]
    if isinstance(stored, list):
        for pair in zip(stored, understood, strict=True):
            yield from _unknown_members(*pair)
