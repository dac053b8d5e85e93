"""Debian 12, provisioned from a bundle on a fresh host that has no network."""

import pytest
from conftest import INVENTORY
from containers import disposable
from driving import ROOT, Lab, connect

SUITE = """
stacks: [podman/runc, podman/gvisor, podman/gvisor-legacy, podman/mine, docker/crun, native]
repetitions: 1
warmup: 0
workloads: lifecycle
"""


@pytest.fixture
def fresh_host():
    def start():
        disposable("down", "bookworm")
        disposable("up", "bookworm", "--release", "bookworm")
        return connect("bookworm")

    yield start
    disposable("down", "bookworm")


def test_a_host_without_a_network_is_provisioned_from_the_bundle(fresh_host, tmp_path):
    inventory = tmp_path / "hosts.yml"
    text = INVENTORY.read_text().replace("trixie", "bookworm").replace("debian13", "auto")
    inventory.write_text(text.replace("{{ inventory_dir }}/../..", str(ROOT)))
    lab = Lab(inventory, tmp_path)

    online = fresh_host()
    online.check_output("cd /tmp; apt-get update; apt-get download runc; dpkg-deb -x runc*.deb r")
    runc = online.file("/tmp/r/usr/sbin/runc")
    (tmp_path / "runc").write_bytes(runc.content)
    digests = {online.check_output("dpkg --print-architecture"): f"sha256:{runc.sha256sum}"}
    mine = {"version": "1", "file": str(tmp_path / "runc"), "program": "runc", "digests": digests}
    variables = {
        "suite": SUITE,
        "testbed_bundle": str(tmp_path / "bundle.tar"),
        "testbed_components": {"mine": mine},
        "testbed_variants": {"mine": {"runtime": "mine", "isolation": "shared-kernel"}},
    }
    lab.play("bundle", **variables)
    assert not online.exists("podman")

    (tmp_path / "runc").unlink()
    offline = fresh_host()
    offline.check_output("ip route del default")
    assert offline.check_output("ip route show default; ip -6 route show default") == ""
    variables["testbed_cache_dir"] = str(tmp_path / "empty-cache")
    lab.play("provision", "--check", **variables)
    outcome = lab.play("site", **variables)
    assert [sample["status"] for sample in outcome.samples()] == ["ok"] * 6
    assert outcome.host()["pin_set"] == "debian12"
    assert lab.play("provision", **variables).changed == 0
