"""The keyword options that several functions share. The command line has the same, with dashes."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict

if TYPE_CHECKING:
    from gateprop.data import Source

Columns = str | int | Sequence[str | int]


class DataOptions(TypedDict, total=False):
    """Arguments of `gateprop.data.load_dataset`."""

    target: Columns | None
    drop: Columns
    keep: Columns
    test: "Source | None"
    holdout: float
    series: bool | None
    task: str | None
    classes: Sequence | None


class RecipeOptions(TypedDict, total=False):
    """Fields of `gateprop.defaults.choices.Recipe`."""

    hidden: Sequence[int] | int | None
    perceptron: bool
    bipolar: bool
    bias: bool
    margin: float | None
    activation: str | None
    loss: str | None
    init: str
    rate: float | None
    decay: float | None
    seed: int
    weight_bits: int
    weight_frac: int | None
    activation_frac: int | None
    delta_bits: int
    rounding: str


class TrainOptions(DataOptions, RecipeOptions, total=False):
    pass


class CoreOptions(TypedDict, total=False):
    """Arguments of `Model.core`."""

    lanes: int | None
    inference_only: bool
    skip_zeros: bool
    single_port: bool


def only(kind: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `options` that the TypedDict `kind` has."""
    return {
        name: native(value) for name, value in options.items() if name in kind.__optional_keys__
    }


def native(value: Any) -> Any:
    """A NumPy scalar, as a grid search hands out, becomes Python's, which cannot overflow."""
    return value.item() if getattr(value, "shape", None) == () else value


def refuse_unknown(kind: Any, options: Mapping[str, Any]) -> None:
    if unknown := options.keys() - kind.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
