"""Print one prediction a line, as the hardware would give it.

DATA may have the target column or not. Several targets are separated by tabs.

  gateprop predict out/model.safetensors new.csv
"""

import argparse

from gateprop.cli import arguments
from gateprop.cli.console import Console, Reply
from gateprop.options import ReadingOptions
from gateprop.printing import answer_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_model(parser)
    parser.add_argument("data", metavar="DATA", help="a table, an IDX folder or a built-in")
    arguments.add_options(parser, ReadingOptions, "data")


def execute(args: argparse.Namespace, console: Console) -> Reply:
    from gateprop.data import load_inputs
    from gateprop.model import Model

    model = Model.load(args.model)
    inputs, notes = load_inputs(args.data, model.encoding, **arguments.given(ReadingOptions, args))
    console.notes(notes)
    answers = model.answers(inputs).tolist()
    lines = [] if args.json else answer_lines(answers, model.encoding.answer_digits)
    return Reply({"predictions": answers}, lines)
