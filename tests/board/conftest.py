import contextlib

import pytest

import gateprop
from gateprop.hdl.link.protocol import LinkConfig
from gateprop.sim.drivers.serial_port import QUICK_BIT_CLOCKS, SimulatedPort
from tests.board.wires import BAUD


@pytest.fixture(scope="session")
def iris():
    """Not yet trained."""
    return gateprop.train("iris", hidden=5, epochs=0, compare_float=False).model


@pytest.fixture(scope="session")
def iris_link(iris):
    return LinkConfig(iris.core(2, single_port=True), QUICK_BIT_CLOCKS)


@pytest.fixture(scope="session")
def port(iris_link):
    """One board for all tests, never reset: each host finds what the one before left."""
    with contextlib.closing(SimulatedPort(iris_link, BAUD)) as port:
        yield port


@pytest.fixture
def iris_file(iris, tmp_path):
    iris.save(tmp_path / "iris.safetensors")
    return tmp_path / "iris.safetensors"
