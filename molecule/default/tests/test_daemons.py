"""The testbed's own containerd: its templates, its restarts, and a start that fails."""

import pytest
from conftest import INVENTORY
from driving import Lab

SUITE = "stacks: [podman/runc, containerd/runc]\nworkloads: lifecycle\n"
SERVICE = "testbed-containerd"
CONFIGURATION = f"/opt/testbed/configuration/{SERVICE}.toml"
PID = f"systemctl show --value -p MainPID {SERVICE}"


@pytest.fixture(scope="module", autouse=True)
def provisioned(machine, tmp_path_factory):
    Lab(INVENTORY, tmp_path_factory.mktemp("daemon")).play("provision", suite=SUITE)


def test_check_mode_shows_a_files_diff_and_its_restart_and_makes_neither(lab, machine):
    pid = machine.check_output(PID)
    machine.check_output(f"cp -p {CONFIGURATION} /var/tmp/toml; echo '# mine' >>{CONFIGURATION}")
    try:
        output = lab.play("provision", "--check", "--diff", suite=SUITE).output
        assert machine.file(CONFIGURATION).contains("# mine")
    finally:
        machine.check_output(f"mv /var/tmp/toml {CONFIGURATION}")
    assert "\n disable = true\n-# mine\n" in output
    assert f"changed: [trixie] => (item={SERVICE})" in output
    assert machine.check_output(PID) == pid


def test_a_file_that_was_written_without_a_restart_gets_its_restart(lab, machine):
    """An interrupted provisioning leaves the right file, but one that is newer than the daemon."""
    pid = machine.check_output(PID)
    machine.check_output(f"touch {CONFIGURATION}")
    output = lab.play("provision", suite=SUITE).output
    assert f"changed: [trixie] => (item={CONFIGURATION})" not in output
    assert machine.check_output(PID) not in (pid, "0")


def test_a_daemon_that_does_not_start_costs_only_its_stacks(lab, machine):
    data = "/var/lib/testbed/containerd"
    machine.check_output(f"systemctl stop {SERVICE}; mv {data} {data}.kept; touch {data}")
    try:
        output = lab.play("provision", suite=SUITE).output
    finally:
        machine.check_output(f"rm {data}; mv {data}.kept {data}; systemctl start {SERVICE}")
    (line,) = [line for line in output.splitlines() if "BROKEN" in line]
    assert f"containerd/runc: BROKEN: {SERVICE} does not start (" in line
    assert f"{data}: not a directory" in line
    assert "podman/runc" not in line


def test_a_stack_that_its_daemon_no_longer_has_is_not_offered(lab, machine):
    lab.play("provision", testbed_stacks=["containerd-cri/runc", "containerd-cri/crun"])
    machine.check_output("testbed-run containerd-cri/crun -- true")
    lab.play("provision", suite=SUITE)
    listing = machine.check_output("testbed-run --list")
    assert "containerd-cri/crun" not in listing
    assert "containerd/runc" in listing
    assert "podman/gvisor" in listing
