"""What may be done with a disk, as a table. test_disk_guards.py has real ones."""

from pathlib import Path

import pytest

from testbed.host.common.errors import Refusal
from testbed.host.linux import disks

TOKEN = "data-0123456789ab"
NO, FORMAT = {"format": False}, {"format": True}
WIPE, STALE = {**FORMAT, "wipe": TOKEN}, {**FORMAT, "wipe": "data-000000000000"}
DATA = {"blank": False}
OURS = {**DATA, "label": "testbed", "filesystem": "ext4", "signatures": ["ext4"]}
USED = {"uses": ["/dev/x1 is swap"]}
ASKS = f"To destroy exactly this data, add `wipe: {TOKEN}`"

# How the disk differs from a blank one, the consent, and the action or a part of the refusal.
TABLE = {
    "blank": ({}, FORMAT, "format"),
    "blank, no consent": ({}, NO, "add `format: true`"),
    "blank, in use": (USED, WIPE, "is in use, and is never formatted: /dev/x1 is swap"),
    "blank, read-only": ({"read_only": True}, WIPE, "is read-only"),
    "ours": (OURS, NO, "keep"),
    "ours, with every consent": (OURS, WIPE, "keep"),
    "ours, in use": ({**OURS, **USED}, WIPE, "is in use"),
    "our label on another filesystem": ({**OURS, "filesystem": "xfs"}, FORMAT, ASKS),
    "another label on our filesystem": ({**OURS, "label": "home"}, FORMAT, ASKS),
    "data": (DATA, FORMAT, "holds data (of no known kind)"),
    "data, with the token of other data": (DATA, STALE, ASKS),
    "data, with its token alone": (DATA, {**WIPE, **NO}, "add `format: true`"),
    "data, with its token": (DATA, WIPE, "wipe"),
    "data, in use": ({**DATA, **USED}, WIPE, "is in use"),
    "a signature between the samples": ({"signatures": ["zfs_member"]}, FORMAT, "(zfs_member)"),
    "partitions that only the kernel knows": ({"partitioned": True}, FORMAT, ASKS),
}


@pytest.mark.parametrize("row", TABLE)
def test_the_decision(row):
    differences, consent, expected = TABLE[row]
    facts = {"uses": [], "label": None, "filesystem": None, "signatures": [], "blank": True}
    facts.update({"read_only": False, "partitioned": False, **differences})
    blank = facts.pop("blank")
    disk = disks.Facts(Path("/dev/x"), 1 << 30, contents=lambda: (blank, TOKEN), **facts)
    declared = {"filesystem": "ext4", **consent}
    if expected in ("keep", "format", "wipe"):
        assert disks.judge(disk, declared).action == expected
    else:
        with pytest.raises(Refusal) as refusal:
            disks.judge(disk, declared)
        assert expected in str(refusal.value)
