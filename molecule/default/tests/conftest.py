import os
import subprocess
import sys
from pathlib import Path

import pytest
from driving import ROOT, Lab, connect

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
    def find():
        return machine.check_output(
            "ps -eo comm= | grep -E '^(exe|runsc|conmon|containerd-shim|sleep|fio)'; "
            "podman ps -aq 2>/dev/null; docker ps -aq; "
            "find /var/lib/testbed/testbed-data /var/lib/testbed/tmpfs -mindepth 1"
        )

    return find


@pytest.fixture(scope="session")
def arch(machine):
    return machine.check_output("dpkg --print-architecture")


def disposable(verb, name, *options):
    mirror = ["--mirror", os.environ["MIRROR"]] if verb == "up" and "MIRROR" in os.environ else []
    argv = [sys.executable, "-m", "tools.disposable", verb, name, *options, *mirror]
    subprocess.run(argv, cwd=ROOT, check=True)


def take(command, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("wb") as stream:
        ssh = ["ssh", "-F", ROOT / ".hosts/trixie/ssh_config", "trixie"]
        subprocess.run([*ssh, f"PATH=$PATH:/usr/sbin; {command}"], stdout=stream, check=True)
