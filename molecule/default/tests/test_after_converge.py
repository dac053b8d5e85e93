"""The host after `converge`, before anything more is provisioned."""

import json

import pytest
from conftest import USED, claim_host

MORE = "stacks: [docker/crun]\nworkloads: lifecycle\n"


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    """The host, with exactly what suite.yml needs."""
    return claim_host(USED, tmp_path_factory.mktemp("host"))


@pytest.fixture
def crun_removed_afterwards(machine):
    machine.check_output("cp -p /etc/docker/daemon.json /var/tmp/daemon.json")
    yield
    machine.check_output(
        "mv /var/tmp/daemon.json /etc/docker/daemon.json && systemctl reload docker && "
        "rm -rf /opt/testbed/components/crun"
    )


def test_only_what_the_suite_needs_is_installed(machine):
    assert sorted(machine.file("/opt/testbed/components").listdir()) == ["runc", "runsc"]
    runtimes = json.loads(machine.file("/etc/docker/daemon.json").content_string)["runtimes"]
    assert sorted(runtimes) == ["mine", "testbed-runc"]


def test_the_engines_are_held(machine):
    held = set(machine.check_output("apt-mark showhold").split())
    assert held == {"podman", "conmon", "docker.io", "docker-cli", "containerd"}


def test_the_operators_settings_stay(machine):
    config = machine.file("/etc/docker/daemon.json")
    assert json.loads(config.content_string)["labels"] == ["owner=lab"]
    assert config.mode == 0o600
    assert machine.check_output("docker info --format '{{.DefaultRuntime}}'") == "mine"
    assert machine.check_output("podman info --format '{{.Host.OCIRuntime.Name}}'") == "runc"


@pytest.mark.usefixtures("crun_removed_afterwards")
def test_check_mode_predicts_a_change_and_docker_is_only_reloaded(machine, lab):
    state = "cat /etc/docker/daemon.json; ls /opt/testbed/components"
    daemon = "systemctl show docker --property=MainPID"
    image = "localhost/testbed-workload:latest"
    theirs = machine.check_output("docker run -d --network=none %s sleep 600", image)
    try:
        before, pid = machine.check_output(state), machine.check_output(daemon)
        checked = lab.play("site", "--check", "--diff", suite=MORE)
        assert machine.check_output(state) == before
        assert "unpack crun=1.21" in checked.output
        assert "testbed-crun" in checked.output
        assert "owner=lab" not in checked.output
        assert not lab.results.exists()

        assert lab.play("provision", suite=MORE).changed == checked.changed == 3
        assert "testbed-crun" in machine.check_output("docker info")
        assert machine.check_output(daemon) == pid
        assert machine.check_output("docker inspect -f '{{.State.Running}}' %s", theirs) == "true"
        assert lab.play("provision", "--check", suite=MORE).changed == 0
    finally:
        machine.check_output("docker rm -f %s", theirs)


def test_a_broken_daemon_json_is_left_alone(machine, lab):
    machine.check_output("cd /etc/docker; cp -p daemon.json kept; echo , >>daemon.json")
    try:
        broken = machine.file("/etc/docker/daemon.json").content
        output = lab.play("provision", suite=MORE).output
        assert "docker/crun is skipped: /etc/docker/daemon.json is not valid JSON" in output
        assert machine.file("/etc/docker/daemon.json").content == broken
    finally:
        machine.check_output("cd /etc/docker; mv kept daemon.json")


def refusal_of(lab, storage):
    suite = "stacks: native\nworkloads: {name: fio, storage: own}\n"
    outcome = lab.play("site", suite=suite, testbed_storage=storage, expect=2)
    assert outcome.changed == 0
    return " ".join(outcome.output.split())


def test_a_folder_that_is_on_no_disk_is_refused(lab):
    output = refusal_of(lab, {"nvme": {"path": "/run"}})
    assert "testbed_storage.nvme.path: /run is on tmpfs" in output


def test_a_folder_on_another_kind_of_disk_is_refused(lab, machine):
    """The machine under the test may have either kind, so this declares one that it lacks."""
    folder = "/var/lib/testbed"
    kind = "microsd" if "nvme" in machine.check_output("ls /sys/block") else "nvme"
    output = refusal_of(lab, {kind: {"path": folder}})
    assert f"testbed_storage.{kind}.path: {folder} is on " in output
    assert f"which is not {kind} storage" in output
