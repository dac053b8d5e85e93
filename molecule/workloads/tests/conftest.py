"""The host starts empty, and each test file provisions what it needs, so any order will do."""

from pathlib import Path

import pytest
from containers import left_on
from driving import Lab, connect

INVENTORY = Path(__file__).parents[1] / "inventory.yml"


@pytest.fixture(scope="session")
def machine():
    return connect("workloads")


@pytest.fixture
def lab(tmp_path):
    return Lab(INVENTORY, tmp_path)


@pytest.fixture(autouse=True)
def nothing_left(machine):
    yield
    assert left_on(machine) == ""
