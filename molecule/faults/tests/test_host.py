"""The run is cut short on its host, and resumed."""

import os
import signal
import subprocess

import pytest
from conftest import LONG, LONG_BLOCKS, until
from containers import disposable

from tools.disposable import PODMAN, container

SUPERVISOR = "$(cut -d' ' -f2 /var/lib/testbed/lock)"
ON_DISK = """stacks: [native, docker/runc]\nrepetitions: 5\nwarmup: 0\nresources: {cpus: 1}
workloads: {name: fio, storage: disk, params: {size: 1m, runtime: 2, rw: randwrite, fsync: 1}}"""
IN_A_CONTAINER = "until docker ps -q | grep -q .; do sleep 0.05; done"


def test_after_ctrl_c_a_run_is_seen_stopped_and_resumed_only_unchanged(lab, leftovers):
    with lab.midway(suite=LONG) as process:
        os.killpg(process.pid, signal.SIGINT)
        advice = process.stdout.read()
    assert f"ansible-playbook testbed.runtimes.status -i {lab.inventory}" in advice
    assert f"ansible-playbook testbed.runtimes.stop -i {lab.inventory}" in advice
    assert f"run {lab.run} is under way: " in lab.play("status").output

    stopped = lab.play("stop", whole=False)
    assert stopped.host()["state"] == "aborted"
    assert lab.kept(stopped)
    assert leftovers() == ""
    assert f"-e testbed_resume={lab.run}" in lab.play("status").output

    changed = lab.resume(suite=LONG.replace("40", "41"), testbed_pins="distribution", expect=2)
    assert "this has changed: the suite (or testbed_scale, testbed_budget or" in changed.output
    assert "testbed_experiments), testbed_pins;" in changed.output
    assert changed.changed == 0
    resumed = lab.resume(suite=LONG)
    lab.assert_whole(resumed, LONG_BLOCKS)
    assert [sample["block"] for sample in resumed.samples("warmup.jsonl")] == [-1, -2]
    assert any("was resumed at" in note for note in resumed.read("summary.json")["notes"])


@pytest.mark.parametrize(
    "victims", [f"$(pgrep -P {SUPERVISOR})", f"-- -{SUPERVISOR}"], ids=["one", "both"]
)
def test_a_killed_runner(lab, machine, leftovers, victims):
    with lab.midway("site", suite=ON_DISK) as process:
        machine.check_output("bash -c %s", f"{IN_A_CONTAINER}; kill -KILL {victims}")
        assert "samples: the runner was killed" in process.stdout.read()
    assert process.returncode == 2
    assert leftovers() == ""
    lab.assert_whole(lab.resume(suite=ON_DISK))


def test_a_restarted_host(lab, machine, leftovers):
    with lab.midway() as process:
        # As a power cut may leave it.
        torn = f"/var/lib/testbed/runs/{lab.run}/private/results/samples.jsonl"
        machine.check_output("bash -c %s", f"kill -STOP -- -{SUPERVISOR}; printf '{{\"fo' >>{torn}")
        subprocess.run([*PODMAN, "restart", "--time=0", container("faults")], check=True)
        assert "or the host restarted" in process.stdout.read()
    disposable("up", "faults")
    assert leftovers() == ""
    lab.assert_whole(lab.resume())


def test_a_sandbox_that_ignores_sigterm_ends_at_its_deadline_or_with_a_stop(lab):
    suite = """stacks: docker/runc\nrepetitions: 1\nwarmup: 0\nworkloads:
    - {name: command, timeout: 5, params: {argv: "sh -c 'trap : TERM; sleep 900; sleep 900'"}}
    - {name: command, params: {argv: "true"}}
    - {name: command, params: {argv: "sh -c 'trap : TERM; sleep 901; sleep 901'"}}"""
    with lab.start("benchmark", suite=suite) as process:
        until(process, "sleep 901")
        os.killpg(process.pid, signal.SIGKILL)
    late, quick = lab.play("stop", whole=False).samples()
    assert "deadline of 5 s" in late["reason"]
    assert quick["status"] == "ok"


def test_a_dying_engine(lab, machine):
    with lab.midway() as process:
        # The container is stopped first, so that its sample cannot end before the engine dies.
        hold = "docker ps -q | xargs -r docker kill --signal=STOP 2>/dev/null"
        machine.check_output(
            f"until {hold} | grep -q .; do sleep 0.05; done; systemctl kill --signal=KILL docker"
        )
        assert "sample(s) failed" in process.stdout.read()
    outcome = lab.resume()
    lab.assert_whole(outcome)
    failed = outcome.samples(status="failed")
    assert {(sample["stack"], sample["repeated"]) for sample in failed} == {("docker/runc", True)}


def test_a_full_disk_on_the_host(lab, machine):
    runs = "/var/lib/testbed/runs"
    machine.check_output(f"mkdir -p {runs}; mount -t tmpfs -o size=16m,mode=755 small {runs}")
    try:
        with lab.midway() as process:
            machine.run(f"cat /dev/zero >{runs}/filler")
            assert "samples: the disk under /var/lib/testbed is full" in process.stdout.read()
        machine.check_output(f"rm {runs}/filler")
        lab.assert_whole(lab.resume())
    finally:
        machine.check_output(f"umount {runs}")


def test_blocks_that_a_precision_added_are_resumed_too(lab, machine):
    suite = "stacks: [native, docker/runc]\nrepetitions: 3\nwarmup: 0\nprecision: 0.001%\n"
    suite += "max_repetitions: 5\nworkloads: {name: command, params: {argv: sleep 2}}"
    with lab.midway(suite=suite) as process:
        until(process, " 7/")
        machine.check_output(f"kill {SUPERVISOR}")
        assert "stopped by SIGTERM" in process.stdout.read()
    lab.assert_whole(lab.resume(suite=suite))
