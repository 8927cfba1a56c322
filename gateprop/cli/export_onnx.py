"""Write a model as an ONNX file.

The file has the model's weights, scaling, rounding and labels, so it answers as `predict` does.

  gateprop export-onnx out/model.safetensors -o model.onnx
"""

import argparse

from gateprop.cli import arguments
from gateprop.cli.console import Console, Reply, labelled


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_model(parser)
    parser.add_argument("-o", "--output", metavar="FILE", required=True, help="the file to write")


def execute(args: argparse.Namespace, console: Console) -> Reply:
    from gateprop.api.export_onnx import export_onnx

    export_onnx(args.model, args.output)
    return Reply({"files": [args.output]}, labelled([("Wrote", args.output)]))
