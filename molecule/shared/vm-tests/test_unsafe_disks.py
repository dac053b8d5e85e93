"""Disks that must not be formatted. Each refusal leaves the disk's bytes as they were."""

import hashlib

import pytest
from driving import ROOT

ON_NVME = "stacks: native\nrepetitions: 1\nworkloads: {name: fio, storage: nvme}"
SPARE = "/dev/disk/by-id/nvme-QEMU_NVMe_Ctrl_SPARE"
PART = f"echo ,,L | sfdisk -q $D && udevadm settle && P=$(readlink -f {SPARE}-part1) && "

# How a disk comes to be in use, how that ends, and what the refusal says.
USES = {
    "mounted": (f"{PART}mkfs.ext4 -q $P && mount -r $P /mnt", "umount /mnt", "mounted on /mnt"),
    "swap": (f"{PART}mkswap $P && swapon $P", "swapoff ${D}p1", "is swap"),
    "hidden": (
        "mkfs.ext4 -qF $D && systemd-run -u hider -p PrivateMounts=yes "
        'sh -c "mount -r $D /mnt && touch /run/hid && sleep 900" && '
        "until [ -e /run/hid ]; do sleep 1; done",
        "systemctl stop hider",
        "cannot be seen from here",
    ),
    "fstab": (
        f"{PART}mkfs.ext4 -qL efi $P && echo 'LABEL=efi /efi ext4 noauto 0 0' >>/etc/fstab",
        "sed -i /LABEL=efi/d /etc/fstab",
        "is in /etc/fstab",
    ),
    "lvm": (
        f"{PART}vgcreate -q vg $P && lvcreate -qy -L 8M vg",
        "vgremove -qf vg",
        "LVM, RAID or encryption",
    ),
    "raid": (
        f"{PART}mdadm --create /dev/md0 --run --level=1 --raid-devices=2 $P missing "
        "&& udevadm settle && mdadm --readonly /dev/md0",
        "mdadm --stop /dev/md0",
        "is part of md0",
    ),
}


def on_spare(machine, script):
    machine.check_output(f"D=$(readlink -f {SPARE}); {script} && udevadm settle && sync")


def digest(name, disk="spare", length=-1):
    """Of the disk's file, outside the machine."""
    with (ROOT / ".hosts" / name / f"{disk}.raw").open("rb") as stream:
        return hashlib.sha256(stream.read(length)).hexdigest()


def refused(lab, name, consent, disk="spare", storage="nvme", length=-1):
    """The refusal's output, once it is certain that the disk's bytes did not change."""
    before = digest(name, disk, length)
    declared = {storage: {"serial": disk.upper(), **consent}}
    suite = ON_NVME.replace("nvme", storage)
    outcome = lab.play("provision", suite=suite, testbed_storage=declared, expect=2)
    assert digest(name, disk, length) == before
    assert outcome.changed == 0
    return outcome.output


@pytest.mark.parametrize(
    "use",
    [
        *("mounted", "swap", "hidden", "fstab"),
        *(pytest.param(use, marks=pytest.mark.only("server")) for use in ("lvm", "raid")),
    ],
)
def test_a_disk_in_use_is_refused_whatever_the_consent(lab, name, machine, disk_tools, use):
    begin, end, message = USES[use]
    on_spare(machine, f"blkdiscard -f $D && partx -u $D 2>/dev/null; {begin}")
    try:
        output = refused(lab, name, {"format": True, "wipe": "data-" + "0" * 12})
    finally:
        on_spare(
            machine, f"{end} && udevadm settle && wipefs -aq ${{D}}p1 2>/dev/null; wipefs -aq $D"
        )
    assert "is in use, and is never formatted" in output
    assert message in output


def test_the_system_disk_is_refused(lab, name):
    """Its filesystem is in use and changes; its partition table and boot code must not."""
    output = refused(lab, name, {"format": True}, "system", "disk", length=1 << 20)
    assert "/dev/vda1 is mounted on /" in output


def test_formatting_needs_consent(lab, name):
    assert "add `format: true`" in refused(lab, name, {})


def test_data_of_no_known_kind_is_refused(lab, name, machine):
    on_spare(machine, "echo precious | dd of=$D bs=512 seek=4000 conv=fsync")
    assert "holds data (of no known kind)" in refused(lab, name, {"format": True})


@pytest.fixture
def spare_released_afterwards(machine):
    yield
    point = "/var/lib/testbed/mnt/disk"
    on_spare(
        machine,
        f"if mountpoint -q {point}; then umount {point}; fi && "
        f"sed -i '\\| {point} |d' /etc/fstab && systemctl daemon-reload && wipefs -aqf $D",
    )


@pytest.mark.only("server")
@pytest.mark.usefixtures("spare_released_afterwards")
def test_foreign_data_needs_its_own_wipe(lab, name, machine, disk_tools):
    on_spare(machine, f"{PART}mkfs.ext4 -qF $P")
    output = refused(lab, name, {"format": True, "wipe": "data-" + "0" * 12})
    assert "holds data (dos" in output
    token = output.partition("`wipe: ")[2].partition("`")[0]
    declared = {"id": SPARE, "format": True, "wipe": token, "filesystem": "btrfs"}
    suite = "stacks: native\nrepetitions: 1\nwarmup: 0\n"
    suite += "workloads: {name: fio, storage: disk, params: {size: 8m, runtime: 5}}"
    (sample,) = lab.play("site", suite=suite, testbed_storage={"disk": declared}).samples()
    assert sample["evidence"]["filesystem"] == "btrfs"
    assert sample["evidence"]["device_share"] > 0
