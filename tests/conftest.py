from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from gateprop.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def cli(capsys):
    """Run the command line in this process: its exit status, standard output and standard error."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def earlier():
    """The bytes of a model file, to put where a command is about to write."""
    return (Path(__file__).parent / "models" / "v1_perceptron.safetensors").read_bytes()
