"""The options that several functions share, each declared once.

From a line here come the keyword argument and its check, the command line's flag and its help,
the field of `Recipe`, and the estimators' parameter.
"""

from collections.abc import Sequence
from typing import Annotated, Any, TypedDict

from gateprop.declaration import Option, checked, declared
from gateprop.declaration import native as native
from gateprop.declaration import only as only
from gateprop.declaration import refuse_unknown as refuse_unknown

Columns = str | int | Sequence[str | int]

MAX_EPOCHS = 1_000_000
_MLPS = ("MLPClassifier", "MLPRegressor")
_CLASSIFIERS = ("MLPClassifier", "Perceptron")
_ALL = ("MLPClassifier", "MLPRegressor", "Perceptron")


# fmt: off
class ReadingOptions(TypedDict, total=False):
    """Arguments of `gateprop.data.load_inputs`: how to read a table for a model that exists."""

    drop: Annotated[Columns, Option(
        "a column to leave out; may be repeated", default=(), metavar="COLUMN")]
    header: Annotated[bool | None, Option(
        "the first row names the columns (default: worked out, and refused if in doubt)")]
    decimal: Annotated[str | None, Option(
        "the decimal mark, . or , (default: worked out, and refused if in doubt)", metavar="MARK")]


class DataOptions(ReadingOptions, total=False):
    """Arguments of `gateprop.data.load_dataset`."""

    target: Annotated[Columns | None, Option(
        "what to learn: a name, or a number from 1 (default: the last)", metavar="COLUMN")]
    categorical: Annotated[Columns, Option(
        "a column whose numbers are codes for categories; may be repeated, like --target",
        default=(), metavar="COLUMN", fitting=True, estimators=_ALL)]
    keep: Annotated[Columns, Option(
        "use a column as it is, although it looks like an ID or a time, or has wild cells",
        default=(), metavar="COLUMN", fitting=True, estimators=_ALL)]
    test: Annotated[Any, Option("test on this file, and hold out no rows", metavar="FILE")]
    holdout: Annotated[float, Option(
        "share of rows to test on (default: {default})", default=0.3, metavar="F")]
    series: Annotated[bool | None, Option(
        "hold out the latest rows, not a stratified sample (default: guessed)")]
    task: Annotated[str | None, Option(
        "classify, regress or reconstruct (default: guessed from the target)", fitting=True)]
    taps: Annotated[int | None, Option(
        "every input is a signal, and the network sees its last N values",
        section="signals", fitting=True, estimators=_ALL)]
    lag: Annotated[int | None, Option(
        "the window that ends at row n has the target of row n - K",
        metavar="K", section="signals", fitting=True, estimators=_ALL)]
    raw_inputs: Annotated[bool, Option(
        "the ports take the table's own whole numbers, and scale them on chip",
        default=False, section="signals", fitting=True, estimators=_ALL)]
    classes: Annotated[Sequence[Any] | None, Option(None)]


class FormatOptions(TypedDict, total=False):
    """The number formats of a new network."""

    weight_bits: Annotated[int, Option(
        "width of a weight (default: {default})", default=16, between=(2, 32), estimators=_ALL)]
    weight_frac: Annotated[int | None, Option(
        "how many of them are fractional (default: to suit)", estimators=_ALL)]
    activation_frac: Annotated[int | None, Option(
        "fractional bits of inputs and outputs (default: 8 or 10)",
        between=(1, 16), estimators=_ALL)]
    delta_bits: Annotated[int, Option(
        "width of a delta (default: {default})", default=16, between=(2, 32), estimators=_ALL)]
    rounding: Annotated[str, Option(
        "of updates (default: {default})",
        default="dither", choices=("dither", "nearest", "truncate"), estimators=_ALL)]


class RecipeOptions(FormatOptions, total=False):
    """The fields of `Recipe`: what to build, and how it learns."""

    hidden: Annotated[Sequence[int] | int | None, Option(
        "hidden layers, such as 32,16; 0 for none", metavar="N,N", estimators=_MLPS)]
    perceptron: Annotated[bool, Option(
        "one layer of step units, learning from mistakes", default=False)]
    bipolar: Annotated[bool, Option(
        "signals of -1 and +1: sign or tanh units", default=False, estimators=_CLASSIFIERS)]
    bias: Annotated[bool, Option("hold every bias at zero", default=True, estimators=_ALL)]
    activation: Annotated[str | None, Option(
        "of the hidden layers, such as sigmoid, tanh or relu", metavar="NAME", estimators=_MLPS)]
    init: Annotated[str, Option(
        "first weights (default: {default})",
        default="glorot", choices=("glorot", "uniform", "spread"), estimators=_ALL)]

    loss: Annotated[str | None, Option(
        "default: cross-entropy",
        choices=("cross-entropy", "squared"), section="training", estimators=("MLPClassifier",))]
    rate: Annotated[float | None, Option(
        "learning rate of the first epoch",
        metavar="R", section="training", resumable=True, estimators=_ALL)]
    decay: Annotated[float | None, Option(
        "epoch e learns at R / (1 + D * e)",
        metavar="D", section="training", resumable=True, estimators=_ALL)]
    margin: Annotated[float | None, Option(
        "a perceptron also learns from sums within +-M (default: 0, unless classes overlap)",
        metavar="M", section="training", estimators=("Perceptron",))]
    dead_zone: Annotated[float | None, Option(
        "skip a row whose errors are all within E (default: for classes, 1/16 or 1/64)",
        metavar="E", between=(0, 1), section="training", estimators=_MLPS)]
    seed: Annotated[int, Option(
        "of first weights, order and dither (default: {default})",
        default=0, between=(0, 2**32 - 1), section="training", estimators=_ALL)]
    freeze: Annotated[int | None, Option(
        "the first N layers do not learn", section="training", resumable=True, estimators=_MLPS)]

    linear_path: Annotated[bool | None, Option(
        "weights from the inputs straight to the outputs (default: with taps, where they help)",
        section="signals", estimators=("MLPRegressor",))]
    linear_rate: Annotated[float | None, Option(
        "that path's own rate, rounded to a power of two times --rate",
        metavar="R", section="signals", estimators=("MLPRegressor",))]
    fault_score: Annotated[float | None, Option(
        "reconstruct: learn nothing from a higher score; 0 for no limit "
        "(default: twice the 99th percentile of the training rows)",
        metavar="S", section="signals", resumable=True)]


class EpochOptions(TypedDict, total=False):
    """Functions take `epochs` as an argument of its own."""

    epochs: Annotated[int | None, Option(
        "passes over the training rows", between=(0, MAX_EPOCHS), estimators=_ALL)]


class AdaptOptions(ReadingOptions, total=False):
    """How a model follows a recording."""

    rate: Annotated[float | None, Option(
        "learning rate (default: one fit for tracking these inputs)",
        metavar="R", between=(0, 1024))]
    decide_after: Annotated[int | None, Option(
        "from row N on, counted from 0, the model's own decisions are the targets",
        between=(0, 2**62))]
    freeze: Annotated[int | None, Option("the first N layers do not learn")]
    fault_score: Annotated[float | None, Option(
        "reconstruct: learn nothing from a higher score; 0 for no limit (default: the model's)",
        metavar="S")]


class CoreKindOptions(TypedDict, total=False):
    """The arguments of `Model.core` that change what is learned, and so belong to training too."""

    core: Annotated[str | None, Option(
        "lanes is small, and pipelined takes a sample on every clock (default: lanes)",
        choices=("lanes", "pipelined"))]
    interval: Annotated[int | None, Option(
        "clocks between the pipelined core's samples; more need less logic (default: 1)")]
    update_delay: Annotated[int | None, Option(
        "samples by which its updates land late (default: the least that keeps the interval)",
        metavar="D")]
    deltas: Annotated[str | None, Option(
        "powers of two need no multiplier (default: those, if updates land late)",
        choices=("exact", "power-of-two"))]
    constant_weights: Annotated[bool, Option(
        "turn layers that do not learn into the pipelined core's shifts and adds", default=False)]
    multiplied_layers: Annotated[Sequence[int] | int | None, Option(
        "with that: layers, from 0, that share multipliers instead", metavar="N,N")]


class CoreOptions(CoreKindOptions, total=False):
    """Arguments of `Model.core`."""

    lanes: Annotated[int | None, Option(
        "1 to 128 multipliers (default: 8, or the widest layer if that is narrower)")]
    inference_only: Annotated[bool, Option("leave out the learning logic", default=False)]
    skip_zeros: Annotated[bool, Option(
        "skip no zeros and no learning, so that every sample takes equally long", default=True)]
    single_port: Annotated[bool, Option(
        "weight banks with one port and no contents", default=False)]
    live: Annotated[bool | None, Option(
        "ports for late and decided targets, errors, symbols and scores (default: for signals)")]
    values_per_beat: Annotated[int, Option(
        "values side by side on the lane core's sample port: 1, 2, 4, 8 or 16", default=1)]
# fmt: on


class TrainOptions(DataOptions, RecipeOptions, CoreKindOptions, total=False):
    pass


def checked_epochs(epochs: Any) -> int | None:
    return checked("epochs", epochs, *declared(EpochOptions)["epochs"])
