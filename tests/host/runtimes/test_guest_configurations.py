"""What Kata and Firecracker are given. The scenario `microvm` runs them."""

import subprocess
import tomllib
from pathlib import Path

import pytest

from testbed.host.common.errors import InvalidResult, Refusal
from testbed.host.runtimes import firecracker_config, firecracker_job, kata_config
from testbed.host.runtimes.vm import ext4, guest

SIZE = guest.Size(2, 1024)
# Stands in for a release's file, which cannot be downloaded in a test.
SHIPPED = """
# A comment.
[hypervisor.qemu]
path = "/opt/kata/bin/qemu-system-x86_64"
kernel = "/opt/kata/share/kata-containers/vmlinux.container"
image = "/opt/kata/share/kata-containers/kata-containers.img"
default_vcpus = 1
virtio_fs_extra_args = ["--thread-pool-size=1"] # Another.
entropy_source= "/dev/urandom"
[runtime]
static_sandbox_resource_mgmt = false
"""


@pytest.fixture
def stack(make, survey):
    survey["hardware"]["kvm_device"] = True
    return lambda name, **options: make(name, **options)["stacks"][0]


@pytest.fixture
def kata(stack, tmp_path):
    defaults = tmp_path / "share/defaults/kata-containers"
    defaults.mkdir(parents=True)
    (defaults / "configuration-qemu.toml").write_text(SHIPPED)

    def configured(like, **settings):
        planned = stack("docker/mine", variants={"mine": {"like": like, "settings": settings}})
        planned["binary"] = f"{tmp_path}/bin/containerd-shim-kata-v2"
        return tomllib.loads(str(kata_config.make(planned, SIZE, Path("/run/t"))))

    return configured


def test_kata_keeps_its_releases_settings_and_has_exactly_the_asked_size(kata, tmp_path):
    config = kata("kata")
    qemu = config["hypervisor"]["qemu"]
    assert qemu["path"] == f"{tmp_path}/bin/qemu-system-x86_64"
    assert qemu["entropy_source"] == "/dev/urandom"
    assert (qemu["default_vcpus"], qemu["default_maxvcpus"], qemu["default_memory"]) == (2, 2, 1024)
    assert config["runtime"]["static_sandbox_resource_mgmt"] is True


@pytest.mark.parametrize(
    ("like", "settings", "expected"),
    [
        ("kata", {"cache": "never"}, {"shared_fs": "virtio-fs", "virtio_fs_cache": "never"}),
        (
            "kata",
            {"direct_io": True},
            {"virtio_fs_extra_args": ["--thread-pool-size=1", "--allow-direct-io"]},
        ),
        ("kata-9p", {}, {"shared_fs": "virtio-9p", "disable_block_device_use": True}),
        ("kata-dax", {}, {"virtio_fs_cache_size": 1024}),
        (
            "kata-block",
            {"direct_io": True},
            {"disable_block_device_use": False, "block_device_cache_direct": True},
        ),
        ("kata-template", {}, {"image": None, "shared_fs": "virtio-9p"}),
        (
            "kata",
            {"kernel": "firecracker-kernel"},
            {"kernel": "/opt/testbed/components/firecracker-kernel/6.1.155/firecracker-kernel"},
        ),
    ],
)
def test_each_kata_setting_reaches_its_file(kata, like, settings, expected):
    qemu = kata(like, **settings)["hypervisor"]["qemu"]
    assert {key: qemu.get(key) for key in expected} == expected


def test_a_kata_file_that_is_missing_or_not_understood_is_refused(kata):
    with pytest.raises(Refusal, match="there is no .*configuration-clh.toml"):
        kata("kata-clh")
    with pytest.raises(Refusal, match="put each key on one line"):
        kata_config.Toml('[runtime]\nexperimental = [\n"a"]')


def test_firecrackers_file_has_only_the_keys_of_its_release(stack):
    def written(version):
        pin = {"version": version, "file": "/x", "digests": {"amd64": "sha256:" + "0" * 64}}
        planned = stack("firecracker", components={"firecracker": pin})
        return firecracker_config.configuration(planned, SIZE, {"root": False, "data": True}, "t")

    old, new = written("0.21.0"), written("1.16.1")
    assert old["machine-config"] == {"vcpu_count": 2, "mem_size_mib": 1024, "ht_enabled": False}
    assert new["machine-config"] == {"vcpu_count": 2, "mem_size_mib": 1024, "smt": False}
    assert [drive.get("cache_type") for drive in old["drives"]] == [None, None]
    assert [drive["cache_type"] for drive in new["drives"]] == ["Writeback", "Writeback"]
    assert [drive["is_read_only"] for drive in new["drives"]] == [True, False]
    assert old["network-interfaces"] == [{"iface_id": "eth0", "host_dev_name": "t"}]


def test_a_guest_that_ends_early_has_no_result(tmp_path):
    firecracker_job.write(tmp_path / "job", ["echo", "'; reboot"], [], {"nofile": 1, "nproc": 1})
    assert firecracker_job.read(tmp_path / "job", []) is None


def test_a_guests_disk_holds_the_file_and_is_clean(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "/usr/sbin:/sbin:/usr/bin")
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/file").write_bytes(b"precious" * 100_000)
    ext4.make(tmp_path / "folder", tmp_path / "disk")
    ext4.grown_copy(tmp_path / "disk", tmp_path / "grown", 200 << 20)
    subprocess.run(["e2fsck", "-fn", tmp_path / "grown"], check=True)
    content = subprocess.check_output(["debugfs", "-R", "cat file", tmp_path / "grown"])
    assert content == b"precious" * 100_000
    assert (tmp_path / "grown").stat().st_size > 250 << 20


@pytest.mark.parametrize(("cpus", "mebibytes"), [("0-2", 980), ("0-1", 3000), ("0-1", 480)])
def test_a_guest_of_another_size_is_found_out(cpus, mebibytes):
    guest.check_size(SIZE, {"cpus": "0-1", "memory": str(980 << 10)})
    with pytest.raises(InvalidResult, match="was to have 2 and 1024 MiB"):
        guest.check_size(SIZE, {"cpus": cpus, "memory": str(mebibytes << 10)})


def test_a_guest_on_another_kernel_is_found_out(tmp_path):
    (tmp_path / "vmlinux").write_bytes(b"\0Linux version %s \0Linux version 6.1.155 (a@b)\0")
    guest.check_kernel(tmp_path / "vmlinux", {"kernel": "Linux version 6.1.155 (a@b) #1"})
    with pytest.raises(InvalidResult, match="which is not .*vmlinux"):
        guest.check_kernel(tmp_path / "vmlinux", {"kernel": "Linux version 6.1.15 (a@b) #1"})


def test_a_guest_on_another_filesystem_is_found_out(stack):
    shared = {"filesystem": "virtiofs", "options": "rw,relatime"}
    guest.check_filesystem(stack("docker/kata"), False, shared)
    with pytest.raises(InvalidResult, match="on virtiofs, not on ext4"):
        guest.check_filesystem(stack("docker/kata-block"), True, shared)
    with pytest.raises(InvalidResult, match="without DAX"):
        guest.check_filesystem(stack("docker/kata-dax"), False, shared)
