"""Arguments that several commands share. One left out is absent, so the Python default holds."""

import argparse
from typing import Any

from gateprop.options import only

ABSENT = argparse.SUPPRESS


def given(kind: Any, args: argparse.Namespace) -> dict[str, Any]:
    """The options of the TypedDict `kind` that the user typed."""
    return only(kind, vars(args))


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model file")


def add_data(parser: argparse.ArgumentParser, *, fitting: bool = True) -> None:
    """DATA and its options. A model that is not being fitted already knows its columns."""
    parser.add_argument(
        "data",
        metavar="DATA",
        help="a table (CSV, TSV, xlsx, npz), a folder of MNIST's IDX files, or a built-in: "
        "and, or, nand, xor, iris, wine, cancer, digits",
    )
    add = parser.add_argument_group("data", argument_default=ABSENT).add_argument
    column: dict[str, Any] = {"metavar": "COLUMN", "action": "append"}
    add("--target", **column, help="what to learn: a name, or a number from 1 (default: the last)")
    add("--drop", **column, help="a column to leave out; may be repeated, like --target")
    add("--test", metavar="FILE", help="test on this file, and hold out no rows")
    add("--holdout", metavar="F", type=float, help="share of rows to test on (default: 0.3)")
    add(
        "--series",
        action=argparse.BooleanOptionalAction,
        help="hold out the latest rows, not a stratified sample (default: guessed)",
    )
    if fitting:
        add("--keep", **column, help="use a column although it looks like an ID or a time")
        add("--task", choices=["classify", "regress"], help="default: guessed from the target")


def add_recipe(parser: argparse.ArgumentParser, *, formats: bool = True) -> None:
    add = parser.add_argument_group("network", argument_default=ABSENT).add_argument
    add("--hidden", metavar="N,N", type=_sizes, help="hidden layers, such as 32,16; 0 for none")
    add("--perceptron", action="store_true", help="one layer of step units, learning from mistakes")
    add("--bipolar", action="store_true", help="signals of -1 and +1: sign or tanh units")
    add("--no-bias", dest="bias", action="store_false", help="hold every bias at zero")
    add("--activation", choices=["sigmoid", "tanh", "relu", "linear"], help="of the hidden layers")
    add("--init", choices=["glorot", "uniform"], help="first weights (default: glorot)")

    add = parser.add_argument_group("training", argument_default=ABSENT).add_argument
    add("--loss", choices=["cross-entropy", "squared"], help="default: cross-entropy")
    add("--rate", metavar="R", type=float, help="learning rate of the first epoch")
    add("--decay", metavar="D", type=float, help="epoch e learns at R / (1 + D * e)")
    add("--epochs", metavar="N", type=int, default=None, help="passes over the training rows")
    add(
        "--margin",
        metavar="M",
        type=float,
        help="a perceptron also learns from sums within +-M (default: 0, unless classes overlap)",
    )
    add("--seed", metavar="N", type=int, help="of first weights, order and dither (default: 0)")
    if not formats:
        return

    add = parser.add_argument_group("number formats", argument_default=ABSENT).add_argument
    bits: dict[str, Any] = {"metavar": "N", "type": int}
    add("--weight-bits", **bits, help="width of a weight (default: 16)")
    add("--weight-frac", **bits, help="how many of them are fractional (default: to suit)")
    add(
        "--activation-frac", **bits, help="fractional bits of inputs and outputs (default: 8 or 10)"
    )
    add("--delta-bits", **bits, help="width of a delta (default: 16)")
    add(
        "--rounding", choices=["dither", "nearest", "truncate"], help="of updates (default: dither)"
    )


def add_resume(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--resume", metavar="MODEL", help="go on training this model")


def add_core(
    parser: argparse.ArgumentParser,
    *,
    inference_only: bool = True,
    lanes_default: str = "8, or the widest layer if that is narrower",
) -> None:
    add = parser.add_argument_group("hardware", argument_default=ABSENT).add_argument
    add("--lanes", metavar="N", type=int, help=f"1 to 128 multipliers (default: {lanes_default})")
    if inference_only:
        add("--inference-only", action="store_true", help="leave out the learning logic")
    add(
        "--no-skip-zeros",
        dest="skip_zeros",
        action="store_false",
        help="spend clocks on zero inputs too, so that every sample takes equally long",
    )
    add("--single-port", action="store_true", help="weight banks with one port and no contents")


def add_stall(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--stall",
        metavar="P",
        type=float,
        default=0.0,
        help="stall each stream with this probability on every clock (default: 0)",
    )


def _sizes(text: str) -> tuple[int, ...]:
    try:
        return () if text == "0" else tuple(int(size) for size in text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a list of sizes like 32,16") from None
