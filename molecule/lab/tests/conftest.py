"""The shipped lab inventory on a disposable host. Every test builds on the fixture `run`."""

import os

import pytest
from driving import ROOT, Lab, connect
from ruamel.yaml import YAML
from serving import serve

from tools import lab_files

HOST = "server1"
STATE = ROOT / ".hosts" / HOST


def pytest_collection_modifyitems(items):
    """Put the test of reset last, since the others need the host as `run` has left it."""
    items.sort(key=lambda item: item.name.startswith("test_reset_"))


@pytest.fixture(scope="session")
def machine():
    """A server without KVM, since the mirror has no Kata and no Firecracker."""
    host = connect(HOST)
    # The container's /dev is a tmpfs of its own, and never this machine's devtmpfs.
    host.check_output('[ "$(findmnt -no FSTYPE /dev)" = tmpfs ] && rm -f /dev/kvm')
    return host


@pytest.fixture(scope="session")
def builds():
    return lab_files.supplied(os.environ.get("LAB_FILES", ""))


@pytest.fixture(scope="session")
def mirror(builds):
    """Its URL, the paths that it was asked for, and the pins of its files."""
    pins = lab_files.fill_mirror(builds, STATE / "mirror")
    with serve(STATE / "mirror") as (url, asked):
        yield url, asked, pins


@pytest.fixture(scope="session")
def inventory(machine, mirror):
    """inventories/lab as its user fills it in: address, storage, mirrors and digests."""
    yaml = YAML()
    shipped = yaml.load(ROOT / "inventories/lab/hosts.yml")
    del shipped["all"]["hosts"]["pi1"]
    shipped["all"]["hosts"][HOST].update(
        ansible_host="127.0.0.1",
        ansible_port=int((STATE / "port").read_text()),
        ansible_ssh_common_args=f"-F '{STATE}/ssh_config'",
        testbed_storage={"disk": {"path": "/var/lib/testbed"}},
    )
    shipped["all"]["vars"].update(
        testbed_download_mirror=mirror[0],
        testbed_components=mirror[2],
        # Empty, so that everything is fetched, and the developer's own cache is left alone.
        testbed_cache_dir=str(STATE / "cache"),
    )
    if "MIRROR" in os.environ:
        shipped["all"]["vars"]["testbed_debian_mirror"] = os.environ["MIRROR"]
    (STATE / "lab").mkdir(exist_ok=True)
    yaml.dump(shipped, STATE / "lab/hosts.yml")
    return STATE / "lab"


@pytest.fixture(scope="session")
def run(inventory, tmp_path_factory):
    """The lab's own command. Its run stays under results/, with what it printed."""
    lab = Lab(inventory, tmp_path_factory.mktemp("run"), ROOT / "results")
    # The first blocks take longer than this, and show all that the tests look for.
    outcome = lab.play("site", testbed_budget="10min")
    (ROOT / "results/lab.log").write_text(outcome.output)
    return outcome


@pytest.fixture
def lab(inventory, run, tmp_path):
    return Lab(inventory, tmp_path)
