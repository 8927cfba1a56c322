"""Latency and throughput at a top's ports, from the golden timeline."""

from dataclasses import dataclass

import numpy as np

from gateprop.bundle.design import Design
from gateprop.golden.bench.actions import Samples


@dataclass(frozen=True)
class Clocks:
    """With no zero among the inputs and no stall on either stream."""

    latency: int  # From an idle core taking a sample's last beat until its result's last beat.
    period: float  # From one result to the next.


def clocks(design: Design, *, learn: bool) -> Clocks:
    network = design.core.network
    inputs, targets = np.ones((1, network.signals), int), np.zeros((1, network.outputs), int)
    inputs += np.array(
        [each.offset + (1 << max(each.shift, 0)) for each in network.front_end.inputs] or 0
    )
    turn = 2 * (network.update_delay + 1)  # Samples after which the steady state repeats.
    tracer = design.core.tracer(design.model.state)
    for _ in tracer.trace(
        [Samples(inputs, targets, np.zeros(3 * turn + network.front_end.taps, int), learn)]
    ):
        pass
    answered = np.concatenate([batch.frames.result_taken[:, -1] for batch in tracer.recent])
    on_bus = design.bus.result_clocks
    period = max((answered[-1] - answered[-1 - turn]) / turn, on_bus)
    return Clocks(design.core.latency + on_bus - design.core.result_beats, period)
