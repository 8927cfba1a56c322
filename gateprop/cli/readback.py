"""Put weights that were read back from hardware into a model file.

DUMP has the weights, the seed and the step, as the C header's read_state function or an exported
testbench (make DUMP=FILE) gives them: 32-bit words in hex, decimal or little-endian binary.

  gateprop readback out/model.safetensors weights.hex -o learned.safetensors
"""

import argparse

from gateprop.cli import arguments
from gateprop.cli.console import Console, Reply, labelled


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_model(parser)
    parser.add_argument("dump", metavar="DUMP", help="the words that were read from its core")
    parser.add_argument("-o", "--output", metavar="MODEL", required=True, help="the file to write")


def execute(args: argparse.Namespace, console: Console) -> Reply:
    from gateprop.api.read_back import read_back
    from gateprop.model import Model

    before = Model.load(args.model)
    state = read_back(before, args.dump, args.output).state
    pairs = zip(before.state.weights, state.weights, strict=True)
    changed = sum(int((old != new).sum()) for old, new in pairs)
    summary = {"changed": changed, "step": state.step, "weights_sha256": state.weights_sha256}
    rows = [
        ("Weights", f"{changed:,} of {before.network.weight_count:,} differ from the model's"),
        ("Step", f"{state.step:,}, from {before.state.step:,}"),
        ("Wrote", args.output),
    ]
    return Reply({"readback": summary}, labelled(rows))
