# amaranth: UnusedElaboratable=no
"""`gateprop.Component` in Amaranth's simulator, against the golden model."""

import numpy as np
import pytest
from amaranth.lib import stream
from amaranth.sim import Simulator

import gateprop
from gateprop.data import load_dataset
from gateprop.golden.network.learner import FixedLearner
from gateprop.training import raw_examples
from tests import signals

RECORDING = signals.channel(200, 200)


@pytest.fixture(scope="module")
def equaliser():
    chosen = {"task": "regress", "taps": 2, "raw_inputs": True, "hidden": 2, "epochs": 1}
    return gateprop.train(RECORDING, **chosen, compare_float=False).model


def test_a_live_core_has_every_stream_and_a_plain_one_only_its_own(equaliser):
    live, plain = (gateprop.Component(equaliser, live=live) for live in (True, False))
    assert set(live.signature.members) - set(plain.signature.members) == {"targets", "errors"}
    assert isinstance(plain.samples.signature, stream.Signature)
    assert live.errors.signature.always_ready and not live.results.signature.always_ready
    assert "symbol" in live.results.payload.shape().members
    with pytest.raises(gateprop.InputError, match="inference only"):
        gateprop.Component(equaliser, inference_only=True).beats(RECORDING, learn=True)


def test_a_recording_is_learned_to_the_golden_models_weights(equaliser):
    network, words = gateprop.Component(equaliser, core="pipelined", interval=4), []

    async def send(ctx, port, payloads):
        ctx.set(port.valid, 1)
        for payload in payloads:
            ctx.set(port.payload, payload)
            await ctx.tick().until(port.ready)
        ctx.set(port.valid, 0)

    async def drive(ctx):
        ctx.set(network.results.ready, 1)
        await send(ctx, network.samples, network.beats(RECORDING[:12], learn=True, rate=0.125))
        await send(ctx, network.requests, ({"address": at} for at in network.state_addresses))

    async def listen(ctx):
        for _ in network.state_addresses:
            words.extend(
                await ctx.tick().sample(network.replies.p.data).until(network.replies.valid)
            )

    simulator = Simulator(network)
    simulator.add_clock(1e-8)
    simulator.add_testbench(drive)
    simulator.add_testbench(listen)
    simulator.run()

    learner = FixedLearner(network.model.network, equaliser.state)
    rows = load_dataset(RECORDING[:12], holdout=0, encoding=equaliser.encoding).train
    learner.learn(*raw_examples(equaliser, rows), np.arange(len(rows.inputs)), 0.125)
    learner.settle()
    found = gateprop.read_back(equaliser, words).state.weights_sha256
    assert found == learner.state.weights_sha256 != equaliser.state.weights_sha256
