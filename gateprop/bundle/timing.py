"""Latency and throughput at a top's ports, from the golden timeline."""

from dataclasses import dataclass

import numpy as np

from gateprop.bundle.design import Design
from gateprop.golden.bench.actions import Samples
from gateprop.golden.bench.replay import to_codes


@dataclass(frozen=True)
class Clocks:
    """With no zero among the inputs, no update skipped, and no stall on either stream."""

    latency: int  # From an idle core taking a sample's last beat until its result's last beat.
    period: float  # From one result to the next.


def clocks(design: Design, *, learn: bool) -> Clocks:
    core, network = design.core, design.core.network
    front_end = network.front_end
    inputs = to_codes(np.ones((1, network.signals), int), front_end.inputs, front_end.code_bits)
    targets = np.zeros((1, network.outputs), int)
    turn = 2 * (network.update_delay + 1)  # Samples after which the steady state repeats.
    tracer = core.tracer(design.model.state)
    for _ in tracer.trace(
        [Samples(inputs, targets, np.zeros(3 * turn + front_end.taps, int), learn)]
    ):
        pass
    answered = np.concatenate([batch.frames.result_taken[:, -1] for batch in tracer.recent])
    traced, on_bus = (answered[-1] - answered[-1 - turn]) / turn, design.bus.result_clocks
    # These samples may have had nothing to teach, and then their updates were skipped.
    period = max(traced, core.sample_clocks(learning=learn), on_bus)
    return Clocks(core.latency + on_bus - core.result_beats, period)
