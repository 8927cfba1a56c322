"""Write a model's core as Verilog, with a testbench, a datasheet and a C header.

The folder works without Python, wherever it is moved: `make` there checks the core in Icarus.

  gateprop export out/model.safetensors --lanes 16 -o core
  gateprop export out/model.safetensors --bus axi --module digits -o core
"""

import argparse

from gateprop.cli import arguments
from gateprop.cli.console import Console, Reply, labelled
from gateprop.options import CoreOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_model(parser)
    parser.add_argument("-o", "--output", metavar="DIR", required=True, help="the folder to fill")
    add = parser.add_argument_group("bundle", argument_default=arguments.ABSENT).add_argument
    add("--module", metavar="NAME", help="of the core and its files (default: gateprop_core)")
    add(
        "--bus",
        choices=["stream", "axi", "wishbone"],
        help="axi and wishbone add a top, NAME_axi or NAME_wishbone (default: stream)",
    )
    add("--clock-mhz", metavar="F", type=float, help="for the clock constraint (default: 50)")
    add("--hex-files", action="store_true", help="weights in files, which Yosys reads faster")
    arguments.add_core(parser)


def execute(args: argparse.Namespace, console: Console) -> Reply:
    console.progress("writing Verilog", 0, None)
    from gateprop.api.export import export

    own = ("module", "bus", "clock_mhz", "hex_files")
    typed = {name: getattr(args, name) for name in own if name in args}
    result = export(args.model, args.output, **typed, **arguments.given(CoreOptions, args))
    console.notes(result.notes)
    rows = [
        ("Top", f"{result.top}, in {result.top}.v"),
        *(("Wrote", str(path)) for path in result.files),
        ("Next", f"run make in {args.output} to check it in Icarus Verilog"),
    ]
    return Reply(result.summary(), labelled(rows))
