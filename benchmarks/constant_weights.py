"""Constant weights beside alkaid, through the same Yosys and nextpnr, on an ECP5-85k.

python -m benchmarks.constant_weights [--only NAME ...] [--jet-tagger FILE.onnx] [--keep FOLDER]
"""

import argparse
import json
import re
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

import gateprop
from benchmarks.import_networks import onnxruntime_classes
from benchmarks.peers import alkaid_unrolled
from benchmarks.unrolled_designs import Task
from gateprop.fpga import flow
from gateprop.fpga.devices import find_device
from gateprop.fpga.harness import TOP, harness
from gateprop.fpga.tools import run_tool
from gateprop.model import Model

DEVICE = find_device("ecp5-85k")
CANCER, DIGITS, PRUNED = Task("cancer", 16), Task("digits", 32), Task("digits", 32, pruned=0.8)
UNROLLED = {"constant_weights": True, "inference_only": True}
JET_ROWS = 20_000
# With every layer unrolled, it fills two thirds of the chip with wires too dense to route.
JET_ON_DSPS = {"multiplied_layers": [0, 1], "interval": 22}


class Built(NamedTuple):
    luts: int
    dsps: int
    clocks: int  # From a sample to its answer.
    mhz: float | None  # If it was placed and routed.

    @property
    def period_ns(self) -> float:
        return 1000 / self.mhz

    @property
    def latency_ns(self) -> float:
        return self.clocks * self.period_ns

    def __str__(self) -> str:
        size = f"{self.luts:,} LUT4, {self.dsps} DSP, {self.clocks} clocks"
        return f"{size} at {self.mhz:.1f} MHz = {self.latency_ns:.0f} ns" if self.mhz else size


def measure(folder: Path, clocks: int, place: bool) -> Built:
    """Of the netlist in `folder`. nextpnr counts its LUT4s once it has packed them."""
    arguments = [*DEVICE.part, "--json", flow.NETLIST, "--seed", "1", "--log", "nextpnr.log"]
    timed = [
        "--freq",
        str(DEVICE.family.goal_mhz),
        "--timing-allow-fail",
        "--report",
        "report.json",
    ]
    run_tool(DEVICE.family.placer, arguments + (timed if place else ["--pack-only"]), folder)
    cells = re.findall(r"Info:\s+(\w+):\s+(\d+)/", (folder / "nextpnr.log").read_text())
    used = DEVICE.family.count({cell: int(count) for cell, count in cells})
    if not place:
        return Built(used.lut4, used.dsp, clocks, None)
    (clock,) = json.loads((folder / "report.json").read_text())["fmax"].values()
    return Built(used.lut4, used.dsp, clocks, clock["achieved"])


def ours(model: Model, rows: object, folder: Path, place: bool, **options: object) -> Built:
    """The whole core, with its streams and its host port, once it has passed lockstep."""
    folder.mkdir(parents=True, exist_ok=True)
    checked = gateprop.verify(model, rows, sim="icarus", samples=40, jobs=1, **options)
    assert checked.passed
    flow.synthesize(checked.core, model.state, DEVICE, folder)
    return measure(folder, checked.core.latency, place)


def theirs(task: Task, folder: Path, place: bool) -> Built:
    """The bare pipeline, in the same harness and through the same script."""
    model = task.at_eight_bits
    rtl = alkaid_unrolled.write_verilog(model, model.read_inputs(task.test[0]), folder)
    (folder / f"{TOP}.il").write_text(harness([rtl.inputs], [rtl.outputs]))
    script = [f"read_verilog -sv -defer {path.relative_to(folder)}" for path in rtl.sources]
    script += [f"read_rtlil {TOP}.il", *DEVICE.family.synthesis_commands(TOP)]
    (folder / "synthesis.ys").write_text("\n".join([*script, f"write_json {flow.NETLIST}\n"]))
    run_tool("yosys", ["-q", "-l", "yosys.log", "synthesis.ys"], folder)
    return measure(folder, rtl.latency, place)


def same_weights(task: Task, folder: Path) -> Iterator[str]:
    model = task.at_eight_bits
    yield f"{model.network}, {task.pruned:.0%} pruned, 8 bits: {task.accuracy(model):.2%} right"
    own = ours(model, task.train, folder / "gateprop", True, **UNROLLED)
    yield f"gateprop: {own}"
    peer = theirs(task, folder / "alkaid", True)
    yield f"alkaid: {peer}"
    size = own.luts / peer.luts
    yield f"LUT4s times the clock's period: {size * own.period_ns / peer.period_ns:.2f} of alkaid's"
    yield f"LUT4s times the latency: {size * own.latency_ns / peer.latency_ns:.2f} of alkaid's"


def swept(task: Task, folder: Path) -> Iterator[str]:
    """The test rows play no part in the sweep."""
    model = gateprop.sweep(task.train, network=task.write_onnx(folder / "float.onnx")).model
    scores = (
        task.original.score(*task.test),
        task.accuracy(task.at_eight_bits),
        task.accuracy(model),
    )
    yield "right: {:.2%} in float, {:.2%} at 8 bits, {:.2%} swept".format(*scores)
    own = ours(model, task.train, folder / "gateprop", False, **UNROLLED)
    yield f"gateprop, swept: {own}"
    peer = theirs(task, folder / "alkaid", False)
    yield f"alkaid at 8 bits: {peer}"
    yield f"LUT4s: {own.luts / peer.luts:.2f} of alkaid's"


def learning(folder: Path) -> Iterator[str]:
    onnx = CANCER.write_onnx(folder / "float.onnx")
    model = gateprop.sweep(CANCER.train, network=onnx, freeze=1).model
    yield f"{model.network}, swept with its first layer frozen: {CANCER.accuracy(model):.2%} right"
    built = ours(model, CANCER.train, folder, True, constant_weights=True)
    yield f"a training sample a clock: {built}"


def jet_tagger(path: Path, folder: Path) -> Iterator[str]:
    """Its inputs are standardised, so normal rows stand in for them. Fresh ones judge it."""
    import onnx

    rows, fresh = np.random.RandomState(0).randn(2, JET_ROWS, 16)
    model = gateprop.sweep(rows, network=path, max_loss=0.8).model
    agreement = np.mean(model.predict(fresh) == onnxruntime_classes(onnx.load(path), fresh))
    yield f"{model.network}, swept: {agreement:.2%} of its answers are onnxruntime's"
    built = ours(model, (rows, model.predict(rows)), folder, True, **UNROLLED, **JET_ON_DSPS)
    yield f"gateprop: {built}"


def main() -> None:
    work = {
        "cancer-swept": lambda folder: swept(CANCER, folder),
        "cancer-unrolled": lambda folder: same_weights(CANCER, folder),
        "learning": learning,
        "pruned-unrolled": lambda folder: same_weights(PRUNED, folder),
        "digits-swept": lambda folder: swept(DIGITS, folder),
        "jet-tagger": lambda folder: jet_tagger(args.jet_tagger, folder),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=work, default=list(work))
    parser.add_argument("--jet-tagger", type=Path, help="hls4ml's 16-64-32-32-5 example, as ONNX")
    parser.add_argument("--keep", type=Path, help="a folder for the tools' files")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        for name in args.only:
            if name == "jet-tagger" and not args.jet_tagger:
                continue
            folder = (args.keep or Path(scratch)) / name
            folder.mkdir(parents=True, exist_ok=True)
            for line in work[name](folder):
                print(f"{name}: {line}", flush=True)


if __name__ == "__main__":
    main()
