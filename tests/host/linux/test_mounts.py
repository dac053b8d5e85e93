"""Reading the mount table."""

from testbed.host.linux import mounts


def test_the_topmost_mount_holds_a_path():
    table = mounts.parse(
        "1 0 8:1 / / rw - ext4 /dev/sda1 rw\n"
        "2 1 259:0 / /no/my\\040disk rw shared:1 - xfs /dev/nvme0n1 rw\n"
        "3 2 0:9 / /no/my\\040disk rw - tmpfs tmpfs rw\n"
    )
    assert mounts.holding("/no/my disk/a", table).fstype == "tmpfs"
    assert mounts.holding("/no/my diskette", table).fstype == "ext4"
