"""Latency and throughput at a top's ports, from the golden timeline."""

from dataclasses import dataclass

import numpy as np

from gateprop.bundle.design import Design
from gateprop.golden.bench.actions import Samples

_SAMPLES = 6  # Enough to reach the steady state, which repeats every two samples.


@dataclass(frozen=True)
class Clocks:
    """With no zero among the inputs and no stall on either stream."""

    latency: int  # From an idle core taking a sample's last beat until its result's last beat.
    period: float  # From one result to the next.


def clocks(design: Design, *, learn: bool) -> Clocks:
    network = design.core.network
    inputs, targets = np.ones((1, network.inputs), int), np.zeros((1, network.outputs), int)
    tracer = design.core.tracer(design.model.state)
    for _ in tracer.trace([Samples(inputs, targets, np.zeros(_SAMPLES, int), learn)]):
        pass
    answered = np.concatenate([batch.frames.result_taken[:, -1] for batch in tracer.recent])
    summary_beats = 1 if design.axi else 0
    return Clocks(design.core.latency + summary_beats, (answered[-1] - answered[-3]) / 2)
