"""Latency and throughput at a top's ports, from the golden timeline."""

from dataclasses import dataclass

import numpy as np

from gateprop.bundle.design import Design
from gateprop.golden.bench.actions import Samples
from gateprop.golden.lanes.tracer import Tracer

_SAMPLES = 6  # Enough to reach the steady state, which repeats every two samples.


@dataclass(frozen=True)
class Clocks:
    """With no zero among the inputs and no stall on either stream."""

    latency: int  # From an idle core taking a sample's last beat until its result's last beat.
    period: float  # From one result to the next.


def clocks(design: Design, *, learn: bool) -> Clocks:
    network = design.core.network
    inputs, targets = np.ones((1, network.inputs), int), np.zeros((1, network.outputs), int)
    tracer = Tracer(design.core, design.model.state)
    for _ in tracer.trace([Samples(inputs, targets, np.zeros(_SAMPLES, int), learn)]):
        pass
    sent = np.concatenate([frames.taken[:, -1] for _, frames in tracer.recent])
    answered = np.concatenate([frames.result_taken[:, -1] for _, frames in tracer.recent])
    summary_beats = 1 if design.axi else 0
    return Clocks(int(answered[0] - sent[0]) + summary_beats, (answered[-1] - answered[-3]) / 2)
