"""`run` and its report for networks with a delay line, a linear path or a score."""

import numpy as np
import polars as pl
import pytest

import gateprop
from gateprop import training_check, verification
from gateprop.report.page import report_files
from gateprop.report.sections import training_sections
from gateprop.report.snapshots import Snapshots
from tests.report.pages import figures, svg_texts, words

SMALL = {"core": "pipelined", "interval": 3, "update_delay": 2, "hidden": 2, "epochs": 3}


@pytest.fixture(scope="module")
def recording():
    x = np.random.default_rng(0).normal(size=400)
    return pl.DataFrame({"x": x, "y": np.tanh(x) + 0.5 * np.roll(x, 1)})


def page_of(run):
    sections = training_sections(run.training, Snapshots())
    return next(
        iter(report_files(run.training, run.verification, run.advice, sections, 1).values())
    )


def test_a_filter_is_checked_in_stretches_and_reported_in_decibels(recording, monkeypatch):
    monkeypatch.setattr(verification, "_STRETCH", 0)
    monkeypatch.setattr(verification, "_STRETCH_CLOCKS_A_WORD", 1)
    run = gateprop.run(recording, target="y", taps=2, linear_path=True, **SMALL)
    assert run.passed
    page = page_of(run)
    assert f"{run.training.fixed.nmse_db:.1f} dB" in words(page)
    shown = figures(page)
    assert {"x[n-1]", "x[n]", "y"} <= set(svg_texts(shown["network"]))
    assert "linear path" in svg_texts(shown["formats"])
    assert {"sample in", "result out"} < set(svg_texts(shown["timeline"]))


def test_a_reconstruction_ships_a_core_with_its_fault_score_that_was_checked(
    recording, monkeypatch
):
    checked, check = [], training_check.check
    monkeypatch.setattr(
        training_check, "check", lambda *a, **k: checked.append(a[1]) or check(*a, **k)
    )
    run = gateprop.run(recording, task="reconstruct", **SMALL | {"hidden": 1})
    assert run.passed
    assert [core.network.fault_score for core in checked] == [0, run.model.network.fault_score]
    assert run.verification.core == checked[1] != checked[0]
    texts = svg_texts(figures(page_of(run))["scores"])
    assert any(text.startswith(f"a fault from {run.model.fault_score:.3g} up") for text in texts)
