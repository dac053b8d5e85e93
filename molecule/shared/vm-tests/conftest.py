"""The tests of both emulated machines. The scenario's name tells which machine it is.

A test may rely on what suite.yml has provisioned, and puts back what it breaks. The test of reset
always runs last, since provisioning an emulated machine again would take too long.
"""

import os

import pytest
from driving import ROOT, Lab, connect

SCENARIO = os.environ["MOLECULE_SCENARIO_NAME"]
INVENTORY = ROOT / "molecule" / SCENARIO / "inventory.yml"
NAME, STORAGE = {"vm-x86_64": ("server", "nvme"), "vm-aarch64": ("pi", "microsd")}[SCENARIO]


def pytest_collection_modifyitems(items):
    """Drop the tests that the mark `only` gives to the other machine, and put reset last."""
    mine = pytest.mark.only(NAME).mark
    items[:] = [item for item in items if item.get_closest_marker("only", mine) == mine]
    items.sort(key=lambda item: item.path.name == "test_reset.py")


@pytest.fixture(scope="session")
def name():
    return NAME


@pytest.fixture(scope="session")
def storage():
    return STORAGE


@pytest.fixture(scope="session")
def machine():
    return connect(NAME)


@pytest.fixture
def lab(tmp_path):
    return Lab(INVENTORY, tmp_path)


@pytest.fixture(scope="session")
def run(machine, tmp_path_factory):
    """The scenario's suite, measured with swap on. Its folder stays under results/."""
    machine.check_output(
        "dd if=/dev/zero of=/swap bs=1M count=16 && chmod 600 /swap && mkswap /swap && "
        "swapon -p 7 /swap"
    )
    return Lab(INVENTORY, tmp_path_factory.mktemp("run"), ROOT / "results").play("site")


@pytest.fixture(scope="session")
def disk_tools(machine):
    """The operator's own packages, which reset has to leave."""
    machine.check_output(
        "echo update_initramfs=no >/etc/initramfs-tools/update-initramfs.conf && "
        "DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends "
        + ("fdisk lvm2 mdadm" if NAME == "server" else "fdisk")
    )
