"""Arguments that several commands share. One left out is absent, so the Python default holds."""

import argparse
from collections.abc import Collection, Sequence
from typing import Any, get_args

from gateprop.declaration import Option, declared
from gateprop.options import (
    Columns,
    CoreOptions,
    DataOptions,
    EpochOptions,
    FormatOptions,
    RecipeOptions,
)

ABSENT = argparse.SUPPRESS


def given(kind: Any, args: argparse.Namespace) -> dict[str, Any]:
    """The options of the TypedDict `kind` that the user typed."""
    return {name: value for name, value in vars(args).items() if name in kind.__optional_keys__}


def add_options(
    parser: argparse.ArgumentParser, kind: Any, section: str, without: Collection[str] = ()
) -> None:
    """A flag for each option that `kind` declares, under the heading `section`."""
    for name, (hint, option) in declared(kind).items():
        if option.help and name not in without:
            negated = "no-" if option.default is True else ""
            _section(parser, option.section or section).add_argument(
                f"--{negated}{name.replace('_', '-')}",
                dest=name,
                default=None if kind is EpochOptions else ABSENT,
                help=option.help.format(default=option.default),
                **_how_to_parse(hint, option),
            )


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model file")


def add_data(parser: argparse.ArgumentParser, *, fitting: bool = True) -> None:
    """DATA and its options. A model that is not being fitted already knows its columns."""
    parser.add_argument(
        "data",
        metavar="DATA",
        help="a table (CSV, xlsx, Parquet, npz, .mat, ARFF, LIBSVM), a WAV file, a folder of "
        "MNIST's IDX files, or a built-in: and, or, nand, xor, iris, wine, cancer, digits",
    )
    add_data_options(parser, fitting=fitting)


def add_data_options(parser: argparse.ArgumentParser, *, fitting: bool) -> None:
    unfit = [name for name, (_, option) in declared(DataOptions).items() if option.fitting]
    add_options(parser, DataOptions, "data", without=() if fitting else unfit)


def add_recipe(parser: argparse.ArgumentParser, *, formats: bool = True) -> None:
    add_options(parser, RecipeOptions, "network", without=declared(FormatOptions))
    add_options(parser, EpochOptions, "training")
    if formats:
        add_options(parser, FormatOptions, "number formats")


def add_resume(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--resume", metavar="MODEL", help="go on training this model")


def add_core(
    parser: argparse.ArgumentParser, *, inference_only: bool = True, lanes_default: str = ""
) -> None:
    add_options(parser, CoreOptions, "hardware", () if inference_only else ("inference_only",))
    if lanes_default:
        lanes = next(action for action in parser._actions if action.dest == "lanes")
        lanes.help = f"{str(lanes.help).partition(' (')[0]} (default: {lanes_default})"


def add_workers(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--jobs", metavar="N", type=int, help="processor cores to use (default: all)")
    add("--dask", metavar="ADDRESS", help="run on this Dask scheduler; `local` starts a cluster")


def add_stall(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--stall",
        metavar="P",
        type=float,
        default=0.0,
        help="stall each stream with this probability on every clock (default: 0)",
    )


def _section(parser: argparse.ArgumentParser, title: str) -> Any:
    made = (group for group in parser._action_groups if group.title == title)
    return next(made, None) or parser.add_argument_group(title)


def _how_to_parse(hint: Any, option: Option) -> dict[str, Any]:
    members = set(get_args(hint) or (hint,))
    if bool in members:
        actions = {True: "store_false", False: "store_true", None: argparse.BooleanOptionalAction}
        return {"action": actions[option.default]}
    if members >= set(get_args(Columns)):
        return {"action": "append", "metavar": option.metavar}
    if option.choices:
        return {"choices": option.choices, "type": str.lower}
    for member, parse in ((Sequence[int], _sizes), (float, float), (int, int)):
        if member in members:
            return {"type": parse, "metavar": option.metavar or "N"}
    return {"metavar": option.metavar}


def _sizes(text: str) -> tuple[int, ...]:
    try:
        return tuple(int(size) for size in text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a list of sizes like 32,16") from None
