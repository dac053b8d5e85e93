"""Steal, swapping and the load of other programs during a sample."""

import pytest

from testbed.host.engines.meter import Usage
from testbed.host.linux.cpu_time import Times
from testbed.host.runner import disturbance


def test_steal_swapping_and_foreign_load():
    parent, child = (7, 1), (8, 2)
    before = disturbance.Reading(0, 0, 0, {parent: (0.1, 1), child: (9, 7)})
    # The child has ended, and its parent now shows time from long before.
    assert disturbance.judge(before, disturbance.Reading(10, 40, 0, {parent: (9.15, 1)})) == {}
    # Process 1 is not counted, so a service that ends hides nothing.
    before.others[9, 3] = (60, 1)
    busy = disturbance.Reading(10, 60, 3, {parent: (0.1, 1), child: (14, 7)})
    assert disturbance.judge(before, busy) == {
        "steal": {"percent": 6},
        "swapping": {"pages": 3},
        "foreign_load": {"percent": 50},
    }


def test_foreign_disk_io_and_a_raid_check_are_foreign_load():
    before = disturbance.Reading(0, 0, 0, {}, {(7, 1): (1 << 30, 1)})
    after = disturbance.Reading(8, 0, 0, {}, {(7, 1): (2 << 30, 1)}, ("md0_resync",))
    assert disturbance.judge(before, before._replace(time=8)) == {}
    assert disturbance.judge(before, after)["foreign_load"] == {
        "bytes_per_second": 128 << 20,
        "kernel": ["md0_resync"],
    }


def test_each_disturbance_has_its_flag():
    before = disturbance.Reading(0, 0, 0, {})
    after = disturbance.Reading(10, 60, 3, {}, {}, ("md0_resync",))
    found = disturbance.judge(before, after)
    assert disturbance.flags(found) == ["steal", "swapping", "foreign-load"]
    assert disturbance.flags(disturbance.judge(before, before._replace(time=10))) == []


def test_load_from_outside_a_container_shows_beside_idle_sandboxes():
    before = disturbance.Reading(0, 0, 0, {}, unseen=100)
    after = before._replace(time=2, unseen=101)
    assert disturbance.judge(before, after, with_unseen=True) == {
        "foreign_load": {"unexplained": 50}
    }
    assert disturbance.judge(before, after) == {}


@pytest.mark.parametrize(
    ("user", "system", "visible", "kernel_works", "unexplained"),
    [
        pytest.param(52, 51, 0, False, None, id="the sandbox and its load generator alone"),
        pytest.param(150, 50, 0, True, 100, id="a loop outside the container"),
        pytest.param(150, 50, 95, True, None, id="a visible loop"),
        pytest.param(50, 140, 0, True, None, id="writeback"),
        pytest.param(50, 140, 0, False, 90, id="system calls outside the container"),
    ],
)
def test_unexplained_load(user, system, visible, kernel_works, unexplained):
    host = {"seconds": 2, "user": user, "system": system, "softirq": 30, "guest": 0, "iowait": 0}
    usage = Usage(sandbox=Times(1.2, 0.6, 0.6), beside=Times(0.8, 0.4, 0.4))
    found = {"foreign_load": {"percent": visible}} if visible else {}
    disturbance.add_unexplained(found, host, usage, kernel_works)
    assert found.get("foreign_load", {}).get("unexplained") == unexplained


def test_what_spoils_the_cpu_figures():
    loop = {"foreign_load": {"percent": 100}}
    assert disturbance.spoils_cpu(loop, attributed=True, cpus=2)
    assert not disturbance.spoils_cpu(loop, attributed=True, cpus=64)
    assert disturbance.spoils_cpu(loop, attributed=False, cpus=64)
    assert disturbance.spoils_cpu({"foreign_load": {"unexplained": 30}}, attributed=True, cpus=64)
    assert not disturbance.spoils_cpu({"foreign_load": {"bytes_per_second": 1 << 30}}, False, 2)
