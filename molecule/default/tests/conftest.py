"""The scenario's host, as each test file needs it. The files can run alone and in any order.

A test may rely on what suite.yml has provisioned, and may provision more. It puts back what it
breaks. Two files on the host record when the host has to be replaced, which takes a minute or two.
In alphabetical order it never has to be.
"""

import os
from pathlib import Path

import pytest
from containers import disposable, left_on
from driving import ROOT, Lab, connect

INVENTORY = Path(__file__).parents[1] / "inventory.yml"
# Some test has used the host, so it may have more than `converge` gave it.
USED = "/var/tmp/scenario-used"
# Some test has reset the host.
RESET = "/var/tmp/scenario-reset"


def claim_host(unless, scratch):
    """Connect to the host. If it has the file `unless`, replace it by a newly converged one."""
    if connect("trixie").file(unless).exists:
        disposable("down", "trixie")
        disposable("up", "trixie")
        lab = Lab(INVENTORY, scratch)
        lab.play(os.path.relpath(INVENTORY.with_name("prepare"), ROOT / "playbooks"))
        lab.play("provision")
    machine = connect("trixie")
    machine.check_output(f"touch {USED}")
    return machine


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    """The host, with at least what suite.yml needs."""
    return claim_host(RESET, tmp_path_factory.mktemp("host"))


@pytest.fixture
def lab(machine, tmp_path):
    return Lab(INVENTORY, tmp_path)


@pytest.fixture
def leftovers(machine):
    return lambda: left_on(machine)


@pytest.fixture(scope="module")
def arch(machine):
    return machine.check_output("dpkg --print-architecture")
