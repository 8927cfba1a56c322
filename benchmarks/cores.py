"""The two cores side by side: the tables and the plot in docs/cores.md.

    python -m benchmarks.cores route MADE_UP --results routed.json [--only NAME ...] [--seeds N]
    python -m benchmarks.cores plot --results routed.json
    python -m benchmarks.cores accuracy
    python -m benchmarks.cores lockstep

MADE_UP is a folder with drifting_channel.csv and echo.csv, as docs/signals.md describes them.
Routing everything takes an hour, so each design's figures are added to the results as they come.
"""

import argparse
import contextlib
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import gateprop
from benchmarks.signals import EQUALISER, KNOWN, read
from benchmarks.synthesis import routed
from gateprop.files import write_files
from gateprop.report import style
from gateprop.sim.drivers.by_name import open_driver
from gateprop.sim.lockstep.compare import lockstep
from gateprop.training import Training, raw_examples
from gateprop.verification import training_samples

PLOT = Path(__file__).parents[1] / "docs" / "images" / "cores.svg"
ECHO = {"target": ["rx_i", "rx_q"], "taps": 13, "hidden": 17}
LARGE = "ecp5-85k"

# By name: the work, the device, and the core's options.
DESIGNS: dict[str, tuple[str, str, dict[str, Any]]] = {
    **{f"interval-{n}": ("8-8-1", LARGE, {"interval": n}) for n in (1, 9, 24)},
    **{f"lanes-{n}": ("8-8-1", LARGE, {"lanes": n}) for n in (1, 8)},
    "equaliser": ("equaliser", LARGE, {"interval": 1}),
    "equaliser-up5k": ("equaliser", "up5k", {"interval": 12}),
    "echo": ("echo canceller", LARGE, {"interval": 4}),
}


def train_8_8_1(**options: Any) -> Training:
    rows = np.random.default_rng(0).normal(size=(4000, 8))
    wanted = np.tanh(rows[:, 0] * rows[:, 1]) + abs(rows[:, 2]) + rows[:, 3:].sum(axis=1) / 4
    return gateprop.train((rows, wanted), hidden=8, activation="relu", **options)


def route(name: str, made_up: Path, seeds: int) -> dict[str, Any]:
    work, device, core = DESIGNS[name]
    options = {"compare_float": False, "interval": core.get("interval")}
    trainers: dict[str, Callable[[], Training]] = {
        "8-8-1": lambda: train_8_8_1(**options),
        "equaliser": lambda: gateprop.train(
            read(made_up / "drifting_channel.csv")[:KNOWN], **EQUALISER, **options
        ),
        "echo canceller": lambda: gateprop.train(made_up / "echo.csv", **ECHO, **options),
    }
    return routed(trainers[work](), device, seeds=seeds, **core).summary()


def print_routed(results: dict[str, Any]) -> None:
    print(
        "| Work | Device | Core | LUT4 | DSP | RAM | MHz (by seed) | Samples/s | Latency | Delay |"
    )
    print("|---|---|---" + "|---:" * 7 + "|")
    for name in filter(results.__contains__, DESIGNS):
        (work, device, _), core, synth = (
            DESIGNS[name],
            results[name]["core"],
            results[name]["synth"],
        )
        by_seed = ", ".join(f"{mhz:.1f}" for mhz in synth["fmax_mhz_by_seed"])
        cells = [work, device, _size(core), *(f"{synth[n]:,}" for n in ("lut4", "dsp", "ram"))]
        cells += [by_seed, f"{synth['train_samples_per_second'] / 1e6:.3g} M"]
        print("|", " | ".join([*cells, str(core["latency"]), str(core["update_delay"])]), "|")


def _size(core: dict[str, Any]) -> str:
    if core["kind"] == "pipelined":
        return f"interval {core['interval']}"
    return f"{core['lanes']} lane{'s' * (core['lanes'] > 1)}"


def plot(results: dict[str, Any]) -> None:
    shown = [results[name] for name in DESIGNS if name in results and DESIGNS[name][0] == "8-8-1"]
    with style.styled():
        figure = style.canvas(3.6)
        panels = figure.subplots(1, 2, sharey=True)
        for axes, resource, label in zip(panels, ("lut4", "dsp"), ("LUT4s", "DSPs"), strict=True):
            for kind, colour in (("lanes", style.ORANGE), ("pipelined", style.BLUE)):
                runs = [run for run in shown if run["core"]["kind"] == kind]
                used = [run["synth"][resource] for run in runs]
                speeds = [run["synth"]["train_samples_per_second"] / 1e6 for run in runs]
                axes.semilogy(used, speeds, "o-", color=colour, label=f"--core {kind}")
                for run, point in zip(runs, zip(used, speeds, strict=True), strict=True):
                    beside = {"xytext": (7, -9), "textcoords": "offset points"}
                    axes.annotate(_size(run["core"]), point, color=colour, **beside)
            axes.set(xlabel=label, xlim=(0, 1.2 * axes.get_xlim()[1]))
            axes.yaxis.set_major_formatter("{x:g}")
        panels[0].set_ylabel("million samples learned a second")
        panels[1].legend(loc="lower right")
        write_files({PLOT: style.to_svg(figure)})


def accuracy() -> None:
    print("| Table | Lane core | Pipelined core | Its delay |\n|---|---:|---:|---:|")
    for table in ("iris", "digits"):
        cells = []
        for core in ("lanes", "pipelined"):
            runs = [gateprop.train(table, core=core, seed=n, compare_float=False) for n in range(5)]
            cells.append(f"{np.mean([run.fixed.accuracy for run in runs]):.2%}")
        network = runs[0].model.network
        print(f"| {table}, {network} | {' | '.join(cells)} | {network.update_delay} |")


def lockstep_speed(samples: int = 400_000) -> None:
    training = train_8_8_1(core="pipelined", epochs=1)
    model, core = training.model, training.model.core(core="pipelined")
    examples, speeds = raw_examples(model, training.dataset.train), []
    with contextlib.closing(open_driver("cxxrtl", core, model.state)) as driver:
        for _ in range(4):  # The first round also compiles the golden model.
            script, began = (
                training_samples(model, *examples, 1, range(samples)),
                time.process_time(),
            )
            assert lockstep(driver, core, model.state, script).passed
            speeds.append(samples / (time.process_time() - began))
    print(f"{max(speeds):,.0f} samples a CPU second, with {len(core.traced_nets)} nets compared")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("route", "plot", "accuracy", "lockstep"))
    parser.add_argument("made_up", nargs="?", type=Path, default=Path())
    parser.add_argument("--results", type=Path, default=Path("routed.json"))
    parser.add_argument("--only", nargs="+", choices=DESIGNS, default=list(DESIGNS))
    parser.add_argument("--seeds", type=int, default=3, help="placements of each design")
    args = parser.parse_args()
    if args.what in ("accuracy", "lockstep"):
        return accuracy() if args.what == "accuracy" else lockstep_speed()
    results = json.loads(args.results.read_text()) if args.results.exists() else {}
    for name in args.only * (args.what == "route"):
        results[name] = route(name, args.made_up, args.seeds)
        write_files({args.results: json.dumps(results, indent=1)})
    print_routed(results)
    return plot(results) if args.what == "plot" else None


if __name__ == "__main__":
    main()
