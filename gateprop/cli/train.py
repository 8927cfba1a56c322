"""Train a model, bit for bit as the hardware would.

gateprop train iris --hidden 8 -o iris.safetensors
gateprop train more.csv --resume iris.safetensors --epochs 10 -o iris.safetensors
"""

import argparse

from gateprop.cli import arguments
from gateprop.cli.console import Console, Reply, labelled
from gateprop.cli.findings import training_rows
from gateprop.options import CoreKindOptions, TrainOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_data(parser)
    parser.add_argument("-o", "--output", metavar="MODEL", required=True, help="the file to write")
    parser.add_argument("--no-float", action="store_true", help="skip the float comparison")
    arguments.add_resume(parser)
    arguments.add_recipe(parser)
    arguments.add_options(parser, CoreKindOptions, "hardware")


def execute(args: argparse.Namespace, console: Console) -> Reply:
    console.progress("reading the data", 0, None)
    from gateprop.api.train import train

    training = train(
        args.data,
        args.output,
        epochs=args.epochs,
        resume=args.resume,
        compare_float=not args.no_float,
        progress=console.progress,
        **arguments.given(TrainOptions, args),
    )
    console.notes(training.dataset.notes)
    return Reply(training.summary(), labelled([*training_rows(training), ("Wrote", args.output)]))
