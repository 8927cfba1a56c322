"""Place and route a model's core, and report its size and speed.

Exit status 1 means that the design does not fit.

  gateprop synth out/model.safetensors --device up5k
  gateprop synth out/model.safetensors --device ecp5-25k --lanes 16 --data digits --seeds 3
"""

import argparse
from typing import TYPE_CHECKING

from gateprop.cli import arguments
from gateprop.cli.console import Console, Reply, labelled
from gateprop.fpga.devices import DEVICES
from gateprop.fpga.resources import RESOURCE_NAMES

if TYPE_CHECKING:
    from gateprop.api.synth import Synthesis


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_model(parser)
    add = parser.add_argument
    add("--device", type=str.lower, choices=DEVICES, default="ecp5-25k", help="default: ecp5-25k")
    add("--data", metavar="DATA", help="count cycles on these rows (default: inputs without zeros)")
    add("--seeds", metavar="N", type=int, default=1, help="report the median of N placer seeds")
    add("-o", "--output", metavar="DIR", help="keep the netlist and the tools' logs in this folder")
    arguments.add_core(parser, lanes_default="the fastest count that fits")


def execute(args: argparse.Namespace, console: Console) -> Reply:
    console.progress("fitting the core to the device", 0, None)
    from gateprop.api.synth import synth
    from gateprop.options import CoreOptions

    result = synth(
        args.model,
        args.device,
        data=args.data,
        seeds=args.seeds,
        output=args.output,
        progress=console.progress,
        **arguments.given(CoreOptions, args),
    )
    console.notes(result.notes)
    rows = [*_size_rows(result), *_speed_rows(result)]
    if args.output:
        rows.append(("Wrote", f"the netlist and the tools' logs in {args.output}"))
    return Reply(result.summary(), labelled(rows))


def _size_rows(result: "Synthesis") -> list[tuple[str, str]]:
    core, device = result.core, result.device
    kind = "learning" if core.learning else "inference only"
    rows = [("Core", f"{core.network} on {core}, {kind}, on the {device.name}")]
    for resource, name in RESOURCE_NAMES.items():
        used, room = getattr(result.used, resource), getattr(device.capacity, resource)
        remark = device.family.lut_remark if resource == "lut4" else ""
        if room:
            share = f"{used:>6,} of {room:>6,}{remark} ({used / room:.0%})"
            rows.append((name[0].upper() + name[1:], share))
    return rows


def _speed_rows(result: "Synthesis") -> list[tuple[str, str]]:
    if path := result.placement.critical_path:
        speeds = ", ".join(f"{placement.fmax_mhz:.1f}" for placement in result.placements)
        median = f", the median of {speeds}" if len(result.placements) > 1 else ""
        delays = f"{path.logic_ns:.1f} ns logic, {path.routing_ns:.1f} ns routing"
        rows = [
            ("Fmax", f"{result.fmax_mhz:.1f} MHz{median}"),
            ("Worst path", f"{path.start} to {path.end}: {delays}"),
        ]
    else:
        why = "a DSP could not absorb its registers, and nextpnr does not time paths through one"
        bits = result.device.family.dsp_bits
        rows = [("Fmax", f"unknown: {why}. Factors of up to {bits} bits avoid this")]
    inputs = result.data_name or "inputs without zeros"
    for label, cycles, per_second in (
        ("Training", result.train_cycles, result.train_samples_per_second),
        ("Inference", result.infer_cycles, result.infer_samples_per_second),
    ):
        if cycles:
            rate = f"{per_second:,.0f} samples/s, " if per_second else ""
            rows.append((label, f"{rate}{cycles:,.1f} cycles each, on {inputs}"))
    return rows
