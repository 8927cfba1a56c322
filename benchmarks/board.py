"""MNIST 784-64-10 on an iCEBreaker: its bitstream, its serial link, and an epoch in lockstep.

python -m benchmarks.board --mnist FOLDER [--only PART ...]
"""

import argparse
import contextlib
import tempfile
from collections import deque
from collections.abc import Iterator

import numpy as np

import gateprop
from gateprop import board
from gateprop.board.baud import DEFAULT_BAUD
from gateprop.board.boards import board_core
from gateprop.board.session import Session
from gateprop.golden.lanes.architecture import LaneArchitecture
from gateprop.golden.network.learner import FixedLearner
from gateprop.hdl.link.protocol import LinkConfig
from gateprop.scoring import score
from gateprop.sim.drivers.cxxrtl import CxxrtlDriver
from gateprop.sim.drivers.serial_port import SimulatedPort
from gateprop.sim.lockstep.compare import lockstep
from gateprop.training import Start, prepare, raw_examples
from gateprop.verification import training_samples

ICEBREAKER = board.BOARDS["icebreaker"]
CLOCK_HZ = ICEBREAKER.clocks_mhz[0] * 1e6
LINK_SAMPLES = 1000
USB_DELAY = 0.016  # An FTDI chip's latency timer, as it is set at first.

Rows = Iterator[tuple[str, str]]


class LatePort(SimulatedPort):
    """Every reply comes `USB_DELAY` late."""

    latency = 2 * USB_DELAY

    def __init__(self, link: LinkConfig, baud: int) -> None:
        super().__init__(link, baud)
        self._held: deque[tuple[float, bytes]] = deque()

    def read(self, *, wait: bool) -> bytes:
        data = super().read(wait=wait)
        self._held.append((self.now() + USB_DELAY, data))
        due = b""
        while self._held[0][0] <= self.now():
            due += self._held.popleft()[1]
        return due


def golden(start: Start, core: LaneArchitecture) -> Rows:
    plan = start.model.plan
    yield "Learning rate", f"{plan.rate:g}, decay {plan.decay:.3g}"
    for epochs in (1, plan.epochs):
        result = gateprop.train(
            start.dataset, resume=start.model, epochs=epochs, compare_float=False
        )
        yield f"Test accuracy in the golden model, {epochs} epochs", str(result.fixed)


def link(start: Start, core: LaneArchitecture) -> Rows:
    """In simulated time, at the real ratio of clock to baud rate."""
    model, config = start.model, LinkConfig(core, round(CLOCK_HZ / DEFAULT_BAUD))
    inputs, targets = raw_examples(model, start.dataset.train)
    with contextlib.closing(LatePort(config, DEFAULT_BAUD)) as port:
        session = Session(port, model)
        began = port.now()
        session.load(model.state)
        yield "Loading the weights", f"{port.now() - began:.2f} s"

        batches = list(training_samples(model, inputs, targets, 0, range(LINK_SAMPLES)))
        began, sent = port.now(), session.link.bytes_sent
        session.learn(batches, LINK_SAMPLES)
        yield "Bytes a training sample", f"{(session.link.bytes_sent - sent) / LINK_SAMPLES:.0f}"
        yield (
            "Training samples a second, over the link",
            f"{LINK_SAMPLES / (port.now() - began):,.0f}",
        )

        began = port.now()
        state = session.read_state()
        yield "Reading the weights", f"{port.now() - began:.2f} s"
        yield "Frames lost to a full buffer", str(session.link.recoveries)
    learner = FixedLearner(model.network, model.state)
    learner.learn(inputs, targets, np.concatenate([batch.order for batch in batches]), model.rate)
    yield (
        "Weights equal the golden model's",
        str(state.weights_sha256 == learner.state.weights_sha256),
    )


def bitstream(start: Start, core: LaneArchitecture, name: str = "icebreaker") -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        built = board.build(start.model, folder, board=name)
    used = built.used
    cells = f"{used.lut4:,} LUT4s, {used.dsp} DSPs, {used.ram} block RAMs, {used.spram} SPRAMs"
    yield f"{name}: size", f"{built.link.core.lanes} lanes, {cells}"
    yield f"{name}: clock, and Fmax", f"{built.mhz:g} MHz, {built.fmax_mhz:.1f} MHz"


def ulx3s(start: Start, core: LaneArchitecture) -> Rows:
    return bitstream(start, core, "ulx3s")


def epoch(start: Start, core: LaneArchitecture) -> Rows:
    model, dataset = start.model, start.dataset
    inputs, targets = raw_examples(model, dataset.train)
    script = training_samples(model, inputs, targets, 0, range(len(inputs)))
    with contextlib.closing(CxxrtlDriver.for_core(core)) as driver:
        result = lockstep(driver, core, model.state, script)
    yield "Lockstep", f"{result.samples:,} samples, {result.cycles:,} cycles"
    yield "Mismatches", str(len(result.mismatches))
    if result.state and result.train_cycles:
        accuracy = score(model.encoding, dataset.test, model.with_state(result.state).evaluate)
        yield "Test accuracy of the weights read back", str(accuracy)
        yield "Cycles a training sample", f"{result.train_cycles:,.0f}"
        yield "Training samples a second, in the core", f"{CLOCK_HZ / result.train_cycles:,.0f}"


def main() -> None:
    parts = {part.__name__: part for part in (golden, link, bitstream, ulx3s, epoch)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mnist", metavar="FOLDER", required=True, help="MNIST's IDX files")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    args = parser.parse_args()

    start = prepare(args.mnist, hidden=64)
    core = board_core(start.model.network, ICEBREAKER)
    banks = "single-port" if core.single_port else "two-port"
    print(f"| {core.network}, {core.lanes} lanes, {banks} banks | Measured |\n|---|---|")
    for name in args.only:
        for what, figure in parts[name](start, core):
            print(f"| {what} | {figure} |", flush=True)


if __name__ == "__main__":
    main()
