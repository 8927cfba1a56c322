"""The page of a real run."""

import numpy as np

import gateprop
from gateprop.api import run as running
from gateprop.golden.bench.nets import first_columns
from gateprop.sim.drivers.by_name import open_driver
from tests.report.pages import COLUMNS, LABELS, OPTIONS, blobs, figures, svg_texts, words


def read_page(folder):
    return (folder / "report.html").read_text(encoding="utf-8")


def test_the_verdict_comes_first_and_has_the_runs_figures(finished):
    run, folder = finished
    result = run.verification.lockstep
    verdict = words(read_page(folder)).split("The network")[0]
    assert f"Identical 0 mismatches in {result.cycles:,} simulated cycles" in verdict
    assert "840 samples learned (all of training) and 60 inferred" in verdict
    assert f"{run.training.fixed} float {run.training.float} On the 60 test rows" in verdict
    assert f"{result.train_cycles:.0f} to learn {result.infer_cycles:.0f} to infer" in verdict


def test_each_figure_is_in_the_page_and_in_a_file(finished):
    run, folder = finished
    files = {p.stem: p.read_text(encoding="utf-8") for p in run.files if p.suffix == ".svg"}
    assert figures(read_page(folder)) == files
    expected = [
        "network",
        "regions",
        "learning",
        "confusion",
        "formats",
        "sigmoid-table",
        "timeline",
    ]
    assert list(files) == expected


def test_users_text_stays_text(finished):
    page = read_page(finished[1])
    assert "<b>&plants.csv" in words(page)
    assert not any(tag in page for tag in ("<b>", "<i>", "<script"))
    assert set(LABELS) <= set(svg_texts(figures(page)["confusion"]))
    assert {*COLUMNS[:2], *LABELS[1:]} <= set(svg_texts(figures(page)["regions"]))


class Faulty:
    """A simulator in which lane 1's accumulator is off by one from some clock on."""

    CLOCK = 1234

    def __init__(self, driver):
        self._driver, self._clock = driver, 0

    def __getattr__(self, name):
        return getattr(self._driver, name)

    def run(self, stimulus):
        seen = np.array(self._driver.run(stimulus))
        seen[max(self.CLOCK - self._clock, 0) :, first_columns(self.nets)["lane1_accumulator"]] ^= 1
        self._clock += len(seen)
        return seen


def test_a_mismatch_is_the_verdict(tmp_path, monkeypatch):
    monkeypatch.setattr(running, "start_driver", lambda *args: lambda: Faulty(open_driver(*args)))
    gateprop.run(blobs(), tmp_path, epochs=1, **OPTIONS)
    page = read_page(tmp_path)
    assert "Mismatch They differ at cycle 1,234" in words(page)
    assert "lane1_accumulator" in words(page)
    assert "Identical" not in page
    assert "to learn" not in page
    assert next(iter(figures(page))) == "timeline"
    assert "mismatch" in svg_texts(figures(page)["timeline"])


def test_no_epochs_show_an_inference_and_leave_no_old_curves(tmp_path):
    old, own = (tmp_path / "report_figures" / name for name in ("learning.svg", "mine.svg"))
    old.parent.mkdir()
    old.touch()
    own.touch()
    gateprop.run(blobs(), tmp_path, epochs=0, **OPTIONS)
    page = read_page(tmp_path)
    assert "One inference, clock by clock" in words(page)
    assert "learning" not in figures(page)
    assert (old.exists(), own.exists()) == (False, True)


def test_the_terminal_and_the_page_give_the_same_advice(tmp_path, cli):
    options = "--hidden 4 --lanes 2 --epochs 5 --rate 0.125 --delta-bits 2"
    status, out, _ = cli("run", "iris", "-o", tmp_path, *options.split())
    advice = "iden the deltas: train with --delta-bits 16;"
    assert status == 0
    assert advice in out
    assert advice in words(read_page(tmp_path))
