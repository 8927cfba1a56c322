"""`verify`: how much it checks by default, and its build beside the reading of the data."""

import threading

import pytest

import gateprop
from gateprop import verification
from gateprop.sim.drivers import cxxrtl


@pytest.mark.parametrize("hidden", [4, (4,) * 6], ids=str)
def test_a_default_check_keeps_to_its_budget_of_clocks(monkeypatch, hidden):
    clocks, lanes = 4000, 2
    budget = (
        clocks * gateprop.train("iris", epochs=0, dead_zone=0).model.core(lanes).simulation_cost
    )
    monkeypatch.setitem(verification._BUDGETS, "cxxrtl", budget)
    checked = gateprop.verify(
        gateprop.train("iris", hidden=hidden, dead_zone=0).model, "iris", lanes=lanes
    )
    assert checked.passed
    assert 0.8 * clocks < checked.learned * checked.lockstep.train_cycles <= 1.05 * clocks


def test_bad_data_is_refused_without_waiting_for_the_build(monkeypatch):
    begun, released, finished = (threading.Event() for _ in range(3))

    def held_up(*design):
        begun.set()
        released.wait(60)
        finished.set()
        raise gateprop.ToolError("nothing was built")

    monkeypatch.setattr(cxxrtl, "_build", held_up)
    with pytest.raises(gateprop.InputError, match="column"):
        gateprop.verify(gateprop.train("iris", epochs=0).model, "wine")
    assert begun.wait(60)
    assert not finished.is_set()
    released.set()


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_build_that_fails_in_the_background_gives_one_error(tmp_path, monkeypatch):
    monkeypatch.setenv("GATEPROP_CACHE", str(tmp_path))
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(gateprop.ToolError, match="cannot run the C"):
        gateprop.verify(gateprop.train("and", perceptron=True).model, "and")
