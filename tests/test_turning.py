"""I/Q rows are turned only where that leaves them true, and hardware learns the same rows."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gateprop
from gateprop.golden.learning.turning import Plane

OPTIONS = {"taps": 3, "hidden": 8, "compare_float": False}


def amplifier(image=0.0, rows=12_000):
    """It compresses, and has an offset. An `image` of the signal sets I and Q apart."""
    random = np.random.RandomState(0)
    signal, noise = (random.randn(2, rows, 2) @ [1, 1j]) * np.sqrt(0.5)
    out = np.convolve(signal + image * signal.conj(), [1, 0.2j])[:rows]
    out = out * (1 - 0.03 * abs(out) ** 2) + 0.02 * noise + 0.3
    return tuple(np.column_stack([each.real, each.imag]) for each in (signal, out))


@given(st.integers(0, 10_000), st.floats(0.25, 4))
def test_a_turn_multiplies_every_tap_by_one_phase(epoch, aspect):
    signal = np.random.RandomState(1).randn(5, 3, 2) @ [1, 1j]
    scaled = np.stack([aspect * signal.real + 0.5, signal.imag - 0.25], axis=2).reshape(5, 6)
    turned = Plane((0.5, -0.25), aspect).turned(scaled, epoch)
    phases = ((turned[:, 0::2] - 0.5) / aspect + 1j * (turned[:, 1::2] + 0.25)) / signal
    assert phases == pytest.approx(np.exp(1j * np.pi * (3 - 5**0.5) * epoch), abs=1e-4)


def test_only_rows_that_stay_true_are_turned():
    assert gateprop.train(amplifier(), epochs=0, **OPTIONS).model.plan.turning
    assert not gateprop.train(amplifier(image=0.02), epochs=0, **OPTIONS).model.plan.turning


def test_a_saved_model_goes_on_with_the_same_turns(tmp_path):
    gateprop.train(amplifier(), tmp_path / "model", epochs=2, **OPTIONS)
    resumed = gateprop.train(amplifier(), resume=tmp_path / "model", epochs=3).model
    whole = gateprop.train(amplifier(), epochs=5, **OPTIONS).model
    assert resumed.plan.turning
    assert resumed.state.weights_sha256 == whole.state.weights_sha256


def test_hardware_learns_turned_codes_to_the_same_weights(tmp_path):
    codes = tuple(np.rint(100 * part + 512) for part in amplifier())
    options = {"taps": 3, "hidden": 8, "raw_inputs": True, "epochs": 3, "check_all": True}
    run = gateprop.run(codes, tmp_path, **options)
    assert run.training.model.plan.turning
    assert run.verification.lockstep.state.weights_sha256 == run.training.model.state.weights_sha256
