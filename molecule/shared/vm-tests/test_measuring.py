"""The scenario's run, on a machine that was provisioned and then rebooted."""

import pytest

TUNED = (
    "cat /sys/kernel/mm/transparent_hugepage/enabled; swapon --show=NAME,PRIO --noheadings; "
    "systemctl is-active apt-daily.timer;:"
)
UNTUNED = "[always] madvise never /swap 7 active"


def test_samples_are_real_and_flagged_emulated(run, storage):
    samples = run.samples()
    assert {sample["storage"] for sample in samples} == {storage, "tmpfs"}
    assert [sample.get("reason") for sample in samples if sample["status"] != "ok"] == []
    assert all("emulated" in sample["flags"] for sample in samples)
    on_disk = run.samples(storage=storage)
    assert all(sample["evidence"]["device_share"] > 0 for sample in on_disk)


def test_mounts_go_by_uuid_with_nofail(machine, storage):
    point = f"/var/lib/testbed/mnt/{storage}"
    uuid = machine.check_output("findmnt -no UUID %s", point)
    assert machine.file("/etc/fstab").contains(f"^UUID={uuid} {point} .*nofail")


def test_kvm_runs_a_guest_and_its_modules_came_back(run, machine):
    assert run.host()["kvm"] == {"usable": True}
    for device in ("kvm", "vhost-vsock", "vhost-net"):
        assert machine.file(f"/dev/{device}").group == "kvm"
    assert {"vhost_vsock", "vhost_net"} <= set(machine.file("/sys/module").listdir())
    at_boot = machine.file("/etc/modules-load.d/testbed.conf").content_string.split()
    assert at_boot[1:] == ["vhost_vsock", "vhost_net"]
    assert "1.13" in machine.check_output("/opt/testbed/components/virtiofsd/*/virtiofsd --version")


def test_tuning_held_for_the_run_and_was_put_back(run, machine):
    tuning = run.host()["tuning"]
    assert tuning["swap"]["steps"][0]["do"] == ["swapoff", "/swap"]
    assert tuning["governor"]["reason"] == "the host has no such setting"
    assert " ".join(machine.check_output(TUNED).split()) == UNTUNED


@pytest.mark.only("server")
def test_tuning_is_put_back_after_the_runner_is_killed(run, lab, machine):
    suite = "stacks: native\nworkloads: {name: command, params: {argv: sleep 30}}"
    with lab.start("benchmark", suite=suite) as process:
        assert any("native: proven" in line for line in process.stdout)
        assert " ".join(machine.check_output(TUNED).split()) == "always madvise [never] inactive"
        machine.check_output("kill -KILL $(pgrep -P $(cut -d' ' -f2 /var/lib/testbed/lock))")
        assert "the runner was killed" in process.stdout.read()
    assert " ".join(machine.check_output(TUNED).split()) == UNTUNED


def test_a_missing_disk_never_measures_the_one_below(run, lab, machine, storage):
    folder = f"/var/lib/testbed/mnt/{storage}"
    machine.check_output(f"umount {folder} && mkdir {folder}/testbed-data")
    suite = "stacks: native\nrepetitions: 1\nwarmup: 0\nworkloads: {name: fio, storage: own}"
    declared = {
        storage: {
            key: run.host()["storage"][storage]["device"][key] for key in ("serial", "filesystem")
        }
    }
    try:
        outcome = lab.play("benchmark", suite=suite, testbed_storage=declared, expect=2)
    finally:
        machine.check_output(f"rmdir {folder}/testbed-data && mount {folder}")
    (sample,) = outcome.samples()
    assert sample["status"] == "failed"
    assert "testbed-data is not on /dev/" in sample["reason"]
