"""Reset removes what the testbed added to the host, and nothing else. A lock brings it back."""

import pytest
from conftest import RESET, claim_host
from ruamel.yaml import YAML

from testbed.reporting import lock

SUITE = """
stacks: [podman/runc, docker/gvisor, native]
repetitions: 1
warmup: 0
workloads: lifecycle
"""
# Every installed package, and every file of apt's and the testbed's with its time.
STATE = (
    "dpkg-query -W; find /var/lib/apt /var/lib/testbed /opt /etc/docker /var/tmp/testbed-* "
    "-type f -printf '%p %C@\\n' 2>/dev/null | sort"
)


@pytest.fixture
def machine(tmp_path):
    """Checked for each test, since one of them resets the host."""
    return claim_host(RESET, tmp_path)


def test_reset_refuses_to_delete_results_that_were_never_fetched(lab, machine):
    machine.check_output("mkdir -p /var/lib/testbed/runs/lost/private/results")
    try:
        outcome = lab.play("reset", expect=2)
    finally:
        machine.check_output("rm -r /var/lib/testbed/runs/lost")
    assert "run lost was never fetched" in outcome.output
    assert machine.file("/opt/testbed/components").exists


def test_reset_refuses_to_delete_the_runtime_of_a_running_container(lab, machine):
    run = "docker run -d --network=none --runtime testbed-runc localhost/testbed-workload:tiny"
    theirs = machine.check_output(f"{run} sleep 600")
    try:
        outcome = lab.play("reset", expect=2)
    finally:
        machine.check_output("docker rm -f %s", theirs)
    assert f"container {theirs[:12]} is running under testbed-runc" in outcome.output
    assert machine.exists("testbed-run")


def test_a_host_is_reset_and_rebuilt_from_a_lock(lab, machine, tmp_path):
    """One test, since each step needs the one before and a reset is slow to repair."""
    run = lab.play("site", suite=SUITE)
    path, _ = lock.write(run.folder, tmp_path / "lock.yml")
    reset_takes_ours_and_leaves_the_operators(lab, machine)
    what_cannot_be_had_stops_before_any_change(lab, machine, path)
    lab.play("provision", suite=SUITE, testbed_lock=str(path))
    for stack in run.host()["stacks"].values():
        for file, digest in stack["digests_at_end"].items():
            assert f"sha256:{machine.file(file).sha256sum}" == digest
    assert machine.file(f"/var/lib/testbed/images/{run.host()['image'][7:]}.tar.gz").exists
    verify_finds_only_planted_drift(lab, machine, path, run.host())


def what_cannot_be_had_stops_before_any_change(lab, machine, path):
    edited = YAML().load(path)
    components = edited["hosts"]["trixie"]["components"]
    components["podman"]["packages"]["conmon"] += "+gone"
    components["runc"]["digest"] = components["runsc"]["digest"]
    components["docker"]["packages"]["docker.io"] += "+other"
    edited["images"][edited["hosts"]["trixie"]["arch"]]["digest"] = components["runsc"]["digest"]
    YAML().dump(edited, path.with_name("edited.yml"))
    before = machine.check_output(STATE)
    stopped = lab.play("provision", testbed_lock=str(path.with_name("edited.yml")), expect=2)
    causes = ("+gone is not in", "has the lock's digest", "+other", "the standard image sha256")
    assert [stopped.output.count(cause) for cause in causes] == [1, 1, 1, 1], stopped.output
    assert machine.check_output(STATE) == before


def verify_finds_only_planted_drift(lab, machine, path, record):
    assert "no drift" in lab.play("verify", testbed_lock=str(path)).output
    runc = record["stacks"]["podman/runc"]["runtime"]["path"]
    machine.check_output("echo >>%s; podman rmi --all", runc)
    before = machine.check_output(STATE)
    output = lab.play("verify", testbed_lock=str(path), expect=2).output
    assert [line for line in output.splitlines() if line.startswith("  - ")] == [
        f"  - runc: {runc} has changed",
        f"  - podman: the standard image {record['image']} is not loaded",
    ]
    assert machine.check_output(STATE) == before


def reset_takes_ours_and_leaves_the_operators(lab, machine):
    original = machine.file("/etc/docker/daemon.json.before-testbed").content
    machine.check_output(f"touch {RESET}")
    image = machine.check_output("ls /var/lib/testbed/images/*.tar.gz").splitlines()[0]
    machine.check_output("docker import %s mine:1", image)
    machine.check_output("echo mine >/opt/testbed/notes")
    theirs = machine.check_output("docker run -d --network=none mine:1 sleep 600")

    assert lab.play("reset", "--check").changed == 1
    assert machine.file("/opt/testbed").exists
    output = lab.play("reset").output

    assert machine.check_output("docker inspect -f '{{.State.Running}}' %s", theirs) == "true"
    assert machine.check_output("docker images --format '{{.Repository}}'") == "mine"
    assert "need these, which stay" in output
    assert machine.file("/etc/docker/daemon.json").content == original
    assert machine.file("/etc/containers/containers.conf").contains('runtime = "runc"')
    assert machine.file("/opt/testbed").listdir() == ["notes"]
    machine.check_output("rm -r /opt/testbed")
    assert not machine.exists("podman")
    assert not machine.exists("mmdebstrap")
    assert not machine.exists("testbed-run")
    assert not machine.file("/etc/containers/containers.conf.d").exists
    assert machine.run("python3 -c 'import requests'").rc == 1
    left = machine.check_output(
        "apt-mark showhold; grep -hs testbed /etc/fstab /proc/mounts | grep -v '/testbed '; "
        "find /etc /opt /var/lib/testbed/ -mindepth 1 -path '*testbed*'; "
        "pgrep -af '^/opt/testbed';:"
    )
    assert left == ""
    assert lab.play("reset").changed == 0
