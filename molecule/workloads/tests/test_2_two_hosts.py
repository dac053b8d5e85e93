"""A server in a sandbox on one disposable host, and its client on another."""

import json

import pytest
from conftest import INVENTORY
from containers import disposable
from driving import ROOT, Lab
from ruamel.yaml import YAML

SUITE = """
stacks: [native, podman/gvisor, docker/runc]
repetitions: 1
warmup: 0
workloads:
  - {name: iperf, params: {client: second, time: 1}}
  - {name: netperf, params: {client: second, test: UDP_RR, time: 1}}
"""


@pytest.fixture
def inventory(tmp_path):
    text = INVENTORY.read_text().replace("{{ inventory_dir }}/../..", str(ROOT))
    both = YAML(typ="safe").load(text)
    hosts = both["all"]["hosts"]
    hosts["second"] = {**hosts["workloads"], "__state": str(ROOT / ".hosts/second")}
    (tmp_path / "hosts.json").write_text(json.dumps(both))
    disposable("up", "second")
    yield tmp_path / "hosts.json"
    disposable("down", "second")


def test_the_client_is_on_the_second_host(inventory, machine, tmp_path):
    state = "iptables-save | grep -e '^-A' -e '^:FORWARD' | cut -d[ -f1; ip -br link"
    before = machine.check_output(state)
    outcome = Lab(inventory, tmp_path).play("site", suite=SUITE)
    cells = outcome.read("summary.json")["cells"]
    assert [(cell["host"], cell["status"]) for cell in cells] == [("workloads", "ok")] * 6
    assert outcome.read("hosts/second/host.json")["client_of"] == ["workloads"]

    addresses = outcome.read("run.json")["addresses"]
    reports = [path.read_text() for path in outcome.folder.glob("hosts/workloads/raw/*.stdout")]
    links = [json.loads(text)["start"]["connected"][0] for text in reports if "iperf" in text]
    assert [(link["local_host"], link["remote_host"]) for link in links] == [
        (addresses["second"], addresses["workloads"])
    ] * 3
    assert machine.check_output(state) == before
