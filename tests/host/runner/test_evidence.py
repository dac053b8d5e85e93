"""What a sandbox saw, compared with what the suite asked for."""

import pytest

from testbed.host.runner import evidence


@pytest.mark.parametrize(
    ("seen", "asked"),
    [
        ({}, {}),
        ({"Cpus_allowed_list": "0-3"}, {"cpus": 2}),
        ({"quota": "max 100000"}, {"cpu_quota": 0.5}),
        ({"memory_limit": "max"}, {"memory": 1 << 30}),
        ({"filesystem": "overlay"}, {"filesystem": "ext4"}),
    ],
)
def test_a_limit_that_the_engine_dropped_is_a_mismatch(seen, asked):
    right = {"cpus": "0-7", "Cpus_allowed_list": "2-3", "quota": "50000 100000"}
    right.update(memory=str(8 << 20), memory_limit=str(1 << 30), filesystem="ext4")
    stack = {"guest": None, "isolation": "shared-kernel"}
    resources = {"cpuset": "2-3", "cpus": 0.5, "memory": "1g"}
    assert evidence.mismatches(stack, resources, "ext4", {**right, **seen}) == asked
