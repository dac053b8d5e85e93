"""Planning, for the hosts of hosts.py."""

import pytest
from hosts import place

from testbed.host.common.errors import Refusal


def test_nothing_is_installed_for_a_stack_that_cannot_run(make, survey):
    survey["system"]["systemd"] = False
    made = make("podman/runc, podman/gvisor-kvm, docker/crun")
    assert [component["name"] for component in made["setup"]["components"]] == ["podman", "runc"]
    assert made["setup"]["docker_runtimes"] == {}
    assert "no /dev/kvm" in made["stacks"][1]["skip"]
    assert "needs systemd" in made["stacks"][2]["skip"]


@pytest.mark.parametrize(
    ("system", "version", "pin_set"),
    [
        ("debian", "12", "debian12"),
        ("debian", "13", "debian13"),
        ("ubuntu", "20.04", "distribution"),
        ("ubuntu", "24.04", "distribution"),
    ],
)
def test_auto_takes_the_hosts_own_pin_set(make, survey, system, version, pin_set):
    survey["system"].update(id=system, version=version)
    assert make()["pin_set"] == pin_set


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": "12"}, "host runs debian 12; use debian12"),
        ({"version": "10"}, "not supported; use Debian 11 to 13"),
        ({"id": "ubuntu", "version": "18.04"}, "not supported; use .* Ubuntu 20.04 to 24.04"),
        ({"id": "fedora"}, "not supported"),
        ({"package_arch": "i386"}, "64-bit system"),
    ],
)
def test_a_host_that_does_not_fit_is_refused(make, survey, change, message):
    survey["system"].update(change)
    with pytest.raises(Refusal, match=message):
        make(pins="debian13")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({}, "off in the firmware"),
        ({"hypervisor": "kvm"}, "without nested virtualisation"),
        ({"shares_kernel": True}, "a container without /dev/kvm"),
    ],
)
def test_a_missing_kvm_has_its_cause(make, survey, change, cause):
    survey["system"].update(change)
    assert cause in make("podman/gvisor-kvm")["stacks"][0]["skip"]


def test_a_32_bit_kernel_is_refused(make, survey):
    survey["hardware"]["arch"], survey["system"]["package_arch"] = "armv7l", "armhf"
    with pytest.raises(Refusal, match="need a 64-bit kernel"):
        make()


@pytest.mark.parametrize(("machine", "arch"), [("x86_64", "amd64"), ("aarch64", "arm64")])
def test_upstream_has_a_download_for_each_architecture(make, survey, machine, arch):
    survey["hardware"]["arch"], survey["system"]["package_arch"] = machine, arch
    made = make("podman/runc, podman/crun, docker/gvisor", pins="upstream")
    downloads = made["setup"]["downloads"]
    assert [part["name"] for part in downloads] == ["docker", "runc", "crun", "runsc"]
    for part in downloads:
        assert part["version"] in part["origin"]["url"]
        assert arch in part["origin"]["url"] or machine in part["origin"]["url"]
    assert made["stacks"][2]["client"][0].startswith("/opt/testbed/components/docker/")


def test_a_variants_flags_win_over_the_pins(make):
    runtimes = make("docker/gvisor, docker/gvisor-hostnet")["setup"]["docker_runtimes"]
    assert runtimes["testbed-gvisor"]["runtimeArgs"] == ["--network=none"]
    assert runtimes["testbed-gvisor-hostnet"]["runtimeArgs"] == ["--network=host"]


def test_own_is_what_the_inventory_declares(make, survey):
    workloads = "{name: fio, storage: own}"
    assert [case["storage"] for case in make(workloads=workloads)["cases"]] == ["disk"]
    survey["places"]["microsd"] = place("/var/lib", disks=["mmcblk0"])
    made = make(workloads=workloads, storage={"microsd": {"path": "/var/lib"}})
    assert made["setup"]["storage"]["microsd"]["folder"] == "/var/lib/testbed-data"
    assert [case["storage"] for case in made["cases"]] == ["microsd"]


@pytest.mark.parametrize(
    ("found", "message"),
    [
        (place("/mnt"), "on sda, which is not nvme storage"),
        (place("/mnt", disks=["nvme0n1", "sda"]), "on nvme0n1, sda, which is not nvme"),
        (place("/mnt", disks=["nvme0n1"], on_system=True), "system_disk: true"),
        (place("/mnt", disks=["nvme0n1"], unmounted="/mnt"), "is not mounted"),
        (place("/mnt", exists=False), "there is no folder /mnt"),
    ],
)
def test_an_unmounted_nvme_is_not_measured_as_one(make, survey, found, message):
    survey["places"]["nvme"] = found
    with pytest.raises(Refusal, match=message):
        make(workloads="{name: fio, storage: nvme}", storage={"nvme": {"path": "/mnt"}})


@pytest.mark.parametrize(
    ("workload", "reason"),
    [
        ("{name: fio, storage: nvme}", "testbed_storage.nvme"),
        ("{name: fio, storage: tmpfs, params: {size: 3g}}", "has room for 2048 MiB"),
        ("{name: fio, storage: container-tmpfs, params: {size: 3g}}", "has room for 2048 MiB"),
        ("{name: fio, storage: tmpfs, params: {direct: 1}}", "no device for direct I/O"),
        ("{name: lifecycle, resources: {memory: 1g}}", "cgroup_enable=memory"),
        ("{name: lifecycle, resources: {cpuset: 2-3}}", "the host has CPUs 0-1"),
        ("{name: lifecycle, resources: {cpus: 4}}", "there are 2"),
    ],
)
def test_a_cell_that_cannot_run_is_skipped_with_its_cause(make, survey, workload, reason):
    survey["kernel"]["controllers"].remove("memory")
    cases = make(workloads=f"{workload}, sysbench-cpu")["cases"]
    assert reason in cases[0]["skip"]["podman/runc"]
    assert cases[1]["skip"] == {}
