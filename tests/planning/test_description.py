"""The text that preflight prints for a plan."""

import pytest

from testbed.planning import description


@pytest.mark.parametrize(
    ("action", "warnings"),
    [
        ("wipe", ["/dev/nvme0n1 will be WIPED and FORMATTED as nvme"]),
        ("format", ["/dev/nvme0n1 will be FORMATTED as nvme"]),
        ("keep", []),
    ],
)
def test_it_warns_of_a_disk_that_will_be_formatted(make, survey, action, warnings):
    found = {"device": "/dev/nvme0n1", "action": action, "size": 1 << 40, "drives": {}}
    survey["devices"]["nvme"] = found
    declared = {"nvme": {"serial": "S1", "filesystem": "ext4", "format": True}}
    plan = make(workloads="{name: fio, storage: [nvme, tmpfs]}", storage=declared)
    lines = description.describe(plan).splitlines()
    assert [line for line in lines if "FORMATTED" in line] == warnings
