"""A provisioned host in an operator's hands: runtime names, `testbed-run` and `testbed replay`."""

import re

import pytest

from testbed.reporting import replay
from tools import released

# Starts a command in a sandbox, and waits for its first output. Job control keeps SIGINT working.
STARTED = """set -m
testbed-run podman/runc -- sh -c 'echo up; sleep 600' >/run/by-hand.out &
while kill -0 $! && ! grep -q up /run/by-hand.out; do sleep 0.1; done; rm /run/by-hand.out
"""


@pytest.fixture(autouse=True)
def nothing_is_left(machine, leftovers):
    yield
    assert leftovers() == ""
    assert machine.check_output("find /var/lib/testbed -maxdepth 1 -name '*.id'") == ""


def test_the_listed_commands_work_as_they_are_printed(machine):
    listing = machine.check_output("runuser -u nobody -- testbed-run --list")
    assert re.search(
        r"^podman/gvisor +user-space-kernel +runsc \S+ +testbed-gvisor$", listing, re.M
    )
    commands = re.findall(r"^  sudo ((?:podman|\S*docker) .*)", listing, re.M)
    assert len(commands) == 2
    for command in commands:
        assert machine.check_output(command).startswith("Linux ")


def test_a_name_selects_its_runtime(machine):
    listing = machine.check_output("testbed-run --list")
    options = re.search(r"podman run (.*) --runtime", listing)[1]
    run = f"podman run {options} --runtime testbed-%s localhost/testbed-workload:latest uname -r"
    assert machine.check_output(run, "runc") == machine.check_output("uname -r")
    assert machine.check_output(run, "gvisor") != machine.check_output("uname -r")


@pytest.mark.parametrize("stack", ["podman/gvisor", "docker/runc", "native"])
def test_a_commands_output_and_status_are_passed_on(machine, stack):
    script = "fio --version; echo 'a  b' >&2; exit 7"
    done = machine.run("testbed-run %s -- sh -c %s", stack, script)
    assert (done.rc, done.stdout[:4], done.stderr) == (7, "fio-", "a  b\n")


def test_it_holds_the_hosts_lock_and_cleans_up_on_ctrl_c(machine):
    script = STARTED + 'testbed-run native -- true; echo "$?"; kill -INT $!; wait $!; echo "$?"'
    done = machine.run("bash -c %s", script)
    assert done.stdout.split() == ["125", "130"]
    assert "somebody is using testbed-run" in done.stderr


def test_it_refuses_to_disturb_a_run(machine):
    lock = "/var/lib/testbed/lock"
    done = machine.run(f"flock {lock} sh -c 'echo tonight 1 >{lock}; testbed-run native -- true'")
    assert done.rc == 125
    assert "the host is busy with run tonight" in done.stderr


def test_a_released_runs_sample_with_data_files_replays_twice(machine, tmp_path):
    run = released.unpack("example-run.tar.gz", tmp_path)
    number = re.search(r"^(\d+) +podman/runc +ok +fio .* on disk", replay.listing(run), re.M)[1]
    script = replay.script(run, number)
    for _ in range(2):
        output = machine.check_output("sh -c %s", script)
        assert re.search(r"^\w*iops: \d", output, re.M)


def test_a_failed_smoke_container_breaks_only_its_stack(machine, lab):
    given = {
        "suite": "stacks: [podman/runc, docker/wrong]\nworkloads: lifecycle\n",
        "testbed_variants": {"wrong": {"like": "runc", "flags": {"nonsense": "1"}}},
    }
    output = lab.play("provision", **given).output
    assert re.search("docker/wrong: BROKEN: its smoke container failed .*nonsense", output)
    assert "podman/runc: BROKEN" not in output
    refused = machine.run("testbed-run docker/wrong -- true")
    assert refused.rc == 125
    assert "nonsense" in refused.stderr
