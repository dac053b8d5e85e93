from pathlib import Path

import pytest
from containers import left_on
from driving import Lab, connect

INVENTORY = Path(__file__).parents[1] / "inventory.yml"


@pytest.fixture(scope="session")
def machine():
    return connect("trixie")


@pytest.fixture
def lab(tmp_path):
    return Lab(INVENTORY, tmp_path)


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    """The scenario's own suite, measured once."""
    return Lab(INVENTORY, tmp_path_factory.mktemp("run")).play("site")


@pytest.fixture
def leftovers(machine):
    return lambda: left_on(machine)


@pytest.fixture(scope="session")
def arch(machine):
    return machine.check_output("dpkg --print-architecture")
