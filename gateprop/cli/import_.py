"""Take over a trained network from an ONNX or Keras file.

Number formats are chosen for each layer, and the model is compared with the original. It can then
be exported, verified and trained further like any other.

  gateprop import net.onnx --data train.csv -o net.safetensors
  gateprop import mnist.onnx --input-range 0:255 -o mnist.safetensors
"""

import argparse

from gateprop.cli import arguments
from gateprop.cli.console import Console, Reply, labelled
from gateprop.cli.findings import format_rows
from gateprop.options import ReadingOptions

_OPTIONS = (
    *("data", "target", "drop", "header", "decimal", "input_range", "task", "labels"),
    *("weight_bits", "activation_frac", "rate", "seed"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("network", metavar="FILE", help="dense layers, as .onnx, .keras or .h5")
    parser.add_argument("-o", "--output", metavar="MODEL", required=True, help="the file to write")

    add = parser.add_argument_group("inputs", argument_default=arguments.ABSENT).add_argument
    add("--data", metavar="DATA", help="typical rows, with or without targets")
    add("--target", metavar="COLUMN", action="append", help="the target, if it is not the last")
    arguments.add_options(parser, ReadingOptions, "inputs")
    add("--input-range", metavar="LOW:HIGH", type=_span, help="of every input, in place of --data")

    add = parser.add_argument_group("model", argument_default=arguments.ABSENT).add_argument
    add(
        "--task",
        choices=["classify", "multilabel", "regress"],
        help="default: from the graph or the data",
    )
    add("--labels", metavar="A,B", type=_labels, help="the classes, in the order of the outputs")
    add("--weight-bits", metavar="N", type=int, help="of a weight (default: 16, or more if needed)")
    add(
        "--activation-frac", metavar="N", type=int, help="of sigmoid and tanh (default: 10 or more)"
    )
    add("--rate", metavar="R", type=float, help="for further learning (default: from the rows)")
    add("--seed", metavar="N", type=int, help="of order and dither in further learning")


def execute(args: argparse.Namespace, console: Console) -> Reply:
    console.progress("importing", 0, None)
    from gateprop.api.import_network import import_network

    options = {name: value for name, value in vars(args).items() if name in _OPTIONS}
    result = import_network(args.network, args.output, **options)
    console.notes(result.notes)
    model, agreement = result.model, result.agreement
    rows = format_rows(model)
    rows.append(("Agreement", str(agreement)))
    if agreement.accuracy is not None:
        both = f"fixed point {agreement.accuracy:.2%}, original {agreement.original_accuracy:.2%}"
        rows.append(("Accuracy", both))
    rows += [("Learning", f"goes on at a rate of {model.rate:.3g}"), ("Wrote", args.output)]
    return Reply(result.summary(), labelled(rows))


def _span(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(":"))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a range like 0:255") from None
    return low, high


def _labels(text: str) -> list[str] | list[int]:
    words = [word.strip() for word in text.split(",")]
    whole = all(word.removeprefix("-").isdecimal() and str(int(word)) == word for word in words)
    return list(map(int, words)) if whole else words
