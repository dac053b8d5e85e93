"""What preflight makes of a host's filesystems, kernel and Docker. The surveys are written out."""

import hosts
import pytest

from testbed.host.common.errors import Refusal
from testbed.planning import host_requirements, plan, preview

ENGINES = "native, podman/runc, docker/runc, containerd/runc, crio/runc"


def skips(made):
    return {stack["name"]: stack["skip"] for stack in made["stacks"] if stack["skip"]}


@pytest.mark.parametrize(
    ("folder", "pins", "skipped"),
    [
        ("podman", "upstream", ["podman/runc"]),
        ("state", "upstream", ["docker/runc", "containerd/runc", "crio/runc"]),
        # The system's Docker has a store of its own.
        ("state", "debian13", ["containerd/runc", "crio/runc"]),
    ],
)
def test_an_engine_whose_store_is_on_zfs_is_skipped(make, survey, folder, pins, skipped):
    survey["folders"][folder]["fstype"] = "zfs"
    made = make(ENGINES, pins=pins)
    assert list(skips(made)) == skipped
    (line,) = (line for line in plan.describe(made).splitlines() if "zfs" in line)
    assert f"{survey['folders'][folder]['path']} is on zfs" in line
    assert line.endswith("mount an ext4 or XFS filesystem there, such as one on a zvol")


@pytest.mark.parametrize("folder", ["state", "prefix"])
def test_a_noexec_mount_is_refused_with_the_command(make, survey, folder):
    survey["folders"][folder]["flags"] = ["noexec"]
    with pytest.raises(Refusal, match=f"remount,bind,exec {survey['folders'][folder]['path']}`"):
        make()


def test_nodev_costs_only_firecracker(make, survey):
    survey["hardware"]["kvm_device"] = True
    for folder in survey["folders"].values():
        folder["flags"] = ["nodev"]
    ((name, reason),) = skips(make(f"{ENGINES}, docker/kata, firecracker")).items()
    assert name == "firecracker"
    assert reason.endswith("mount -o remount,bind,dev /var/lib/testbed`")


def test_two_names_of_one_machine_are_refused_and_the_others_go_on():
    identities = {"a": "one", "b": "other", "c": "one"}
    host_requirements.check_single_name("b", identities)
    for name in "ac":
        with pytest.raises(Refusal, match="a and c are the same machine"):
            host_requirements.check_single_name(name, identities)


def test_a_gvisor_too_old_for_a_pi_is_not_said_to_wait_for_its_reboot(make, survey):
    survey.update(hosts.raspberry_pi(rebooted=False))
    reason = skips(make("podman/gvisor", pins="debian13"))["podman/gvisor"]
    assert "before release 20260316 can never run" in reason
    assert "testbed_pins: upstream" in reason


def test_every_platform_runs_on_arm_with_wide_addresses(make, survey):
    survey.update(hosts.raspberry_pi(rebooted=True))
    survey["kernel"]["address_bits"] = 48
    assert skips(make("podman/gvisor-ptrace, podman/gvisor-kvm", pins="debian13")) == {}


def test_a_server_without_the_memory_cgroup_is_not_promised_a_reboot(make, survey):
    survey["kernel"]["controllers"].remove("memory")
    assert "boot the host with cgroup_enable=memory" in skips(make("podman/gvisor")).popitem()[1]


@pytest.mark.parametrize(("version", "runs"), [("20.10.24", False), ("26.1.5", True)])
def test_a_docker_pin_without_a_version_has_the_hosts(make, survey, version, runs):
    survey["hardware"]["kvm_device"], survey["docker_version"] = True, version
    (stack,) = make("docker/kata", pins="distribution")["stacks"]
    assert stack["components"]["engine"]["found_version"] == version
    assert (stack["skip"] is None) == runs


def test_a_second_reason_is_printed_once_too(make):
    text = plan.describe(make("podman/kata, firecracker"))
    assert "podman/kata is skipped: Podman cannot start" in text
    assert "podman/kata, firecracker are skipped: there is no /dev/kvm" in text
    assert text.count("/dev/kvm") == 1


def test_testbed_plan_names_what_no_host_runs_once_and_does_not_count_it(tmp_path):
    suite = tmp_path / "a.yml"
    suite.write_text("stacks: [podman/runc, podman/rune, docker/rune]\nworkloads: [lifecycle]")
    text = preview.describe(str(suite), None, None)
    assert "\npodman/rune, docker/rune are skipped: rune enters an SGX enclave" in text
    assert "\n1 cells, 6 samples" in text
