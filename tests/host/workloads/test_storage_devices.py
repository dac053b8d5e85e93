"""Storage on real loop devices. A fake /sys stands in for multipath NVMe, and a survey for ZFS."""

import os
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from hosts import place

from testbed.host import survey
from testbed.host.common.errors import Refusal, SampleFailed
from testbed.host.linux import devices, mounts
from testbed.host.runner import conditioning, sampling
from testbed.host.workloads import data_files
from testbed.planning import storage as planning
from tools import isolation

NATIVE = {"name": "native", "engine": "native", "interface": "native", "guest": None}
NATIVE.update(settings={}, isolation="shared-kernel")
MIB = 1 << 20


def run(*argv):
    return subprocess.check_output([*map(str, argv)], text=True).strip()


@pytest.fixture
def mounted(tmp_path):
    """Makes a filesystem on new loop devices, in the tests' own mount namespace."""
    if os.geteuid() != 0 or not isolation.is_confined():
        pytest.skip("mounting needs root")
    point, loops = tmp_path / "disk", []
    point.mkdir()

    def make(mkfs=("mkfs.ext4", "-q"), count=1, sector=512, options="rw"):
        for number in range(count):
            image = tmp_path / f"{number}.img"
            run("truncate", "--size=160M", image)
            loops.append(run("losetup", "--find", "--show", f"--sector-size={sector}", image))
        run(*mkfs, *loops)
        others = "".join(f",device={loop}" for loop in loops[1:])
        run("mount", "-o", options + others, loops[0], point)
        mount = mounts.holding(point)
        return {
            "kind": "folder",
            "folder": str(point),
            "fstype": mount.fstype,
            "source": mount.source,
        }

    yield make
    if os.path.ismount(point):
        run("umount", point)
    for loop in loops:
        run("losetup", "--detach", loop)


def preflight(folder, **declared):
    found = {"places": {"disk": survey.place(folder)}, "devices": {}}
    found["system"] = {"shares_kernel": False}
    return planning.resolve("disk", {"disk": {"path": folder, **declared}}, found)


def target_on(disk):
    return data_files.BoundTarget(
        disk, data_files.Contents({data_files.FILE: MIB}, MIB, "cold"), False
    )


def test_read_only_storage_fails_its_samples_and_is_refused_in_preflight(mounted):
    disk = mounted()
    target, said = target_on(disk), []
    target.before_sample(NATIVE)
    assert preflight(disk["folder"])["kind"] == "folder"
    run("mount", "-o", "remount,ro", disk["folder"])

    journal = SimpleNamespace(last_number=lambda: 0, sample=said.append, raw=lambda *_, **__: "raw")
    host = {"host": "h", "images": {"standard": "x"}, "stacks": {"native": {}}, "emulated": False}
    host["hardware"] = {"raspberry_pi": False}
    case = {"workload": "fio", "params": {}, "storage": "disk", "cache": "cold", "resources": {}}
    case.update(image="standard", timeout=10)
    sample = sampling.Sampler(host, None, journal, print).take(case, NATIVE, 0, target)
    assert (said, sample["status"]) == ([sample], "failed")
    assert sample["reason"].startswith(f"{disk['folder']} has become read-only; look for")
    target.remove()
    with pytest.raises(Refusal, match=r"is read-only; .*mount it read-write"):
        preflight(disk["folder"])
    assert devices.describe_disk(Path(disk["source"]), Path(disk["folder"]))["read_only"]

    run("mount", "-o", "remount,rw", disk["folder"])
    target.before_sample(NATIVE)
    assert target.fault() is None


def test_another_error_of_the_storage_names_its_folder(mounted):
    disk = mounted()
    run("chattr", "+i", disk["folder"])
    with pytest.raises(SampleFailed, match=r"cannot prepare the files in .*not permitted"):
        target_on(disk).before_sample(NATIVE)


def test_counters_that_do_not_move_are_unknown(mounted, monkeypatch):
    disk = mounted()
    assert [path.name for path in devices.counters(disk["folder"])] == [Path(disk["source"]).name]
    # Turning the real ones off would be a change to the machine's /sys.
    monkeypatch.setattr(mounts, "bytes_moved", lambda _: {"read": 4096, "write": 4096})
    assert devices.bytes_moved(devices.counters(disk["folder"])) is None


@pytest.mark.skipif(not shutil.which("mkfs.btrfs"), reason="needs btrfs-progs")
def test_every_device_of_a_btrfs_is_found_and_counted(mounted):
    folder = mounted(("mkfs.btrfs", "-q", "--data=raid0"), count=2)["folder"]
    assert len(devices.describe_place(folder)["disks"]) == 2
    counters = devices.counters(folder)
    before = devices.bytes_moved(counters)["write"]
    run("dd", "if=/dev/urandom", f"of={folder}/x", "bs=1M", "count=8", "conv=fsync", "status=none")
    assert 8 * MIB <= devices.bytes_moved(counters)["write"] - before < 10 * MIB


@pytest.mark.parametrize(("bs", "fits"), [("512", False), ("6k", False), ("4k", True)])
def test_direct_io_has_to_fit_the_sectors(mounted, bs, fits):
    folder = mounted(("mkfs.ext4", "-q", "-b4096"), sector=4096)["folder"]
    params = {"bs": bs, "size": "1m", "direct": True}
    case = {"workload": "fio", "params": params, "storage": "disk"}
    reason = planning.skip_reason(case, preflight(folder), {})
    assert reason is None if fits else "sectors of 4096 bytes" in reason
    dd = ["dd", "if=/dev/zero", f"of={folder}/x", f"bs={bs}", "count=2", "oflag=direct"]
    assert (subprocess.run(dd, capture_output=True, check=False).returncode == 0) == fits


def test_preconditioning_is_not_trimmed_away_again(mounted, tmp_path):
    disk = mounted(options="discard")
    assert preflight(disk["folder"], trim=True)["trim"]
    free = mounts.free_bytes(disk["folder"])
    conditioning.condition({**disk, "trim": True, "precondition": True})
    run("umount", disk["folder"])
    assert (tmp_path / "0.img").stat().st_blocks * 512 > 0.85 * free


@pytest.mark.parametrize(
    ("head", "partition", "counting"),
    [(0, 0, ["nvme0c0n1", "nvme0c1n1"]), (8, 0, ["nvme0n1"]), (8, 8, ["nvme0n1p1"])],
)
def test_a_multipath_drive_is_counted_where_its_kernel_counts(
    tmp_path, monkeypatch, head, partition, counting
):
    sectors = {"nvme0n1": head, "nvme0n1/nvme0n1p1": partition, "nvme0c0n1": 2, "nvme0c1n1": 6}
    for name, count in {**sectors, "nvme0c0n11": 99, "nvme1c0n1": 99}.items():
        (tmp_path / "block" / name).mkdir(parents=True)
        (tmp_path / "block" / name / "stat").write_text(f"0 0 {count} 0 0 0 {count} 0")
    (tmp_path / "block/nvme0n1/nvme0n1p1/partition").write_text("1")
    monkeypatch.setattr(devices, "SYS", tmp_path)
    found = devices._counting(tmp_path / "block/nvme0n1/nvme0n1p1")
    assert [path.name for path in found] == counting
    assert devices.bytes_moved(found) == {"read": 4096, "write": 4096}


@pytest.mark.parametrize(
    ("facts", "declared", "message"),
    [
        ({"fstype": "zfs", "disks": ()}, {}, "is on ZFS.*give a folder on ext4, xfs or btrfs"),
        (
            {"disks": ["nvme0n1"], "discard": False},
            {"trim": True},
            "support discards.*remove `trim`",
        ),
    ],
)
def test_preflight_refuses_what_would_mislead_or_abort(facts, declared, message):
    found = {"places": {"nvme": place("/a", **facts)}, "devices": {}}
    found["system"] = {"shares_kernel": False}
    with pytest.raises(Refusal, match=message):
        planning.resolve("nvme", {"nvme": {"path": "/a", **declared}}, found)
