"""gateprop beside each peer. A comparison gives rows of: work, gateprop, peer, result."""

import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

import gateprop
from benchmarks import peers
from benchmarks.cycles import WIDE, mean_clocks
from benchmarks.processes import Finished, gateprop_command, timed
from benchmarks.synthesis import SEEDS, routed
from gateprop.api.synth import Synthesis
from gateprop.cache import cache_folder
from gateprop.data import Dataset, Examples, load_dataset
from gateprop.golden.network.learner import FixedLearner
from gateprop.training import Training, raw_examples

# From Groving's thesis (2019): 784-98-64-10 on 215 DSPs, in 3,145 cycles a sample.
GROVING_MULTIPLIER_CYCLES = 215 * 3145
GROVING_SAMPLES_PER_SECOND = 15_900
# ZyNet 0.4 on an ECP5, for 64-32-10: 70 cycles a sample at 87 MHz.
ZYNET_SAMPLES_PER_SECOND, ZYNET_DSPS, ZYNET_LUTS = 87e6 / 70, 42, 4845


class Row(NamedTuple):
    work: str
    ours: str
    peer: str
    result: str


@dataclass
class Bench:
    mnist_folder: Path
    peers_folder: Path
    scratch: Path

    @cached_property
    def mnist(self) -> Dataset:
        return load_dataset(self.mnist_folder)

    @cached_property
    def narrow_digits(self) -> Training:
        """With 8-bit weights, which is the width that the peers' unrolled designs can afford."""
        return gateprop.train("digits", hidden=32, weight_bits=8)

    @cached_property
    def _python(self) -> Path:
        return peers.install(self.peers_folder)

    def peer(self, module: str, training: Training, *arguments: str, **more: str) -> Finished:
        """Run a peer on the weights and rows of `training`."""
        train, test = training.dataset.train, training.dataset.test
        work = {f"weights{n}": matrix for n, matrix in enumerate(training.model.real_weights)}
        work |= {"inputs": train.inputs, "targets": train.targets, "test_inputs": test.inputs}
        np.savez(self.scratch / "work.npz", test_classes=test.targets.argmax(axis=1), **work)
        command = (self._python, "-m", f"benchmarks.peers.{module}", self.scratch / "work.npz")
        return timed(*command, *arguments, **more)


def _times(ratio: float) -> str:
    return f"{ratio:.1f} times"


def cycles(bench: Bench) -> list[Row]:
    training = gateprop.train(bench.mnist, hidden=[98, 64], compare_float=False)
    model, rows, lanes = training.start.model, bench.mnist.train.take(slice(50)), 33
    stages = model.network.stages
    work = 2 * model.network.weight_count + sum(s.fan_in * s.neurons for s in stages[1:])

    def multiplier_cycles(examples: Examples) -> float:
        data = Dataset("MNIST", model.encoding, examples, examples.take([0]), False, ())
        checked = gateprop.verify(model, data, lanes=lanes, samples=len(examples))
        assert checked.passed
        assert checked.lockstep.train_cycles
        return checked.lockstep.train_cycles * checked.core.multipliers

    busy = work / multiplier_cycles(Examples(np.maximum(rows.inputs, 0.25), rows.targets))
    core = model.core(lanes=lanes)
    spent = mean_clocks(training, [core])[1][0] * core.multipliers
    theirs = GROVING_MULTIPLIER_CYCLES
    return [
        Row(
            "Utilisation, training 784-98-64-10 on inputs without zeros",
            f"{busy:.1%} on {lanes} lanes",
            f"Groving: {work / theirs:.0%}",
            _times(busy * theirs / work),
        ),
        Row(
            "Multiplier-cycles a sample, over its whole training on MNIST",
            f"{spent:,.0f} on {lanes} lanes",
            f"Groving: {theirs:,}",
            f"{_times(theirs / spent)} fewer",
        ),
    ]


def _layout(result: Synthesis) -> str:
    used = result.used
    parts = f"{used.lut4:,} LUT4, {used.dsp} DSP, {used.ram} RAM"
    each = ", ".join(f"{placement.fmax_mhz:.1f}" for placement in result.placements)
    return f"{result.core.lanes} lanes at {result.fmax_mhz:.1f} MHz, of {each}; {parts}"


def routed_training(bench: Bench) -> list[Row]:
    training = gateprop.train(bench.mnist, hidden=[98, 64], compare_float=False)
    result = routed(training, "ecp5-85k", lanes=98, seeds=SEEDS, **WIDE)
    (clocks,) = mean_clocks(training, [result.core])[1]
    ours, theirs = 1e6 * (result.fmax_mhz or 0) / clocks, GROVING_SAMPLES_PER_SECOND
    return [
        Row(
            "Samples/s over that training, routed on an ECP5-85k",
            f"{ours:,.0f} ({_layout(result)})",
            f"Groving: {theirs:,} with 215 DSPs of a Zynq-7020",
            _times(ours / theirs),
        )
    ]


def routed_inference(bench: Bench) -> list[Row]:
    training = gateprop.train("digits", hidden=32)
    result = routed(training, "ecp5-25k", lanes=11, inference_only=True, seeds=SEEDS)
    speed = result.infer_samples_per_second or 0
    ours, theirs = speed / result.core.multipliers, ZYNET_SAMPLES_PER_SECOND / ZYNET_DSPS
    luts, their_luts = 1000 * result.used.lut4 / speed, 1000 * ZYNET_LUTS / ZYNET_SAMPLES_PER_SECOND
    return [
        Row(
            "Digits inference, routed on an ECP5-25k, samples/s per DSP",
            f"{ours:,.0f} at {training.fixed}, float {training.float} ({_layout(result)})",
            f"ZyNet: {theirs:,.0f}",
            _times(ours / theirs),
        ),
        Row(
            "Its LUT4s for each 1,000 samples/s",
            f"{luts:.2f}",
            f"ZyNet: {their_luts:.2f}",
            f"{_times(their_luts / luts)} fewer",
        ),
    ]


def golden_training(bench: Bench) -> list[Row]:
    start = gateprop.train("digits", hidden=32, epochs=0)
    theirs = bench.peer("training", start, OPENBLAS_NUM_THREADS="1").figures
    inputs, targets = raw_examples(start.model, start.dataset.train)

    def first_epoch() -> None:
        learner = FixedLearner(start.model.network, start.model.state)
        learner.learn(inputs, targets, np.arange(len(inputs)), 0.125)

    ours = peers.best_rate(first_epoch, len(inputs), repeats=50)
    unrounded = theirs.pop("float NumPy")
    rates = "; ".join(f"{name}: {rate:,.0f}" for name, rate in theirs.items())
    work = "Golden training, 64-32-10, samples/s"
    return [
        Row(work, f"{ours:,.0f}", rates, _times(ours / max(theirs.values()))),
        Row(
            "The same, against a loop that leaves out the fixed point",
            "",
            f"NumPy in float64: {unrounded:,.0f}",
            _times(ours / unrounded),
        ),
    ]


def golden_inference(bench: Bench) -> list[Row]:
    training = bench.narrow_digits
    theirs = {name: bench.peer(f"{name}_flow", training).figures for name in ("alkaid", "hls4ml")}
    many = np.tile(training.dataset.test.inputs, (200, 1))
    with threadpool_limits(1):
        ours = peers.best_rate(lambda: training.model.evaluate(many), len(many), repeats=20)
    rates = "; ".join(f"{n}: {f['rate']:,.0f} at {f['accuracy']:.2%}" for n, f in theirs.items())
    ratio = ours / max(figures["rate"] for figures in theirs.values())
    work = "Golden inference, 64-32-10, samples/s on one core"
    return [Row(work, f"{ours:,.0f} at {training.fixed}", rates, _times(ratio))]


def weights_to_rtl(bench: Bench) -> list[Row]:
    training, model, cache = bench.narrow_digits, bench.scratch / "digits", bench.scratch / "cache"
    training.model.save(model)
    rows = len(training.dataset.test)
    # Another design leaves in the cache what serves them all: the kernels and CXXRTL's header.
    shutil.copytree(cache_folder() / "kernels", cache / "kernels", dirs_exist_ok=True)
    gateprop_command("run", "iris", "-o", bench.scratch / "iris", GATEPROP_CACHE=cache)
    program = (
        "import sys, gateprop\n"
        "gateprop.export(sys.argv[1], sys.argv[2], inference_only=True)\n"
        f"assert gateprop.verify(sys.argv[1], 'digits', inference_only=True, samples={rows}).passed"
    )
    our_runs, their_runs = [], []
    for _ in range(3):
        shutil.rmtree(cache / "cxxrtl")
        command = (sys.executable, "-c", program, model, bench.scratch / "rtl")
        our_runs.append(timed(*command, GATEPROP_CACHE=cache))
        their_runs.append(bench.peer("alkaid_flow", training, "rtl"))
    ours, theirs = sorted(our_runs)[1], sorted(their_runs)[1]
    work = "Digits weights to simulated and checked RTL"
    return [Row(work, str(ours), f"alkaid: {theirs}", _times(theirs.seconds / ours.seconds))]


def mnist_training(bench: Bench) -> list[Row]:
    start = gateprop.train(bench.mnist, hidden=64, epochs=1)  # Also compiles the kernels.
    options = ("--hidden", 64, "--epochs", 10, "-o", bench.scratch / "mnist", "--json")
    ours = gateprop_command("train", bench.mnist_folder, *options)
    theirs = bench.peer("pytorch_loop", start)
    return [
        Row(
            "`gateprop train`, MNIST 784-64-10, 10 epochs, whole process",
            f"{ours}, {ours.figures['accuracy']['fixed']:.2%}",
            f"PyTorch: {theirs}, {theirs.figures['accuracy']:.2%}",
            _times(theirs.seconds / ours.seconds),
        )
    ]


def mnist_lockstep(bench: Bench) -> list[Row]:
    model = bench.scratch / "mnist"
    gateprop.train(bench.mnist, model, hidden=64, epochs=0, compare_float=False)
    options = ("--lanes", 8, "--samples", len(bench.mnist.train), "--json")
    ours = gateprop_command("verify", model, bench.mnist_folder, *options)
    checked = ours.figures["lockstep"]
    return [
        Row(
            "Lockstep over one MNIST epoch, 784-64-10, 8 lanes",
            f"{ours}, {ours.megabytes:.0f} MB",
            "",
            f"{checked['cycles']:,} cycles, {checked['mismatches']} mismatches",
        )
    ]


def main_job(bench: Bench) -> list[Row]:
    command = ("run", "digits", "--hidden", 32, "--lanes", 8, "-o", bench.scratch / "out")
    empty = {"XDG_CACHE_HOME": bench.scratch / "empty", "GATEPROP_CACHE": ""}
    rows = []
    for when in ("first use", "after that"):
        ours = gateprop_command(*command, **empty)
        rows.append(
            Row(f"`gateprop run digits`, {when}", str(ours), "", f"{ours.megabytes:.0f} MB")
        )
    return rows


COMPARISONS: dict[str, Callable[[Bench], list[Row]]] = {
    comparison.__name__: comparison
    for comparison in (
        cycles,
        routed_training,
        routed_inference,
        golden_training,
        golden_inference,
        weights_to_rtl,
        mnist_training,
        mnist_lockstep,
        main_job,
    )
}
