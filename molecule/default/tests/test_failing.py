"""Things that go wrong, and must never become a number."""

import os
import signal

import pytest

from testbed.results import verify

ONCE = "repetitions: 1\nwarmup: 0\n"
TRUE = "workloads: {name: command, params: {argv: 'true'}}\n"


def test_failed_samples_keep_their_output_and_fail_the_run(lab, leftovers):
    outcome = lab.play(
        "site",
        expect=2,
        suite=f"""stacks: [native, podman/gvisor, docker/runc]\n{ONCE}workloads:
        - name: command
          timeout: 5
          params:
            argv:
              - sh -c 'echo no luck >&2; exit 3'
              - sh -c 'trap "" TERM; setsid sleep 100 & sleep 100'
              - "true"
        """,
    )
    failed = outcome.samples(status="failed")
    assert [sample["metrics"] for sample in failed] == [{}] * 6
    for sample in failed[:3]:
        assert "exit status 3: no luck" in sample["reason"]
        stderr = (outcome.host_folder() / sample["raw"]).with_suffix(".stderr")
        assert "no luck" in stderr.read_text()
    assert all("deadline of 5 s" in sample["reason"] for sample in failed[3:])
    assert len(outcome.samples(status="ok")) == 3
    assert (outcome.folder / "report.html").exists()
    assert leftovers() == ""


def test_a_stack_that_missed_its_deadline_is_never_better_even_after_resuming(lab):
    # In a container the tool is quick or hangs, by a coin. Natively it always takes a while.
    script = "[ -e /run/.containerenv ] || exec sleep 0.4; ((RANDOM % 2)) || sleep 60"
    suite = f"""stacks: [native, podman/runc]\nwarmup: 0\nworkloads:
    - {{name: coin, repetitions: 14, timeout: 2, command: "bash -c '{script}'"}}
    - {{name: lifecycle, repetitions: auto}}
    """
    first = lab.play("site", suite=suite, expect=2)
    with lab.start("benchmark", suite=suite, testbed_resume=first.folder.name) as resumed:
        output = resumed.stdout.read()
    assert any("repeated" in sample for sample in first.samples(status="failed")), output
    summary = first.read("summary.json")
    coin = next(each for each in summary["comparisons"] if each["workload"] == "coin")
    assert (coin["verdict"], coin["ratio"] < 1, coin["failed"] > 0) == ("inconclusive", True, True)
    assert sorted(area["verdict"] for area in summary["areas"]) == ["inconclusive", "worse"]
    assert len(first.samples(workload="lifecycle")) < 20
    assert verify.check(first.folder)[0] == []


def test_another_runtime_under_the_right_name_is_found_out(lab, machine):
    suite = f"stacks: [docker/crun]\n{ONCE}{TRUE}"
    lab.play("provision", suite=suite)
    machine.check_output(
        "sed -i 's|/opt/testbed/components/crun/[^\"]*|/usr/bin/runc|' /etc/docker/daemon.json "
        "&& systemctl reload docker && sleep 2"
    )
    try:
        outcome = lab.play("benchmark", suite=suite, expect=2)
    finally:
        repair = lab.play("provision", suite=suite)
    (sample,) = outcome.samples()
    assert sample["status"] == "skipped"
    assert f"the engine ran {machine.check_output('realpath /usr/bin/runc')}," in sample["reason"]
    assert "nothing was measured" in outcome.output
    assert repair.changed == 1


@pytest.fixture
def unmounted_tmpfs(machine):
    machine.check_output("umount /var/lib/testbed/tmpfs")
    yield
    machine.check_output("mount /var/lib/testbed/tmpfs")


def test_a_missing_mount_never_measures_the_disk_below(lab, machine, unmounted_tmpfs):
    suite = f"stacks: native\n{ONCE}workloads: {{name: fio, storage: tmpfs, params: {{size: 1m}}}}"
    (sample,) = lab.play("benchmark", suite=suite, expect=2).samples()
    assert sample["status"] == "failed"
    assert "is not on testbed (tmpfs)" in sample["reason"]
    assert machine.file("/var/lib/testbed/tmpfs").listdir() == []


def test_a_run_outlives_its_control_node_and_keeps_others_out(lab):
    suite = "stacks: native\nrepetitions: 25\nworkloads: {name: command, params: {argv: sleep 1}}"
    with lab.start("benchmark", suite=suite) as process:
        assert any("left: native" in line for line in process.stdout)
        os.killpg(process.pid, signal.SIGKILL)
    run = (lab.results / "latest").resolve().name
    second = lab.play("site", suite=f"stacks: native\n{TRUE}", expect=2)
    assert f"busy with run {run}" in second.output
    assert second.changed == 0
    again = lab.play("site", suite=suite)
    assert again.folder.name == run
    assert [sample["block"] for sample in again.samples()] == list(range(25))
