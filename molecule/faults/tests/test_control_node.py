"""The control node and its connection fail, and the run does not."""

import json
import os
import signal
import subprocess

import pytest
from conftest import INVENTORY, LONG, LONG_BLOCKS, Watched, until
from containers import disposable
from driving import ROOT, Lab
from ruamel.yaml import YAML

from tools.hosts import SUDO

NOISY = """stacks: native\nrepetitions: 2\nwarmup: 0
workloads: {name: command, params: {argv: head -c 1M /dev/urandom}}"""
NOISY_BLOCKS = [("native", 0), ("native", 1)]


def test_a_killed_control_node_picks_up_its_run_and_a_second_operator_is_refused(lab, tmp_path):
    with lab.midway("site", suite=LONG) as process:
        os.killpg(process.pid, signal.SIGKILL)
    refused = Lab(INVENTORY, tmp_path, tmp_path / "theirs").play("site", suite=LONG, expect=2)
    assert f"busy with run {lab.run}" in refused.output
    assert refused.changed == 0
    again = lab.play("site", suite=LONG)
    assert f"Picking up run {lab.run}" in again.output
    lab.assert_whole(again, LONG_BLOCKS)


def test_a_cut_connection_is_made_again_or_picked_up_later(lab, relay):
    with lab.midway(suite=LONG, ansible_port=relay.port, testbed_reconnect_timeout=10) as process:
        relay.cut()
        until(process, "The connection is lost")
        relay.open = True
        until(process, " left: ")
        relay.cut()
        assert "the same command picks it up" in " ".join(process.stdout.read().split())
    assert process.returncode == 4
    lab.assert_whole(lab.play("benchmark", suite=LONG), LONG_BLOCKS)


def test_a_fetch_that_is_cut_halfway_is_made_again(lab, relay):
    relay.budget = 1 << 20
    cut = lab.play("benchmark", suite=NOISY, ansible_port=relay.port, expect=4)
    assert "Fetch the results" in cut.output
    assert not (lab.results / "latest/hosts").exists()
    lab.assert_whole(lab.play("benchmark", suite=NOISY), NOISY_BLOCKS)


@pytest.fixture
def small(tmp_path):
    folder = tmp_path / "small"
    folder.mkdir()
    subprocess.run([*SUDO, "mount", "-t", "tmpfs", "-o", "size=1m", "small", folder], check=True)
    yield folder
    subprocess.run([*SUDO, "umount", folder], check=True)


def test_a_full_disk_on_the_control_node_loses_nothing(machine, tmp_path, small):
    lab = Watched(machine, tmp_path, small)
    full = lab.play("benchmark", suite=NOISY, expect=2)
    assert "(No space left on device); the results are still on the host" in full.output
    assert [*small.glob("latest/hosts/*")] == []
    subprocess.run([*SUDO, "mount", "-o", "remount,size=64m", small], check=True)
    lab.assert_whole(lab.play("benchmark", suite=NOISY), NOISY_BLOCKS)


@pytest.fixture
def two(tmp_path):
    """A second host, which is not there yet."""
    text = INVENTORY.read_text().replace("{{ inventory_dir }}/../..", str(ROOT))
    both = YAML(typ="safe").load(text)
    hosts = both["all"]["hosts"]
    hosts["late"] = {**hosts["faults"], "__state": str(ROOT / ".hosts/late"), "ansible_port": 1}
    disposable("up", "late")
    yield both
    disposable("down", "late")


def test_an_unreachable_host_stops_no_other_and_joins_later(two, tmp_path):
    lab = Lab(tmp_path / "hosts.json", tmp_path)
    lab.inventory.write_text(json.dumps(two))
    first = lab.play("site", suite=NOISY, expect=4)
    summary = first.read("summary.json")
    assert [entry["host"] for entry in summary["incomplete"]] == ["late"]
    assert summary["counts"]["ok"] == 2
    before = first.samples()

    two["all"]["hosts"]["late"]["ansible_port"] = int((ROOT / ".hosts/late/port").read_text())
    lab.inventory.write_text(json.dumps(two))
    second = lab.play("site", suite=NOISY, testbed_resume=first.folder.name)
    assert "[faults] Nothing is missing here" in second.output
    assert second.read("summary.json")["counts"]["ok"] == 4
    lines = (second.folder / "hosts/faults/samples.jsonl").read_text().splitlines()
    assert [*map(json.loads, lines)] == before
