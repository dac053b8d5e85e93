"""A connection that stalls, and a sudo that wants a password, without the checkout's settings."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from conftest import INCOMPLETE, INVENTORY, until
from driving import ROOT

NOISY = """stacks: native\nrepetitions: 2\nwarmup: 0
workloads: {name: command, params: {argv: head -c 1M /dev/urandom}}"""
# The operator's own options. With them, SSH gives up after 16 s in place of 80.
SHORT_TIMEOUTS = {
    "ansible_ssh_timeout": 4,
    "ansible_ssh_args": "-o ControlMaster=auto -o ControlPersist=60s -o ServerAliveCountMax=1",
    "testbed_reconnect_timeout": 0,
}


@pytest.fixture
def start(lab, tmp_path):
    """As from the wheel, where Ansible has its own defaults. A hang is killed, and fails."""
    config = tmp_path / "ansible.cfg"
    config.write_text(f"[defaults]\ncollections_path = {ROOT}/collections\n")
    environment = {k: v for k, v in os.environ.items() if not k.startswith("ANSIBLE_")}
    (tmp_path / "suite.yml").write_text(NOISY)

    @contextlib.contextmanager
    def started(playbook, **variables):
        variables["testbed_suite"] = str(tmp_path / "suite.yml")
        variables["testbed_results_dir"] = str(lab.results)
        argv = [Path(sys.executable).with_name("ansible-playbook"), f"testbed.runtimes.{playbook}"]
        with subprocess.Popen(
            [*argv, "-i", INVENTORY, "-e", json.dumps(variables)],
            env={**environment, "ANSIBLE_CONFIG": str(config)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as process:
            watchdog = threading.Timer(300, os.killpg, (process.pid, signal.SIGKILL))
            watchdog.start()
            try:
                yield process
            finally:
                watchdog.cancel()

    return started


def assert_unreachable(process, relay):
    output = process.stdout.read()
    assert relay.stalled.is_set(), output[-3000:]
    assert process.wait() == 4, output[-3000:]
    assert "UNREACHABLE" in output
    return output


@pytest.mark.parametrize("task", ["Survey the host", "TASK [testbed.runtimes.runtimes"])
def test_a_stall_in_the_survey_or_in_provisioning(start, relay, task):
    with start("provision", ansible_port=relay.port, **SHORT_TIMEOUTS) as process:
        until(process, task)
        relay.stalled.set()
        assert_unreachable(process, relay)


def test_a_stall_while_the_image_is_copied(start, relay, machine):
    machine.check_output(f"touch {INCOMPLETE}; rm /var/lib/testbed/images/*.tar.gz")
    relay.until_stall["control"] = 20 << 20
    with start("provision", ansible_port=relay.port, **SHORT_TIMEOUTS) as process:
        output = assert_unreachable(process, relay)
    assert "testbed.runtimes.image" in output.rpartition("TASK [")[2]


def test_a_stall_while_following_and_one_while_fetching(start, relay, lab):
    with start("benchmark", ansible_port=relay.port, **SHORT_TIMEOUTS) as process:
        until(process, "Check each stack and run the benchmarks")
        relay.stalled.set()
        assert "the connection is lost" in assert_unreachable(process, relay)
    relay.stalled.clear()
    relay.until_stall["host"] = 1 << 20
    with start("benchmark", ansible_port=relay.port, **SHORT_TIMEOUTS) as process:
        output = assert_unreachable(process, relay)
    assert "Fetch the results" in output.rpartition("TASK [")[2]
    lab.assert_whole(lab.play("benchmark", suite=NOISY), [("native", 0), ("native", 1)])


def test_a_sudo_that_wants_a_password_is_answered_with_the_option(start, machine):
    rule = "/etc/sudoers.d/zz-password"
    machine.check_output(
        "echo %s >%s", f"tester ALL=(ALL) PASSWD: ALL, NOPASSWD: /usr/bin/rm {rule}", rule
    )
    try:
        with start("preflight") as process:
            output = process.stdout.read()
    finally:
        ssh = ["ssh", "-F", ROOT / ".hosts/faults/ssh_config", "faults"]
        subprocess.run([*ssh, f"sudo /usr/bin/rm {rule}"], check=True)
    assert process.returncode == 2
    assert "sudo on this host needs a password; add -K" in output
