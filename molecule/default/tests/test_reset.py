"""Reset removes what the testbed added to the host, and nothing else."""

import pytest
from conftest import RESET, claim_host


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


def test_reset_takes_ours_and_leaves_the_operators(lab, machine):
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
    left = machine.check_output(
        "apt-mark showhold; grep -hs testbed /etc/fstab /proc/mounts | grep -v '/testbed '; "
        "find /etc /opt /var/lib/testbed/ -mindepth 1 -path '*testbed*'; "
        "pgrep -af '^/opt/testbed';:"
    )
    assert left == ""
    assert lab.play("reset").changed == 0
