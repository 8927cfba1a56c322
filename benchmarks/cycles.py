"""The lane core's clocks a sample, over whole default trainings.

    python -m benchmarks.cycles MNIST_FOLDER [--only NAME ...]

They come from the timing model, which lockstep holds the hardware to. No stream ever stalls.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

import gateprop
from gateprop.golden.bench.actions import Samples, Stalls
from gateprop.golden.bench.frames import make_frames
from gateprop.golden.lanes import expectation, timeline
from gateprop.golden.lanes.architecture import LaneArchitecture
from gateprop.golden.lanes.schedule import Schedule
from gateprop.golden.network.packing import word_type
from gateprop.golden.network.state import flatten
from gateprop.golden.network.workspace import workspace
from gateprop.training import Training, raw_examples
from gateprop.verification import training_samples

_BATCH = 500
WIDE = {"values_per_beat": 4}
# By name: the hidden layers, and the options of each core.
TRAININGS: dict[str, tuple[list[int], list[dict[str, Any]]]] = {
    "digits": ([32], [{"lanes": 8}, {"lanes": 16}]),
    "mnist": ([64], [{"lanes": 4, "single_port": True}]),
    "deep-mnist": ([98, 64], [{"lanes": 33}, {"lanes": 33} | WIDE, {"lanes": 98} | WIDE]),
}


def mean_clocks(training: Training, cores: Sequence[LaneArchitecture]) -> tuple[float, list[float]]:
    """The share of the samples that teach, and each core's clocks a sample."""
    model, state = training.start.model, training.start.model.state
    inputs, targets = raw_examples(model, training.dataset.train)
    count = len(inputs) * len(training.epochs)
    work = workspace(model.network, flatten(state.weights, word_type(model.network)))
    schedules = [Schedule(core) for core in cores]
    timings = [timeline.timing(schedule, Stalls.none()) for schedule in schedules]
    clocks = [timeline.clocks_at_rest(0) for _ in cores]
    no_line, step, taught = np.zeros((0, inputs.shape[1]), np.int64), state.step, 0
    for samples in training_samples(model, inputs, targets, 0, range(count)):
        assert isinstance(samples, Samples)
        for first in range(0, len(samples), _BATCH):
            verdicts = None
            for schedule, timing, earliest in zip(schedules, timings, clocks, strict=True):
                frames = make_frames(schedule.core, samples[first : first + _BATCH], no_line)
                plan = timeline.blank_plan(schedule, frames)
                if verdicts is None:
                    expectation.find_taught(timing, frames, plan, work, state.seed, step)
                    verdicts = plan.taught
                    step, taught = step + len(verdicts), taught + verdicts.sum()
                timeline.plan_frames(timing, frames, plan._replace(taught=verdicts), earliest)
    assert np.array_equal(work.weights, flatten(training.model.state.weights, work.weights.dtype))
    return taught / count, [earliest[0].sequencer_idle / count for earliest in clocks]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mnist", type=Path, help="a folder of MNIST's IDX files")
    parser.add_argument("--only", nargs="+", choices=TRAININGS, default=list(TRAININGS))
    arguments = parser.parse_args()
    print("| Network | Accuracy | Samples that teach | Core | Clocks | Multiplier-cycles |")
    print("|---|---:|---:|---|---:|---:|")
    for name in arguments.only:
        hidden, options = TRAININGS[name]
        data = "digits" if name == "digits" else arguments.mnist
        training = gateprop.train(data, hidden=hidden, compare_float=False)
        cores = [LaneArchitecture(training.model.network, **each) for each in options]
        assert all(core.has_verdict for core in cores)
        share, means = mean_clocks(training, cores)
        for core, mean in zip(cores, means, strict=True):
            shape = f"{core.network} | {training.fixed} | {share:.1%}"
            cost = f"{mean:,.1f} | {mean * core.multipliers:,.0f}"
            print(f"| {shape} | {core.settings} | {cost} |", flush=True)


if __name__ == "__main__":
    main()
