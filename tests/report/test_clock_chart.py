from dataclasses import replace

import numpy as np

from gateprop.golden.bench.activity import Phase
from gateprop.golden.bench.nets import first_columns
from gateprop.report.clock_chart import read_timeline


def timeline_of(verification, **changes):
    waveform = replace(verification.lockstep.waveform, **changes)
    return read_timeline(verification.core, waveform, one_sample=True)


def test_the_timeline_holds_all_the_work_of_one_sample(finished):
    timeline, network = timeline_of(finished[0].verification), finished[0].model.network
    writes = sum(np.sum(timeline.tracks[f"lane {lane}"] == Phase.UPDATE) for lane in range(3))
    assert timeline.whole
    assert writes == network.weight_count
    assert np.count_nonzero(timeline.tracks["result out"]) == network.outputs
    assert np.count_nonzero(timeline.tracks["delta"]) == sum(network.shape[1:])


def test_the_timeline_shows_the_simulation_and_not_the_model(finished):
    waveform = finished[0].verification.lockstep.waveform
    observed = waveform.observed.copy()
    observed[:, first_columns(waveform.nets)["lane0_write_enable"]] = 0
    tracks = timeline_of(finished[0].verification, observed=observed).tracks
    assert Phase.UPDATE not in tracks["lane 0"]
    assert Phase.UPDATE in tracks["lane 1"]


def test_a_trace_that_ends_early_is_marked(finished):
    verification = finished[0].verification
    waveform = verification.lockstep.waveform
    last_update = np.flatnonzero(timeline_of(verification).tracks["sequencer"] == Phase.UPDATE)[-1]
    cut = {name: getattr(waveform, name)[:last_update] for name in ("stimulus", "observed")}
    assert not timeline_of(verification, **cut).whole
