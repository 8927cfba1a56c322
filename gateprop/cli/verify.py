"""Let a model go on learning in simulated hardware, and compare every clock.

The model file is not changed. Exit status 1 means that hardware and golden model differ.

  gateprop verify out/model.safetensors digits --lanes 3 --stall 0.3
  gateprop verify out/model.safetensors digits --sim icarus --samples 5 --vcd wave.vcd
"""

import argparse

from gateprop.cli import arguments
from gateprop.cli.console import Console, Reply, labelled
from gateprop.cli.findings import verification_rows


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_model(parser)
    arguments.add_data(parser, fitting=False)
    add = parser.add_argument
    add(
        "--sim",
        choices=["cxxrtl", "amaranth", "icarus", "verilator"],
        help="the simulator (default: cxxrtl, or icarus with --verilog)",
    )
    add("--samples", metavar="N", type=int, help="how many to learn from (default: seconds' worth)")
    arguments.add_stall(parser)
    arguments.add_workers(parser)
    add("--vcd", metavar="FILE", help="write the cycles around a mismatch, or the first samples'")
    add("--window", metavar="FROM:TO", type=_window, help="the cycles for --vcd instead")
    add("--verilog", metavar="FILE", help="check this file at its ports, in place of the core")
    arguments.add_core(parser)


def execute(args: argparse.Namespace, console: Console) -> Reply:
    console.progress("reading the data", 0, None)
    from gateprop.api.verify import VerifyOptions, verify

    result = verify(
        args.model,
        args.data,
        sim=args.sim,
        samples=args.samples,
        stall=args.stall,
        jobs=args.jobs,
        dask=args.dask,
        vcd=args.vcd,
        window=args.window,
        verilog=args.verilog,
        progress=console.progress,
        **arguments.given(VerifyOptions, args),
    )
    console.notes(result.notes)
    rows = verification_rows(result)
    if args.vcd and (waveform := result.lockstep.waveform):
        rows.append(
            ("Wrote", f"cycles {waveform.clocks[0]} to {waveform.clocks[-1]} in {args.vcd}")
        )
    return Reply(result.summary(), labelled(rows), status=int(not result.passed))


def _window(text: str) -> range:
    first, _, last = text.partition(":")
    if not (first.isdecimal() and last.isdecimal() and int(first) <= int(last) < 2**62):
        raise argparse.ArgumentTypeError(f"{text!r} is not a span of cycles like 1000:1200")
    return range(int(first), int(last) + 1)
